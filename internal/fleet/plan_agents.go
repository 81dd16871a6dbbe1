package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"terraform-provider-agentplane/internal/agent"
	"terraform-provider-agentplane/internal/finding"
	"terraform-provider-agentplane/internal/parallel"
)

// AgentStep is what becomes of one label.
type AgentStep struct {
	// Record is as much of the next record as is known. Its name and fingerprint are empty if they are not.
	Record agent.Record
	// Complete means that the record's workers and children are known too.
	Complete bool

	// likelyName stands in for a name that is not known: it is the one that the label had.
	likelyName string
	// unchanged means that the fleet has this very agent already, under whichever label.
	unchanged bool
	// deploy is nil if there is nothing to write, or if the check has to wait until apply.
	deploy *agent.Plan
	// adopted is the agent that the server has under this name, outside the fleet.
	adopted     *agent.Record
	differences []string
	// forbidden is why the credentials could not check the definition.
	forbidden error
	findings  finding.List
}

// agentPlanner finds an agent in the prior state by what it is, so that labels are free to change.
type agentPlanner struct {
	Server
	*Plan
	byName, byFingerprint map[string]Agent
}

func (s Server) planAgents(ctx context.Context, p *Plan) error {
	planner := agentPlanner{Server: s, Plan: p, byName: p.prior.agentsByName(), byFingerprint: map[string]Agent{}}
	for _, a := range p.prior.Agents {
		planner.byFingerprint[a.Record.Fingerprint] = a
	}
	labels := sortedKeys(p.config.Agents)
	steps, err := parallel.Map(ctx, labels, planner.step)
	if err != nil {
		return err
	}
	p.Agents = make(map[string]*AgentStep, len(labels))
	for i, label := range labels {
		p.Agents[label] = steps[i]
		p.Findings = append(p.Findings, About(ArgAgents, label, steps[i].findings)...)
		for _, line := range steps[i].differences {
			p.overwritten = append(p.overwritten, Field(ArgAgents, label)+": "+line)
		}
	}
	p.settleNames(labels)
	if slices.ContainsFunc(steps, func(step *AgentStep) bool { return step.forbidden != nil }) {
		p.Findings.Warnf(ArgAgents, "Agents were not checked on the server",
			"These credentials may not call /agent/compile, so the server's checks are put off until apply.")
	}
	return nil
}

func (p agentPlanner) step(ctx context.Context, label string) (*AgentStep, error) {
	held, known := p.prior.Agents[label]
	sameText := known && !p.config.Unknown.Agents[label] && held.Text == p.config.Agents[label]
	if sameText && len(held.Drift) == 0 && (p.config.AllowExpansion || !p.prior.AllowExpansion) {
		return &AgentStep{Record: held.Record, Complete: true, unchanged: true}, nil
	}
	definition, findings := p.config.definition(label)
	step := &AgentStep{findings: findings}
	if definition == nil {
		return step, nil
	}
	step.Record.Fingerprint = definition.Fingerprint()
	held, known = p.byFingerprint[step.Record.Fingerprint]
	switch {
	case known && len(held.Drift) == 0:
		step.Record, step.Complete, step.unchanged = held.Record, true, true
		return step, nil
	case known:
		step.Record.Name = held.Record.Name
	case definition.Framework == "":
		step.Record.Name = definition.Name()
		step.findings = append(step.findings, definition.Lint()...)
	}
	if p.Client == nil {
		return step, nil
	}
	if err := p.check(ctx, step, definition); err != nil {
		return nil, fmt.Errorf("checking %s: %w", Field(ArgAgents, label), err)
	}
	return step, nil
}

// definition is nil if the text is not known or cannot be read.
func (c Config) definition(label string) (*agent.Definition, finding.List) {
	if c.Unknown.Agents[label] {
		return nil, nil
	}
	definition, err := agent.Parse(c.Agents[label], "")
	if findings, _ := sift(err); err != nil || c.AllowExpansion {
		return definition, findings
	}
	return definition, definition.CheckExpansion()
}

