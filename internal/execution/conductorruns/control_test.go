package conductorruns_test

import (
	"errors"
	"net/http"
	"testing"

	"terraform-provider-agentplane/internal/execution"
	"terraform-provider-agentplane/internal/testenv"
	"terraform-provider-agentplane/internal/testenv/sample"
)

const respondRequests = "POST /api/agent/*/respond"

var approval = execution.Response{Approve: new(true)}

func (s scene) delivered(receipt execution.Receipt, err error) string {
	s.Helper()
	testenv.Check(s, err)
	equal(s, receipt.Effect, execution.Delivered)
	return receipt.Message
}

func TestRespondFindsTheChildThatWaits(t *testing.T) {
	s := newScene(t)
	id := s.start(s.deploy(testenv.NewScript(t, testenv.Say("Hi.")), sample.Team("sequential", s.guarded())))
	detail := s.awaitWaits(id, 1)
	wait := detail.Waits[0]
	equal(t, detail.Status, execution.Waiting)
	equal(t, wait.ExecutionID, children(detail)[0])
	contains(t, string(wait.Details), `"name":"refund"`, `"order":"A1"`)

	_, err := s.backend.Respond(t.Context(), id, execution.Response{Message: new("Sure.")})
	testenv.ExpectError(t, err, "Set approve")
	_, err = s.backend.Respond(t.Context(), id, execution.Response{Body: []byte(`{"approve":false}`)})
	testenv.ExpectError(t, err, `a body without "approved"`)
	contains(t, s.delivered(s.backend.Respond(t.Context(), id, approval)), "Approved", wait.ExecutionID, "refund")
	s.server.Await(t, id)
	equal(t, s.get(id).OutputText, "Refunded.")
	equal(t, s.proxy.Count(respondRequests), 1)
}

func TestRespondDoesNotGuessBetweenChildren(t *testing.T) {
	s := newScene(t)
	id := s.start(s.deploy(testenv.NewScript(t, testenv.Say("Hi.")), sample.Team("parallel", s.guarded(), s.guarded())))
	waits := s.awaitWaits(id, 2).Waits
	_, err := s.backend.Respond(t.Context(), id, approval)
	testenv.ExpectError(t, err, waits[0].ExecutionID, waits[1].ExecutionID)
	equal(t, s.proxy.Count(respondRequests), 0)

	s.delivered(s.backend.Respond(t.Context(), waits[1].ExecutionID, execution.Response{Approve: new(false), Reason: "Too dear."}))
	s.server.Await(t, waits[1].ExecutionID)
	rejected := s.get(waits[1].ExecutionID)
	equal(t, rejected.Status, execution.Rejected)
	equal(t, rejected.Reason, "Too dear.")
	equal(t, s.get(id).Waits, waits[:1])
}

func TestRespondAnswersAQuestion(t *testing.T) {
	s := newScene(t)
	ask := testenv.CallTool("ask", `{"question":"Which colour?"}`)
	script := testenv.NewScript(t, ask, testenv.Say("Thanks."))
	agent := s.deploy(script, sample.Tools(sample.Tool("ask", "human")))
	for answer, response := range map[string]execution.Response{"teal": {Message: new("teal")}, "mauve": {Body: []byte(`{"response":"mauve"}`)}} {
		id := s.start(agent)
		equal(t, s.awaitWaits(id, 1).Waits, []execution.Wait{{Kind: execution.ForInput, ExecutionID: id, Names: []string{"ask"}, Details: []byte(`"Which colour?"`)}})
		_, err := s.backend.Respond(t.Context(), id, approval)
		testenv.ExpectError(t, err, "Use message or body")
		s.delivered(s.backend.Respond(t.Context(), id, response))
		s.server.Await(t, id)
		requests := script.Requests(t)
		contains(t, requests[len(requests)-1].Body, answer)
	}
}

func TestRespondEditsAnAnswerThatAGuardrailHolds(t *testing.T) {
	s := newScene(t)
	guardrail := sample.Config{"name": "polite", "guardrailType": "regex", "patterns": []string{"Darn"}, "onFail": "human"}
	id := s.start(s.deploy(testenv.NewScript(t, testenv.Say("Darn.")), sample.Config{"guardrails": []sample.Config{guardrail}}))
	equal(t, s.awaitWaits(id, 1).Waits, []execution.Wait{{Kind: execution.ForApproval, ExecutionID: id}})
	edit := []byte(`{"edited_output":"Oh dear."}`)
	_, err := s.backend.Respond(t.Context(), id, execution.Response{Approve: new(true), Body: edit})
	testenv.ExpectError(t, err, "Set approve = false")
	s.delivered(s.backend.Respond(t.Context(), id, execution.Response{Approve: new(false), Body: edit}))
	equal(t, s.server.Await(t, id), "COMPLETED")
	equal(t, s.get(id).OutputText, "Oh dear.")
}

func TestMessagePicksTheNextAgent(t *testing.T) {
	s := newScene(t)
	script := testenv.NewScript(t, testenv.Say("Hi."))
	id := s.start(s.deploy(script, sample.Team("manual", sample.Agent(script, sample.Config{"name": "writer"}))))
	equal(t, s.awaitWaits(id, 1).Waits[0].Kind, execution.ForInput)
	s.delivered(s.backend.Respond(t.Context(), id, execution.Response{Message: new("writer")}))
	equal(t, s.proxy.Requests(respondRequests)[0].Body, `{"selected":"writer"}`)
	equal(t, s.awaitWaits(id, 1).Waits[0].Kind, execution.ForWorker)
}

