package chidoriruns_test

import (
	"math/big"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"terraform-provider-agentplane/internal/chidori/chidoritest"
	"terraform-provider-agentplane/internal/execution"
	"terraform-provider-agentplane/internal/replay"
	"terraform-provider-agentplane/internal/testenv"
)

const oneCall = testenv.DefaultInputTokens + testenv.DefaultOutputTokens

func expectCalls(t *testing.T, calls int64) func(execution.Ledger, error) {
	t.Helper()
	return func(ledger execution.Ledger, err error) {
		t.Helper()
		testenv.Check(t, err)
		if got := ledger.Tokens().Total; got != calls*oneCall || ledger.Gaps() != nil {
			t.Fatalf("got %d tokens and the gaps %q, want %d and none", got, ledger.Gaps(), calls*oneCall)
		}
	}
}

func expectGap(t *testing.T, text string) func(execution.Ledger, error) {
	t.Helper()
	return func(ledger execution.Ledger, err error) {
		t.Helper()
		testenv.Check(t, err)
		if gaps := strings.Join(ledger.Gaps(), " "); !strings.Contains(gaps, text) {
			t.Fatalf("the gaps are %q, want one with %q", gaps, text)
		}
	}
}

func (s *scene) startOf(t *testing.T, id string) time.Time {
	t.Helper()
	detail, err := s.backend.Get(t.Context(), id)
	testenv.Check(t, err)
	return detail.StartedAt
}

func TestGet(t *testing.T) {
	t.Parallel()
	s := newScene(t, testenv.ChidoriOptions{})
	id := s.RunSteps(t, `{"prompt": "private"}, {"call": "other.ts"}, {"log": "private"}, {"ask": "Go on?"}`)
	detail, err := s.backend.Get(t.Context(), id)
	testenv.Check(t, err)
	if detail.Status != execution.Waiting || detail.Agent != "agent.ts" || detail.StartedAt.IsZero() || detail.Output != nil {
		t.Errorf("got %+v", detail.Execution)
	}
	want := execution.Detail{Steps: []execution.Step{
		{Name: s.Model.Name, Type: "prompt", Status: "completed"}, {Name: "other.ts", Type: "call_agent", Status: "completed"},
		{Name: s.Model.Name, Type: "prompt", Status: "completed"}, {Name: "log", Type: "log", Status: "completed"},
	}}
	want.Waits = []execution.Wait{{Kind: execution.ForInput, ExecutionID: id, Details: []byte(`{"prompt":"Go on?"}`)}}
	if diff := cmp.Diff(want.Steps, detail.Steps) + cmp.Diff(want.Waits, detail.Waits); diff != "" {
		t.Error(diff)
	}
	expectCalls(t, 2)(detail.Usage, nil)

	// The server leaves the pending fields of a cancelled session as they were.
	s.Must(t, "POST", "/sessions/"+id+"/cancel", "{}")
	detail, err = s.backend.Get(t.Context(), id)
	if err != nil || detail.Status != execution.Cancelled || detail.Waits != nil {
		t.Errorf("got %+v, %v", detail.Execution, err)
	}
	expectCalls(t, 2)(detail.Usage, nil)
}

