package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"terraform-provider-agentplane/internal/agent"
	"terraform-provider-agentplane/internal/finding"
	"terraform-provider-agentplane/internal/parallel"
	"terraform-provider-agentplane/internal/schedule"
)

const adoptAdvice = "To take over what is there, set adopt_existing = true. Otherwise choose another name."

// Apply brings the server to a configuration that is wholly known: agents first, then schedules, and deletions
// only once all else has worked. An error means that nothing was written.
func (s Server) Apply(ctx context.Context, prior State, config Config) (Result, error) {
	s.hideHeaders(prior)
	plan, err := s.Plan(ctx, prior, config)
	if err == nil {
		err = s.preflight(ctx, plan)
	}
	if err != nil {
		return Result{State: prior}, err
	}
	r, ctx, stop := s.start(ctx, prior)
	defer stop()

	labels := make(map[string]string, len(plan.Agents))
	for label, step := range plan.Agents {
		labels[step.Record.Name] = label
	}
	r.respell(plan)
	for _, wave := range plan.agentWaves() {
		r.each(wave, parallelDeploys, func(label string, done func()) {
			r.writeAgent(ctx, label, config.Agents[label], plan.Agents[label], done)
		})
	}
	for name, a := range r.agents {
		a.Record = s.Agents.Freshen(a.Record)
		r.agents[name] = a
	}
	r.each(r.schedulesDue(plan, labels), parallel.Limit, func(name string, _ func()) {
		step := plan.schedules[name]
		_, ours := labels[step.spec.Agent]
		r.writeSchedule(ctx, config.Schedules[name], step, schedule.Options{Adopt: config.Adopt, AgentExists: ours})
	})
	if r.delete(ctx, plan.Deletions); !r.incomplete {
		r.forget(plan.released)
		r.sweepAgain(ctx, prior)
	}
	result := r.finish(prior, labels)
	result.State.AllowExpansion = config.AllowExpansion || prior.AllowExpansion && !result.Done
	return result, nil
}

// respell takes over the texts that have changed without changing their meaning.
func (r *run) respell(plan *Plan) {
	for label, step := range plan.Agents {
		if step.unchanged {
			r.agents[step.Record.Name] = Agent{Text: plan.config.Agents[label], Record: step.Record}
		}
	}
	for name, arguments := range plan.config.Schedules {
		if plan.schedules[name] == nil {
			r.schedules[name] = Schedule{Arguments: arguments, Pause: r.schedules[name].Pause}
		}
	}
}

// agentWaves lists the labels to write. An agent that gains an inline child of another goes second, since
// only a parent that has a child may change or drop it.
func (p *Plan) agentWaves() (waves [2][]string) {
	byName, inUse := p.prior.agentsByName(), map[string]bool{}
	for _, held := range byName {
		for child := range held.Record.Children() {
			inUse[child] = true
		}
	}
	for _, label := range sortedKeys(p.Agents) {
		step, wave := p.Agents[label], 0
		if step.unchanged {
			continue
		}
		for child := range step.Record.Children() {
			if _, had := byName[step.Record.Name].Record.Workflows[child]; inUse[child] && !had {
				wave = 1
			}
		}
		waves[wave] = append(waves[wave], label)
	}
	return waves
}

func (r *run) writeAgent(ctx context.Context, label, text string, step *AgentStep, written func()) {
	name := step.Record.Name
	r.mu.Lock()
	held, ours := r.agents[name]
	r.mu.Unlock()

	var outcome agent.Result
	var err error
	switch {
	case ours:
		outcome, err = r.Agents.Update(ctx, step.deploy.Telling(written), held.Record)
	case step.adopted == nil:
		outcome, err = r.Agents.Create(ctx, step.deploy.Telling(written), adoptAdvice)
	case step.deploy == nil:
		outcome.Record = &step.Record
	default:
		outcome, err = r.Agents.Update(ctx, step.deploy.Telling(written), *step.adopted)
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	r.note(ArgAgents, label, fmt.Sprintf("Cannot deploy the agent %q", name), outcome.Warnings, err)
	if step.adopted != nil {
		r.result.adopted.Agents = append(r.result.adopted.Agents, name)
	}
	inDoubt := []string{"the last apply could not tell whether it was deployed"}
	switch {
	case err == nil:
		r.agents[name] = Agent{Text: text, Record: *outcome.Record}
	case outcome.Record == nil, step.adopted != nil:
	case ours:
		r.agents[name] = Agent{Text: held.Text, Record: *outcome.Record, Drift: inDoubt}
	default:
		r.agents[name] = Agent{Text: text, Record: *outcome.Record, Drift: inDoubt}
	}
}

// schedulesDue leaves out the schedules of an agent that is not as configured, which has failed the run already.
func (r *run) schedulesDue(plan *Plan, labels map[string]string) []string {
	return slices.DeleteFunc(sortedKeys(plan.schedules), func(name string) bool {
		target := plan.schedules[name].spec.Agent
		label, ours := labels[target]
		return ours && (r.agents[target].Text != plan.config.Agents[label] || len(r.agents[target].Drift) > 0)
	})
}

func (r *run) writeSchedule(ctx context.Context, arguments schedule.Arguments, step *scheduleStep, options schedule.Options) {
	name := step.spec.Name
	r.mu.Lock()
	held := r.schedules[name]
	r.mu.Unlock()

	var outcome schedule.Outcome
	var err error
	if step.isNew {
		outcome, err = schedule.Create(ctx, r.Client, step.spec, options)
	} else {
		options.RunningBefore = held.Pause == nil
		outcome, err = schedule.Update(ctx, r.Client, step.spec, held.pauseRecord(), options)
	}
	if errors.Is(err, schedule.ErrTaken) {
		err = finding.Errorf("", agent.NameTaken, "The server already has a schedule of this name. %s", adoptAdvice)
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	r.note(ArgSchedules, name, fmt.Sprintf("Cannot save the schedule %q", name), outcome.Warnings, err)
	if outcome.Adopted {
		r.result.adopted.Schedules = append(r.result.adopted.Schedules, name)
	}
	switch {
	case err == nil, outcome.Made:
		r.schedules[name] = Schedule{Arguments: arguments, Pause: pauseOf(outcome.Observed, outcome.Pause)}
	case !step.isNew && outcome.Observed != nil:
		r.schedules[name] = held.refreshed(outcome.Observed)
	}
}
