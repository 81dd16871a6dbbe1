package replays

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-agentplane/internal/finding"
	"terraform-provider-agentplane/internal/provider/core"
	"terraform-provider-agentplane/internal/replay"
)

const checkFailed = "Cannot replay the session"

type checkResource struct{ core.Resource }

var _ resource.ResourceWithModifyPlan = (*checkResource)(nil)

func (r *checkResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_replay_check"
}

// ModifyPlan finds a bad checkpoint file before a replay. A replace is planned a second time, as a create.
func (r *checkResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() || !req.State.Raw.IsNull() {
		return
	}
	if !r.Session.Pending() {
		r.Session.NeedChidori(&resp.Diagnostics)
	}
	var model checkModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &model)...)
	core.RunTimeout(ctx, model.Timeouts.Create, &resp.Diagnostics)
	if resp.Diagnostics.HasError() || model.CheckpointFile.ValueString() == "" {
		return
	}
	fixture, err := replay.Load(trimmed(model.CheckpointFile))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		// Another resource may write it first.
	case err != nil:
		core.Failed(&resp.Diagnostics, checkFailed, unreadable(err))
	case model.ExpectedOutput.IsNull():
		core.Failed(&resp.Diagnostics, checkFailed, replay.Check{Fixture: fixture}.Validate())
	}
}

func (r *checkResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var model checkModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &model)...)
	check := replay.Check{Agent: model.Agent.ValueString()}
	resp.Diagnostics.Append(model.AcceptedHashes.ElementsAs(ctx, &check.AcceptedHashes, false)...)
	if !model.ExpectedOutput.IsNull() {
		check.ExpectedOutput = json.RawMessage(model.ExpectedOutput.ValueString())
	}
	timeout := core.RunTimeout(ctx, model.Timeouts.Create, &resp.Diagnostics)
	client := r.Session.NeedChidori(&resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	var err error
	if model.CheckpointFile.IsNull() {
		check.Fixture, err = replay.Record(ctx, client, trimmed(model.ExecutionID))
	} else if check.Fixture, err = replay.Load(trimmed(model.CheckpointFile)); err != nil {
		err = unreadable(err)
	}
	if core.Failed(&resp.Diagnostics, checkFailed, err) {
		return
	}
	result, err := check.Run(ctx, client)
	if core.Failed(&resp.Diagnostics, checkFailed, err) {
		return
	}
	core.Report(&resp.Diagnostics, result.Warnings, path.Root)
	model.ID, model.Output = types.StringValue(result.SessionID), types.StringValue(string(result.Output))
	resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
}

func unreadable(cause error) error {
	return finding.Errorf("checkpoint_file", "Cannot read the checkpoint", "%s.", cause)
}

// Read keeps the state: the check is a past event, and the server that ran it may be gone.
func (r *checkResource) Read(context.Context, resource.ReadRequest, *resource.ReadResponse) {}

// Update takes a change of timeouts; any other replaces the check.
func (r *checkResource) Update(_ context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	resp.State.Raw = req.Plan.Raw
}

// Delete only forgets the check, since Chidori cannot delete a session.
func (r *checkResource) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {}