func TestList(t *testing.T) {
	t.Parallel()
	s := newScene(t, testenv.ChidoriOptions{})
	done, other := s.RunSteps(t, ""), s.Create(t, `{"agent": "other.ts", "input": {"steps": []}}`).ID
	failed, waiting := s.RunSteps(t, `{"fail": "boom"}`), s.RunSteps(t, `{"write": "a"}`)
	named := func(agents ...string) execution.Filter {
		return execution.Filter{Agents: append([]string{}, agents...)}
	}
	between := execution.Filter{Window: execution.Window{Since: s.startOf(t, other), Until: s.startOf(t, waiting)}}
	for name, test := range map[string]struct {
		query execution.Query
		want  []string
		total int
	}{
		"all":             {execution.Query{Limit: 9}, []string{waiting, failed, other, done}, 4},
		"limit":           {execution.Query{Limit: 1}, []string{waiting}, 4},
		"status":          {execution.Query{Limit: 9, Status: execution.Waiting}, []string{waiting}, 1},
		"window":          {execution.Query{Limit: 9, Filter: between}, []string{failed, other}, 2},
		"agent":           {execution.Query{Limit: 9, Filter: named("other"), Status: execution.Completed}, []string{other}, 1},
		"unknown agent":   {execution.Query{Limit: 9, Filter: named("agent.ts"), Status: execution.Failed}, []string{failed}, 1},
		"agent and limit": {execution.Query{Limit: 2, Filter: named("agent.ts")}, []string{waiting, failed}, 3},
		"no wildcard":     {execution.Query{Limit: 9, Filter: named("*"), Status: execution.Completed}, nil, 0},
		"no agents":       {execution.Query{Limit: 9, Filter: named()}, nil, 0},
	} {
		listing, err := s.backend.List(t.Context(), test.query)
		testenv.Check(t, err)
		var got []string
		for _, summary := range listing.Executions {
			got = append(got, summary.ID)
		}
		if !cmp.Equal(got, test.want) || listing.Total != test.total || listing.Gaps != nil {
			t.Errorf("%s: got %+v", name, listing)
		}
	}
}

func TestCachedInputIsCountedAndPriced(t *testing.T) {
	t.Parallel()
	s := newScene(t, testenv.ChidoriOptions{Replies: []testenv.Reply{{Text: "hi", Usage: testenv.Usage{Input: 1000, Cached: 800, Output: 10}}}})
	s.RunSteps(t, `{"prompt": "a"}, {"call": "other.ts"}`)
	ledger, err := s.backend.UsageIn(t.Context(), execution.Filter{})
	testenv.Check(t, err)
	price := execution.Price{Input: big.NewRat(10, 1), CacheRead: big.NewRat(1, 1), CacheWrite: big.NewRat(0, 1), Output: big.NewRat(20, 1)}
	report, err := ledger.Report(map[string]execution.Price{s.Model.Name: price})
	testenv.Check(t, err)
	line := report.ByAgent["agent.ts"]
	if want := (execution.Tokens{Prompt: 2000, CacheRead: 1600, Completion: 20, Total: 2020}); line.Tokens != want || line.Runs != 1 {
		t.Errorf("got %+v", line)
	}
	if want := big.NewRat(2*(200*10+800*1+10*20), 1e6); line.Cost.Cmp(want) != 0 {
		t.Errorf("the cost is %v, want %v", line.Cost, want)
	}
}

func TestReplaysAreNotCountedAgain(t *testing.T) {
	t.Parallel()
	s, ctx := newScene(t, testenv.ChidoriOptions{}), t.Context()
	source := s.RunSteps(t, `{"prompt": "same"}`)
	s.RunSteps(t, `{"prompt": "same"}`)
	client := chidoritest.Client(t, s.URL)
	fixture, err := replay.Record(ctx, client, source)
	testenv.Check(t, err)
	checked, err := replay.Check{Fixture: fixture}.Run(ctx, client)
	testenv.Check(t, err)
	// As an SDK replays, here with one more call that runs live.
	longer := s.Create(t, `{"input": {"steps": [{"prompt": "same"}, {"prompt": "new"}]}, "replay_from": `+testenv.JSON(t, fixture.CallLog)+`}`).ID
	s.ExpectModelCalls(t, 3)

	expectCalls(t, 3)(s.backend.UsageIn(ctx, execution.Filter{}))
	expectCalls(t, 1)(s.backend.UsageIn(ctx, execution.Filter{Window: execution.Window{Since: s.startOf(t, checked.SessionID)}}))
	expectCalls(t, 2)(s.backend.UsageIn(ctx, execution.Filter{Window: execution.Window{Until: s.startOf(t, longer)}}))
	expectCalls(t, 2)(s.backend.UsageOf(ctx, []string{source, source, checked.SessionID, longer}))
	expectCalls(t, 0)(s.backend.UsageOf(ctx, []string{checked.SessionID}))
}

