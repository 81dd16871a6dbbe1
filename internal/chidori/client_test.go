package chidori_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"terraform-provider-agentplane/internal/chidori"
	"terraform-provider-agentplane/internal/chidori/chidoritest"
	"terraform-provider-agentplane/internal/testenv"
	"terraform-provider-agentplane/internal/transport"
)

const key = "key-marker-4711"

func withKey(key string) chidoritest.Option {
	return func(_ *transport.Config, credentials *chidori.Credentials) {
		*credentials = chidori.Credentials{APIKey: key, Source: "the test"}
	}
}

func withHeader(name, value string) chidoritest.Option {
	return func(config *transport.Config, _ *chidori.Credentials) {
		config.Headers = map[string]string{name: value}
	}
}

func withTimeout(timeout time.Duration) chidoritest.Option {
	return func(config *transport.Config, _ *chidori.Credentials) { config.Timeout = timeout }
}

func start() chidori.Start {
	return chidori.Start{SessionID: testenv.Name("session"), Input: json.RawMessage("{}")}
}

func ignore(chidori.Event) {}

func TestWrongBaseURLNeverReachesTheModel(t *testing.T) {
	t.Parallel()
	server := testenv.StartChidori(t, testenv.ChidoriOptions{})
	for _, path := range []string{"/api", "/v1/", "//x", "/sessions", "/sessions/x", "/health", "/recipes", "/agents/detached", "/acp/threads"} {
		proxy := testenv.NewProxy(t, server.URL)
		client := chidoritest.Client(t, proxy.URL+path)
		_, listErr := client.Sessions(t.Context())
		_, createErr := client.Create(t.Context(), start())
		for _, err := range []error{listErr, createErr, client.Stream(t.Context(), start(), ignore)} {
			testenv.ExpectError(t, err, "is not the root of a Chidori server", "server_url")
		}
		if all, probes := proxy.Count("*"), proxy.Count("OPTIONS *"); all != 1 || probes != 1 {
			t.Errorf("%s: sent %d requests, %d of them probes; want the one probe", path, all, probes)
		}
	}
	server.ExpectModelCalls(t, 0)

	// The danger is real, and the count would have shown it.
	server.Must(t, http.MethodGet, "/api/health", "")
	server.ExpectModelCalls(t, 1)
}

func TestTrailingSlashesAndSpacesAreDropped(t *testing.T) {
	t.Parallel()
	server := testenv.StartChidori(t, testenv.ChidoriOptions{})
	for _, suffix := range []string{"/", "//", "/ \n"} {
		_, err := chidoritest.Client(t, server.URL+suffix).Sessions(t.Context())
		testenv.Check(t, err)
	}
	server.ExpectModelCalls(t, 0)
}

func TestOddIDsNeverReachTheModel(t *testing.T) {
	t.Parallel()
	server := testenv.StartChidori(t, testenv.ChidoriOptions{})
	client := chidoritest.Client(t, server.URL)
	ask := func(id string) []error {
		ctx := t.Context()
		_, read := client.Session(ctx, id)
		_, checkpoint := client.Checkpoint(ctx, id)
		_, manifest := client.Manifest(ctx, id)
		_, resume := client.Resume(ctx, id, chidori.Answer{})
		_, decide := client.Decide(ctx, id, chidori.Decision{})
		_, signal := client.Signal(ctx, id, chidori.Signal{Name: "go"})
		_, cancel := client.Cancel(ctx, id, chidori.Cancellation{})
		return []error{read, checkpoint, manifest, resume, decide, signal, cancel}
	}
	odd := []string{"a/b", "/", "a/", "../health", "a?b=c", "a#b", "%2F", "%", "a b", `a\b`, "a\nb", "café 🙂", "{id}"}
	for want, ids := range map[error][]string{chidori.ErrUnusableID: {"", " ", ".", "..", "stream"}, chidori.ErrNoSession: odd} {
		for _, id := range ids {
			for i, err := range ask(id) {
				if !errors.Is(err, want) {
					t.Errorf("call %d with the id %q: got %v, want %v", i, id, err, want)
				}
			}
		}
	}
	for _, id := range odd {
		_, err := client.Create(t.Context(), chidori.Start{SessionID: id, Input: json.RawMessage(`{"steps": []}`)})
		testenv.Check(t, err)
		if session, err := client.Session(t.Context(), id); err != nil || session.ID != id {
			t.Errorf("reading %q gave %q, %v", id, session.ID, err)
		}
	}
	server.ExpectModelCalls(t, 0)
}

