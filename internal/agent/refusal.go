package agent

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"terraform-provider-agentplane/internal/conductor"
	"terraform-provider-agentplane/internal/document"
)

// culprits tell from the server's reason, which names no field, which key it is about.
var culprits = []struct {
	reason      *regexp.Regexp
	key, advice string
}{
	{regexp.MustCompile(`Model string|model format`), "model", "Give the agent a model such as openai/gpt-4o; none is inherited."},
	{regexp.MustCompile(`No enum constant .*Strategy`), "strategy", "Use one of " + strings.Join(Strategies, ", ") + "."},
	{regexp.MustCompile(`Named slots`), "strategy", ""},
	{regexp.MustCompile(`PLAN_EXECUTE strategy requires`), "planner", ""},
	{regexp.MustCompile(`external agent`), "external", ""},
	{regexp.MustCompile(`Duplicate agent names|Sub-agent name`), "agents", ""},
	{regexp.MustCompile(`(?i)swarm .*handoff`), "handoffs", ""},
	{regexp.MustCompile(`gate type`), "agents", "Check the gate of each stage."},
	{regexp.MustCompile(`plan_source`), "planSource", ""},
	{regexp.MustCompile(`Map\.size\(\)`), "prefillTools", "Each prefill needs arguments, even empty ones."},
	{regexp.MustCompile(`Unrecognized field`), "router", ""},
	{regexp.MustCompile(`(?i)guardrail`), "tools", ""},
	{regexp.MustCompile(`input value: message `), "instructions", ""},
}

// Strategies are the ways in which a parent runs its sub-agents.
var Strategies = []string{"handoff", "sequential", "parallel", "router", "round_robin", "random", "swarm", "manual", "plan_execute"}

// refuse reports the server's reason at the field that it is about.
func (c *compilation) refuse(ctx context.Context, p part, reason string) {
	at, advice := p.at, ""
	native := p.inSource && p.Framework == ""
	if native {
		at = c.blame(ctx, node{p.config, p.at, agentShape}, reason).path
	} else if !p.inSource {
		advice = "This is about the agent " + quote(p.Name()) + " that the framework derives. "
	}
	for _, culprit := range culprits {
		if culprit.reason.MatchString(reason) {
			if advice += culprit.advice; native {
				at = at.Key(culprit.key)
			}
			break
		}
	}
	c.source.errorf(&c.findings, at, "The server refuses this agent", "%s", strings.TrimSpace(strings.TrimSuffix(reason, ".")+". "+advice))
}

// blame finds the innermost agent that the server refuses for the same reason when compiled alone.
func (c *compilation) blame(ctx context.Context, agent node, reason string) node {
	var nested []node
	for i, sub := range agent.Get("agents").Elements() {
		nested = append(nested, node{sub, agent.path.Key("agents").Index(i), agentShape})
	}
	for _, slot := range []string{"planner", "fallback", "router"} {
		nested = append(nested, node{agent.Get(slot), agent.path.Key(slot), agentShape})
	}
	nested = slices.DeleteFunc(nested, func(n node) bool { return !n.Is(document.Object) || n.Get("external").IsTrue() })
	for _, n := range nested {
		compiled, err := c.deployer.client.Compile(ctx, request(n.Value, "").JSON())
		if err == nil {
			err = c.deployer.client.ValidateWorkflow(ctx, compiled.Workflow)
		}
		if own, refused := conductor.Refusal(err); refused && own == reason {
			return c.blame(ctx, n, reason)
		}
	}
	return agent
}
