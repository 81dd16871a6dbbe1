package agents

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-agentplane/internal/agent"
	"terraform-provider-agentplane/internal/provider/core"
)

const frameworkDescription = "The framework that it came from, or null for a native agent."

type deploymentData struct{ core.DataSource }

type deploymentDataModel struct {
	Name                 string       `tfsdk:"name"`
	Framework            types.String `tfsdk:"framework"`
	Model                types.String `tfsdk:"model"`
	Description          types.String `tfsdk:"description"`
	Fingerprint          string       `tfsdk:"fingerprint"`
	Definition           string       `tfsdk:"definition"`
	DefinitionYAML       string       `tfsdk:"definition_yaml"`
	NeedsServerExpansion bool         `tfsdk:"needs_server_expansion"`
}

func (*deploymentData) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_deployment"
}

func (*deploymentData) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	computed := func(description string) schema.Attribute {
		return schema.StringAttribute{Computed: true, MarkdownDescription: description}
	}
	validName := core.Parses("agent name", func(name string) (string, error) { return name, agent.CheckName(name) })
	resp.Schema = schema.Schema{
		MarkdownDescription: "Reads one agent from Conductor, whether or not Terraform manages it. It fails if there is none.",
		Attributes: map[string]schema.Attribute{
			"name":        schema.StringAttribute{Required: true, MarkdownDescription: "The agent's name.", Validators: []validator.String{validName}},
			"framework":   computed(frameworkDescription),
			"model":       computed("The top agent's model, if it has one."),
			"description": computed("The top agent's description, if it has one."),
			"fingerprint": computed("A hash that changes only when the definition's meaning does."),
			"definition": computed("The definition as JSON that `agentplane_deployment_manifest` and `agentplane_fleet` take, without the " +
				"server's defaults. A header that looks like a literal credential reads `" + agent.Masked + "`."),
			"definition_yaml": computed("The same as YAML, to save as a file."),
			"needs_server_expansion": schema.BoolAttribute{
				Computed: true, MarkdownDescription: "Whether its text has a `${...}` that needs `allow_server_expansion`.",
			},
		},
	}
}

func (d *deploymentData) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	diags := &resp.Diagnostics
	var name string
	if diags.Append(req.Config.GetAttribute(ctx, path.Root("name"), &name)...); d.Session.NeedConductor(diags) == nil || diags.HasError() {
		return
	}
	summary := fmt.Sprintf("Cannot read the agent %q", name)
	live, err := d.Session.Agents.Lookup(ctx, name)
	if core.Failed(diags, summary, err) {
		return
	}
	file := live.WithoutCredentials().File()
	asYAML, err := file.YAML()
	if core.Failed(diags, summary, err) {
		return
	}
	diags.Append(resp.State.Set(ctx, deploymentDataModel{
		Name:                 name,
		Framework:            core.OptionalString(live.Framework),
		Model:                core.OptionalString(live.Config().Get("model").Str()),
		Description:          core.OptionalString(live.Config().Get("description").Str()),
		Fingerprint:          live.Fingerprint(),
		Definition:           string(file.JSON()),
		DefinitionYAML:       asYAML,
		NeedsServerExpansion: len(live.CheckExpansion()) > 0,
	})...)
}
