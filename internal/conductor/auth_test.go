package conductor_test

import (
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"terraform-provider-agentplane/internal/conductor"
	"terraform-provider-agentplane/internal/testenv"
	"terraform-provider-agentplane/internal/transport"
)

const (
	mintRoute     = "POST /api/token"
	scheduleRoute = "GET /api/scheduler/schedules/*"
	parallelCalls = 30
)

func keyedClient(t *testing.T, url, key, secret string) *conductor.Client {
	t.Helper()
	base, err := transport.ParseBaseURL(url)
	testenv.Check(t, err)
	client, err := conductor.New(transport.Config{BaseURL: base, MaxRetries: 2, RetryDelay: time.Millisecond},
		conductor.Credentials{Key: key, Secret: secret, Source: "the test"})
	testenv.Check(t, err)
	return client
}

// callInParallel expects every call to fail with all the texts, or to succeed if there are none.
func callInParallel(t *testing.T, client *conductor.Client, texts ...string) {
	t.Helper()
	var calls sync.WaitGroup
	for range parallelCalls {
		calls.Go(func() {
			_, _, err := client.GetSchedule(t.Context(), "absent")
			if (err == nil) != (len(texts) == 0) {
				t.Errorf("got the error %v, want %q", err, texts)
				return
			}
			for _, text := range texts {
				if !strings.Contains(err.Error(), text) {
					t.Errorf("the error lacks %q: %v", text, err)
				}
			}
		})
	}
	calls.Wait()
}

func expectCalls(t *testing.T, proxy *testenv.Proxy, route string, want int) {
	t.Helper()
	if got := proxy.Count(route); got != want {
		t.Errorf("%s was called %d times, want %d", route, got, want)
	}
}

func TestParallelCallsShareEachMint(t *testing.T) {
	t.Parallel()
	proxy := testenv.NewProxy(t, testenv.SharedConductor(t).URL)
	gate := proxy.RequireToken()
	client := keyedClient(t, proxy.URL, gate.Key, gate.Secret)
	for mints := 1; mints <= 5; mints++ {
		callInParallel(t, client)
		expectCalls(t, proxy, mintRoute, mints)
		gate.Expire()
	}
	expectCalls(t, proxy, "GET /health", 1)
}

func TestAServerWithoutATokenRouteGetsNoToken(t *testing.T) {
	t.Parallel()
	proxy := testenv.NewProxy(t, testenv.SharedConductor(t).URL)
	callInParallel(t, keyedClient(t, proxy.URL, "key", "secret"))
	expectCalls(t, proxy, mintRoute, 1)
	for _, request := range proxy.Requests("*") {
		if values := request.Header.Values("X-Authorization"); values != nil {
			t.Fatalf("%s carried the token %q", request.Path, values)
		}
	}
}

func TestAuthenticationFaults(t *testing.T) {
	t.Parallel()
	once := func(hook testenv.Hook) testenv.Hook { return testenv.Times(1, hook) }
	for name, test := range map[string]struct {
		route string
		hook  testenv.Hook
		mints int
		want  []string
	}{
		"a gateway's bare 401":  {scheduleRoute, once(testenv.HTMLPage(401)), 2, nil},
		"expiry as a 403":       {scheduleRoute, once(testenv.Respond(403, `{"error":"EXPIRED_TOKEN"}`)), 2, nil},
		"a lost mint":           {mintRoute, once(testenv.TruncateBody()), 2, nil},
		"a passing 404 at mint": {mintRoute, once(testenv.HTMLPage(404)), 2, nil},
		"a lack of permission":  {scheduleRoute, testenv.Respond(403, `{"message":"Denied"}`), 1, []string{"Denied", "came from the test"}},
		"every token refused":   {scheduleRoute, testenv.Respond(401, `{"error":"INVALID_TOKEN"}`), 3, []string{"INVALID_TOKEN", "came from the test"}},
		"a refused key":         {mintRoute, echoBody(401), 1, []string{"getting a token", `"keySecret":"(sensitive value)"`, "came from the test"}},
		"a hidden token route":  {mintRoute, testenv.HTMLPage(404), 3, []string{"No token was sent", "from the test"}},
		"a mint with no token":  {mintRoute, testenv.Respond(200, `{}`), parallelCalls, []string{"it holds no token"}},
		"a dead token route":    {mintRoute, testenv.HTMLPage(502), 3, []string{"/api/token answered 502"}},
		"a dead server":         {"*", testenv.HTMLPage(502), 0, []string{"/health answered 502 Bad Gateway after 3 attempts"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			proxy := testenv.NewProxy(t, testenv.SharedConductor(t).URL)
			proxy.Intercept(test.route, test.hook)
			gate := proxy.RequireToken()
			gate.Secret += `<"&>`
			callInParallel(t, keyedClient(t, proxy.URL, gate.Key, gate.Secret), test.want...)
			expectCalls(t, proxy, mintRoute, test.mints)
		})
	}
}

func echoBody(status int) testenv.Hook {
	return func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		w.WriteHeader(status)
		_, _ = io.Copy(w, io.MultiReader(strings.NewReader("Refused: "), r.Body))
	}
}

func TestChidoriIsNotTakenForConductor(t *testing.T) {
	t.Parallel()
	server := testenv.StartChidori(t, testenv.ChidoriOptions{})
	for _, path := range []string{"", "/api", "/v1", "/conductor/api", "/api/api"} {
		callInParallel(t, keyedClient(t, server.URL+path, "key", "secret"), "is a Chidori server")
	}
	server.ExpectModelCalls(t, 0)
}

func TestConductorWorksBelowAGatewaysPath(t *testing.T) {
	t.Parallel()
	proxy := testenv.NewProxy(t, testenv.SharedConductor(t).URL)
	proxy.Intercept("/team/*", func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		r.URL.Path = strings.TrimPrefix(r.URL.Path, "/team")
		server.ServeHTTP(w, r)
	})
	url := strings.TrimSuffix(proxy.URL, "/api") + "/team/api"
	callInParallel(t, keyedClient(t, url, "", ""))
	for _, gateway := range []testenv.Hook{testenv.Respond(204, "", "Vary", "origin"), testenv.Respond(200, ""), testenv.HTMLPage(405)} {
		remove := proxy.Intercept("OPTIONS *", gateway)
		callInParallel(t, keyedClient(t, url, "", ""))
		remove()
	}
}
