package conductorruns_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"terraform-provider-agentplane/internal/execution"
	"terraform-provider-agentplane/internal/testenv"
	"terraform-provider-agentplane/internal/testenv/sample"
)

const (
	startRequests  = "POST /api/agent/start"
	streamRequests = "GET /api/agent/stream/*"
)

func (s scene) wait(agent string) (execution.Execution, error) {
	return s.watch(s.Context(), agent, nil)
}

func (s scene) watch(ctx context.Context, agent string, progress func(string)) (execution.Execution, error) {
	waiter := execution.Waiter{Backend: s.backend, Timeout: 3 * time.Minute, Progress: progress}
	return waiter.Run(ctx, execution.Request{Agent: agent, Prompt: "Go."})
}

func (s scene) onlyRunOf(agent string) execution.Summary {
	s.Helper()
	listing, err := backendAt(s, s.server.URL).List(s.Context(), execution.Query{Filter: of(agent).Filter, Limit: 9})
	if err != nil || listing.Total != 1 {
		s.Fatalf("expected one run, but got %v, %v", listing, err)
	}
	return listing.Executions[0]
}

func TestPromptReachesTheModelAsItIs(t *testing.T) {
	s := newScene(t)
	const prompt = "Say \"héllo\" to ${OPENAI_BASE_URL} and ${workflow.workflowId}.\n<b>&"
	waiter := execution.Waiter{Backend: s.backend, Timeout: 3 * time.Minute}
	script := testenv.NewScript(t, testenv.Say(`{"total": 12}`))
	for i, shape := range []sample.Config{{}, sample.Team("sequential", sample.Agent(script)), sample.Tools(sample.HTTPTool(s.server, "lookup"))} {
		run, err := waiter.Run(t.Context(), execution.Request{Agent: s.deploy(script, shape), Prompt: prompt, Context: []byte(`{"tier":"${HOME}"}`)})
		testenv.Check(t, err)
		contains(t, script.Requests(t)[i].Prompt, prompt)
		contains(t, run.OutputText, `"total":12`)
	}
	contains(t, script.Requests(t)[2].Prompt, "tier", "${HOME}")
	equal(t, s.proxy.Count(streamRequests), 0)
}

func TestNoStrategyEchoesTheContext(t *testing.T) {
	s := newScene(t)
	waiter := execution.Waiter{Backend: s.backend, Timeout: 3 * time.Minute}
	script := testenv.NewScript(t, testenv.Say("Hi."))
	nested := func(strategy string) sample.Config {
		return sample.Team(strategy, sample.Agent(script), sample.Agent(script, sample.Team("parallel", sample.Agent(script))))
	}
	for _, shape := range []sample.Config{nested("parallel"), nested("sequential")} {
		run, err := waiter.Run(t.Context(), execution.Request{Agent: s.deploy(script, shape), Prompt: "Go.", Context: []byte(`{"card":{"pin":"marker"}}`)})
		testenv.Check(t, err)
		if contains(t, string(run.Output), "Hi."); strings.Contains(string(run.Output)+run.OutputText, "marker") {
			t.Errorf("the context is in %s", run.Output)
		}
	}
}

// runAndRespond returns how the run ended.
func (s scene) runAndRespond(agent string, response execution.Response) error {
	s.Helper()
	waiting, ended := make(chan struct{}), make(chan error, 1)
	noteWait := sync.OnceFunc(func() { close(waiting) })
	go func() {
		defer noteWait()
		_, err := s.watch(s.Context(), agent, func(line string) {
			if strings.Contains(line, "waits for a person") {
				noteWait()
			}
		})
		ended <- err
	}()
	<-waiting
	s.delivered(s.backend.Respond(s.Context(), s.onlyRunOf(agent).ID, response))
	return <-ended
}

func TestRejectionInASubAgentFailsTheRun(t *testing.T) {
	s := newScene(t)
	agent := s.deploy(testenv.NewScript(t, testenv.Say("Hi.")), sample.Team("sequential", s.guarded()))
	err := s.runAndRespond(agent, execution.Response{Approve: new(false), Reason: "Too dear."})
	testenv.ExpectError(t, err, "was rejected", "a tool call of its sub-agent", "Too dear.")
}

