package executions

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-agentplane/internal/execution"
	"terraform-provider-agentplane/internal/provider/core"
)

type tokenUsageDataSource struct{ core.DataSource }

var _ datasource.DataSourceWithValidateConfig = (*tokenUsageDataSource)(nil)

func (d *tokenUsageDataSource) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_token_usage"
}

func (d *tokenUsageDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	spend := merged(tokenAttributes(), attributes{
		"cost": schema.NumberAttribute{Computed: true, MarkdownDescription: "The cost at `prices`, in their currency. Null without them."},
	})
	line := merged(spend, attributes{
		"execution_count": schema.Int64Attribute{Computed: true, MarkdownDescription: "How many runs were counted. Children are part of their parent's run."},
	})
	breakdown := func(of attributes, description string) schema.MapNestedAttribute {
		return schema.MapNestedAttribute{Computed: true, NestedObject: schema.NestedAttributeObject{Attributes: of}, MarkdownDescription: description}
	}
	resp.Schema = schema.Schema{
		MarkdownDescription: "Adds up the tokens and cost of given runs, or of the runs that started in a window. Each model call counts once, " +
			"and a run's children count with it. A total that could not be read in full is an error, so that a budget gate cannot pass on it.",
		Attributes: merged(filterAttributes(), line, attributes{
			"execution_ids": schema.ListAttribute{
				Optional: true, ElementType: types.StringType,
				Validators: []validator.List{
					listvalidator.NoNullValues(), listvalidator.ValueStringsAre(idValidators...),
					listvalidator.ConflictsWith(path.MatchRoot("agents"), path.MatchRoot("window"), path.MatchRoot("since"), path.MatchRoot("until")),
				},
				MarkdownDescription: "Count these runs, in place of `agents` and a window. A repeated id, or a child beside its parent, counts once.",
			},
			"prices": schema.MapAttribute{
				Optional: true, ElementType: types.MapType{ElemType: types.NumberType},
				MarkdownDescription: "Price per million tokens of each model, keyed as in `by_model`: `input` and `output`, and optionally " +
					"`cache_read` and `cache_write`, which default to `input`. A model that was used and has no price is an error.",
			},
			"allow_incomplete": schema.BoolAttribute{
				Optional:            true,
				MarkdownDescription: "Return a total that could not be read in full, with `complete = false`. Defaults to `false`, which makes that an error.",
			},
			"complete": schema.BoolAttribute{Computed: true, MarkdownDescription: "Whether everything could be read."},
			"by_agent": breakdown(line, "Usage by top-level agent, which is charged for its sub-agents and routers. Every name in `agents` is a key."),
			"by_model": breakdown(spend, "Usage by model, such as `openai/gpt-4o` on Conductor or `gpt-4o` on Chidori."),
			"by_correlation_id": breakdown(line, "Usage by the top-level run's correlation id, such as a schedule's tenant. Runs without one "+
				"are under the empty key, and those that this provider started on Conductor under `terraform`."),
		}),
	}
}

func (d *tokenUsageDataSource) ValidateConfig(ctx context.Context, req datasource.ValidateConfigRequest, resp *datasource.ValidateConfigResponse) {
	if allKnown(req.Config.Raw, "prices") {
		var prices pricesModel
		resp.Diagnostics.Append(req.Config.GetAttribute(ctx, path.Root("prices"), &prices)...)
		prices.parse(&resp.Diagnostics)
	}
}

func (d *tokenUsageDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var model tokenUsageModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &model)...)
	prices := model.Prices.parse(&resp.Diagnostics)
	backend := backendOf(d.Session, &resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	ledger, err := model.count(ctx, backend)
	if core.Failed(&resp.Diagnostics, "Could not read token usage", err) || refuseGaps("total", ledger.Gaps(), model.AllowIncomplete, &resp.Diagnostics) {
		return
	}
	report, err := ledger.Report(prices)
	if core.Failed(&resp.Diagnostics, "Could not price the usage", err) {
		return
	}
	warnOfStrangers(ctx, backend, report.IncludeAgents(model.Agents), &resp.Diagnostics)
	model.setReport(report)
	model.Complete = types.BoolValue(len(ledger.Gaps()) == 0)
	resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
}

func (m tokenUsageModel) count(ctx context.Context, backend execution.Backend) (execution.Ledger, error) {
	if m.ExecutionIDs != nil {
		ids := make([]string, len(m.ExecutionIDs))
		for i, id := range m.ExecutionIDs {
			ids[i] = idOf(id)
		}
		return backend.UsageOf(ctx, ids)
	}
	filter, err := m.filter()
	if err != nil {
		return execution.Ledger{}, err
	}
	return backend.UsageIn(ctx, filter)
}
