package fleet

import (
	"context"
	"slices"
	"strings"

	"terraform-provider-agentplane/internal/finding"
	"terraform-provider-agentplane/internal/parallel"
)

// Plan is the way from a state to a configuration.
type Plan struct {
	// Agents has a step for each label of the configuration.
	Agents map[string]*AgentStep
	// Deletions is what the server will lose, as far as is known.
	Deletions Names
	// Findings has every error and warning. A plan with an error cannot be applied.
	Findings finding.List

	config Config
	prior  State
	// schedules has a step for each schedule that is new or changes its meaning.
	schedules map[string]*scheduleStep
	// renamed lists the deleted schedules whose runs a new one takes over without saying whether it is paused.
	renamed  []string
	released Names
	// overwritten says how the objects to be adopted differ from the configuration.
	overwritten []string
}

// Plan checks what has changed, and writes nothing. Its error is a failure to ask the server.
func (s Server) Plan(ctx context.Context, prior State, config Config) (*Plan, error) {
	p := &Plan{config: config, prior: prior}
	if err := s.planAgents(ctx, p); err != nil {
		return nil, err
	}
	if err := s.planSchedules(ctx, p); err != nil {
		return nil, err
	}
	p.planDeletions()
	if len(p.overwritten) > 0 {
		p.Findings.Warnf("", "Adopting will overwrite what differs",
			"These are on the server already, but not as configured. Apply takes them over and changes them.\n\n%s", strings.Join(p.overwritten, "\n"))
	}
	return p, nil
}

// Idle reports that the configuration differs from the state in spelling at most.
func (p *Plan) Idle() bool {
	for label, step := range p.Agents {
		if !step.unchanged || p.prior.Agents[label].Record.Name != step.Record.Name {
			return false
		}
	}
	return !p.config.Unknown.AllAgents && len(p.Agents) == len(p.prior.Agents) && !p.TouchesSchedules()
}

// TouchesSchedules reports whether apply may write, delete or release a schedule.
func (p *Plan) TouchesSchedules() bool {
	return p.config.Unknown.AllSchedules || len(p.schedules) > 0 || len(p.config.Schedules) != len(p.prior.Schedules)
}

// Check finds the errors that need neither a server nor a state.
func (c Config) Check(ctx context.Context) finding.List {
	// Nothing here fails but a cancellation, after which nobody reads the result.
	found, _ := parallel.Map(ctx, sortedKeys(c.Agents), func(_ context.Context, label string) (finding.List, error) {
		_, findings := c.definition(label)
		return About(ArgAgents, label, findings), nil
	})
	for _, name := range sortedKeys(c.Schedules) {
		_, findings := c.spec(name)
		found = append(found, About(ArgSchedules, name, c.aboutKnown(name, findings)))
	}
	return slices.Concat(found...)
}
