package chidoriruns_test

import (
	"context"
	"encoding/json"
	"strings"
	"sync"
	"testing"
	"time"

	"terraform-provider-agentplane/internal/chidori/chidoritest"
	"terraform-provider-agentplane/internal/execution"
	"terraform-provider-agentplane/internal/execution/chidoriruns"
	"terraform-provider-agentplane/internal/testenv"
)

// scene is a server, and a backend that reaches it through a proxy.
type scene struct {
	testenv.Chidori
	proxy   *testenv.Proxy
	backend *chidoriruns.Backend

	mu    sync.Mutex
	lines []string
}

func newScene(t *testing.T, options testenv.ChidoriOptions) *scene {
	t.Helper()
	server := testenv.StartChidori(t, options)
	server.Write(t, "other.ts", testenv.StepsAgent+"// other")
	proxy := testenv.NewProxy(t, server.URL)
	return &scene{Chidori: server, proxy: proxy, backend: chidoriruns.New(chidoritest.Client(t, proxy.URL))}
}

// waiter waits as the resource does, or with progress as the action does.
func (s *scene) waiter(streamed bool) execution.Waiter {
	waiter := execution.Waiter{Backend: s.backend, Timeout: time.Minute}
	if streamed {
		waiter.Progress = s.say
	}
	return waiter
}

func (s *scene) say(line string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lines = append(s.lines, line)
}

func (s *scene) said() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Join(s.lines, "\n")
}

// awaitLooks waits until a waiter has looked at the session's pause twice, and so has taken it in.
func (s *scene) awaitLooks(t *testing.T) {
	t.Helper()
	s.proxy.Forget()
	testenv.Eventually(t, "the waiter to look", func() bool { return s.proxy.Count("GET /sessions/*") >= 2 })
}

// runAside starts a run and returns a function that waits for its end.
func (s *scene) runAside(ctx context.Context, streamed bool, request execution.Request) (end func() error) {
	ended := make(chan error, 1)
	go func() {
		_, err := s.waiter(streamed).Run(ctx, request)
		ended <- err
	}()
	return func() error { return <-ended }
}

func bothWays(t *testing.T, test func(t *testing.T, streamed bool)) {
	t.Helper()
	for name, streamed := range map[string]bool{"blocking": false, "streamed": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, streamed)
		})
	}
}

func steps(list string) json.RawMessage {
	return json.RawMessage(`{"steps": [` + list + `]}`)
}

func expectReceipt(t *testing.T, effect execution.Effect, text string) func(execution.Receipt, error) {
	t.Helper()
	return func(receipt execution.Receipt, err error) {
		t.Helper()
		testenv.Check(t, err)
		if receipt.Effect != effect || !strings.Contains(receipt.Message, text) {
			t.Fatalf("got %+v, want the effect %d and %q", receipt, effect, text)
		}
	}
}

func expectRefusal(t *testing.T, texts ...string) func(execution.Receipt, error) {
	t.Helper()
	return func(_ execution.Receipt, err error) {
		t.Helper()
		testenv.ExpectError(t, err, texts...)
	}
}

func (s *scene) expectStatus(t *testing.T, id, want string) {
	t.Helper()
	if session := s.Session(t, id); session.Status != want {
		t.Fatalf("the session is %+v, want it %s", session, want)
	}
}
