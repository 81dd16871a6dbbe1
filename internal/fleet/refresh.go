package fleet

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"terraform-provider-agentplane/internal/agent"
	"terraform-provider-agentplane/internal/finding"
	"terraform-provider-agentplane/internal/parallel"
	"terraform-provider-agentplane/internal/schedule"
)

// Refresh returns the state as it stands on the server, without the objects that are proven gone. If nothing
// was touched, a fleet of any size costs two requests.
func (s Server) Refresh(ctx context.Context, state State) (State, finding.List, error) {
	s.hideHeaders(state)
	refreshed := state
	var warnings finding.List
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		refreshed.Agents, warnings, err = s.refreshAgents(ctx, state.Agents)
		return err
	})
	group.Go(func() (err error) {
		refreshed.Schedules, err = s.refreshSchedules(ctx, state.Schedules)
		return err
	})
	if err := group.Wait(); err != nil {
		return state, nil, err
	}
	return refreshed, warnings, nil
}

// hideHeaders keeps the secrets of an earlier apply out of errors.
func (s Server) hideHeaders(state State) {
	for _, a := range state.Agents {
		s.Agents.HideHeaders(func() (*agent.Definition, error) { return agent.Parse(a.Text, "") })
	}
}

func (s Server) refreshAgents(ctx context.Context, agents map[string]Agent) (map[string]Agent, finding.List, error) {
	workflows := 0
	for _, a := range agents {
		workflows += len(a.Record.Workflows)
	}
	s.Client.ExpectAgentReads(workflows)

	labels := sortedKeys(agents)
	observations, err := parallel.Map(ctx, labels, func(ctx context.Context, label string) (agent.Observation, error) {
		seen, err := s.observeAgent(ctx, agents[label])
		if err != nil {
			err = fmt.Errorf("reading the agent %q: %w", agents[label].Record.Name, err)
		}
		return seen, err
	})
	if err != nil {
		return nil, nil, err
	}
	refreshed := make(map[string]Agent, len(agents))
	var warnings finding.List
	for i, label := range labels {
		if seen := observations[i]; !seen.Gone {
			refreshed[label] = Agent{Text: agents[label].Text, Record: seen.Record, Drift: seen.Drift}
			warnings = append(warnings, About(ArgAgents, label, seen.Warnings)...)
		}
	}
	return refreshed, warnings, nil
}

func (s Server) observeAgent(ctx context.Context, a Agent) (agent.Observation, error) {
	seen, err := s.Agents.Observe(ctx, a.Record)
	if err != nil || !seen.Changed() {
		return seen, err
	}
	held, err := agent.Parse(a.Text, "")
	if err == nil {
		seen.Compare(held)
	}
	return seen, err
}

func (s Server) refreshSchedules(ctx context.Context, schedules map[string]Schedule) (map[string]Schedule, error) {
	names := sortedKeys(schedules)
	observed, err := s.observeSchedules(ctx, names)
	if err != nil {
		return nil, err
	}
	refreshed := make(map[string]Schedule, len(schedules))
	for i, name := range names {
		if observed[i] != nil {
			refreshed[name] = schedules[name].refreshed(observed[i])
		}
	}
	return refreshed, nil
}

// observeSchedules gives nil for a schedule that is proven absent.
func (s Server) observeSchedules(ctx context.Context, names []string) ([]*schedule.Observed, error) {
	s.Client.ExpectScheduleRefreshes(len(names))
	return parallel.Map(ctx, names, func(ctx context.Context, name string) (*schedule.Observed, error) {
		observed, err := schedule.Observe(ctx, s.Client, name)
		if err != nil {
			err = fmt.Errorf("reading the schedule %q: %w", name, err)
		}
		return observed, err
	})
}

func (s Schedule) refreshed(observed *schedule.Observed) Schedule {
	return Schedule{Arguments: observed.RefreshArguments(s.Arguments), Pause: pauseOf(observed, s.pauseRecord())}
}