func TestAPlainWorkflowThatEndsEarlyIsNoRejection(t *testing.T) {
	s := newScene(t)
	plain := testenv.Name("plain")
	s.server.Must(t, http.MethodPost, "/metadata/workflow", `{"name":"`+plain+`","version":1,"schemaVersion":2,"tasks":[
		{"name":"ask","taskReferenceName":"ask","type":"HUMAN"},
		{"name":"end","taskReferenceName":"end","type":"TERMINATE","inputParameters":{"terminationStatus":"COMPLETED"}}]}`)
	agent := s.deploy(testenv.NewScript(t, testenv.Say("Hi.")), sample.Team("sequential", sample.Config{"name": plain, "external": true}))
	testenv.Check(t, s.runAndRespond(agent, execution.Response{Body: []byte(`{"approved":true}`)}))
}

func refuseRepeats() testenv.Hook {
	var repeat atomic.Bool
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if repeat.Swap(true) {
			w.WriteHeader(http.StatusInternalServerError)
		} else {
			testenv.AfterServer(testenv.ResetConnection())(w, r, server)
		}
	}
}

func TestStartOnADeadServerDoesNotSpeakOfSpending(t *testing.T) {
	s := newScene(t)
	for _, wasUp := range []bool{false, true} {
		front := httptest.NewServer(s.proxy)
		s.backend = backendAt(t, front.URL)
		if wasUp {
			s.list(of("no_such_agent"))
		}
		front.CloseClientConnections()
		front.Close()
		if wasUp {
			// A request on a connection that is just closing could have arrived.
			_, _ = s.backend.Get(t.Context(), "x")
		}
		_, err := s.wait("support")
		testenv.ExpectError(t, err, "nothing was started", "connection refused")
	}
}

func TestLostStartRunsOnce(t *testing.T) {
	for name, fault := range map[string]testenv.Hook{
		"one reply is lost":     testenv.Times(1, testenv.AfterServer(testenv.ResetConnection())),
		"one request is lost":   testenv.Times(1, testenv.Respond(http.StatusBadGateway, "")),
		"every reply is lost":   testenv.AfterServer(testenv.Respond(http.StatusGatewayTimeout, "")),
		"the repeat is refused": refuseRepeats(),
		"the reply is a page":   testenv.AfterServer(testenv.HTMLPage(http.StatusOK)),
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			script := testenv.NewScript(t, testenv.Say("Hi."))
			agent := s.deploy(script)
			s.proxy.Intercept(startRequests, fault)
			run, err := s.wait(agent)
			testenv.Check(t, err)
			equal(t, s.onlyRunOf(agent).ID, run.ID)
			equal(t, len(script.Requests(t)), 1)
		})
	}
}

func TestRunsThatDoNotComplete(t *testing.T) {
	s := newScene(t)
	_, err := s.wait("no_such_agent")
	testenv.ExpectError(t, err, `no agent named "no_such_agent"`)

	failing := s.deploy(testenv.NewScript(t, testenv.Say("Hi.")), sample.Blocking("Hi"))
	run, err := s.wait(failing)
	testenv.ExpectError(t, err, run.ID, failing, "failed: ", "The answer says Hi")

	guarded := sample.Deploy(t, s.server, s.guarded())
	run, err = s.watch(t.Context(), guarded, func(line string) {
		if strings.HasSuffix(line, "waits for a person to approve refund.") {
			s.server.Must(t, http.MethodPost, "/agent/"+s.onlyRunOf(guarded).ID+"/respond", `{"approved":false,"reason":"Too dear."}`)
		}
	})
	testenv.ExpectError(t, err, run.ID, "was rejected: Too dear.")
}

func TestRunThatTimesOutOnTheServer(t *testing.T) {
	s := newScene(t)
	script := testenv.NewScript(t, testenv.Reply{ToolCalls: []testenv.ToolCall{{Name: "lookup"}}, Delay: 2 * time.Second})
	agent := s.deploy(script, sample.Tools(sample.HTTPTool(s.server, "lookup")), sample.Config{"timeoutSeconds": 1})
	run, err := s.wait(agent)
	testenv.ExpectError(t, err, run.ID, "timed out on the server")
	equal(t, s.onlyRunOf(agent).Status, execution.TimedOut)
}

func TestInterruptCancelsTheRunAndSaysWhatItWaitedFor(t *testing.T) {
	s := newScene(t)
	script := testenv.NewScript(t, testenv.CallTool("absent", `{}`))
	agent := s.deploy(script, sample.Team("sequential", sample.Agent(script, sample.Tools(sample.Tool("absent", "worker")))))
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	s.proxy.Intercept("DELETE *", testenv.Times(1, testenv.Respond(http.StatusOK, "")))
	_, err := s.watch(ctx, agent, func(line string) {
		if strings.Contains(line, "waits for") {
			interrupt()
		}
	})
	run := s.onlyRunOf(agent)
	testenv.ExpectError(t, err, run.ID, "interrupted", "waiting for a worker to take the task absent", "It has been cancelled")
	equal(t, run.Status, execution.Cancelled)
	equal(t, sample.Status(t, s.server, children(s.get(run.ID))[0]), "TERMINATED")
}

