package chidoriruns_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"

	"terraform-provider-agentplane/internal/chidori"
	"terraform-provider-agentplane/internal/chidori/chidoritest"
	"terraform-provider-agentplane/internal/execution"
	"terraform-provider-agentplane/internal/execution/chidoriruns"
	"terraform-provider-agentplane/internal/testenv"
	"terraform-provider-agentplane/internal/transport"
)

var scripted = execution.Request{
	Input: steps(`{"prompt": "private"}, {"signal": ["stop", "go"]}, {"ask": "1?"}, {"write": "a"}, {"signal": "go"}, {"ask": "2?"}, ` +
		`{"write": "b"}, {"signal": "last"}, {"prompt": "private"}`),
	PolicyProfile: "supervised",
	Answers:       []string{"yes", ""},
	Approvals:     []string{"workspace:write"},
	Signals: []execution.Signal{
		{Name: "last"}, {Name: "go", Payload: json.RawMessage("1"), From: json.RawMessage(`"ci"`)}, {Name: "go", Payload: json.RawMessage("2")},
	},
}

func TestScriptCarriesARunThroughItsPauses(t *testing.T) {
	t.Parallel()
	bothWays(t, func(t *testing.T, streamed bool) {
		s := newScene(t, testenv.ChidoriOptions{Replies: []testenv.Reply{testenv.Say("secret answer")}})
		result, err := s.waiter(streamed).Run(t.Context(), scripted)
		testenv.Check(t, err)
		const want = `["secret answer",{"from":"ci","name":"go","payload":1},"yes","a",{"from":null,"name":"go","payload":2},"","b",` +
			`{"from":null,"name":"last","payload":null},"secret answer"]`
		if string(result.Output) != want {
			t.Errorf("got %s", result.Output)
		}
		s.ExpectModelCalls(t, 2)
		said := s.said()
		if streamed != strings.Contains(said, "Step 1: prompt done, with 11 tokens in and 7 out.") || strings.Contains(said, "private") || strings.Contains(said, "secret") {
			t.Errorf("the progress was:\n%s", said)
		}
	})
}

func TestLostRepliesNeverRunALegTwice(t *testing.T) {
	t.Parallel()
	s := newScene(t, testenv.ChidoriOptions{})
	s.proxy.Intercept("POST *", testenv.AfterServer(testenv.ResetConnection()))
	_, err := s.waiter(false).Run(t.Context(), scripted)
	testenv.Check(t, err)
	s.ExpectModelCalls(t, 2)
	if posts := s.proxy.Count("POST *"); posts != 8 {
		t.Errorf("a start and 7 pauses took %d requests", posts)
	}
}

func TestNoFaultMakesARunSpendTwice(t *testing.T) {
	t.Parallel()
	faults := []testenv.Hook{
		testenv.ResetConnection(), testenv.HTMLPage(502), testenv.HTMLPage(200), testenv.Respond(503, "{}"), testenv.TruncateBody(),
		testenv.AfterServer(testenv.ResetConnection()), testenv.AfterServer(testenv.HTMLPage(504)), testenv.AfterServer(testenv.Respond(200, "{}")),
	}
	s := newScene(t, testenv.ChidoriOptions{})
	random := rand.New(rand.NewPCG(5, 6))
	s.proxy.Intercept("*", func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		s.mu.Lock()
		pick := random.IntN(5 * len(faults))
		s.mu.Unlock()
		if pick < len(faults) && r.Method != http.MethodOptions && r.URL.Path != "/recipes" {
			faults[pick](w, r, server)
		} else {
			server.ServeHTTP(w, r)
		}
	})
	const runs = 15
	completed := 0
	for i := range runs {
		s.backend = chidoriruns.New(chidoritest.Client(t, s.proxy.URL, func(config *transport.Config, _ *chidori.Credentials) { config.MaxRetries = 9 }))
		request := scripted
		request.Input = steps(fmt.Sprintf(`{"prompt": "%d a"}, {"ask": "?"}, {"prompt": "%[1]d b"}, {"write": "a"}, {"prompt": "%[1]d c"}, `+
			`{"signal": "go"}, {"prompt": "%[1]d d"}`, i))
		if _, err := s.waiter(false).Run(t.Context(), request); err == nil {
			completed++
		}
	}
	asked := map[string]bool{}
	for _, request := range s.Model.Requests(t) {
		if asked[request.Prompt] {
			t.Errorf("the prompt %q was billed twice", request.Prompt)
		}
		asked[request.Prompt] = true
	}
	if completed == 0 || completed == runs || len(asked) < 4*completed {
		t.Errorf("%d of %d runs completed with %d prompts; want some to outlast the faults and some not", completed, runs, len(asked))
	}
}

