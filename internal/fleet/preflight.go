package fleet

import (
	"context"
	"slices"

	"terraform-provider-agentplane/internal/agent"
	"terraform-provider-agentplane/internal/conductor"
	"terraform-provider-agentplane/internal/finding"
	"terraform-provider-agentplane/internal/parallel"
	"terraform-provider-agentplane/internal/schedule"
)

// fewNames is how many names are looked up one by one rather than in the server's whole list.
const fewNames = 10

// preflight finds, before the first write, what would stop an apply half way. A plan cannot: other resources
// may yet free a name or deploy an agent. Each write still checks for itself.
func (s Server) preflight(ctx context.Context, p *Plan) error {
	findings := slices.DeleteFunc(slices.Clone(p.Findings), func(f finding.Finding) bool { return f.Warning })
	for _, step := range p.Agents {
		if step.forbidden != nil {
			return step.forbidden
		}
	}
	if len(findings) > 0 {
		return findings
	}
	checks := []func(context.Context, *Plan) (finding.List, error){s.checkNamesFree, s.checkTargets, s.checkRenamed}
	for _, check := range checks {
		found, err := check(ctx, p)
		if err != nil {
			return err
		}
		findings = append(findings, found...)
	}
	return findings.Err()
}

func (s Server) checkNamesFree(ctx context.Context, p *Plan) (findings finding.List, err error) {
	if p.config.Adopt {
		return nil, nil
	}
	taken, err := s.taken(ctx, p.newNames())
	if taken.count() > 0 {
		findings.Errorf("", agent.NameTaken, "The server already has these names, so nothing was written.\n\n%s\n\n%s", taken.describe(maxListed), adoptAdvice)
	}
	return findings, err
}

// newNames is what the configuration has and the state lacks.
func (p *Plan) newNames() (wanted Names) {
	ours := p.prior.agentsByName()
	for _, step := range p.Agents {
		if _, known := ours[step.Record.Name]; !known {
			wanted.Agents = append(wanted.Agents, step.Record.Name)
		}
	}
	for name, step := range p.schedules {
		if step.isNew {
			wanted.Schedules = append(wanted.Schedules, name)
		}
	}
	return wanted
}

func (s Server) taken(ctx context.Context, wanted Names) (taken Names, err error) {
	held, err := present(ctx, wanted.Agents, s.hasWorkflow, s.agentNames)
	if err != nil {
		return taken, err
	}
	orphans, err := s.Agents.Orphans(ctx, held)
	if err != nil {
		return taken, err
	}
	_, taken.Agents = partition(held, setOf(orphans))
	taken.Schedules, err = present(ctx, wanted.Schedules, s.hasSchedule, s.scheduleNames)
	return taken, err
}

// CheckReleased is for the plan of a new fleet that does not adopt. If it replaces one, that leaves what it releases on the
// server, and the create would find those names taken only after all the rest had been deleted.
func (s Server) CheckReleased(ctx context.Context, p *Plan, release []string) (findings finding.List, err error) {
	if s.Client == nil {
		return nil, nil
	}
	wanted, released := p.newNames(), setOf(release)
	wanted.Agents, _ = partition(wanted.Agents, released)
	wanted.Schedules, _ = partition(wanted.Schedules, released)
	taken, err := s.taken(ctx, wanted)
	if taken.count() > 0 {
		findings.Errorf(ArgRelease, "The new fleet needs what is released", "These stay on the server, so the new fleet could not create them.\n\n%s\n\n"+
			"Set adopt_existing = true to take them over, or first take them out of release.", taken.describe(maxListed))
	}
	return findings, err
}

// present returns those of the names that the server has, sorted.
func present(ctx context.Context, names []string, has func(context.Context, string) (bool, error), list func(context.Context) ([]string, error)) ([]string, error) {
	var existing []string
	var err error
	if len(names) > fewNames {
		existing, err = list(ctx)
	} else {
		existing, err = parallel.Map(ctx, names, func(ctx context.Context, name string) (string, error) {
			if found, err := has(ctx, name); !found {
				return "", err
			}
			return name, nil
		})
	}
	found, _ := partition(slices.Sorted(slices.Values(names)), setOf(existing))
	return found, err
}

func (s Server) hasWorkflow(ctx context.Context, name string) (bool, error) {
	workflow, err := s.Client.Workflow(ctx, name, conductor.Newest)
	return workflow != nil, err
}

func (s Server) agentNames(ctx context.Context) (names []string, err error) {
	agents, err := s.Client.Agents(ctx)
	for _, a := range agents {
		names = append(names, a.Name)
	}
	return names, err
}

func (s Server) hasSchedule(ctx context.Context, name string) (bool, error) {
	observed, err := schedule.ObserveNow(ctx, s.Client, name)
	return observed != nil, err
}

func (s Server) scheduleNames(ctx context.Context) (names []string, err error) {
	schedules, err := s.Client.ListSchedules(ctx, "")
	for _, stored := range schedules {
		names = append(names, stored.Name)
	}
	return names, err
}

// checkTargets looks for the agents outside the fleet that schedules are about to be pointed at.
func (s Server) checkTargets(ctx context.Context, p *Plan) (finding.List, error) {
	ours := map[string]bool{}
	for _, step := range p.Agents {
		for name := range step.Record.Workflows {
			ours[name] = true
		}
	}
	firstSchedule := map[string]string{}
	for _, name := range slices.Backward(sortedKeys(p.schedules)) {
		if step := p.schedules[name]; !ours[step.spec.Agent] && step.spec.Agent != step.agentBefore {
			firstSchedule[step.spec.Agent] = name
		}
	}
	found, err := parallel.Map(ctx, sortedKeys(firstSchedule), func(ctx context.Context, target string) (finding.List, error) {
		findings, err := sift(schedule.CheckAgent(ctx, s.Client, target))
		return About(ArgSchedules, firstSchedule[target], findings), err
	})
	return slices.Concat(found...), err
}

func (s Server) checkRenamed(ctx context.Context, p *Plan) (finding.List, error) {
	return s.checkPauses(ctx, p.prior, p.renamed)
}

// checkPauses refuses to replace schedules that an operator has paused, perhaps since the plan.
func (s Server) checkPauses(ctx context.Context, state State, names []string) (findings finding.List, err error) {
	observed, err := s.observeSchedules(ctx, names)
	for i, name := range names {
		if observed[i] != nil {
			findings = append(findings, About(ArgSchedules, name, state.Schedules[name].refreshed(observed[i]).CheckReplace(name))...)
		}
	}
	return findings, err
}
