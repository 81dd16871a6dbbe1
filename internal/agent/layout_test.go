package agent_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"terraform-provider-agentplane/internal/document"
	"terraform-provider-agentplane/internal/finding"
	"terraform-provider-agentplane/internal/testenv"
)

// compiled is what the server would run, without its copies of the definition.
func (f fixture) compiled(text string) string {
	f.Helper()
	reply := f.server.Must(f, http.MethodPost, "/agent/compile", `{"agentConfig":`+string(parse(f.T, text).Config().JSON())+"}")
	root, err := document.ParseJSON([]byte(reply.Body))
	testenv.Check(f, err)
	workflow := root.Get("workflowDef")
	workflow.Walk(func(_ document.Path, value *document.Value) { *value = *value.Without("metadata") })
	return workflow.Hash()
}

func TestLintWarnsOfExactlyTheKeysThatALayoutIgnores(t *testing.T) {
	const tools, members = "tools: [{name: t}], ", "agents: [{name: b, model: o/m}, {name: c, model: o/m}], "
	below := func(strategy, keys string) string {
		return "strategy: " + strategy + ", agents: [{name: b, " + keys + "KEY}, {name: c, model: o/m}]"
	}
	layouts := []string{
		"KEY", tools + "KEY", tools + members + "KEY", tools + "strategy: plan_execute, planner: {name: p, model: o/m}, KEY",
		below("swarm", "model: o/m, "+tools), below("sequential", "model: o/m, "+tools),
		below("parallel", "external: true, "), below("handoff", "model: claude-code/m, "),
		"strategy: sequential, agents: [{name: c, model: o/m}, {name: b, model: o/m, KEY}]",
	}
	for _, strategy := range []string{"handoff", "router", "sequential", "parallel", "round_robin", "random", "manual", "swarm"} {
		layouts = append(layouts, members+"strategy: "+strategy+", KEY")
	}
	settings := []string{
		"guardrails: [{name: g, guardrailType: regex, patterns: [x]}]", "timeoutSeconds: 5", "requiredTools: [t]",
		"callbacks: [{position: before_model, taskName: w}]", "prefillTools: [{toolName: t, arguments: {}}]",
		"termination: {type: max_message, maxMessages: 3}", "stopWhen: {taskName: w}", "baseUrl: 'http://127.0.0.1:1'",
		"outputType: {schema: {type: object}}", "reasoningEffort: low", "temperature: 0.3", "thinkingConfig: {enabled: true}",
		"memory: {messages: [{role: user, message: Hi.}]}", "gate: {type: text_contains, text: x}",
	}
	f := newFixture(t)
	for _, layout := range layouts {
		text := func(setting string) string {
			return "{name: a, model: o/m, " + strings.Replace(layout, "KEY", setting, 1) + "}"
		}
		without := f.compiled(text(""))
		for _, setting := range settings {
			key, _, _ := strings.Cut(setting, ":")
			warned := slices.ContainsFunc(parse(t, text(setting)).Lint(), func(found finding.Finding) bool {
				return strings.HasSuffix(found.Field, key) && found.Summary != "Termination needs a worker"
			})
			if ignored := f.compiled(text(setting)) == without; warned != ignored {
				t.Errorf("%s: the server ignores %s: %t, but warned: %t", text(setting), key, ignored, warned)
			}
		}
	}
}
