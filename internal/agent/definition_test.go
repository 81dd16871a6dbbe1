package agent_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"terraform-provider-agentplane/internal/agent"
	"terraform-provider-agentplane/internal/finding"
)

func parse(t *testing.T, text string) *agent.Definition {
	t.Helper()
	definition, err := agent.Parse(text, "")
	if err != nil {
		t.Fatalf("Parse(%q): %v", text, err)
	}
	return definition
}

// with is a small agent with further keys.
func with(t *testing.T, keys string) *agent.Definition {
	t.Helper()
	return parse(t, "{name: a, model: openai/m, "+keys+"}")
}

func expectError(t *testing.T, err error, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("got the error %v, want one with %q", err, text)
		}
	}
}

func fields(findings finding.List) []string {
	var names []string
	for _, f := range findings {
		names = append(names, f.Field)
	}
	return names
}

func TestFingerprintFollowsMeaning(t *testing.T) {
	const child = "tools: [{name: t, toolType: agent_tool, config: {%s}}]"
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{"", "strategy: HANDOFF, maxTurns: 100, timeoutSeconds: 0, external: false, synthesize: true", true},
		{"", "tools: [], description: '', metadata: {}, baseUrl: null, thinkingConfig: {enabled: false}, stateful: true", true},
		{"temperature: 0", "temperature: 0.0", true},
		{"guardrails: [{patterns: [1234]}]", "guardrails: [{patterns: ['1234']}]", true},
		{"maxTurns: 7, description: '5'", "maxTurns: '7', description: 5", true},
		{"tools: [{name: t}]", "tools: [{toolType: worker, name: t, approvalRequired: false, retryCount: 2, config: {}}]", true},
		{"tools: [{name: t, toolType: http, config: {url: u}}]", "tools: [{name: t, toolType: http, config: {url: u, method: GET, headers: {}, accept: [application/json]}}]", true},
		{fmt.Sprintf(child, "agentConfig: {name: c}"), fmt.Sprintf(child, "agentConfig: {name: c, maxTurns: 100}, workflowName: c"), true},
		{"agents: [{name: s, model: claude-code/x}]", "agents: [{name: s, model: claude-code/x, metadata: {_framework_passthrough: true}, " +
			"tools: [{name: s, description: Claude Agent SDK passthrough worker, toolType: worker}]}]", true},
		{"guardrails: [{name: g}]", "guardrails: [{name: g, position: null}]", true},

		{"", "maxTurns: 25", false},
		{"", "temperature: 0", false},
		{"", "synthesize: false", false},
		{"instructions: 'a'", "instructions: 'a '", false},
		{"tools: [{name: t}, {name: u}]", "tools: [{name: u}, {name: t}]", false},
		{"agents: [{name: t}, {name: u}]", "agents: [{name: u}, {name: t}]", false},
		{"tools: [{name: t, inputSchema: {properties: {a: {}}}}]", "tools: [{name: t, inputSchema: {properties: {}}}]", false},
		{"tools: [{name: t, inputSchema: {type: string}}]", "tools: [{name: t, inputSchema: {type: string, default: ''}}]", false},
		{"metadata: {maxTurns: 100, x: 1}", "metadata: {x: 1}", false},
		{"allowedTransitions: {a: [], b: [a]}", "allowedTransitions: {b: [a]}", false},
		{"guardrails: [{name: g}]", "guardrails: [{name: g, position: ''}]", false},
		{fmt.Sprintf(child, "workflowName: a"), fmt.Sprintf(child, "workflowName: b"), false},
	} {
		a, b := with(t, c.a), with(t, c.b)
		if same := a.Fingerprint() == b.Fingerprint(); same != c.same || (len(agent.Differences(a, b)) == 0) != c.same {
			t.Errorf("{%s} and {%s}: same = %t, differences %q", c.a, c.b, same, agent.Differences(a, b))
		}
		if again := parse(t, string(b.File().JSON())); again.Fingerprint() != b.Fingerprint() {
			t.Errorf("{%s} changes its meaning when written out as %s", c.b, b.File().JSON())
		}
	}
}

// Saved state holds fingerprints, so another value would plan an update of every deployed agent.
func TestFingerprintIsStable(t *testing.T) {
	const want = "a67c3b7b5f81d65f102bad3959684930252a6d63075ee2c54c214f746b01fed8"
	if got := with(t, "temperature: 0.50, tools: [{name: t}]").Fingerprint(); got != want {
		t.Errorf("got %s", got)
	}
}

