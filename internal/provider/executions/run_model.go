package executions

import (
	"context"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-jsontypes/jsontypes"
	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-agentplane/internal/execution"
	"terraform-provider-agentplane/internal/provider/core"
)

// The descriptions that the resource and the action share.
const (
	agentDescription = "Name of the agent. On Conductor it is required, and the agent must be deployed. " +
		"On Chidori it is a file beside the served one, such as `review.ts`, and defaults to the served one."
	promptDescription    = "Conductor only, and required there. The user's message to the agent."
	contextDescription   = "Conductor only. A JSON object that an agent with tools is shown beside the prompt."
	inputDescription     = "Chidori only. The agent's input, as JSON."
	profileDescription   = "Chidori only. A policy profile that tightens the server's policy, such as `untrusted` or `supervised`."
	answersDescription   = "Chidori only. Answers to the run's questions, in the order in which it asks."
	approvalsDescription = "Chidori only. Targets to allow when the run asks for approval, such as `workspace:write`. Not with `agent`."
	signalDescription    = "Chidori only. A signal to send when the run waits for it. Not with `agent`."

	signalNameDescription    = "Name of the signal."
	signalPayloadDescription = "The signal's payload, as JSON."
	signalFromDescription    = "Who sends the signal, as JSON; by convention an object with `kind` and `id`."

	timeoutDescription = "How long to wait for the run, such as `90s` or `1h`. Defaults to `10m`."
)

var (
	notEmpty = []validator.String{stringvalidator.LengthAtLeast(1)}
	noNulls  = []validator.List{listvalidator.NoNullValues()}
)

var runArguments = serverArguments{
	conductor: serverRule{
		required: []string{"prompt"}, optional: []string{"context"}, shared: []string{"agent"},
		advice: "A Conductor agent takes a prompt, and optionally a context.",
	},
	chidori: serverRule{
		optional: []string{"input", "policy_profile", "answers", "approvals", "signal"},
		advice:   "A Chidori agent takes input = jsonencode({ ... }).",
	},
}

// requestArguments are the attributes of requestModel.
var requestArguments = []string{"agent", "prompt", "context", "input", "policy_profile", "answers", "approvals", "signal"}

// requestModel can be read only once all of it is known.
type requestModel struct {
	Agent         types.String         `tfsdk:"agent"`
	Prompt        types.String         `tfsdk:"prompt"`
	Context       jsontypes.Normalized `tfsdk:"context"`
	Input         jsontypes.Normalized `tfsdk:"input"`
	PolicyProfile types.String         `tfsdk:"policy_profile"`
	Answers       []string             `tfsdk:"answers"`
	Approvals     []string             `tfsdk:"approvals"`
	Signals       []signalModel        `tfsdk:"signal"`
}

type signalModel struct {
	Name    types.String         `tfsdk:"name"`
	Payload jsontypes.Normalized `tfsdk:"payload"`
	From    jsontypes.Normalized `tfsdk:"from"`
}

func (m signalModel) signal() execution.Signal {
	return execution.Signal{Name: strings.TrimSpace(m.Name.ValueString()), Payload: rawJSON(m.Payload), From: rawJSON(m.From)}
}

func (m requestModel) request() execution.Request {
	request := execution.Request{
		Agent: m.Agent.ValueString(), Prompt: m.Prompt.ValueString(), Context: rawJSON(m.Context), Input: rawJSON(m.Input),
		PolicyProfile: m.PolicyProfile.ValueString(), Answers: m.Answers, Approvals: m.Approvals,
	}
	for _, signal := range m.Signals {
		request.Signals = append(request.Signals, signal.signal())
	}
	return request
}

func allKnown(object tftypes.Value, names ...string) bool {
	values := core.Attributes(object)
	for _, name := range names {
		if !values[name].IsFullyKnown() {
			return false
		}
	}
	return true
}

// readRequest checks a run's arguments against the configured server, and reads the configuration
// into model, of which request is a part. It reports false after an error, or if they are not known yet.
func readRequest(ctx context.Context, session *core.Session, config tfsdk.Config, model interface{ request() execution.Request }, diags *diag.Diagnostics) bool {
	if !runArguments.suit(session, config, diags) || !allKnown(config.Raw, requestArguments...) {
		return false
	}
	if diags.Append(config.Get(ctx, model)...); diags.HasError() {
		return false
	}
	return session.Pending() || !core.Failed(diags, "Invalid run", checkRequest(session, model.request()))
}
