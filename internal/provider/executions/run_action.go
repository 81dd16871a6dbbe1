package executions

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework-jsontypes/jsontypes"
	"github.com/hashicorp/terraform-plugin-framework-timeouts/action/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/action/schema"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-agentplane/internal/execution"
	"terraform-provider-agentplane/internal/provider/core"
)

// maxAnswerRunes keeps a long answer from burying the rest of an apply's output.
const maxAnswerRunes = 2000

type runAction struct{ core.Action }

var _ action.ActionWithModifyPlan = (*runAction)(nil)

type runActionModel struct {
	requestModel
	Wait     types.Bool     `tfsdk:"wait"`
	Timeouts timeouts.Value `tfsdk:"timeouts"`
}

func (a *runAction) Metadata(_ context.Context, req action.MetadataRequest, resp *action.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_run"
}

func (a *runAction) Schema(ctx context.Context, _ action.SchemaRequest, resp *action.SchemaResponse) {
	json := jsontypes.NormalizedType{}
	resp.Schema = schema.Schema{
		MarkdownDescription: "Runs an agent, and shows its progress and its answer. A run that does not complete fails the action. " +
			"On a timeout or Ctrl-C a Conductor run is cancelled; Chidori cannot stop running code, so its run may go on spending. " +
			"After Ctrl-C, Terraform shows nothing more from an action, not even its error.\n\n" +
			"A failed action is not tried again by the next apply. For a gate, or to use the result, use the `agentplane_run` resource.",
		Attributes: map[string]schema.Attribute{
			"agent":          schema.StringAttribute{Optional: true, Validators: notEmpty, MarkdownDescription: agentDescription},
			"prompt":         schema.StringAttribute{Optional: true, MarkdownDescription: promptDescription},
			"context":        schema.StringAttribute{Optional: true, CustomType: json, Validators: objectValidators, MarkdownDescription: contextDescription},
			"input":          schema.StringAttribute{Optional: true, CustomType: json, MarkdownDescription: inputDescription},
			"policy_profile": schema.StringAttribute{Optional: true, Validators: notEmpty, MarkdownDescription: profileDescription},
			"answers":        schema.ListAttribute{Optional: true, ElementType: types.StringType, Validators: noNulls, MarkdownDescription: answersDescription},
			"approvals":      schema.ListAttribute{Optional: true, ElementType: types.StringType, Validators: noNulls, MarkdownDescription: approvalsDescription},
			"wait": schema.BoolAttribute{
				Optional:            true,
				MarkdownDescription: "Whether to wait for the run. With `false`, which needs Conductor, the action only starts it and prints its id. Defaults to `true`.",
			},
		},
		Blocks: map[string]schema.Block{
			"signal": schema.ListNestedBlock{
				MarkdownDescription: signalDescription,
				NestedObject: schema.NestedBlockObject{Attributes: map[string]schema.Attribute{
					"name":    schema.StringAttribute{Required: true, Validators: notEmpty, MarkdownDescription: signalNameDescription},
					"payload": schema.StringAttribute{Optional: true, CustomType: json, MarkdownDescription: signalPayloadDescription},
					"from":    schema.StringAttribute{Optional: true, CustomType: json, MarkdownDescription: signalFromDescription},
				}},
			},
			"timeouts": timeouts.BlockWithOpts(ctx, timeouts.Opts{InvokeDescription: timeoutDescription}),
		},
	}
}

func (a *runAction) ModifyPlan(ctx context.Context, req action.ModifyPlanRequest, resp *action.ModifyPlanResponse) {
	a.read(ctx, req.Config, &resp.Diagnostics)
}

func (a *runAction) read(ctx context.Context, config tfsdk.Config, diags *diag.Diagnostics) (model runActionModel, waiter execution.Waiter) {
	diags.Append(config.GetAttribute(ctx, path.Root("wait"), &model.Wait)...)
	if model.detached() && !a.Session.Pending() && a.Session.Chidori != nil {
		diags.AddAttributeError(path.Root("wait"), "This argument needs a Conductor server",
			"Chidori loses the outcome of a run whose request is dropped, so the action has to wait. Remove wait = false.")
	}
	if readRequest(ctx, a.Session, config, &model, diags) {
		waiter.Timeout = core.RunTimeout(ctx, model.Timeouts.Invoke, diags)
	}
	return model, waiter
}

func (m runActionModel) detached() bool { return m.Wait.Equal(types.BoolValue(false)) }

func (a *runAction) Invoke(ctx context.Context, req action.InvokeRequest, resp *action.InvokeResponse) {
	model, waiter := a.read(ctx, req.Config, &resp.Diagnostics)
	if waiter.Backend = backendOf(a.Session, &resp.Diagnostics); resp.Diagnostics.HasError() {
		return
	}
	show := func(line string) { resp.SendProgress(action.InvokeProgressEvent{Message: line}) }
	if model.detached() {
		id, err := waiter.Start(ctx, model.request())
		if !core.Failed(&resp.Diagnostics, "Could not start the agent", err) {
			show("Started execution " + id + ".")
		}
		return
	}
	waiter.Progress = show
	run, err := waiter.Run(ctx, model.request())
	if !core.Failed(&resp.Diagnostics, "Could not run the agent", err) {
		warnIfCutShort(run, &resp.Diagnostics)
		answer := fmt.Sprintf("%.*s", maxAnswerRunes, run.OutputText)
		if answer != run.OutputText {
			answer += "... (the agentplane_execution data source has the rest)"
		}
		show("Execution " + run.ID + " completed: " + answer)
	}
}