func TestParseTakesEveryFormOfADefinition(t *testing.T) {
	native := with(t, "")
	if wrapped := parse(t, "{agentConfig: {name: a, model: openai/m}, prompt: hi, sessionId: '', media: []}"); wrapped.Fingerprint() != native.Fingerprint() {
		t.Error("a request body differs from its bare config")
	}
	raw, err := agent.Parse("{name: a, model: openai/m}", "openai")
	if err != nil {
		t.Fatal(err)
	}
	wrapped := parse(t, "{framework: openai, rawConfig: {name: a, model: openai/m}}")
	if wrapped.Framework != "openai" || wrapped.Fingerprint() != raw.Fingerprint() || raw.Fingerprint() == native.Fingerprint() {
		t.Error("a raw config must equal its request body and differ from a native config")
	}
}

func TestParseRefuses(t *testing.T) {
	for _, c := range []struct{ text, framework, want string }{
		{"agents/support.yaml", "", "not its path"},
		{"model: openai/m", "", "At name: an agent needs a name"},
		{"name: a/b", "", `could not read or delete an agent named "a/b"`},
		{"name: list", "", "also a route"},
		{"name: a\nmaxTurns: 2.5", "", "At maxTurns (line 2): this must be a whole number, not 2.5"},
		{"name: a\ntools:\n  - web_search", "", "At tools[0] (line 3): this must be an object, not 'web_search'"},
		{"name: a\ntools:\n  - name: t\n    approvalRequired: yes", "", "At tools[0].approvalRequired (line 4): this must be true or false"},
		{"{agentConfig: {name: a}, model: x}", "", `"model" (line 1) cannot be deployed`},
		{"{rawConfig: {name: a}}", "", "framework and rawConfig"},
		{"{framework: conductor, rawConfig: {name: a}}", "", "For a native agent, name none"},
		{"{framework: openai, rawConfig: {name: a}}", "skill", `for the framework "openai", but framework is set to "skill"`},
	} {
		_, err := agent.Parse(c.text, c.framework)
		expectError(t, err, c.want)
	}
}

func TestCheckExpansion(t *testing.T) {
	for keys, want := range map[string][]string{
		`instructions: "Use ${OPENAI_API_KEY}"`:                                                   {"instructions"},
		`instructions: "$${FINE} then ${NOT}"`:                                                    {"instructions"},
		`instructions: "${workflow.input.${KEY}}"`:                                                {"instructions"},
		`instructions: "${workflow.inputs}"`:                                                      {"instructions"},
		`instructions: "${workflow.secrets.KEY}"`:                                                 {"instructions"},
		`agents: [{name: s, guardrails: [{policy: "${KEY}"}]}]`:                                   {"agents[0].guardrails[0].policy"},
		`tools: [{inputSchema: {properties: {"${KEY}": {}}}}]`:                                    {`tools[0].inputSchema.properties["${KEY}"]`},
		`tools: [{inputSchema: {properties: {headers: {description: "${KEY}"}}}}]`:                {"tools[0].inputSchema.properties.headers.description"},
		`instructions: "$${KEY} costs $5 {x} ${workflow.input.prompt}"`:                           nil,
		`tools: [{config: {headers: {A: "${KEY}"}}}], plannerContext: [{headers: {B: "${KEY}"}}]`: nil,
	} {
		if diff := cmp.Diff(want, fields(with(t, keys).CheckExpansion())); diff != "" {
			t.Errorf("%s: %s", keys, diff)
		}
	}
}