func TestKey(t *testing.T) {
	t.Parallel()
	server := testenv.StartChidori(t, testenv.ChidoriOptions{Env: []string{"CHIDORI_API_KEY=" + key}})
	for want, options := range map[string][]chidoritest.Option{
		"No key is set":                        nil,
		"refused the key from the test":        {withKey("another-key")},
		"the Authorization header in the prov": {withKey(key), withHeader("authorization", "Bearer another-key")},
	} {
		_, err := chidoritest.Client(t, server.URL, options...).Create(t.Context(), start())
		testenv.ExpectError(t, err, "401", want)
	}
	server.ExpectModelCalls(t, 0)

	_, err := chidoritest.Client(t, server.URL, withKey("another-key"), withHeader("Authorization", "Bearer "+key)).Sessions(t.Context())
	testenv.Check(t, err)

	proxy := testenv.NewProxy(t, server.URL)
	client := chidoritest.Client(t, proxy.URL, withKey(key), withHeader("X-Tenant", "tenant-marker"))
	testenv.Check(t, client.Stream(t.Context(), start(), ignore))
	echo := chidori.Start{SessionID: "echo", Input: json.RawMessage(`{"steps": [{"fail": "` + key + ` tenant-marker"}]}`)}
	session, err := client.Create(t.Context(), echo)
	testenv.Check(t, err)
	if strings.Contains(session.Error, "marker") || !strings.Contains(session.Error, transport.Masked) {
		t.Errorf("an echoed secret is not masked: %s", session.Error)
	}
	for _, request := range proxy.Requests("*") {
		if request.Header.Get("Authorization") != "Bearer "+key || request.Header.Get("X-Tenant") != "tenant-marker" {
			t.Errorf("%s %s lacks the key or the header", request.Method, request.Path)
		}
	}
}

