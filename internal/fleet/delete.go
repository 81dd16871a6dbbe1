package fleet

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"terraform-provider-agentplane/internal/agent"
	"terraform-provider-agentplane/internal/finding"
	"terraform-provider-agentplane/internal/parallel"
	"terraform-provider-agentplane/internal/schedule"
)

// Destroy deletes all that the state has. Replaced lists the schedules that a new fleet will make again without
// saying whether they are paused. An error means that nothing was deleted.
func (s Server) Destroy(ctx context.Context, state State, replaced []string) (Result, error) {
	s.hideHeaders(state)
	names := state.Names()
	replaced, _ = partition(replaced, setOf(names.Schedules))
	findings, err := s.checkPauses(ctx, state, replaced)
	if err == nil {
		err = findings.Err()
	}
	if err != nil {
		return Result{State: state}, err
	}
	r, ctx, stop := s.start(ctx, state)
	defer stop()
	r.delete(ctx, names)
	return r.finish(state, nil), nil
}

// delete goes on only while all has worked. Schedules go first, so that none fires at a missing agent.
func (r *run) delete(ctx context.Context, names Names) {
	if !r.incomplete {
		r.each(names.Schedules, parallel.Limit, func(name string, _ func()) { r.deleteSchedule(ctx, name) })
	}
	if !r.incomplete {
		r.deleteAgents(ctx, names.Agents)
	}
}

func (r *run) deleteSchedule(ctx context.Context, name string) {
	err := schedule.Delete(ctx, r.Client, name)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.note(ArgSchedules, name, fmt.Sprintf("Cannot delete the schedule %q", name), nil, err); err == nil {
		delete(r.schedules, name)
	}
}

func (r *run) deleteAgents(ctx context.Context, names []string) {
	held := maps.Clone(r.agents)
	var removals []agent.Removal
	r.each(names, parallel.Limit, func(name string, _ func()) {
		removal, err := r.Agents.Remove(ctx, held[name].Record)
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.note(ArgAgents, name, fmt.Sprintf("Cannot delete the agent %q", name), nil, err); err == nil {
			delete(r.agents, name)
			removals = append(removals, removal)
		}
	})
	r.result.Findings = append(r.result.Findings, r.Agents.TidyUp(ctx, removals...)...)
}

// sweepAgain is for the children that an update had to leave for a schedule, which may have been changed or deleted since.
func (r *run) sweepAgain(ctx context.Context, prior State) {
	isAboutLeftChild := func(f finding.Finding) bool { return f.Summary == agent.LeftForSchedules }
	if !slices.ContainsFunc(r.result.Findings, isAboutLeftChild) {
		return
	}
	var children []string
	for _, held := range prior.Agents {
		children = slices.AppendSeq(children, maps.Keys(held.Record.Children()))
	}
	r.result.Findings = append(slices.DeleteFunc(r.result.Findings, isAboutLeftChild), r.Agents.Sweep(ctx, children)...)
}

func (r *run) forget(names Names) {
	for _, name := range names.Agents {
		delete(r.agents, name)
	}
	for _, name := range names.Schedules {
		delete(r.schedules, name)
	}
}
