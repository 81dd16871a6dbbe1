package agents

import (
	"maps"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"

	"terraform-provider-agentplane/internal/agent"
	"terraform-provider-agentplane/internal/finding"
	"terraform-provider-agentplane/internal/provider/agents/typed"
	"terraform-provider-agentplane/internal/provider/core"
)

// typedFormat is agentplane_deployment: the agent as arguments and blocks.
type typedFormat struct{}

func (typedFormat) typeName() string { return "agentplane_deployment" }

func (typedFormat) schema() schema.Schema {
	attributes, blocks := typed.Schema()
	return schema.Schema{
		MarkdownDescription: "Deploys one agent to Conductor, written as arguments and blocks. A change of `name` replaces it.",
		Attributes:          attributes, Blocks: blocks,
	}
}

func (typedFormat) read(config core.Object) (*agent.Definition, error) {
	err := typed.Validate(config).Err()
	if typed.FillDefaults(config); err != nil || !typed.Known(config) {
		return nil, err
	}
	return typed.Definition(config)
}

func (typedFormat) definition(arguments core.Object) (*agent.Definition, error) {
	return typed.Definition(arguments)
}

// lint refuses a limit that the server would ignore: an argument here is a promise.
func (typedFormat) lint(definition *agent.Definition) finding.List {
	findings := definition.Lint()
	for i, f := range findings {
		inChildText := strings.Contains(f.Field, "agent_tool.definition")
		findings[i].Warning = f.Summary != agent.NotEnforced || inChildText
	}
	return findings
}

func (typedFormat) keepSpelling(planned, prior core.Object) { typed.KeepSpelling(planned, prior) }

func (typedFormat) keepReencoded(planned, prior core.Object) bool {
	return typed.KeepReencoded(planned, prior)
}

func (typedFormat) mayKeep(planned, prior core.Object) bool { return typed.MayKeep(planned, prior) }

func (typedFormat) holdsAll() bool { return false }

func (f typedFormat) adopt(arguments core.Object, live *agent.Definition) error {
	var losses []string
	if live.Framework != "" {
		losses = []string{"it is the raw config of the framework " + live.Framework}
	} else {
		typed.Describe(arguments, live)
		losses = f.losses(arguments, live)
	}
	if len(losses) == 0 {
		return nil
	}
	return finding.Errorf("", "This agent needs agentplane_deployment_manifest",
		"The arguments of agentplane_deployment cannot hold all of %q, and the first update would lose the rest:\n\n  - %s\n\n"+
			"Import it as an agentplane_deployment_manifest, which holds any definition.",
		core.Plain[string](arguments[nameAttribute]), strings.Join(losses, "\n  - "))
}

func (f typedFormat) losses(arguments core.Object, live *agent.Definition) []string {
	held, err := typed.Definition(arguments)
	if err != nil {
		return []string{err.Error()}
	}
	losses := agent.Differences(held, live)
	for _, problem := range append(typed.Validate(arguments), f.lint(held)...) {
		if !problem.Warning {
			losses = append(losses, problem.Detail)
		}
	}
	return losses
}

// showChanges quotes no value of the arguments in drift, since any of them may be sensitive.
func (typedFormat) showChanges(arguments core.Object, held *agent.Definition, seen *agent.Observation) {
	if seen.Live.Framework != "" {
		seen.Compare(held)
		return
	}
	if held.Fingerprint() == seen.Live.Fingerprint() {
		return
	}
	followed, masked := maps.Clone(arguments), seen.Live.WithoutForeignHeaders(held)
	typed.Describe(followed, masked)
	// The server's copy can be edited to hold another name, which would plan a replacement.
	followed[nameAttribute] = arguments[nameAttribute]
	shown, err := typed.Definition(followed)
	if err != nil || typed.Displaces(held, seen.Live) {
		seen.NoteDifferences(agent.DifferingPaths(held, seen.Live))
		return
	}
	if seen.Changed() && masked.Fingerprint() == held.Fingerprint() {
		seen.Warnings.Warnf("", "A masked header was changed on the server", "A header of %q that state holds as %s has another value now. "+
			"Terraform can restore only a value that the configuration gives it.", held.Name(), agent.Masked)
	}
	maps.Copy(arguments, followed)
	seen.NoteDifferences(agent.Differences(shown, masked))
}

func (typedFormat) locate(field string) path.Path { return typed.Locate(field) }
