package testenv_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"terraform-provider-agentplane/internal/testenv"
)

func chat(t *testing.T, model string, stream bool, messages string) testenv.Response {
	t.Helper()
	return testenv.SharedModel().Do(t, http.MethodPost, "/chat/completions",
		`{"model":"`+model+`","stream":`+testenv.JSON(t, stream)+`,"messages":[`+messages+`]}`)
}

func TestModelChoosesReplyByTurnAndPrompt(t *testing.T) {
	t.Parallel()
	script := testenv.NewScript(t,
		testenv.Reply{ToolCalls: []testenv.ToolCall{{Name: "first"}, {Name: "second"}}},
		testenv.Say("middle"),
		testenv.Say("last"),
		testenv.Reply{When: "weather", Text: "sunny"},
		testenv.Reply{When: "fail", Text: "no credit", Status: http.StatusPaymentRequired},
	)
	const (
		user  = `{"role":"user","content":"hi"}`
		calls = `,{"role":"assistant","content":null,"tool_calls":[{},{}]},{"role":"tool","content":"1"},{"role":"tool","content":"2"}`
		said  = `,{"role":"assistant","content":"x"}`
	)
	for messages, want := range map[string]string{
		user:                              `"name":"second"`,
		user + calls:                      "middle",
		user + calls + said:               "last",
		user + calls + said + said + said: "last",
		`{"role":"user","content":[{"type":"text","text":"the weather?"}]}`: "sunny",
		`{"role":"user","content":"please fail"}`:                           `{"error":{"message":"no credit"}}`,
	} {
		if got := chat(t, script.Name, false, messages).Body; !strings.Contains(got, want) {
			t.Errorf("after %s\ngot %s\nwant %s", messages, got, want)
		}
	}
	if got := chat(t, "unscripted", false, user).Body; !strings.Contains(got, testenv.DefaultText) {
		t.Errorf("an unscripted model answered %s", got)
	}
}

func TestModelStreamsTextThenUsage(t *testing.T) {
	t.Parallel()
	script := testenv.NewScript(t, testenv.Reply{Text: "two words", Usage: testenv.Usage{Input: 30, Output: 2, Cached: 20}})

	rest := chat(t, script.Name, true, `{"role":"user","content":"hi"}`).Body
	for _, want := range []string{`"content":"two "`, `"content":"words"`, `"finish_reason":"stop"`, `"cached_tokens":20`, "data: [DONE]\n\n"} {
		_, after, found := strings.Cut(rest, want)
		if !found {
			t.Fatalf("want %s in the rest of the stream:\n%s", want, rest)
		}
		rest = after
	}
}

func TestConductorFollowsTheScriptOnEveryRun(t *testing.T) {
	t.Parallel()
	conductor := testenv.SharedConductor(t)
	script := testenv.NewScript(t,
		testenv.Reply{ToolCalls: []testenv.ToolCall{{Name: "health"}, {Name: "health"}}},
		testenv.CallTool("health", "{}"),
		testenv.Reply{Text: "All is well.", Hold: true},
	)
	agent := testenv.Name("scripted")
	conductor.Deploy(t, `{"name":"`+agent+`","model":"`+script.Model+`","instructions":"Check.","tools":[{
		"name":"health","description":"Health","toolType":"http","inputSchema":{"type":"object"},
		"config":{"url":"`+conductor.URL+`/health","method":"GET"}}]}`)

	held := conductor.Start(t, agent, "How is it?")
	testenv.Eventually(t, "the third turn", func() bool { return len(script.Requests(t)) == 3 })
	if got := conductor.Must(t, http.MethodGet, "/agent/"+held+"/status", "").Body; !strings.Contains(got, "RUNNING") {
		t.Errorf("with its answer held back, the run is %s", got)
	}
	script.Release(t)

	for _, id := range []string{held, conductor.Start(t, agent, "And now?")} {
		conductor.Await(t, id)
		if got := conductor.Must(t, http.MethodGet, "/agent/"+id+"/status", "").Body; !strings.Contains(got, "All is well.") {
			t.Errorf("the run ended as %s", got)
		}
	}
	requests := script.Requests(t)
	if len(requests) != 6 {
		t.Fatalf("two runs of three turns made %d calls", len(requests))
	}
	last := requests[5]
	if !strings.Contains(last.Instructions, "Check.") || !strings.Contains(last.Prompt, "And now?") ||
		!slices.Equal(last.Tools, []string{"health"}) || len(last.ToolResults) != 3 {
		t.Errorf("the last call was %+v", last)
	}
}