func TestParallelCallsShareOneProbe(t *testing.T) {
	t.Parallel()
	proxy := testenv.NewProxy(t, testenv.StartChidori(t, testenv.ChidoriOptions{}).URL)
	client := chidoritest.Client(t, proxy.URL)
	var calls sync.WaitGroup
	for range 20 {
		calls.Go(func() {
			if _, err := client.Sessions(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	calls.Wait()
	if probes := proxy.Count("OPTIONS *"); probes != 1 || proxy.Requests("*")[0].Method != http.MethodOptions {
		t.Errorf("got %d probes, want one, before anything else", probes)
	}
}

func TestOnlyReadsAreRetried(t *testing.T) {
	t.Parallel()
	server := testenv.StartChidori(t, testenv.ChidoriOptions{})
	for name, fault := range map[string]testenv.Hook{
		"reset": testenv.ResetConnection(), "truncated": testenv.TruncateBody(), "429": testenv.Respond(429, "{}", "Retry-After", "0"),
		"502": testenv.HTMLPage(502), "503": testenv.Respond(503, `{"error": "down"}`), "504": testenv.HTMLPage(504),
	} {
		t.Run(name, func(t *testing.T) {
			proxy := testenv.NewProxy(t, server.URL)
			client := chidoritest.Client(t, proxy.URL)
			proxy.Intercept("GET /sessions", testenv.Times(2, fault))
			proxy.Intercept("POST *", fault)
			_, err := client.Sessions(t.Context())
			testenv.Check(t, err)

			_, create := client.Create(t.Context(), start())
			_, resume := client.Resume(t.Context(), "id", chidori.Answer{})
			_, decide := client.Decide(t.Context(), "id", chidori.Decision{})
			_, signal := client.Signal(t.Context(), "id", chidori.Signal{Name: "go"})
			for _, err := range []error{create, resume, decide, signal, client.Stream(t.Context(), start(), ignore)} {
				testenv.ExpectError(t, err)
			}
			if posts := proxy.Count("POST *"); posts != 5 {
				t.Errorf("5 calls sent %d requests", posts)
			}
		})
	}
}

func TestBusyServerIsAskedAgain(t *testing.T) {
	t.Parallel()
	server := testenv.StartChidori(t, testenv.ChidoriOptions{
		Replies: []testenv.Reply{{Text: "late", Hold: true}},
		Env:     []string{"CHIDORI_MAX_CONCURRENT_SESSIONS=1", "CHIDORI_ACQUIRE_TIMEOUT_MS=10"},
	})
	proxy := testenv.NewProxy(t, server.URL)
	client := chidoritest.Client(t, proxy.URL, func(config *transport.Config, _ *chidori.Credentials) { config.MaxRetries = 50 })
	results := make(chan error, 2)
	for range 2 {
		go func() {
			_, err := client.Create(t.Context(), start())
			results <- err
		}()
	}
	testenv.Eventually(t, "a retry", func() bool { return proxy.Count("POST /sessions") > 2 })
	server.Model.Release(t)
	testenv.Check(t, errors.Join(<-results, <-results))
	server.ExpectModelCalls(t, 2)
}

func TestTimeoutSparesStreamsAndRunsWithADeadline(t *testing.T) {
	t.Parallel()
	const timeout = time.Second
	server := testenv.StartChidori(t, testenv.ChidoriOptions{Replies: []testenv.Reply{{Text: "slow", Delay: 2 * timeout}}})
	client := chidoritest.Client(t, server.URL, withTimeout(timeout))
	testenv.Check(t, client.Stream(t.Context(), start(), ignore))

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	_, err := client.Create(ctx, start())
	testenv.Check(t, err)

	_, err = client.Create(t.Context(), start())
	testenv.ExpectError(t, err, "request_timeout")
	server.ExpectModelCalls(t, 3)
}

func TestRepliesOfAProxyAreNotTakenForTheServers(t *testing.T) {
	t.Parallel()
	server := testenv.StartChidori(t, testenv.ChidoriOptions{})
	for _, fault := range []testenv.Hook{testenv.Respond(200, "{}"), testenv.Respond(404, "{}"), testenv.HTMLPage(200), testenv.HTMLPage(404)} {
		proxy := testenv.NewProxy(t, server.URL)
		proxy.Intercept("GET /sessions*", fault)
		client := chidoritest.Client(t, proxy.URL)
		_, list := client.Sessions(t.Context())
		_, read := client.Session(t.Context(), "id")
		_, checkpoint := client.Checkpoint(t.Context(), "id")
		_, manifest := client.Manifest(t.Context(), "id")
		for _, err := range []error{list, read, checkpoint, manifest} {
			testenv.ExpectError(t, err, proxy.URL)
		}
	}
}

func TestRequestsThatWouldMisfireAreNotSent(t *testing.T) {
	t.Parallel()
	proxy := testenv.NewProxy(t, testenv.StartChidori(t, testenv.ChidoriOptions{}).URL)
	client := chidoritest.Client(t, proxy.URL)
	testenv.ExpectError(t, client.Stream(t.Context(), chidori.Start{Agent: "other.ts"}, ignore), "cannot be streamed")
	testenv.ExpectError(t, client.Stream(t.Context(), chidori.Start{ReplayFrom: []chidori.Record{}}, ignore), "cannot be streamed")
	_, err := client.Create(t.Context(), chidori.Start{Input: json.RawMessage(`"` + strings.Repeat("x", 2<<20) + `"`)})
	testenv.ExpectError(t, err, "at most 2 MiB")
	if sent := proxy.Count("*"); sent != 0 {
		t.Errorf("sent %d requests", sent)
	}
}

func TestWithoutArguments(t *testing.T) {
	t.Parallel()
	const head, frame = "Replay divergence at seq 1: `prompt` was recorded with ", "\n    at agent.ts:6:34"
	for quoted, want := range map[string]string{
		`{"text":"private"} but now {"text":"other"}. Differing field(s): ` + "`model`, `text`. Set LAX.": "another `model`, `text`",
		`{"text":"Differing field(s): ` + "`private`." + `"}. Differing field(s): ` + "`text`.":           "another `text`",
		`["private"] but now ["other"]. Set LAX.`:                                                         "other arguments",
	} {
		if got := chidori.WithoutArguments(head + "arguments " + quoted + frame); got != head+want+frame {
			t.Errorf("got %q", got)
		}
	}
}

func TestAgentFile(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"triage", "triage.ts", " triage.ts\n"} {
		if file, err := chidori.AgentFile(name); file != "triage.ts" || err != nil {
			t.Errorf("%q gave %q, %v", name, file, err)
		}
	}
	for _, name := range []string{"", ".ts", "agents/triage.ts", "../triage", "my agent", strings.Repeat("a", 125)} {
		_, err := chidori.AgentFile(name)
		testenv.ExpectError(t, err, "no folder")
	}
}
