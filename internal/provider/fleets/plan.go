package fleets

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"terraform-provider-agentplane/internal/finding"
	"terraform-provider-agentplane/internal/fleet"
	"terraform-provider-agentplane/internal/provider/core"
	"terraform-provider-agentplane/internal/provider/direct"
)

func (r *resource) plan(ctx context.Context, req *tfprotov6.PlanResourceChangeRequest) (*tfprotov6.PlanResourceChangeResponse, error) {
	var diags diagnostics
	resp := &tfprotov6.PlanResourceChangeResponse{PlannedState: req.ProposedNewState, PlannedPrivate: req.PriorPrivate}
	defer func() { resp.Diagnostics = diags.proto() }()

	prior, err := load(req.PriorState, req.PriorPrivate)
	if err != nil {
		return nil, err
	}
	planned, err := direct.Decode(req.Config, fleetType)
	server, ok := r.server(&diags)
	if err != nil || !ok {
		return resp, err
	}
	if planned == nil {
		deletions := r.doomed(prior).Names()
		diags.report(slices.Concat(deletions.Announce(), r.claim(deletions, nil, nil)))
		return resp, nil
	}

	config, findings := readConfig(planned)
	replacing := bytes.Equal(prior.private.PlannedIn, r.session.Claims.Marker())
	// What the old fleet is about to delete cannot be adopted.
	adopts := config.Adopt
	config.Adopt = adopts && !replacing
	plan, err := server.Plan(ctx, prior.state, config)
	if diags.report(findings); diags.failed("Cannot check the fleet on the server", err) {
		return resp, nil
	}
	if diags.report(plan.Findings); !replacing {
		diags.report(r.claim(plan.Deletions, plan.Agents, slices.Collect(maps.Keys(config.Schedules))))
	}
	prior.private.PlannedIn = r.session.Claims.Marker()
	release := slices.Concat(prior.private.Successor.Release, readRelease(prior.attributes), config.Release)
	if prior.private.Successor.Release = release; prior.attributes == nil {
		prior.private.Successor.UnsetPauses = config.UnsetPauses()
		if diags.report(r.checkReplacedPauses(config)); !adopts {
			findings, err := server.CheckReleased(ctx, plan, release)
			diags.report(findings)
			diags.failed("Cannot check the fleet on the server", err)
		}
	}
	r.noteSeen(prior.state, false)
	if resp.PlannedPrivate, err = json.Marshal(prior.private); err != nil {
		return nil, err
	}
	if r.mayKeep(plan, planned, prior.attributes) {
		resp.PlannedState = req.PriorState
		return resp, nil
	}
	setComputed(planned, plan, prior.attributes)
	resp.PlannedState, err = direct.Encode(planned, fleetType)
	return resp, err
}

// doomed is the part of a fleet that its destruction deletes.
func (r *resource) doomed(prior saved) fleet.State {
	r.mu.Lock()
	defer r.mu.Unlock()
	released := slices.Concat(readRelease(prior.attributes), prior.private.Successor.Release)
	return prior.state.Without(r.created).Without(fleet.Names{Agents: released, Schedules: released})
}

// mayKeep reports whether the prior state can stand as the plan, so that a reformatted file shows no change.
// During apply it cannot: a first plan that had unknown values has promised the new spelling.
func (r *resource) mayKeep(plan *fleet.Plan, planned, prior core.Object) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if prior == nil || !r.refreshed || !plan.Idle() {
		return false
	}
	for _, name := range []string{adoptAttribute, expansionAttribute, fleet.ArgMaxDeletions, fleet.ArgRelease} {
		if !planned[name].Equal(prior[name]) {
			return false
		}
	}
	return planned[fleet.ArgAgents].IsNull() == prior[fleet.ArgAgents].IsNull() &&
		planned[fleet.ArgSchedules].IsNull() == prior[fleet.ArgSchedules].IsNull()
}

func setComputed(planned core.Object, plan *fleet.Plan, prior core.Object) {
	planned[driftAttribute] = core.Strings(nil)
	planned[deploymentsAttribute] = core.Unknown(deploymentsType)
	if planned[fleet.ArgAgents].IsKnown() {
		deployments := make(core.Object, len(plan.Agents))
		for label, step := range plan.Agents {
			deployments[label] = deploymentValue(step.Record, step.Complete)
		}
		planned[deploymentsAttribute] = deployments.Value(deploymentsType)
	}
	planned[pausedAttribute] = core.Unknown(stringMap)
	if prior != nil && !plan.TouchesSchedules() {
		planned[pausedAttribute] = prior[pausedAttribute]
	}
}

// claim enters each object by itself, so that the fleet's agents are held against each other as well as
// against other resources.
func (r *resource) claim(deletions fleet.Names, agents map[string]*fleet.AgentStep, schedules []string) finding.List {
	claims := &r.session.Claims
	conflicts := slices.Concat(
		claims.Record(core.Intent{Kind: core.Agent, Had: deletions.Agents}),
		claims.Record(core.Intent{Kind: core.Schedule, Had: deletions.Schedules, Wants: schedules}))
	for _, label := range slices.Sorted(maps.Keys(agents)) {
		if record := agents[label].Record; record.Name != "" {
			found := claims.Record(core.Intent{Kind: core.Agent, Wants: []string{record.Name}, Children: record.Children()})
			conflicts = append(conflicts, fleet.About(fleet.ArgAgents, label, found)...)
		}
	}
	return conflicts
}

// checkReplacedPauses is for the plan of a new fleet, which may be the replacement of one that was seen before.
// With adopt_existing it may as well be taking over what another fleet releases, so the deletion decides.
func (r *resource) checkReplacedPauses(config fleet.Config) (findings finding.List) {
	if config.Adopt {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, name := range config.UnsetPauses() {
		if held, paused := r.paused[name]; paused {
			findings = append(findings, fleet.About(fleet.ArgSchedules, name, held.CheckReplace(name))...)
		}
	}
	return findings
}
