package agent

import (
	"cmp"
	"slices"
	"strings"

	"terraform-provider-agentplane/internal/document"
)

// layout is the way in which the server compiles an agent, which decides what takes effect.
type layout string

const (
	simple      layout = "an agent without tools"
	withTools   layout = "an agent with tools"
	hybrid      layout = "an agent with both tools and sub-agents"
	coordinator layout = "a handoff or router parent"
	pipeline    layout = "a sequential or parallel parent"
	rotation    layout = "a round_robin, random or manual parent"
	swarm       layout = "a swarm's parent"
	planning    layout = "a plan_execute parent"
	swarmMember layout = "a swarm's member"
	external    layout = "an external agent, which runs as it is deployed"
	passthrough layout = "an agent that a worker runs whole"
)

func (d *Definition) layoutOf(n node) layout {
	parent, hasTools := d.parentOf(n), n.Get("tools") != nil
	hasAgents := n.Get("agents") != nil || n.Get("planner") != nil || n.Get("fallback") != nil
	switch {
	case n.Get("metadata", "_framework_passthrough").IsTrue(), parent != nil && strings.HasPrefix(n.Get("model").Str(), "claude-code"):
		return passthrough
	case !hasAgents && strategyOf(parent) == "swarm":
		return swarmMember
	case n.Get("external").IsTrue():
		return external
	case !hasAgents && hasTools:
		return withTools
	case !hasAgents:
		return simple
	}
	switch strategy := strategyOf(n.Value); strategy {
	case "sequential", "parallel":
		return pipeline
	case "round_robin", "random", "manual":
		return rotation
	case "swarm":
		return swarm
	case "plan_execute":
		return planning
	default:
		if strategy == "handoff" && hasTools {
			return hybrid
		}
		return coordinator
	}
}

// parentOf returns nil unless the agent is one of another's sub-agents.
func (d *Definition) parentOf(n node) *document.Value {
	if n.path.KeyFromEnd(1) != "agents" {
		return nil
	}
	return d.config.At(n.path[:len(n.path)-2])
}

func strategyOf(agent *document.Value) string {
	return cmp.Or(strings.ToLower(agent.Get("strategy").Str()), "handoff")
}

func hasOutputGuardrails(n node) bool {
	return slices.ContainsFunc(n.Get("guardrails").Elements(), func(g *document.Value) bool {
		return g.Get("position") == nil || g.Get("position").Str() == "output"
	})
}

func (l layout) enforcesTimeout(guarded bool) bool {
	switch l {
	case simple:
		return guarded
	case withTools, hybrid:
		return true
	case swarmMember, external, passthrough:
		return false
	default:
		return !guarded
	}
}

var (
	looping     = []layout{withTools, rotation, swarm}
	answering   = []layout{simple, withTools, hybrid, swarmMember}
	sampling    = append(slices.Clip(answering), swarm)
	toAnswering = "Set it on the agents that give the answers."
	toLooping   = "Only an agent with tools and no sub-agents, or with the strategy round_robin, random, swarm or manual, looks at it."
)

// layoutRules has the keys that only some layouts read.
var layoutRules = []struct {
	key             string
	readBy          []layout
	summary, advice string
}{
	{
		"guardrails",
		[]layout{simple, withTools, hybrid, coordinator, pipeline, rotation, swarm, planning},
		NotEnforced, "Give the guardrails to its parent.",
	},
	{"requiredTools", []layout{withTools}, noEffect, "Only an agent with tools and no sub-agents looks at it."},
	{"callbacks", []layout{simple, withTools}, noEffect, "Only an agent without sub-agents, outside a swarm, runs them."},
	{"prefillTools", []layout{simple, withTools, hybrid}, noEffect, "Set it on the agents that give the answers, outside a swarm."},
	{"termination", looping, noEffect, toLooping},
	{"stopWhen", looping, noEffect, toLooping},
	{"baseUrl", answering, noEffect, "Any model call of its own goes to the provider's usual URL."},
	{"outputType", answering, noEffect, toAnswering},
	{"reasoningEffort", answering, noEffect, toAnswering},
	{"temperature", sampling, noEffect, toAnswering},
	{"thinkingConfig", sampling, noEffect, toAnswering},
	{"memory", sampling, noEffect, toAnswering},
}
