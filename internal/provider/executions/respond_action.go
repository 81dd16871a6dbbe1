package executions

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework-jsontypes/jsontypes"
	"github.com/hashicorp/terraform-plugin-framework-validators/actionvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/action/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-agentplane/internal/execution"
	"terraform-provider-agentplane/internal/provider/core"
)

type respondAction struct{ core.Action }

var (
	_ action.ActionWithModifyPlan       = (*respondAction)(nil)
	_ action.ActionWithConfigValidators = (*respondAction)(nil)
)

var respondArguments = serverArguments{
	conductor: serverRule{optional: []string{"body"}},
	chidori:   serverRule{optional: []string{"allow_source_change"}, advice: "Use approve or message."},
}

type respondModel struct {
	ExecutionID       types.String         `tfsdk:"execution_id"`
	Approve           *bool                `tfsdk:"approve"`
	Reason            types.String         `tfsdk:"reason"`
	Message           *string              `tfsdk:"message"`
	Body              jsontypes.Normalized `tfsdk:"body"`
	AllowSourceChange types.Bool           `tfsdk:"allow_source_change"`
}

func (m *respondModel) send(ctx context.Context, backend execution.Backend) (execution.Receipt, error) {
	return backend.Respond(ctx, idOf(m.ExecutionID), execution.Response{
		Approve: m.Approve, Reason: m.Reason.ValueString(), Message: m.Message, Body: rawJSON(m.Body),
		AllowSourceChange: m.AllowSourceChange.ValueBool(),
	})
}

func (a *respondAction) Metadata(_ context.Context, req action.MetadataRequest, resp *action.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_respond"
}

func (a *respondAction) Schema(_ context.Context, _ action.SchemaRequest, resp *action.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Answers a run that waits for a person: approves, rejects, or sends a message or a raw body. On Conductor " +
			"it finds the child that is waiting. The response is never sent twice, because a repeat would answer the next request.",
		Attributes: map[string]schema.Attribute{
			"execution_id": executionIDAttribute,
			"approve":      schema.BoolAttribute{Optional: true, MarkdownDescription: "`true` approves what the run asks to do, and `false` rejects it."},
			"reason": schema.StringAttribute{
				Optional: true, Validators: []validator.String{stringvalidator.AlsoRequires(path.MatchRoot("approve"))},
				MarkdownDescription: "Why, beside `approve`. On Conductor it becomes the reason of a rejected run.",
			},
			"message": schema.StringAttribute{
				Optional:            true,
				Validators:          []validator.String{stringvalidator.ConflictsWith(path.MatchRoot("approve"), path.MatchRoot("body"))},
				MarkdownDescription: "The answer to a question that the run has asked. A run that asks for approval refuses it.",
			},
			"body": schema.StringAttribute{
				Optional: true, CustomType: jsontypes.NormalizedType{}, Validators: objectValidators,
				MarkdownDescription: "Conductor only. A JSON object to send as it is, or to add to `approve`. " +
					"To replace an answer that a guardrail holds, send `edited_output` with `approve = false`.",
			},
			"allow_source_change": allowSourceChangeAttribute,
		},
	}
}

func (a *respondAction) ConfigValidators(context.Context) []action.ConfigValidator {
	return []action.ConfigValidator{actionvalidator.AtLeastOneOf(path.MatchRoot("approve"), path.MatchRoot("message"), path.MatchRoot("body"))}
}

func (a *respondAction) ModifyPlan(_ context.Context, req action.ModifyPlanRequest, resp *action.ModifyPlanResponse) {
	respondArguments.suit(a.Session, req.Config, &resp.Diagnostics)
}

func (a *respondAction) Invoke(ctx context.Context, req action.InvokeRequest, resp *action.InvokeResponse) {
	invokeControl(ctx, a.Session, respondArguments, &respondModel{}, "Could not respond to the run", req, resp)
}
