package executions

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/action/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-agentplane/internal/execution"
	"terraform-provider-agentplane/internal/provider/core"
)

type stopAction struct{ core.Action }

var _ action.ActionWithModifyPlan = (*stopAction)(nil)

var stopArguments = serverArguments{chidori: serverRule{optional: []string{"compensate"}}}

type stopModel struct {
	ExecutionID types.String `tfsdk:"execution_id"`
	Cancel      types.Bool   `tfsdk:"cancel"`
	Reason      types.String `tfsdk:"reason"`
	Compensate  types.Bool   `tfsdk:"compensate"`
}

func (m *stopModel) send(ctx context.Context, backend execution.Backend) (execution.Receipt, error) {
	return backend.Stop(ctx, idOf(m.ExecutionID), execution.Stop{
		Cancel: m.Cancel.ValueBool(), Reason: m.Reason.ValueString(), Compensate: m.Compensate.ValueBool(),
	})
}

func (a *stopAction) Metadata(_ context.Context, req action.MetadataRequest, resp *action.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_stop"
}

func (a *stopAction) Schema(_ context.Context, _ action.SchemaRequest, resp *action.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Ends a run, and confirms that the server has kept the request. On a finished run it warns and changes nothing.",
		Attributes: map[string]schema.Attribute{
			"execution_id": executionIDAttribute,
			"cancel": schema.BoolAttribute{
				Optional: true,
				MarkdownDescription: "With `true` the run and its children end at once, as `cancelled`. With `false`, the default, a Conductor " +
					"run finishes its current turn and ends as `completed`; only an agent with tools or output guardrails can. Chidori always cancels.",
			},
			"reason": schema.StringAttribute{Optional: true, MarkdownDescription: "The reason to record on a cancelled run. A graceful stop records none."},
			"compensate": schema.BoolAttribute{
				Optional: true, MarkdownDescription: "Chidori only. Also run the compensations that the run has registered. Defaults to `false`.",
			},
		},
	}
}

func (a *stopAction) ModifyPlan(_ context.Context, req action.ModifyPlanRequest, resp *action.ModifyPlanResponse) {
	stopArguments.suit(a.Session, req.Config, &resp.Diagnostics)
}

func (a *stopAction) Invoke(ctx context.Context, req action.InvokeRequest, resp *action.InvokeResponse) {
	invokeControl(ctx, a.Session, stopArguments, &stopModel{}, "Could not stop the run", req, resp)
}
