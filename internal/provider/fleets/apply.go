package fleets

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"terraform-provider-agentplane/internal/fleet"
	"terraform-provider-agentplane/internal/provider/core"
	"terraform-provider-agentplane/internal/provider/direct"
)

func (r *resource) apply(ctx context.Context, req *tfprotov6.ApplyResourceChangeRequest) (*tfprotov6.ApplyResourceChangeResponse, error) {
	var diags diagnostics
	resp := &tfprotov6.ApplyResourceChangeResponse{}
	defer func() { resp.Diagnostics = diags.proto() }()

	prior, err := load(req.PriorState, req.PlannedPrivate)
	if err != nil {
		return nil, err
	}
	planned, err := direct.Decode(req.PlannedState, fleetType)
	if err != nil {
		return nil, err
	}
	state, attributes := prior.state, prior.attributes
	if server, ok := r.server(&diags); ok && r.session.Ready(&diags.Diagnostics) {
		switch {
		case planned == nil:
			state, attributes = r.destroy(ctx, server, prior, &diags)
		case prior.attributes == nil:
			state, attributes = r.create(ctx, server, planned, &diags)
		default:
			state, attributes = update(ctx, server, prior, planned, &diags)
		}
	}
	if attributes == nil {
		resp.NewState, err = direct.Encode(nil, fleetType)
	} else {
		resp.NewState, resp.Private, err = store(state, attributes)
	}
	return resp, err
}

// create, update and destroy return what to store. The attributes are nil if there is no fleet.
func (r *resource) create(ctx context.Context, server fleet.Server, planned core.Object, diags *diagnostics) (fleet.State, core.Object) {
	config, _ := readConfig(planned)
	result, err := server.Apply(ctx, fleet.State{}, config)
	if diags.failed("Cannot create the fleet", err) {
		return fleet.State{}, nil
	}
	if diags.reportResult(result); result.Done {
		r.noteCreated(result.State.Names())
		return result.State, planned
	}
	// Terraform taints a failed create, and the next apply deletes all that it recorded.
	made := result.Made()
	if len(made.Agents)+len(made.Schedules) == 0 {
		diags.AddError("The fleet was not created", "It made no agent or schedule, so nothing is in state. Apply again.")
		return made, nil
	}
	diags.AddError("The fleet was created in part", fmt.Sprintf("State has the %d of %d agents and the %d of %d schedules that this apply made, "+
		"and none that it adopted. Terraform marks the fleet as tainted, so the next apply deletes those and starts again. To resume "+
		"instead, run \"terraform untaint\" (or \"tofu untaint\") with the fleet's address, and then apply.",
		len(made.Agents), len(config.Agents), len(made.Schedules), len(config.Schedules)))
	return made, planned
}

func (r *resource) noteCreated(names fleet.Names) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.created.Agents = append(r.created.Agents, names.Agents...)
	r.created.Schedules = append(r.created.Schedules, names.Schedules...)
}

func update(ctx context.Context, server fleet.Server, prior saved, planned core.Object, diags *diagnostics) (fleet.State, core.Object) {
	config, _ := readConfig(planned)
	result, err := server.Apply(ctx, prior.state, config)
	if diags.failed("Cannot update the fleet", err) {
		return prior.state, prior.attributes
	}
	if diags.reportResult(result); !result.Done {
		diags.AddError("The fleet was updated in part", "State has all that was done, and the next apply does the rest. "+
			"Deletions come last, and begin only once everything else has worked.")
	}
	return result.State, planned
}

func (r *resource) destroy(ctx context.Context, server fleet.Server, prior saved, diags *diagnostics) (fleet.State, core.Object) {
	result, err := server.Destroy(ctx, r.doomed(prior), prior.private.Successor.UnsetPauses)
	if diags.failed("Cannot destroy the fleet", err) {
		return prior.state, prior.attributes
	}
	if diags.reportResult(result); result.Done {
		return result.State, nil
	}
	diags.AddError("The fleet was destroyed in part", "State has what is left, and the next run deletes that.")
	return result.State, prior.attributes
}

func (d *diagnostics) reportResult(result fleet.Result) {
	d.report(result.Findings)
	for _, failure := range result.Failures {
		d.failed(failure.Summary, failure.Err)
	}
}
