package conductorruns_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"terraform-provider-agentplane/internal/conductor"
	"terraform-provider-agentplane/internal/execution"
	"terraform-provider-agentplane/internal/execution/conductorruns"
	"terraform-provider-agentplane/internal/testenv"
	"terraform-provider-agentplane/internal/testenv/sample"
	"terraform-provider-agentplane/internal/transport"
)

const (
	callTokens   = testenv.DefaultInputTokens + testenv.DefaultOutputTokens
	readRequests = "GET /api/workflow/*"
	runSearches  = "GET /api/agent/executions/search"
	taskSearches = "GET /api/tasks/search-v2"
)

// scene is a backend that reaches the real server through a proxy.
type scene struct {
	*testing.T
	server  testenv.Conductor
	proxy   *testenv.Proxy
	backend conductorruns.Backend
}

func newScene(t *testing.T) scene {
	t.Helper()
	t.Parallel()
	return sceneOn(t, testenv.SharedConductor(t))
}

func sceneOn(t *testing.T, server testenv.Conductor) scene {
	t.Helper()
	proxy := testenv.NewProxy(t, server.URL)
	return scene{T: t, server: server, proxy: proxy, backend: backendAt(t, proxy.URL)}
}

func backendAt(tb testing.TB, url string) conductorruns.Backend {
	tb.Helper()
	base, err := transport.ParseBaseURL(url)
	testenv.Check(tb, err)
	client, err := conductor.New(transport.Config{BaseURL: base, Timeout: time.Minute, MaxRetries: 2, RetryDelay: 10 * time.Millisecond}, conductor.Credentials{})
	testenv.Check(tb, err)
	return conductorruns.New(client)
}

func (s scene) deploy(script testenv.Script, more ...sample.Config) string {
	s.Helper()
	return sample.Deploy(s, s.server, sample.Agent(script, more...))
}

func (s scene) start(agent string) string {
	s.Helper()
	return sample.Start(s, s.server, agent, "Go.")
}

func (s scene) run(agent string) string {
	s.Helper()
	return sample.Run(s, s.server, agent, "Go.")
}

func (s scene) runMany(agent string, count int) []string {
	s.Helper()
	ids := make([]string, count)
	for i := range ids {
		ids[i] = s.server.Start(s, agent, "Go.")
	}
	for _, id := range ids {
		s.server.Await(s, id)
	}
	return ids
}

func (s scene) get(id string) execution.Detail {
	s.Helper()
	detail, err := s.backend.Get(s.Context(), id)
	testenv.Check(s, err)
	return detail
}

func (s scene) awaitWaits(id string, count int) execution.Detail {
	s.Helper()
	var detail execution.Detail
	testenv.Eventually(s, "the run to wait", func() bool {
		detail = s.get(id)
		return len(detail.Waits) >= count || detail.Status.Finished()
	})
	if len(detail.Waits) != count {
		s.Fatalf("the run is %s (%s) and waits for %v", detail.Status, detail.Reason, detail.Waits)
	}
	return detail
}

// guarded is an agent that needs approval for its one tool call.
func (s scene) guarded() sample.Config {
	script := testenv.NewScript(s, testenv.CallTool("refund", `{"order":"A1"}`), testenv.Say("Refunded."))
	return sample.Agent(script, sample.Tools(sample.GuardedTool(s.server, "refund")))
}

// runPlainWorkflow makes one model call outside any agent.
func (s scene) runPlainWorkflow(name string, script testenv.Script) string {
	s.Helper()
	id := s.server.Must(s, http.MethodPost, "/workflow", testenv.JSON(s, sample.Config{"name": name, "workflowDef": sample.Config{
		"name": name, "schemaVersion": 2, "tasks": []sample.Config{{
			"name": "LLM_CHAT_COMPLETE", "taskReferenceName": "ask", "type": "LLM_CHAT_COMPLETE", "inputParameters": sample.Config{
				"llmProvider": "openai", "model": script.Name, "messages": []sample.Config{{"role": "user", "message": "Go."}},
			},
		}},
	}})).Body
	equal(s, s.server.Await(s, id), "COMPLETED")
	return id
}

func children(detail execution.Detail) (ids []string) {
	for _, step := range detail.Steps {
		if step.ChildID != "" {
			ids = append(ids, step.ChildID)
		}
	}
	return ids
}

func equal[T any](tb testing.TB, got, want T) {
	tb.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		tb.Errorf("-want +got:\n%s", diff)
	}
}

func contains(tb testing.TB, text string, parts ...string) {
	tb.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			tb.Errorf("%q is not in:\n%s", part, text)
		}
	}
}
