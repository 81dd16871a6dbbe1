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

func (d *Definition) lintAgent(n node, findings *finding.List) {
	l := d.layoutOf(n)
	for _, rule := range layoutRules {
		if n.Get(rule.key) != nil && !slices.Contains(rule.readBy, l) {
			d.warnf(findings, n.path.Key(rule.key), rule.summary, "the server ignores this in %s. %s", l, rule.advice)
		}
	}
	if timeout, _ := coerce(n.Get("timeoutSeconds"), integer); timeout != nil && timeout.Text != "0" && !l.enforcesTimeout(hasOutputGuardrails(n)) {
		d.warnf(findings, n.path.Key("timeoutSeconds"), NotEnforced, "a timeout ends no run of an agent that has no tools, sub-agents "+
			"or output guardrails, of one that has both sub-agents and output guardrails, or of a swarm's member. Remove it.")
	}
	if n.Get("termination") != nil && slices.Contains(looping, l) {
		d.warnf(findings, n.path.Key("termination"), "Termination needs a worker", "the server does not evaluate this condition itself, not "+
			"even a token limit. Every run waits for ever unless an SDK worker polls for it; required_workers has the task's name.")
	}
	if n.Get("memory", "maxMessages") != nil {
		d.warnf(findings, n.path.Key("memory", "maxMessages"), NotEnforced, "the server never trims the conversation to this length.")
	}
	if n.Get("contextWindowBudget") != nil {
		d.warnf(findings, n.path.Key("contextWindowBudget"), NotEnforced, "the server condenses a conversation by the model's own window, whatever this says.")
	}
	if strings.EqualFold(n.Get("includeContents").Str(), "none") {
		d.warnf(findings, n.path.Key("includeContents"), NotEnforced, "the agent receives its parent's context all the same.")
	}
	if l == planning && n.Get("agents") != nil {
		d.warnf(findings, n.path.Key("agents"), noEffect, "plan_execute runs only its planner, its tools and its fallback, and never another sub-agent.")
	}
	d.lintPlace(n, findings)
	d.lintToolsOf(n, l, findings)
}

// lintPlace warns of what an agent's parent does not honour.
func (d *Definition) lintPlace(n node, findings *finding.List) {
	parent := d.parentOf(n)
	stages := parent.Get("agents").Elements()
	if n.Get("gate") != nil && (strategyOf(parent) != "sequential" || n.path[len(n.path)-1].Index == len(stages)-1) {
		d.warnf(findings, n.path.Key("gate"), noEffect, "a gate stops only the later stages of a sequential parent.")
	}
	if n.Get("external").IsTrue() && strategyOf(parent) == "swarm" {
		d.warnf(findings, n.path.Key("external"), NotEnforced, "a swarm never calls the deployed agent, and runs what is written here "+
			"in its place. Define the member here, or choose another strategy.")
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

// lintToolsOf warns of what an agent's layout does to its tools.
func (d *Definition) lintToolsOf(n node, l layout, findings *finding.List) {
	if n.Get("tools") != nil && (l == coordinator || l == pipeline || l == rotation) {
		d.warnf(findings, n.path.Key("tools"), noEffect, "a parent with the strategy %s never calls its own tools. Give them to a sub-agent.", strategyOf(n.Value))
		return
	}
	named := map[string]bool{}
	for i, tool := range n.Get("tools").Elements() {
		at, toolType, name := n.path.Key("tools").Index(i), tool.Get("toolType").Str(), tool.Get("name").Str()
		discovers := toolType == "mcp" || toolType == "api"
		if named[name] && !discovers {
			d.warnf(findings, at.Key("name"), NotEnforced, "an earlier tool is named %q too. The model calls a tool by its name, so only "+
				"one of them can run. Rename or remove one.", name)
		}
		if name != "" && !discovers {
			named[name] = true
		}
		if discovers && (l == swarm || l == swarmMember) {
			d.warnf(findings, at, noEffect, "in a swarm the server never fetches the tools of an %s server, so the model is offered none of them.", toolType)
		}
		switch approval, _ := coerce(tool.Get("approvalRequired"), boolean); {
		case !approval.IsTrue():
		case l == planning:
			d.warnf(findings, at.Key("approvalRequired"), NotEnforced, "the steps of a plan call this tool without asking anyone. "+
				"Choose another strategy than plan_execute.")
		case discovers:
			d.warnf(findings, at.Key("approvalRequired"), NotEnforced, "the server asks for approval by a tool's name, and the tools of an %s "+
				"server have names of their own, so they run without it. Offer what needs approval as an http or worker tool instead.", toolType)
		}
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
	if n.Get("maxCalls") != nil {
		d.warnf(findings, n.path.Key("maxCalls"), NotEnforced, "the server neither counts a tool's calls nor tells the model of this limit.")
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
		} else if kind == "regex" && guardrail.Get("patterns").IsEmpty() {
			d.warnf(findings, at.Key("patterns"), NotEnforced, "a regex guardrail without patterns checks nothing, and can fail every run. Give it one, or remove it.")
		}
	}
}