func (p agentPlanner) check(ctx context.Context, step *AgentStep, definition *agent.Definition) error {
	deploy, err := p.Server.Agents.Check(ctx, definition)
	if errors.Is(err, agent.ErrForbidden) {
		step.forbidden = err
		return nil
	}
	refusals, err := sift(err)
	if err != nil {
		return err
	}
	name := definition.Name()
	if deploy != nil {
		step.Record, step.Complete, step.deploy, name = deploy.Record, true, deploy, deploy.Record.Name
		step.findings = append(step.findings, deploy.Warnings...)
	}
	if _, ours := p.byName[name]; p.config.Adopt && !ours && agent.CheckName(name) == nil {
		// What could not be deployed, such as a text with masked headers, can still be adopted as it stands.
		if equal, err := p.planAdoption(ctx, step, definition, name); equal || err != nil {
			return err
		}
	}
	step.findings = append(step.findings, refusals...)
	return nil
}

// planAdoption reports whether the server has this very agent, so that nothing needs to be written.
func (p agentPlanner) planAdoption(ctx context.Context, step *AgentStep, definition *agent.Definition, name string) (equal bool, err error) {
	seen, err := p.Server.Agents.Import(ctx, name)
	if err != nil || seen.Gone {
		refusals, err := sift(err)
		var orphans []string
		if refusals != nil {
			orphans, err = p.Server.Agents.Orphans(ctx, []string{name})
		}
		if orphans == nil {
			step.findings = append(step.findings, refusals...)
		}
		return false, err
	}
	step.adopted = &seen.Record
	for workflow, found := range seen.Record.Workflows {
		if len(found.Hiding) > 0 {
			step.findings.Errorf("", "Cannot adopt an agent with several versions", "The server has version %d of %q, which would hide every deploy, "+
				"since a deploy writes version 1. Delete the versions above 1 first.", found.Hiding[0], workflow)
		}
	}
	sameMeaning := step.deploy != nil && step.Record.Workflows[name].Meaning == seen.Record.Workflows[name].Meaning
	if !sameMeaning && seen.Live.WithoutCredentials().Fingerprint() != step.Record.Fingerprint {
		step.differences = agent.Differences(definition, seen.Live)
	}
	if step.differences = append(step.differences, seen.Drift...); len(step.differences) > 0 {
		return false, nil
	}
	seen.Record.Fingerprint = step.Record.Fingerprint
	step.Record, step.Complete, step.deploy = seen.Record, true, nil
	return true, nil
}

// settleNames refuses two labels with one name. A label whose name is not known is likely to keep the one
// that it had, so no deletion is announced. The plan cannot promise that name, though.
func (p *Plan) settleNames(labels []string) {
	labelOf := make(map[string]string, len(labels))
	for _, label := range labels {
		step := p.Agents[label]
		if other, taken := labelOf[step.Record.Name]; taken {
			p.Findings.Errorf(Field(ArgAgents, label), "Two definitions have one name", "%s and %s both define the agent %q, and each would "+
				"overwrite the other. Rename or remove one.", Field(ArgAgents, other), Field(ArgAgents, label), step.Record.Name)
			*step = AgentStep{}
		} else if step.Record.Name != "" {
			labelOf[step.Record.Name] = label
		}
	}
	var unsure []string
	for _, label := range labels {
		step, name := p.Agents[label], p.prior.Agents[label].Record.Name
		if step.Record.Name == "" && name != "" && labelOf[name] == "" {
			step.likelyName, unsure = name, append(unsure, Field(ArgAgents, label)+" is "+name+" now")
		}
	}
	if len(unsure) > 0 && p.Findings.Err() == nil {
		p.Findings.Warnf(ArgAgents, "Agent names are not known until apply", "If one of these definitions turns out to have another name, "+
			"apply deletes the agent that it replaces, within max_deletions.\n\n%s", strings.Join(clipped(unsure, maxListed), "\n"))
	}
}
