package chidoriruns_test

import (
	"strings"
	"testing"

	"terraform-provider-agentplane/internal/execution"
	"terraform-provider-agentplane/internal/testenv"
)

var (
	yes     = execution.Response{Message: new("yes")}
	approve = execution.Response{Approve: new(true)}
	signal  = execution.Signal{Name: "go"}
)

func TestEachPauseTakesOnlyItsOwnKindOfResponse(t *testing.T) {
	t.Parallel()
	s, ctx := newScene(t, testenv.ChidoriOptions{}), t.Context()
	id := s.RunSteps(t, `{"ask": "?"}, {"write": "a"}, {"signal": "go"}, {"signal": "early"}`)

	expectRefusal(t, "set message")(s.backend.Respond(ctx, id, approve))
	expectReceipt(t, execution.Delivered, "now waits for a person to approve workspace:write")(s.backend.Respond(ctx, id, yes))
	expectRefusal(t, "set approve")(s.backend.Respond(ctx, id, yes))
	expectReceipt(t, execution.Delivered, "was allowed workspace:write, and now waits for the signal go")(s.backend.Respond(ctx, id, approve))
	expectRefusal(t, "use the agentplane_signal action")(s.backend.Respond(ctx, id, yes))
	expectReceipt(t, execution.Queued, "The session waits for the signal go")(s.backend.Signal(ctx, id, execution.Signal{Name: "early"}))
	expectReceipt(t, execution.Delivered, "has finished as completed")(s.backend.Signal(ctx, id, signal))

	expectReceipt(t, execution.Unchanged, "completed")(s.backend.Respond(ctx, id, yes))
	expectReceipt(t, execution.Unchanged, "completed")(s.backend.Signal(ctx, id, signal))
	expectReceipt(t, execution.Unchanged, "completed")(s.backend.Stop(ctx, id, execution.Stop{}))
	expectRefusal(t, "has no name")(s.backend.Signal(ctx, id, execution.Signal{Name: " "}))
	expectRefusal(t, `no execution "unknown"`)(s.backend.Respond(ctx, "unknown", yes))
	expectRefusal(t, `no execution "unknown"`)(s.backend.Signal(ctx, "unknown", signal))
	expectRefusal(t, `no execution "unknown"`)(s.backend.Stop(ctx, "unknown", execution.Stop{}))
	if posts := s.proxy.Count("POST *"); posts != 4 {
		t.Errorf("4 responses took %d requests", posts)
	}
}

func TestDenialRejectsTheRun(t *testing.T) {
	t.Parallel()
	s := newScene(t, testenv.ChidoriOptions{})
	id := s.RunSteps(t, `{"write": "a"}, {"prompt": "hi"}`)
	expectReceipt(t, execution.Delivered, "was denied workspace:write, and has finished as rejected")(
		s.backend.Respond(t.Context(), id, execution.Response{Approve: new(false)}))
	s.ExpectModelCalls(t, 0)
}

func TestSignalToASessionThatHasJustEnded(t *testing.T) {
	t.Parallel()
	s := newScene(t, testenv.ChidoriOptions{})
	id := s.RunSteps(t, `{"signal": "go"}`)
	s.Must(t, "POST", "/sessions/"+id+"/cancel", "{}")
	s.proxy.Intercept("GET /sessions/"+id, testenv.RewriteBody(func(body string) string { return strings.ReplaceAll(body, "cancelled", "paused") }))
	expectRefusal(t, "cannot take this now", "cannot accept signals")(s.backend.Signal(t.Context(), id, signal))
}

func TestEditedAgentGoesOnOnlyWhenAllowed(t *testing.T) {
	t.Parallel()
	s, ctx := newScene(t, testenv.ChidoriOptions{Env: []string{"CHIDORI_WARM_RESUME=0"}}), t.Context()
	asking, writing, listening := s.RunSteps(t, `{"ask": "?"}`), s.RunSteps(t, `{"write": "a"}`), s.RunSteps(t, `{"signal": "go"}`)
	s.Write(t, "agent.ts", testenv.StepsAgent+"// edited")
	for _, allow := range []bool{false, true} {
		expect := expectRefusal(t, "edited or moved", "allow_source_change = true")
		if allow {
			expect = expectReceipt(t, execution.Delivered, "completed")
		}
		expect(s.backend.Respond(ctx, asking, execution.Response{Message: new("yes"), AllowSourceChange: allow}))
		expect(s.backend.Respond(ctx, writing, execution.Response{Approve: new(true), AllowSourceChange: allow}))
		expect(s.backend.Signal(ctx, listening, execution.Signal{Name: "go", AllowSourceChange: allow}))
	}
}