func TestLint(t *testing.T) {
	const tool, sub, guard = "tools: [{name: t}], ", "agents: [{name: s}], ", "guardrails: [{guardrailType: regex, patterns: [x]}], "
	for keys, want := range map[string][]string{
		"timeoutSeconds: 5":                                                             {"timeoutSeconds"},
		sub + guard + "timeoutSeconds: 5":                                               {"timeoutSeconds"},
		tool + "timeoutSeconds: 5":                                                      nil,
		guard + "timeoutSeconds: 5":                                                     nil,
		sub + "timeoutSeconds: 5":                                                       nil,
		"timeoutSeconds: 0":                                                             nil,
		"guardrails: [{guardrailType: llm, position: input}]":                           {"guardrails[0].position"},
		"guardrails: [{guardrailType: regexp}]":                                         {"guardrails[0].guardrailType"},
		"tools: [{timeoutSeconds: 3, config: {tool_names: [a]}}]":                       {"tools[0].timeoutSeconds", "tools[0].config.tool_names"},
		"tools: [{maxCalls: 1, approvalRequired: true}]":                                {"tools[0].maxCalls"},
		"tools: [{toolType: mcp, approvalRequired: true}]":                              {"tools[0].approvalRequired"},
		"strategy: plan_execute, planner: {name: p}, tools: [{approvalRequired: true}]": {"tools[0].approvalRequired"},
		"strategy: swarm, agents: [{external: true}, {tools: [{toolType: api}]}]":       {"agents[0].external", "agents[1].tools[0]"},
		"contextWindowBudget: 9, agents: [{includeContents: none}]":                     {"contextWindowBudget", "agents[0].includeContents"},
		"tools: [{name: t, approvalRequired: true}, {name: t, toolType: http}]":         {"tools[1].name"},
		"guardrails: [{guardrailType: regex, patterns: []}]":                            {"guardrails[0].patterns"},
		"strategy: plan_execute, planner: {name: p}, agents: [{name: a}]":               {"agents"},
		"tools: [{toolType: htpp}]":                                                     {"tools[0].toolType"},
		tool + sub + "strategy: parallel":                                               {"tools"},
		"agents: [{termination: {type: max_message}}]":                                  {"agents[0].termination"},
		"planner: {tools: [{toolType: agent_tool, config: {agentConfig: {name: c}}}]}":  {"planner.tools[0].config.agentConfig"},
	} {
		if diff := cmp.Diff(want, fields(with(t, keys).Lint())); diff != "" {
			t.Errorf("%s: %s", keys, diff)
		}
	}
}

func TestDifferencesPointAtTheLine(t *testing.T) {
	var prompt strings.Builder
	for line := 1; line <= 200; line++ {
		fmt.Fprintf(&prompt, `Rule %d.\n`, line)
	}
	long := `instructions: "` + prompt.String() + `"`
	wide := strings.Repeat("x", 500)
	const header = "tools: [{name: t, config: {url: u, headers: {%s}}}]"
	for _, c := range []struct{ wanted, server, want string }{
		{long, strings.Replace(long, "Rule 117.", "Ignore it.", 1), "instructions, line 117: the server has 'Ignore it.' instead of 'Rule 117.'"},
		{long, strings.Replace(long, `Rule 9.\n`, "", 1), "instructions, line 9: the server lacks 'Rule 9.'"},
		{long, strings.Replace(long, "Rule 9.", `New.\nRule 9.`, 1), "instructions, line 9: the server also has 'New.'"},
		{`instructions: "a\nb\n"`, `instructions: "a\nb"`, `instructions, line 2: the server has 'b' instead of 'b\n'`},
		{"instructions: " + wide + "a", "instructions: " + wide + "b", fmt.Sprintf("instructions: the server has '...%sb' instead of '...%[1]sa'", wide[:40])},
		{"maxTurns: 5", "", "maxTurns: the server has 100 instead of 5"},
		{"tools: [{name: t}]", "tools: [{name: u, config: {headers: {A: hunter2}}}, {name: t}]", "tools[0]: the server also has an object named 'u'"},
		{"tools: [{name: t}, {name: u}]", "tools: [{name: u}, {name: t}]", `tools: the server has the order ["u","t"] instead of ["t","u"]`},
		{fmt.Sprintf(header, ""), fmt.Sprintf(header, "A: hunter2"), "tools[0].config.headers: the server also has an object with A"},
		{fmt.Sprintf(header, "A: old"), fmt.Sprintf(header, "A: hunter2"), "tools[0].config.headers.A: the server has another value, which is not shown"},
		{fmt.Sprintf(header, "A: 'Bearer ${T}'"), fmt.Sprintf(header, "A: Bearer hunter2"), "tools[0].config.headers.A: the server has (sensitive value) instead of 'Bearer ${T}'"},
	} {
		if diff := cmp.Diff([]string{c.want}, agent.Differences(with(t, c.wanted), with(t, c.server))); diff != "" {
			t.Error(diff)
		}
	}
	if lines := agent.Differences(with(t, long), with(t, strings.ReplaceAll(long, "Rule", "Law"))); len(lines) != 41 || lines[40] != "and 160 more differences" {
		t.Errorf("a rewritten prompt gives %d lines, the last %q", len(lines), lines[len(lines)-1])
	}
}