func TestRequestWithAnUnknownOutcomeIsNotRepeated(t *testing.T) {
	t.Parallel()
	bothWays(t, func(t *testing.T, streamed bool) {
		for _, route := range []string{"POST /sessions*", "POST */signal", "POST */resume", "POST */approve"} {
			s := newScene(t, testenv.ChidoriOptions{})
			s.proxy.Intercept(route, testenv.HTMLPage(504))
			_, err := s.waiter(streamed).Run(t.Context(), scripted)
			testenv.ExpectError(t, err, "may still be spending", "504")
			if sent := s.proxy.Count(route); sent != 1 {
				t.Errorf("%s was sent %d times", route, sent)
			}
			for _, session := range s.Sessions(t) {
				s.expectStatus(t, session.ID, "cancelled")
			}
		}
	})
}

func TestNamedAgentIsNeverStreamed(t *testing.T) {
	t.Parallel()
	s := newScene(t, testenv.ChidoriOptions{})
	s.Write(t, "asks.ts", `import { chidori, run } from "chidori:agent"; run(async () => "got " + await chidori.input("?"));`)
	result, err := s.waiter(true).Run(t.Context(), execution.Request{Agent: "asks", Answers: []string{"it"}})
	testenv.Check(t, err)
	if result.OutputText != "got it" || s.proxy.Count("*/stream") != 0 {
		t.Errorf("got %q", result.OutputText)
	}
	s.ExpectModelCalls(t, 0)
}

func TestFailuresNameTheSessionAndTheCause(t *testing.T) {
	t.Parallel()
	bothWays(t, func(t *testing.T, streamed bool) {
		s := newScene(t, testenv.ChidoriOptions{})
		run := func(request execution.Request) error {
			_, err := s.waiter(streamed).Run(t.Context(), request)
			return err
		}
		for _, before := range []string{"", `{"ask": "?"},`, `{"ask": "?"}, {"signal": "go"},`} {
			err := run(execution.Request{Input: steps(before + `{"fail": "boom"}`), Answers: scripted.Answers, Signals: scripted.Signals})
			testenv.ExpectError(t, err, "The run failed", "boom", s.Sessions(t)[0].ID)
		}
		testenv.ExpectError(t, run(execution.Request{Agent: "missing.ts"}), "not started", "no such agent", "missing.ts")
		testenv.ExpectError(t, run(execution.Request{PolicyProfile: "lax"}), "not started", "unknown policy profile 'lax'", "supervised")

		s.Write(t, "agent.ts", `import { run } from "chidori:agent"; run(async () => 1, { inputSchema: { type: "object", required: ["ticket"] } });`)
		testenv.ExpectError(t, run(execution.Request{}), "The run failed", "invalid input", "ticket")
		s.ExpectModelCalls(t, 0)
	})
}