func TestSessionIsNeverContinuedWithAnotherAgentsCode(t *testing.T) {
	t.Parallel()
	const request = `{"agent": "other.ts", "input": {"steps": [{"signal": "go"}, {"prompt": "hi"}]}}`
	waived := execution.Signal{Name: "go", AllowSourceChange: true}

	s := newScene(t, testenv.ChidoriOptions{Env: []string{"CHIDORI_ALLOW_SOURCE_CHANGE=1"}})
	id := s.Create(t, request).ID
	expectRefusal(t, "cannot continue this session", "ran other.ts")(s.backend.Signal(t.Context(), id, signal))
	expectRefusal(t, "cannot continue this session", "ran other.ts")(s.backend.Signal(t.Context(), id, waived))
	s.ExpectModelCalls(t, 0)

	bare := newScene(t, testenv.ChidoriOptions{BareName: true})
	id = bare.Create(t, request).ID
	expectRefusal(t, "ran another file")(bare.backend.Signal(t.Context(), id, signal))
	expectRefusal(t, "Cannot tell which agent", "./agent.ts")(bare.backend.Signal(t.Context(), id, waived))
	expectReceipt(t, execution.Delivered, "completed")(bare.backend.Signal(t.Context(), bare.RunSteps(t, `{"signal": "go"}`), signal))
	bare.ExpectModelCalls(t, 0)
}

func TestStop(t *testing.T) {
	t.Parallel()
	s, ctx := newScene(t, testenv.ChidoriOptions{}), t.Context()
	failed := s.RunSteps(t, `{"fail": "boom"}`)
	expectReceipt(t, execution.Unchanged, "failed")(s.backend.Stop(ctx, failed, execution.Stop{Reason: "enough"}))
	if reason := s.Session(t, failed).Error; !strings.Contains(reason, "boom") {
		t.Errorf("the cause of the failure is now %q", reason)
	}

	const undoable = `{"undo": "other.ts"}, {"ask": "?"}`
	id := s.RunSteps(t, undoable)
	remove := s.proxy.Intercept("POST */cancel", testenv.AfterServer(testenv.ResetConnection()))
	expectReceipt(t, execution.Delivered, "was cancelled")(s.backend.Stop(ctx, id, execution.Stop{Reason: "enough"}))
	remove()
	if session := s.Session(t, id); session.Status != "cancelled" || session.Error != "enough" {
		t.Errorf("the session is %+v", session)
	}
	s.ExpectModelCalls(t, 0)

	undo := execution.Stop{Compensate: true}
	expectReceipt(t, execution.Delivered, "Undo steps run: 1")(s.backend.Stop(ctx, s.RunSteps(t, undoable), undo))
	s.ExpectModelCalls(t, 1)
	id = s.RunSteps(t, `{"undo": "other.ts", "steps": [{"fail": "boom"}]}, {"ask": "?"}`)
	expectRefusal(t, "was cancelled", `The undo step "undo" failed`, "boom")(s.backend.Stop(ctx, id, undo))
}

func TestStopOfRunningCodeSaysThatItGoesOn(t *testing.T) {
	t.Parallel()
	s := newScene(t, testenv.ChidoriOptions{Replies: []testenv.Reply{{Text: "late", Hold: true}}})
	end := s.runAside(t.Context(), true, execution.Request{})
	testenv.Eventually(t, "the model to be asked", func() bool { return len(s.Model.Requests(t)) == 1 })
	id := s.Sessions(t)[0].ID
	expectGap(t, "is running")(s.backend.UsageOf(t.Context(), []string{id}))
	expectRefusal(t, "has asked nothing yet")(s.backend.Respond(t.Context(), id, yes))
	expectReceipt(t, execution.Delivered, "may still be spending")(s.backend.Stop(t.Context(), id, execution.Stop{}))
	testenv.ExpectError(t, end(), "The run was cancelled")
	expectGap(t, "ran on past")(s.backend.UsageOf(t.Context(), []string{id}))
	s.Model.Release(t)
	expectGap(t, "ran on past")(s.backend.UsageOf(t.Context(), []string{id}))
}
