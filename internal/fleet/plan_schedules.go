package fleet

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"terraform-provider-agentplane/internal/finding"
	"terraform-provider-agentplane/internal/schedule"
)

// scheduleStep is a schedule that has to be created, adopted or updated.
type scheduleStep struct {
	spec  schedule.Spec
	isNew bool
	// agentBefore is the agent that the schedule starts now, if it is on the server.
	agentBefore string
}

func (s Server) planSchedules(ctx context.Context, p *Plan) error {
	var touched []string
	for _, name := range sortedKeys(p.config.Schedules) {
		held, known := p.prior.Schedules[name]
		if !known || !p.config.knows(name) || !maps.Equal(held.Arguments, p.config.Schedules[name]) {
			touched = append(touched, name)
		}
	}
	adoptable, err := s.adoptableSchedules(ctx, p, touched)
	if err != nil {
		return err
	}
	p.schedules = map[string]*scheduleStep{}
	now := time.Now()
	for _, name := range touched {
		spec, findings := p.config.spec(name)
		held, known := p.prior.Schedules[name]
		step, current := &scheduleStep{spec: spec, isNew: !known}, adoptable[name]
		if known {
			current = held.lastSeen(name)
		}
		if current == nil {
			findings = append(findings, spec.CheckChange(nil, now)...)
			if s.Client != nil {
				findings = append(findings, schedule.CheckNewName(s.Client, name)...)
			}
		} else {
			step.agentBefore = current.Spec.Agent
			findings = slices.Concat(findings, spec.CheckChange(&current.Spec, now), current.CheckPauseChange(held.pauseRecord(), spec.Paused))
		}
		p.Findings = append(p.Findings, About(ArgSchedules, name, p.config.aboutKnown(name, findings))...)
		if !known && current != nil && p.config.knows(name) {
			p.noteOverwrite(spec, current)
		}
		samePause := held.Arguments[schedule.ArgPaused] == p.config.Schedules[name][schedule.ArgPaused]
		if !known || !p.config.knows(name) || !samePause || !spec.Equal(current.Spec) {
			p.schedules[name] = step
		}
	}
	p.checkLabelTargets()
	return nil
}

// checkLabelTargets only warns, since an agent outside the fleet may have the name of a label. Apply finds out.
func (p *Plan) checkLabelTargets() {
	names := map[string]bool{}
	for _, step := range p.Agents {
		names[step.Record.Name] = true
	}
	var lines []string
	for name, step := range p.schedules {
		target := step.spec.Agent
		if labelled := p.Agents[target]; labelled != nil && labelled.Record.Name != "" && !names[target] && target != step.agentBefore {
			lines = append(lines, fmt.Sprintf("%s: %q is the label of %q", Field(ArgSchedules, name), target, labelled.Record.Name))
		}
	}
	if slices.Sort(lines); len(lines) > 0 {
		p.Findings.Warnf(ArgSchedules, "A schedule's agent is a label", "A schedule takes the agent's name on the server. Apply fails "+
			"unless an agent outside the fleet has the label as its name.\n\n%s", strings.Join(clipped(lines, maxListed), "\n"))
	}
}

// adoptableSchedules has, for each name that is new to the fleet, what the server holds, if anything.
func (s Server) adoptableSchedules(ctx context.Context, p *Plan, names []string) (map[string]*schedule.Observed, error) {
	adoptable := map[string]*schedule.Observed{}
	if !p.config.Adopt || s.Client == nil {
		return adoptable, nil
	}
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, ours := p.prior.Schedules[name]
		_, findings := p.config.spec(name)
		return ours || slices.ContainsFunc(findings, func(f finding.Finding) bool { return f.Field == schedule.ArgName })
	})
	observed, err := s.observeSchedules(ctx, names)
	for i, name := range names {
		adoptable[name] = observed[i]
	}
	return adoptable, err
}

func (p *Plan) noteOverwrite(spec schedule.Spec, current *schedule.Observed) {
	differences := spec.Differences(current.Spec)
	if spec.Paused != nil && *spec.Paused != current.Paused {
		differences = append(differences, schedule.ArgPaused)
	}
	if len(differences) > 0 {
		p.overwritten = append(p.overwritten, fmt.Sprintf("%s: the server has another %s", Field(ArgSchedules, spec.Name), strings.Join(differences, ", ")))
	}
}

// spec reads an unknown argument as one left out.
func (c Config) spec(name string) (schedule.Spec, finding.List) {
	spec, findings := c.Schedules[name].Spec(name)
	return spec, append(findings, spec.Check()...)
}

func (c Config) knows(name string) bool {
	return !c.Unknown.Schedules[name] && len(c.Unknown.Arguments[name]) == 0
}

// aboutKnown drops the findings about values that are not known yet. Apply checks those.
func (c Config) aboutKnown(name string, findings finding.List) finding.List {
	return slices.DeleteFunc(findings, func(f finding.Finding) bool {
		return c.Unknown.Schedules[name] && f.Field != schedule.ArgName || slices.Contains(c.Unknown.Arguments[name], f.Field)
	})
}

// checkRenames keeps a change of a schedule's key from ending an operator's pause. The new key is known by
// starting the same run as one that is deleted.
func (p *Plan) checkRenames() {
	type run struct{ agent, prompt, input, correlationID string }
	runOf := func(s schedule.Spec) run { return run{s.Agent, s.Prompt, s.Input, s.CorrelationID} }
	successors := map[run]string{}
	for _, name := range sortedKeys(p.schedules) {
		if step := p.schedules[name]; step.isNew && step.spec.Paused == nil && p.config.knows(name) {
			successors[runOf(step.spec)] = name
		}
	}
	for _, name := range p.Deletions.Schedules {
		held := p.prior.Schedules[name]
		if successor, found := successors[runOf(held.lastSeen(name).Spec)]; found {
			p.renamed = append(p.renamed, name)
			p.Findings = append(p.Findings, About(ArgSchedules, successor, held.CheckReplace(name))...)
		}
	}
}

// CheckReplace refuses to put a schedule that leaves paused out in the place of this one, if an operator paused it.
func (s Schedule) CheckReplace(name string) finding.List {
	findings, _ := sift(s.lastSeen(name).CheckReplace(s.pauseRecord(), nil))
	return findings
}

// UnsetPauses lists the schedules that leave pausing to operators.
func (c Config) UnsetPauses() []string {
	return slices.DeleteFunc(sortedKeys(c.Schedules), func(name string) bool {
		_, set := c.Schedules[name][schedule.ArgPaused]
		return set || c.Unknown.Schedules[name] || slices.Contains(c.Unknown.Arguments[name], schedule.ArgPaused)
	})
}
