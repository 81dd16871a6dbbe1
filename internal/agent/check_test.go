package agent_test

import (
	"errors"
	"net/http"
	"testing"

	"github.com/google/go-cmp/cmp"

	"terraform-provider-agentplane/internal/agent"
	"terraform-provider-agentplane/internal/testenv"
)

func TestCheckNamesTheFieldAndWritesNothing(t *testing.T) {
	f := newFixture(t)
	const start = "name: NAME\nmodel: openai/m\n"
	for text, want := range map[string][]string{
		"name: NAME\nmodel: gpt":                                                 {"At model (line 2): Invalid model format"},
		"name: NAME\nmodels: o/m":                                                {"At model: Model string cannot be null", `At models (line 2)`, `nearest valid one is "model"`},
		start + "strategy: relay":                                                {"At strategy (line 3)", "Use one of handoff"},
		start + "max_turns: 3":                                                   {`nearest valid one is "maxTurns"`},
		start + "tools: [{name: t, type: http}]":                                 {"At tools[0].type (line 3)", `nearest valid one is "toolType"`},
		start + "instructions: Say ${word}":                                      {"At instructions (line 3)", "word"},
		start + "prefillTools: [{toolName: t}]":                                  {"At prefillTools (line 3)", "needs arguments"},
		start + "agents: [{name: s, _framework: skill, model: o/m, skillMd: x}]": {"At agents[0].skillMd", "cannot be a sub-agent"},
		start + "agents:\n- {name: s, model: o/m}\n- {name: u, strategy: parallel, model: o/m, agents: [{name: v}]}": {"At agents[1].agents[0].model"},
		parent("NAME", "{name: NAME_c}"):                                                        {"At tools[0].config.agentConfig.model"},
		parent("NAME", "{model: o/m}"):                                                          {"At tools[0].config.agentConfig", "needs a name"},
		parent("NAME", "{name: NAME_c, model: o/m, prompt: x}"):                                 {"At tools[0].config.agentConfig.prompt"},
		parent("NAME", parent("NAME_c", child("NAME", "x"))):                                    {"would overwrite another"},
		parent("NAME", parent("NAME_c", "{name: NAME_d, model: x}")):                            {"At tools[0].config.agentConfig.tools[0].config.agentConfig.model"},
		start + "tools: [{name: t, toolType: http, config: {headers: {A: (sensitive value)}}}]": {"At tools[0].config.headers.A", "was masked"},
	} {
		_, err := f.check(text)
		expectError(t, err, want...)
	}
	f.expectExists(false, "NAME", "NAME_c")
}

func TestCheckPassesTheSDKsOwnKeys(t *testing.T) {
	f := newFixture(t)
	plan := f.plan("{name: NAME, model: o/m, stateful: true, cliConfig: {workingDir: x}, tools: [{name: t, retryCount: 1, retryPolicy: fixed}]}")
	if plan.Record.Name != f.name {
		t.Errorf("planned the name %q", plan.Record.Name)
	}
}

func TestCheckFindsEveryWorker(t *testing.T) {
	f := newFixture(t)
	plan := f.plan(`{name: NAME, model: o/m, tools: [{name: own}, {name: shell, toolType: cli}, {name: web, toolType: http},
		{name: ask, toolType: agent_tool, config: {agentConfig: ` + parent("NAME_c", "{name: NAME_d, model: o/m, tools: [{name: deep}]}") + `}},
		{name: graph, toolType: agent_tool, config: {agentConfig: {_framework: langgraph, name: NAME_g, _worker_name: graph_worker}}}]}`)
	if diff := cmp.Diff([]string{"deep", "graph_worker", "own", "shell"}, plan.Record.Workers); diff != "" {
		t.Error(diff)
	}
	if children := plan.Record.Children(); len(children) != 3 {
		t.Errorf("found the children %v", children)
	}
}

func TestEveryFrameworkDeploysAndImportsWithoutDrift(t *testing.T) {
	for _, framework := range agent.Frameworks {
		t.Run(framework, func(t *testing.T) {
			f := newFixture(t)
			text := "{framework: " + framework + ", rawConfig: {name: NAME, model: openai/m, instructions: Hi., _worker_name: NAME_worker}}"
			if framework == "skill" {
				text = `{framework: skill, rawConfig: {model: o/m, skillMd: "---\nname: NAME\n---\nHi.", agentFiles: {critic: Judge.}}}`
			}
			record := f.create(text)
			seen, err := f.deployer().Import(t.Context(), f.name)
			if err != nil || len(seen.Drift) > 0 || seen.Record.Fingerprint != record.Fingerprint {
				t.Errorf("%v, drift %q", err, seen.Drift)
			}
			f.delete(record)
			for name := range record.Workflows {
				f.expectExists(false, name)
			}
		})
	}
}

func TestCheckWarnsOfAFrameworksInputGuardrail(t *testing.T) {
	f := newFixture(t)
	plan := f.plan("{framework: openai, rawConfig: {name: NAME, model: m, input_guardrails: [{name: g, guardrail_function: {_worker_ref: w}}]}}")
	if len(plan.Warnings) != 1 || plan.Warnings[0].Summary != agent.NotEnforced {
		t.Errorf("warnings: %#v", plan.Warnings)
	}
}

func TestCheckTellsReadOnlyCredentialsFromAMistake(t *testing.T) {
	f := newFixture(t)
	f.proxy.Intercept("POST /api/agent/compile", testenv.Respond(http.StatusForbidden, `{"message":"no"}`))
	if _, err := f.check(simple); !errors.Is(err, agent.ErrForbidden) {
		t.Errorf("got %v", err)
	}
}

// The rule against ${...} rests on this behaviour of the server.
func TestTheServerExpandsOnlyUnescapedReferences(t *testing.T) {
	f := newFixture(t)
	script := testenv.NewScript(t, testenv.Say("ok"))
	f.create(`{name: NAME, strategy: sequential, agents: [{name: s, model: ` + script.Model +
		`, instructions: "$${OPENAI_BASE_URL} ${OPENAI_BASE_URL}"}]}`)
	if status := f.server.Await(t, f.server.Start(t, f.name, "go")); status != "COMPLETED" {
		t.Fatalf("the run ended %s", status)
	}
	if got, want := script.Requests(t)[0].Instructions, "${OPENAI_BASE_URL} "+testenv.SharedModel().URL; got != want {
		t.Errorf("the model was told %q, want %q", got, want)
	}
}
