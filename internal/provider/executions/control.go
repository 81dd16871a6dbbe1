package executions

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/action/schema"

	"terraform-provider-agentplane/internal/execution"
	"terraform-provider-agentplane/internal/provider/core"
)

var (
	executionIDAttribute = schema.StringAttribute{Required: true, Validators: idValidators, MarkdownDescription: "Id of the execution."}

	allowSourceChangeAttribute = schema.BoolAttribute{
		Optional:            true,
		MarkdownDescription: "Chidori only. Continue the run even though the agent's source has changed since it paused. Defaults to `false`.",
	}
)

// control is the configuration of an action that steers a run.
type control interface {
	send(ctx context.Context, backend execution.Backend) (execution.Receipt, error)
}

// invokeControl reads the configuration into model, sends it and reports the receipt.
func invokeControl(ctx context.Context, session *core.Session, arguments serverArguments, model control, failure string,
	req action.InvokeRequest, resp *action.InvokeResponse,
) {
	backend := backendOf(session, &resp.Diagnostics)
	if backend == nil || !arguments.suit(session, req.Config, &resp.Diagnostics) {
		return
	}
	if resp.Diagnostics.Append(req.Config.Get(ctx, model)...); resp.Diagnostics.HasError() {
		return
	}
	receipt, err := model.send(ctx, backend)
	switch {
	case core.Failed(&resp.Diagnostics, failure, err):
	case receipt.Effect == execution.Unchanged:
		resp.Diagnostics.AddWarning("The run was not changed", receipt.Message)
	default:
		resp.SendProgress(action.InvokeProgressEvent{Message: receipt.Message})
	}
}
