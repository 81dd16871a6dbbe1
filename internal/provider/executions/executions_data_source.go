package executions

import (
	"cmp"
	"context"

	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-agentplane/internal/execution"
	"terraform-provider-agentplane/internal/provider/core"
)

const (
	defaultLimit = 100
	// maxLimit bounds what one list adds to every plan and to state.
	maxLimit = 5000
)

type executionsDataSource struct{ core.DataSource }

type executionsModel struct {
	filterModel
	Status          types.String `tfsdk:"status"`
	Limit           types.Int64  `tfsdk:"limit"`
	AllowIncomplete types.Bool   `tfsdk:"allow_incomplete"`

	Executions []summaryModel `tfsdk:"executions"`
	Total      types.Int64    `tfsdk:"total"`
	Truncated  types.Bool     `tfsdk:"truncated"`
}

func (d *executionsDataSource) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_executions"
}

func (d *executionsDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Lists top-level runs of agents, newest first. No prompt or output reaches state.",
		Attributes: merged(filterAttributes(), attributes{
			"status": schema.StringAttribute{
				Optional: true, Validators: []validator.String{stringvalidator.OneOf(statusNames()...)},
				MarkdownDescription: "Only runs with this status: one of " + statusList() + ".",
			},
			"limit": schema.Int64Attribute{
				Optional: true, Validators: []validator.Int64{int64validator.Between(1, maxLimit)},
				MarkdownDescription: "The most runs to list, up to 5000. `total` counts the rest too. Defaults to `100`.",
			},
			"allow_incomplete": schema.BoolAttribute{
				Optional: true,
				MarkdownDescription: "Return what was found, with `truncated` set, when the server cannot give every match: its search is off, " +
					"or the window reaches past the 200 sessions that Chidori lists. Defaults to `false`, which makes that an error.",
			},
			"executions": schema.ListNestedAttribute{
				Computed: true, MarkdownDescription: "The runs, newest first.",
				NestedObject: schema.NestedAttributeObject{Attributes: summaryAttributes()},
			},
			"total":     schema.Int64Attribute{Computed: true, MarkdownDescription: "How many runs match, listed or not."},
			"truncated": schema.BoolAttribute{Computed: true, MarkdownDescription: "Whether runs that match may be missing from `executions`."},
		}),
	}
}

func (d *executionsDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var model executionsModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &model)...)
	backend := backendOf(d.Session, &resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	filter, err := model.filter()
	if core.Failed(&resp.Diagnostics, "Invalid window", err) {
		return
	}
	listing, err := backend.List(ctx, execution.Query{
		Filter: filter, Status: execution.Status(model.Status.ValueString()), Limit: cmp.Or(int(model.Limit.ValueInt64()), defaultLimit),
	})
	if core.Failed(&resp.Diagnostics, "Could not list executions", err) || refuseGaps("list", listing.Gaps, model.AllowIncomplete, &resp.Diagnostics) {
		return
	}
	if listing.Total == 0 {
		warnOfStrangers(ctx, backend, filter.Agents, &resp.Diagnostics)
	}
	model.Executions = make([]summaryModel, len(listing.Executions))
	for i, run := range listing.Executions {
		model.Executions[i] = summaryOf(run)
	}
	model.Total, model.Truncated = types.Int64Value(int64(listing.Total)), types.BoolValue(listing.Truncated())
	resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
}
