package agents

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"terraform-provider-agentplane/internal/agent"
	"terraform-provider-agentplane/internal/provider/core"
)

func (r *deployment) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	diags, state := &resp.Diagnostics, core.Attributes(req.Plan.Raw)
	plan := r.checkForDeploy(ctx, state, diags)
	if plan == nil {
		return
	}
	name := plan.Record.Name
	advice := fmt.Sprintf("To manage it here, import it:\n\n  import {\n    to = %s.<label>\n    id = %q\n  }\n\nOtherwise choose another name. %s",
		r.format.typeName(), name, core.ReplaceAdvice)
	result, err := afterOtherParents(ctx, func() (agent.Result, error) { return r.Session.Agents.Create(ctx, plan, advice) })
	core.Report(diags, result.Warnings, r.format.locate)
	r.failed(diags, fmt.Sprintf("Cannot deploy the agent %q", name), err)
	if result.Record == nil {
		return
	}
	setComputed(state, *result.Record, nil)
	resp.State.Raw = state.Value(req.Plan.Raw.Type())
	saveRecord(ctx, resp.Private, *result.Record, diags)
	diags.Append(core.SetIdentity(ctx, resp.Identity, name)...)
}

func (r *deployment) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	diags, state, prior := &resp.Diagnostics, core.Attributes(req.Plan.Raw), core.Attributes(req.State.Raw)
	deployed := loadRecord(ctx, req.Private, prior, diags)
	if diags.Append(core.SetIdentity(ctx, resp.Identity, deployed.Name)...); diags.HasError() {
		return
	}
	// Only the spelling changed.
	if !hasDrift(prior) && state[fingerprintAttribute].Equal(core.String(deployed.Fingerprint)) {
		resp.State.Raw = req.Plan.Raw
		return
	}
	plan := r.checkForDeploy(ctx, state, diags)
	if plan == nil {
		return
	}
	r.hideHeaders(prior)
	result, err := afterOtherParents(ctx, func() (agent.Result, error) { return r.Session.Agents.Update(ctx, plan, deployed) })
	core.Report(diags, result.Warnings, r.format.locate)
	if result.Record != nil {
		saveRecord(ctx, resp.Private, *result.Record, diags)
	}
	if r.failed(diags, fmt.Sprintf("Cannot deploy the agent %q", deployed.Name), err) {
		return
	}
	// A plan that needed no check has promised the workers of the last deploy; the next refresh has the new ones.
	promised := state[workersAttribute]
	if setComputed(state, *result.Record, nil); promised.IsKnown() {
		state[workersAttribute] = promised
	}
	resp.State.Raw = state.Value(req.Plan.Raw.Type())
}

// afterOtherParents gives the parents that have a shared child time to change it, which only they may.
// Terraform can run a new parent first, and tells no resource what else is in the apply.
func afterOtherParents(ctx context.Context, write func() (agent.Result, error)) (agent.Result, error) {
	const firstWait, lastWait = 250 * time.Millisecond, 4 * time.Second
	for wait := firstWait; ; wait *= 2 {
		result, err := write()
		if !errors.Is(err, agent.ErrChildDiffers) || wait > lastWait {
			return result, err
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return result, err
		}
	}
}

func (r *deployment) checkForDeploy(ctx context.Context, planned core.Object, diags *diag.Diagnostics) *agent.Plan {
	definition, err := r.format.definition(planned)
	if r.failed(diags, "Invalid agent", err) || r.Session.NeedConductor(diags) == nil {
		return nil
	}
	plan, err := r.Session.Agents.Check(ctx, definition)
	r.failed(diags, "Cannot check the agent on the server", err)
	return plan
}

func (r *deployment) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	diags := &resp.Diagnostics
	deployed := loadRecord(ctx, req.Private, core.Attributes(req.State.Raw), diags)
	if r.Session.NeedConductor(diags) == nil || diags.HasError() {
		return
	}
	r.hideHeaders(core.Attributes(req.State.Raw))
	warnings, err := r.Session.Agents.Delete(ctx, deployed)
	core.Report(diags, warnings, r.format.locate)
	r.failed(diags, fmt.Sprintf("Cannot delete the agent %q", deployed.Name), err)
}
