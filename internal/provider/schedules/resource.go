package schedules

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"terraform-provider-agentplane/internal/provider/core"
	"terraform-provider-agentplane/internal/provider/direct"
	"terraform-provider-agentplane/internal/schedule"
)

const scheduleTypeSuffix = "_schedule"

type scheduleResource struct {
	direct.Base
	core.Named
	seen *seenPauses
}

var (
	_ direct.Resource                  = (*scheduleResource)(nil)
	_ resource.ResourceWithIdentity    = (*scheduleResource)(nil)
	_ resource.ResourceWithImportState = (*scheduleResource)(nil)
)

func (*scheduleResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + scheduleTypeSuffix
}

func (r *scheduleResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var plan scheduleModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	client := r.Session.NeedConductor(&resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	spec := plan.spec()
	outcome, err := schedule.Create(ctx, client, spec, schedule.Options{})
	if errors.Is(err, schedule.ErrTaken) {
		resp.Diagnostics.AddAttributeError(path.Root(schedule.ArgName), "Schedule name is taken", core.Sentence(err)+
			fmt.Sprintf(" Choose another name, or manage that schedule with an import block whose id is %q. %s", spec.Name, core.ReplaceAdvice))
		return
	}
	if core.FailedAt(&resp.Diagnostics, fmt.Sprintf("Cannot create schedule %q", spec.Name), err, locate) && !outcome.Made {
		return
	}
	plan.setPause(outcome.Observed)
	core.StorePrivate(ctx, resp.Private, memoryKey, memory{UnmarkedPause: outcome.Pause.Unmarked}, &resp.Diagnostics)
	resp.Diagnostics.Append(core.SetIdentity(ctx, resp.Identity, spec.Name)...)
	resp.Diagnostics.Append(resp.State.Set(ctx, plan)...)
}

// Refresh implements direct.Resource.
func (r *scheduleResource) Refresh(ctx context.Context, attributes core.Object, private core.Private, diags *diag.Diagnostics) core.Object {
	state := direct.GetModel[scheduleModel](ctx, attributes)
	name, importing := state.Name.ValueString(), state.Agent.IsNull()
	remembered := core.LoadPrivate[memory](ctx, private, memoryKey, diags)
	if diags.HasError() || !importing && r.Session.SkipRefresh(diags) || r.Session.NeedConductor(diags) == nil {
		return attributes
	}
	observed, err := schedule.Observe(ctx, r.Session.Conductor, name)
	if core.Failed(diags, fmt.Sprintf("Cannot read schedule %q", name), err) {
		return attributes
	}
	if observed == nil {
		return nil
	}
	remembered = memory{Imported: remembered.Imported || importing, UnmarkedPause: remembered.UnmarkedPause && observed.Paused}
	held := state.spec()
	reworded := held.Prompt != observed.Spec.Prompt || held.Description != observed.Spec.Description || held.CorrelationID != observed.Spec.CorrelationID
	core.NoteRefresh(ctx, private, importing, reworded, diags)
	if remembered.Imported {
		state.setSpec(observed.Import().SpelledLike(held))
	} else {
		state.setSpec(observed.Refresh(held))
	}
	state.setPause(observed)
	r.seen.note(r.Session, name, observed, remembered.pause(state))
	core.StorePrivate(ctx, private, memoryKey, remembered, diags)
	direct.SetModel(ctx, attributes, state)
	return attributes
}

func (r *scheduleResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	var plan, state scheduleModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	remembered := core.LoadPrivate[memory](ctx, req.Private, memoryKey, &resp.Diagnostics)
	client := r.Session.NeedConductor(&resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	spec := plan.spec()
	resp.Diagnostics.Append(core.SetIdentity(ctx, resp.Identity, spec.Name)...)
	outcome, err := schedule.Update(ctx, client, spec, remembered.pause(&state), schedule.Options{RunningBefore: !state.IsPaused.ValueBool()})
	core.Report(&resp.Diagnostics, outcome.Warnings, locate)
	if core.FailedAt(&resp.Diagnostics, fmt.Sprintf("Cannot update schedule %q", spec.Name), err, locate) {
		return
	}
	plan.setPause(outcome.Observed)
	core.StorePrivate(ctx, resp.Private, memoryKey, memory{UnmarkedPause: outcome.Pause.Unmarked}, &resp.Diagnostics)
	resp.Diagnostics.Append(resp.State.Set(ctx, plan)...)
}

func (r *scheduleResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var state scheduleModel
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	remembered := core.LoadPrivate[memory](ctx, req.Private, memoryKey, &resp.Diagnostics)
	client := r.Session.NeedConductor(&resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	name := state.Name.ValueString()
	summary := fmt.Sprintf("Cannot delete schedule %q", name)
	if remembered.GuardPause {
		// An operator may have paused it since the plan.
		observed, err := schedule.ObserveNow(ctx, client, name)
		if err == nil {
			err = observed.CheckReplace(remembered.pause(&state), nil)
		}
		if core.Failed(&resp.Diagnostics, summary, err) {
			return
		}
	}
	core.Failed(&resp.Diagnostics, summary, schedule.Delete(ctx, client, name))
}