func TestLostResponseIsNeverSentAgain(t *testing.T) {
	s := newScene(t)
	script := testenv.NewScript(t, testenv.CallTool("refund", `{}`))
	id := s.start(s.deploy(script, sample.Tools(sample.GuardedTool(s.server, "refund"))))
	s.awaitWaits(id, 1)

	remove := s.proxy.Intercept(respondRequests, testenv.Respond(http.StatusBadGateway, ""))
	_, err := s.backend.Respond(t.Context(), id, approval)
	testenv.ExpectError(t, err, "It was not sent again")
	remove()
	s.proxy.Intercept(respondRequests, testenv.AfterServer(testenv.ResetConnection()))
	s.delivered(s.backend.Respond(t.Context(), id, approval))

	sample.AwaitCalls(t, script, 2)
	s.awaitWaits(id, 1)
	equal(t, s.proxy.Count(respondRequests), 2)
	equal(t, len(script.Requests(t)), 2)
}

// looping is an agent that would call its tool for ever, and whose first turn is held.
func (s scene) looping() (sample.Config, testenv.Script) {
	call := testenv.CallTool("lookup", `{}`)
	call.Hold = true
	script := testenv.NewScript(s, call)
	return sample.Agent(script, sample.Tools(sample.HTTPTool(s.server, "lookup"))), script
}

func TestSignalReachesAChildDespiteLostWrites(t *testing.T) {
	s := newScene(t)
	child, script := s.looping()
	id := s.start(s.deploy(script, sample.Team("sequential", child)))
	sample.AwaitCalls(t, script, 1)
	_, err := s.backend.Respond(t.Context(), id, approval)
	testenv.ExpectError(t, err, "waits for no response")

	signal := execution.Signal{Message: "Wrap up, ${OPENAI_BASE_URL}."}
	remove := s.proxy.Intercept("POST /api/agent/*/signal", testenv.Respond(http.StatusOK, ""))
	_, err = s.backend.Signal(t.Context(), id, signal)
	testenv.ExpectError(t, err, "did not keep it")
	remove()

	s.proxy.Intercept("POST /api/agent/*/signal", testenv.Times(2, testenv.Respond(http.StatusOK, "")))
	s.delivered(s.backend.Signal(t.Context(), id, signal))
	script.Release(t)
	sample.AwaitCalls(t, script, 2)
	contains(t, script.Requests(t)[1].Body, signal.Message)

	_, err = s.backend.Stop(t.Context(), id, execution.Stop{})
	testenv.ExpectError(t, err, "cancel = true")
	s.delivered(s.backend.Stop(t.Context(), id, execution.Stop{Cancel: true, Reason: "Over budget & late?"}))
	cancelled := s.get(id)
	equal(t, cancelled.Status, execution.Cancelled)
	equal(t, cancelled.Reason, "Over budget & late?")
}

func TestGracefulStopDespiteALostWrite(t *testing.T) {
	s := newScene(t)
	agent, script := s.looping()
	id := s.start(sample.Deploy(t, s.server, agent))
	sample.AwaitCalls(t, script, 1)
	s.proxy.Intercept("POST /api/agent/*/stop", testenv.Times(1, testenv.Respond(http.StatusOK, "")))
	contains(t, s.delivered(s.backend.Stop(t.Context(), id, execution.Stop{})), "after its current turn")
	script.Release(t)
	equal(t, s.server.Await(t, id), "COMPLETED")
	equal(t, len(script.Requests(t)), 1)
}

func TestSignalIsRefusedByAnAgentThatWouldNotReadIt(t *testing.T) {
	s := newScene(t)
	script := testenv.NewScript(t, testenv.Reply{Text: "Hi.", Hold: true})
	id := s.start(s.deploy(script))
	_, err := s.backend.Signal(t.Context(), id, execution.Signal{Message: "Hurry."})
	testenv.ExpectError(t, err, "Only an agent with tools")
}

func TestControlChangesNothingButALiveAgent(t *testing.T) {
	s := newScene(t)
	script := testenv.NewScript(t, testenv.Say("Hi."))
	failed := s.run(s.deploy(script, sample.Blocking("Hi")))
	plain := s.runPlainWorkflow(testenv.Name("plain"), script)
	for _, control := range []func(id string) (execution.Receipt, error){
		func(id string) (execution.Receipt, error) { return s.backend.Respond(t.Context(), id, approval) },
		func(id string) (execution.Receipt, error) {
			return s.backend.Signal(t.Context(), id, execution.Signal{})
		},
		func(id string) (execution.Receipt, error) { return s.backend.Stop(t.Context(), id, execution.Stop{}) },
		func(id string) (execution.Receipt, error) {
			return s.backend.Stop(t.Context(), id, execution.Stop{Cancel: true})
		},
	} {
		receipt, err := control(failed)
		testenv.Check(t, err)
		equal(t, receipt, execution.AlreadyFinished(failed, execution.Failed))
		_, err = control(plain)
		testenv.ExpectError(t, err, "plain workflow")
		_, err = control("no such ?run#")
		if _, ok := errors.AsType[*execution.NotFoundError](err); !ok {
			t.Errorf("an unknown id gives %v", err)
		}
	}
	equal(t, s.proxy.Count("*"), s.proxy.Count("GET *"))
}
