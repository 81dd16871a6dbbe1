package executions

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework-jsontypes/jsontypes"
	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/action/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-agentplane/internal/execution"
	"terraform-provider-agentplane/internal/provider/core"
)

type signalAction struct{ core.Action }

var _ action.ActionWithModifyPlan = (*signalAction)(nil)

var signalArguments = serverArguments{
	conductor: serverRule{required: []string{"message"}, advice: "A Conductor signal is a message."},
	chidori: serverRule{
		required: []string{"name"}, optional: []string{"payload", "from", "allow_source_change"},
		advice: "A Chidori signal has a name, and optionally a payload and a sender.",
	},
}

type signalActionModel struct {
	signalModel
	ExecutionID       types.String `tfsdk:"execution_id"`
	Message           types.String `tfsdk:"message"`
	AllowSourceChange types.Bool   `tfsdk:"allow_source_change"`
}

func (m *signalActionModel) send(ctx context.Context, backend execution.Backend) (execution.Receipt, error) {
	signal := m.signal()
	signal.Message, signal.AllowSourceChange = m.Message.ValueString(), m.AllowSourceChange.ValueBool()
	return backend.Signal(ctx, idOf(m.ExecutionID), signal)
}

func (a *signalAction) Metadata(_ context.Context, req action.MetadataRequest, resp *action.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_signal"
}

func (a *signalAction) Schema(_ context.Context, _ action.SchemaRequest, resp *action.SchemaResponse) {
	json := jsontypes.NormalizedType{}
	resp.Schema = schema.Schema{
		MarkdownDescription: "Passes a message to a run that is under way. On Conductor, which can lose a signal, it reads the run back " +
			"until the signal is there, and also reaches running children. On Chidori it says whether the signal was delivered or queued. " +
			"On a finished run it warns and changes nothing.",
		Attributes: map[string]schema.Attribute{
			"execution_id": executionIDAttribute,
			"message": schema.StringAttribute{
				Optional: true,
				MarkdownDescription: "Conductor only, and required there. Text that an agent with tools is shown before each further turn. " +
					"It replaces the last signal, and an empty one clears it.",
			},
			"name":                schema.StringAttribute{Optional: true, Validators: notEmpty, MarkdownDescription: "Chidori only, and required there. " + signalNameDescription},
			"payload":             schema.StringAttribute{Optional: true, CustomType: json, MarkdownDescription: "Chidori only. " + signalPayloadDescription},
			"from":                schema.StringAttribute{Optional: true, CustomType: json, MarkdownDescription: "Chidori only. " + signalFromDescription},
			"allow_source_change": allowSourceChangeAttribute,
		},
	}
}

func (a *signalAction) ModifyPlan(_ context.Context, req action.ModifyPlanRequest, resp *action.ModifyPlanResponse) {
	signalArguments.suit(a.Session, req.Config, &resp.Diagnostics)
}

func (a *signalAction) Invoke(ctx context.Context, req action.InvokeRequest, resp *action.InvokeResponse) {
	invokeControl(ctx, a.Session, signalArguments, &signalActionModel{}, "Could not signal the run", req, resp)
}
