package agents

import (
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-agentplane/internal/agent"
	"terraform-provider-agentplane/internal/finding"
	"terraform-provider-agentplane/internal/provider/core"
)

const (
	definitionAttribute = "definition"
	frameworkAttribute  = "framework"
)

// manifestFormat is agentplane_deployment_manifest: the agent as the text of a file.
type manifestFormat struct{}

func (manifestFormat) typeName() string { return "agentplane_deployment_manifest" }

func (manifestFormat) schema() schema.Schema {
	return schema.Schema{
		MarkdownDescription: "Deploys one agent to Conductor from the YAML or JSON file that the CLI and the SDKs use. " +
			"A change of the name in it replaces the agent.",
		Attributes: map[string]schema.Attribute{
			definitionAttribute: schema.StringAttribute{
				Required: true,
				MarkdownDescription: "YAML or JSON text, up to 4 MiB and 200 levels: a bare config, or a request body " +
					"(`{agentConfig}`, or `{framework, rawConfig}`). Reformatting it plans no change.",
			},
			frameworkAttribute: schema.StringAttribute{
				Optional: true, Computed: true,
				MarkdownDescription: "The framework whose raw config `definition` is: `" + strings.Join(agent.Frameworks, "`, `") +
					"`. Leave it out for a native agent, or a request body that names its own.",
			},
			nameAttribute: schema.StringAttribute{Computed: true, MarkdownDescription: "The name that the agent is deployed under."},
		},
	}
}

func (f manifestFormat) read(config core.Object) (definition *agent.Definition, err error) {
	framework := config[frameworkAttribute]
	if name := core.Plain[string](framework); framework.IsKnown() && !framework.IsNull() && !slices.Contains(agent.Frameworks, name) {
		return nil, agent.UnknownFramework(name)
	}
	if config[definitionAttribute].IsKnown() && framework.IsKnown() {
		if definition, err = f.definition(config); err == nil {
			setFramework(config, definition)
		}
	} else if framework.IsNull() {
		config[frameworkAttribute] = core.Unknown(tftypes.String)
	}
	return definition, err
}

func setFramework(arguments core.Object, definition *agent.Definition) {
	if definition.Framework != "" {
		arguments[frameworkAttribute] = core.String(definition.Framework)
	}
}

func (manifestFormat) definition(arguments core.Object) (*agent.Definition, error) {
	return agent.Parse(core.Plain[string](arguments[definitionAttribute]), core.Plain[string](arguments[frameworkAttribute]))
}

func (manifestFormat) lint(definition *agent.Definition) finding.List { return definition.Lint() }

// keepSpelling has nothing to do, since the one text is kept whole or not at all.
func (manifestFormat) keepSpelling(_, _ core.Object) {}

func (manifestFormat) keepReencoded(_, _ core.Object) bool { return false }

func (manifestFormat) mayKeep(_, _ core.Object) bool { return true }

func (manifestFormat) holdsAll() bool { return true }

func (manifestFormat) adopt(arguments core.Object, live *agent.Definition) error {
	arguments[definitionAttribute] = core.String(string(live.Config().JSON()))
	setFramework(arguments, live)
	return nil
}

// showChanges never rewrites the user's text.
func (manifestFormat) showChanges(_ core.Object, held *agent.Definition, seen *agent.Observation) {
	seen.Compare(held)
}

func (manifestFormat) locate(string) path.Path { return path.Root(definitionAttribute) }