func TestInterruptDuringTheStartCancelsTheRun(t *testing.T) {
	s := newScene(t)
	agent := sample.Deploy(t, s.server, s.guarded())
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	s.proxy.Intercept(startRequests, testenv.AfterServer(func(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
		interrupt()
		<-r.Context().Done()
	}))
	_, err := s.watch(ctx, agent, nil)
	run := s.onlyRunOf(agent)
	testenv.ExpectError(t, err, run.ID, "It has been cancelled")
	equal(t, run.Status, execution.Cancelled)
}

func TestRunThatCannotBeCancelledSaysSo(t *testing.T) {
	s := newScene(t)
	agent := sample.Deploy(t, s.server, s.guarded())
	s.proxy.Intercept("GET /api/agent/*/status", testenv.Respond(http.StatusForbidden, `{"message":"No."}`))
	s.proxy.Intercept("DELETE *", testenv.Respond(http.StatusForbidden, `{"message":"No."}`))
	_, err := s.wait(agent)
	run := s.onlyRunOf(agent)
	testenv.ExpectError(t, err, run.ID, "may still be running and spending", "403")
	s.server.Must(t, http.MethodDelete, "/agent/"+run.ID+"/cancel", "")
}

func TestWaitOutlastsAnOutage(t *testing.T) {
	s := newScene(t)
	agent := s.deploy(testenv.NewScript(t, testenv.Say("Hi.")))
	s.proxy.Intercept("GET /api/agent/*/status", testenv.Times(3, testenv.Respond(http.StatusServiceUnavailable, "")))
	run, err := s.wait(agent)
	testenv.Check(t, err)
	equal(t, run.OutputText, "Hi.")
}

// firstEventOnly lets one event through and then breaks the stream.
func firstEventOnly(w http.ResponseWriter, r *http.Request, server http.Handler) {
	server.ServeHTTP(&breakingWriter{ResponseWriter: w}, r)
}

type breakingWriter struct {
	http.ResponseWriter
	mu   sync.Mutex
	seen strings.Builder
}

func (w *breakingWriter) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for i := range data {
		w.seen.WriteByte(data[i])
		_, _ = w.ResponseWriter.Write(data[i : i+1])
		if text := w.seen.String(); strings.Contains(text, "data:") && strings.HasSuffix(text, "\n\n") {
			_ = http.NewResponseController(w.ResponseWriter).Flush()
			return i, http.ErrAbortHandler
		}
	}
	return len(data), nil
}

// otherNode answers as a node that does not run the agent: it connects, and never has an event.
func otherNode(w http.ResponseWriter, r *http.Request, server http.Handler) {
	r.URL.Path, r.URL.RawPath = "/api/agent/stream/"+testenv.Name("elsewhere"), ""
	server.ServeHTTP(w, r)
}

func TestProgressTellsEachStepOnce(t *testing.T) {
	for name, stream := range map[string]testenv.Hook{
		"streamed":     testenv.Times(0, nil),
		"resumed":      testenv.Times(1, firstEventOnly),
		"another node": otherNode,
		"refused":      testenv.Respond(http.StatusNotFound, ""),
	} {
		t.Run(name, func(t *testing.T) {
			if name == "resumed" && testenv.IsCluster() {
				t.Skip("the stream may reach a node that has no event to resume after")
			}
			s := newScene(t)
			script := testenv.NewScript(t, testenv.CallTool("lookup", `{"card":"4111"}`), testenv.Reply{Text: "Found.", Hold: true})
			// The run cannot end before the stream has been tried, or tried again.
			attempts := 1
			if name == "resumed" {
				attempts = 2
			}
			s.proxy.Intercept(streamRequests, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
				if s.proxy.Count(streamRequests) == attempts {
					script.Release(t)
				}
				stream(w, r, server)
			})
			var lines []string
			run, err := s.watch(t.Context(), s.deploy(script, sample.Tools(sample.HTTPTool(s.server, "lookup"))), func(line string) {
				lines = append(lines, line)
			})
			testenv.Check(t, err)
			contains(t, lines[0], "Started execution "+run.ID)
			equal(t, slices.Sorted(slices.Values(lines[1:])), []string{"Asking the model.", "Asking the model.", "Called the tool lookup."})
			if name == "resumed" {
				equal(t, s.proxy.Requests(streamRequests)[1].Header.Get("Last-Event-ID"), "1")
			}
		})
	}
}
