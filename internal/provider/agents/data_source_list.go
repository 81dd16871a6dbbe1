package agents

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-agentplane/internal/agent"
	"terraform-provider-agentplane/internal/provider/core"
)

type deploymentsData struct{ core.DataSource }

type deploymentsDataModel struct {
	NamePrefix  types.String   `tfsdk:"name_prefix"`
	Names       []string       `tfsdk:"names"`
	Deployments []summaryModel `tfsdk:"deployments"`
}

type summaryModel struct {
	Name      string       `tfsdk:"name"`
	Framework types.String `tfsdk:"framework"`
	Version   int          `tfsdk:"version"`
}

func (*deploymentsData) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_deployments"
}

func (*deploymentsData) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Lists the agents on Conductor in one request, whether or not Terraform manages them. " +
			"Inline children and plain workflows are left out.",
		Attributes: map[string]schema.Attribute{
			"name_prefix": schema.StringAttribute{Optional: true, MarkdownDescription: namePrefixDescription},
			"names":       schema.ListAttribute{Computed: true, ElementType: types.StringType, MarkdownDescription: "Their names, sorted."},
			"deployments": schema.ListNestedAttribute{
				Computed: true, MarkdownDescription: "The agents, in the same order.",
				NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
					"name":      schema.StringAttribute{Computed: true, MarkdownDescription: "The agent's name."},
					"framework": schema.StringAttribute{Computed: true, MarkdownDescription: frameworkDescription},
					"version": schema.Int64Attribute{
						Computed: true, MarkdownDescription: "The version that runs. A deploy writes version 1, so a higher one hides every deploy.",
					},
				}},
			},
		},
	}
}

func (d *deploymentsData) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	diags := &resp.Diagnostics
	model := deploymentsDataModel{Names: []string{}, Deployments: []summaryModel{}}
	diags.Append(req.Config.GetAttribute(ctx, path.Root("name_prefix"), &model.NamePrefix)...)
	if d.Session.NeedConductor(diags) == nil || diags.HasError() {
		return
	}
	agents, err := d.Session.Agents.List(ctx, model.NamePrefix.ValueString())
	if core.Failed(diags, "Cannot list the agents", err) {
		return
	}
	for _, a := range agents {
		model.Names = append(model.Names, a.Name)
		model.Deployments = append(model.Deployments, summaryModel{a.Name, core.OptionalString(agent.FrameworkOf(a.Type)), a.Version})
	}
	diags.Append(resp.State.Set(ctx, model)...)
}
