package agent

import (
	"maps"
	"slices"
	"strings"

	"terraform-provider-agentplane/internal/document"
	"terraform-provider-agentplane/internal/finding"
)

// NotEnforced is the summary of every warning about a limit that the server stores and ignores.
const NotEnforced = "The server does not enforce this"

const noEffect = "This has no effect on the server"

// Lint warns of what the server accepts but does not do as one would expect.
func (d *Definition) Lint() finding.List {
	var findings finding.List
	if d.Framework != "" {
		return nil
	}
	d.root().eachDeep(func(n node) {
		normal := node{withoutDefaults(n.Value, nil), n.path, n.shape}
		switch n.shape {
		case agentShape:
			d.lintAgent(normal, &findings)
			d.lintTermination(normal, &findings)
			d.lintGuardrails(normal, &findings)
		case toolShape:
			d.lintTool(normal, &findings)
			d.lintGuardrails(normal, &findings)
		}
	})
	return findings
}

// lintTranslation is Lint for the native config that the server makes of a framework's.
func lintTranslation(native *Definition) finding.List {
	translated := *native
	translated.rename = func(path document.Path) string {
		return path.String() + " of what the server makes of " + quote(native.Name())
	}
	findings := slices.DeleteFunc(translated.Lint(), func(f finding.Finding) bool { return f.Summary == noEffect })
	for i := range findings {
		findings[i].Field = ""
	}
	return findings
}

// layout is how the server compiles an agent, which decides what takes effect.
type layout struct {
	strategy                                 string
	hasTools, hasAgents, hasOutputGuardrails bool
}

func layoutOf(n node) layout {
	l := layout{
		strategy:  strings.ToLower(n.Get("strategy").Str()),
		hasTools:  n.Get("tools") != nil,
		hasAgents: n.Get("agents") != nil || n.Get("planner") != nil || n.Get("fallback") != nil,
		hasOutputGuardrails: slices.ContainsFunc(n.Get("guardrails").Elements(), func(g *document.Value) bool {
			return g.Get("position") == nil || g.Get("position").Str() == "output"
		}),
	}
	if l.strategy == "" {
		l.strategy = "handoff"
	}
	return l
}

func (l layout) enforcesTimeout() bool {
	if isHybrid := l.hasTools && l.strategy == "handoff"; l.hasAgents && !isHybrid {
		return !l.hasOutputGuardrails
	}
	return l.hasTools || l.hasOutputGuardrails
}

func (l layout) loops() bool {
	if l.hasAgents {
		return slices.Contains([]string{"round_robin", "random", "swarm", "manual"}, l.strategy)
	}
	return l.hasTools
}

func (d *Definition) lintAgent(n node, findings *finding.List) {
	l := layoutOf(n)
	if timeout, _ := coerce(n.Get("timeoutSeconds"), integer); timeout != nil && timeout.Text != "0" && !l.enforcesTimeout() {
		d.warnf(findings, n.path.Key("timeoutSeconds"), NotEnforced, "a timeout ends no run of an agent that has no tools, sub-agents "+
			"or output guardrails, nor of one that has both sub-agents and output guardrails. Remove it.")
	}
	if n.Get("memory", "maxMessages") != nil {
		d.warnf(findings, n.path.Key("memory", "maxMessages"), NotEnforced, "the server never trims the conversation to this length.")
	}
	if l.hasTools && l.hasAgents && slices.Contains([]string{"sequential", "parallel", "router", "round_robin", "random", "manual"}, l.strategy) {
		d.warnf(findings, n.path.Key("tools"), noEffect, "a parent with the strategy %s never calls its own tools. Give them to a sub-agent.", l.strategy)
	}
	if slot := n.path.KeyFromEnd(0); slot == "planner" || slot == "fallback" {
		n.each(func(tool node) {
			if child, ok := tool.inlineChild(); ok {
				d.warnf(findings, child.path, noEffect, "the server does not deploy an inline child below a %s, so the tool would fail. "+
					"Deploy the child as an agent of its own, and refer to it by its name.", slot)
			}
		})
	}
}

func (d *Definition) lintTermination(n node, findings *finding.List) {
	switch at := n.path.Key("termination"); {
	case n.Get("termination") == nil:
	case layoutOf(n).loops():
		d.warnf(findings, at, "Termination needs a worker", "the server does not evaluate this condition itself, not even a token limit. "+
			"Every run waits for ever unless an SDK worker polls for it; required_workers has the task's name.")
	default:
		d.warnf(findings, at, noEffect, "only an agent with tools and no sub-agents, or with the strategy round_robin, random, swarm or "+
			"manual, looks at a termination condition.")
	}
}

func (d *Definition) lintTool(n node, findings *finding.List) {
	if toolType := n.Get("toolType").Str(); toolType != "" {
		if _, known := toolDefaults[toolType]; !known {
			d.warnf(findings, n.path.Key("toolType"), "Unknown tool type", "the server would run %q as a worker task.%s",
				toolType, suggestion(toolType, slices.Collect(maps.Keys(toolDefaults))))
		}
	}
	if n.Get("timeoutSeconds") != nil {
		d.warnf(findings, n.path.Key("timeoutSeconds"), NotEnforced, "a tool's timeout is stored and never applied.")
	}
	if !n.Get("config", "tool_names").IsEmpty() {
		d.warnf(findings, n.path.Key("config", "tool_names"), NotEnforced, "the model is offered every tool of that server, whatever this list says.")
	}
}

func (d *Definition) lintGuardrails(n node, findings *finding.List) {
	types := []string{"regex", "llm", "custom", "external"}
	for i, guardrail := range n.Get("guardrails").Elements() {
		at := n.path.Key("guardrails").Index(i)
		if position := guardrail.Get("position"); n.shape == agentShape && position != nil && position.Str() != "output" {
			d.warnf(findings, at.Key("position"), NotEnforced, "the server runs only an agent's output guardrails, so this one never checks anything.")
		} else if kind := guardrail.Get("guardrailType").Str(); !slices.Contains(types, kind) {
			d.warnf(findings, at.Key("guardrailType"), NotEnforced, "the server skips a guardrail unless its type is one of %s.", strings.Join(types, ", "))
		}
	}
}