func TestInterruptSaysThatTheRunMayStillBeSpending(t *testing.T) {
	t.Parallel()
	bothWays(t, func(t *testing.T, streamed bool) {
		for _, before := range []string{"", `{"ask": "?"},`} {
			s := newScene(t, testenv.ChidoriOptions{Replies: []testenv.Reply{{Text: "late", Hold: true}}})
			ctx, interrupt := context.WithCancel(t.Context())
			end := s.runAside(ctx, streamed, execution.Request{Input: steps(before + `{"prompt": "hi"}`), Answers: []string{"yes"}})
			testenv.Eventually(t, "the model to be asked", func() bool { return len(s.Model.Requests(t)) == 1 })
			interrupt()
			var sent struct {
				ID string `json:"session_id"`
			}
			testenv.Response{Body: s.proxy.Requests("POST *")[0].Body}.Decode(t, &sent)
			testenv.ExpectError(t, end(), "interrupted", "session "+sent.ID+" may still be spending")
			if streamed || before != "" {
				s.expectStatus(t, sent.ID, "cancelled")
			}
		}
	})
}

func TestRunThatWaitsInVainIsCancelled(t *testing.T) {
	t.Parallel()
	bothWays(t, func(t *testing.T, streamed bool) {
		for step, want := range map[string]string{
			`{"ask": "private?"}`: "a person's answer", `{"signal": "go"}`: "the signal go", `{"write": "a"}`: "a person to approve workspace:write",
		} {
			s := newScene(t, testenv.ChidoriOptions{})
			ctx, interrupt := context.WithCancel(t.Context())
			end := s.runAside(ctx, streamed, execution.Request{Input: steps(step), PolicyProfile: "supervised", Approvals: []string{"http"}})
			if streamed {
				testenv.Eventually(t, "a line on the wait", func() bool { return strings.Contains(s.said(), "waits for "+want) })
			} else {
				s.awaitLooks(t)
			}
			interrupt()
			testenv.ExpectError(t, end(), "waiting for "+want, "was cancelled")
			s.expectStatus(t, s.Sessions(t)[0].ID, "cancelled")
		}
	})
}

func TestRunGoesOnWhenOthersEndItsPauses(t *testing.T) {
	t.Parallel()
	bothWays(t, func(t *testing.T, streamed bool) {
		s := newScene(t, testenv.ChidoriOptions{})
		end := s.runAside(t.Context(), streamed, execution.Request{Input: steps(`{"signal": "never", "timeoutMs": 50}, {"signal": "go"}, {"ask": "?"}`)})
		awaitPause := func(field string) {
			testenv.Eventually(t, field, func() bool { return strings.Contains(s.Must(t, "GET", "/sessions", "").Body, field) })
		}
		awaitPause(`"pending_signal_name":"go"`)
		id := s.Sessions(t)[0].ID
		effect := map[bool]execution.Effect{false: execution.Delivered, true: execution.Queued}[streamed]
		expectReceipt(t, effect, "signal go")(s.backend.Signal(t.Context(), id, signal))
		awaitPause(`"pending_prompt":"?"`)
		expectReceipt(t, execution.Delivered, "completed")(s.backend.Respond(t.Context(), id, yes))
		testenv.Check(t, end())
	})
}

func TestUnreachableServerIsNotSaidToSpend(t *testing.T) {
	t.Parallel()
	s := newScene(t, testenv.ChidoriOptions{})
	s.proxy.Intercept("*", testenv.ResetConnection())
	_, err := execution.Waiter{Backend: s.backend, Timeout: time.Minute}.Run(t.Context(), execution.Request{})
	testenv.ExpectError(t, err, "The run was not started", s.proxy.URL)
}

func TestCheckRequest(t *testing.T) {
	t.Parallel()
	testenv.Check(t, chidoriruns.CheckRequest(scripted))
	for want, request := range map[string]execution.Request{
		"is blank":              {PolicyProfile: " "},
		"no folder":             {Agent: "agents/a.ts"},
		"cannot continue a run": {Agent: "a.ts", Signals: scripted.Signals},
		"or an approval":        {Agent: "a.ts", Approvals: scripted.Approvals},
		"has no name":           {Signals: []execution.Signal{{Name: " "}}},
	} {
		testenv.ExpectError(t, chidoriruns.CheckRequest(request), want)
	}
}