func TestLostLogsMakeATotalIncomplete(t *testing.T) {
	t.Parallel()
	s, ctx := newScene(t, testenv.ChidoriOptions{}), t.Context()
	s.Create(t, `{"agent": "other.ts", "input": {}}`)
	denied := s.RunSteps(t, `{"prompt": "a"}, {"write": "a"}`)
	s.Must(t, "POST", "/sessions/"+denied+"/approve", `{"decision": "deny"}`)
	s.RunSteps(t, `{"prompt": "a"}, {"signal": "go"}`)
	expectCalls(t, 3)(s.backend.UsageIn(ctx, execution.Filter{}))
	other := execution.Filter{Agents: []string{"other.ts"}}
	expectCalls(t, 1)(s.backend.UsageIn(ctx, other))

	late := s.RunSteps(t, `{"ask": "?"}, {"prompt": "a"}, {"fail": "boom"}`)
	s.Must(t, "POST", "/sessions/"+late+"/resume", `{"response": "yes"}`)
	expectGap(t, late)(s.backend.UsageIn(ctx, execution.Filter{}))
	expectCalls(t, 1)(s.backend.UsageIn(ctx, other))

	early := s.RunSteps(t, `{"prompt": "a"}, {"fail": "boom"}`)
	expectGap(t, "does not keep the calls")(s.backend.UsageOf(ctx, []string{early}))
	expectGap(t, "did not record which agent")(s.backend.UsageIn(ctx, other))

	after := s.RunSteps(t, `{"prompt": "a"}`)
	expectCalls(t, 1)(s.backend.UsageIn(ctx, execution.Filter{Window: execution.Window{Since: s.startOf(t, after)}}))
	expectGap(t, `no execution "unknown"`)(s.backend.UsageOf(ctx, []string{after, "unknown"}))

	s.Create(t, `{"session_id": "..", "input": {}}`)
	expectGap(t, "no request can name")(s.backend.UsageIn(ctx, execution.Filter{}))
}

func TestCodeWithALogOfItsOwnMakesATotalIncomplete(t *testing.T) {
	t.Parallel()
	s := newScene(t, testenv.ChidoriOptions{})
	usage := func(body string) (execution.Ledger, error) {
		s.Write(t, "agent.ts", `import { chidori, run } from "chidori:agent"; run(async () => { `+body+` });`)
		return s.backend.UsageOf(t.Context(), []string{s.Create(t, `{"input": {}}`).ID})
	}
	expectCalls(t, 1)(usage(`const actor = await chidori.actors.spawn("other.ts", {}); await actor.join();`))
	expectGap(t, "has not joined it")(usage(`await chidori.actors.spawn("other.ts", { steps: [] });`))
	expectGap(t, "started a detached agent")(usage(`await chidori.agents.spawn("other.ts", { steps: [] }, { name: "worker" });`))
}

func TestWindowPastTheListedSessionsIsIncomplete(t *testing.T) {
	t.Parallel()
	s, ctx := newScene(t, testenv.ChidoriOptions{}), t.Context()
	s.RunSteps(t, `{"prompt": "pushed off the list"}`)
	// A file that does not compile makes a session many times faster than one that runs.
	s.Write(t, "broken.ts", "const = ;")
	for range 199 {
		s.Create(t, `{"agent": "broken.ts", "input": {}}`)
	}
	recent := execution.Filter{Window: execution.Window{Since: s.startOf(t, s.RunSteps(t, `{"prompt": "listed"}`))}}

	expectGap(t, "only its newest 200 sessions")(s.backend.UsageIn(ctx, execution.Filter{}))
	expectCalls(t, 1)(s.backend.UsageIn(ctx, recent))
	for filter, want := range map[*execution.Filter]bool{{}: true, &recent: false} {
		listing, err := s.backend.List(ctx, execution.Query{Filter: *filter, Status: execution.Completed, Limit: 500})
		if err != nil || listing.Total != 1 || listing.Truncated() != want {
			t.Errorf("got %+v, %v", listing, err)
		}
	}
}
