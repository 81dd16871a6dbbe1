package replays

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/action/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-agentplane/internal/provider/core"
	"terraform-provider-agentplane/internal/replay"
)

type saveAction struct{ core.Action }

type saveModel struct {
	ExecutionID types.String `tfsdk:"execution_id"`
	Path        types.String `tfsdk:"path"`
}

var _ action.ActionWithModifyPlan = (*saveAction)(nil)

func (a *saveAction) Metadata(_ context.Context, req action.MetadataRequest, resp *action.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_save_checkpoint"
}

func (a *saveAction) Schema(_ context.Context, _ action.SchemaRequest, resp *action.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Saves a completed Chidori session as a fixture for `agentplane_replay_check`: its input, output, call log and " +
			"snapshot manifest. Chidori's SDKs can load the file too.\n\n" +
			"~> The file holds the run's prompts, answers and request headers. It is written with mode `0600`, and none of it reaches " +
			"state or logs. Read it before you commit it.",
		Attributes: map[string]schema.Attribute{
			"execution_id": schema.StringAttribute{
				Required: true, Validators: []validator.String{validSessionID},
				MarkdownDescription: "Id of the session.",
			},
			"path": schema.StringAttribute{
				Required: true, Validators: []validator.String{validPath},
				MarkdownDescription: "File to write; missing folders are created. An earlier checkpoint there is replaced, and any other file is an error.",
			},
		},
	}
}

func (a *saveAction) ModifyPlan(_ context.Context, _ action.ModifyPlanRequest, resp *action.ModifyPlanResponse) {
	if !a.Session.Pending() {
		a.Session.NeedChidori(&resp.Diagnostics)
	}
}

func (a *saveAction) Invoke(ctx context.Context, req action.InvokeRequest, resp *action.InvokeResponse) {
	var model saveModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &model)...)
	client := a.Session.NeedChidori(&resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	fixture, err := replay.Record(ctx, client, trimmed(model.ExecutionID))
	if err == nil {
		err = fixture.Save(trimmed(model.Path))
	}
	if core.Failed(&resp.Diagnostics, "Cannot save the checkpoint", err) {
		return
	}
	resp.SendProgress(action.InvokeProgressEvent{
		Message: fmt.Sprintf("Saved session %s to %s. Calls recorded: %d.", fixture.SessionID, trimmed(model.Path), len(fixture.CallLog)),
	})
}
