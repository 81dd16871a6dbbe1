package transport_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"terraform-provider-agentplane/internal/testenv"
	"terraform-provider-agentplane/internal/transport"
)

var transientFaults = map[string]struct {
	hook  testenv.Hook
	cause string
}{
	"reset":           {testenv.ResetConnection(), "Check that the server is running"},
	"truncated body":  {testenv.TruncateBody(), "closed before the reply was complete"},
	"truncated 404":   {testenv.Respond(404, `{"message":"Not fo`, "Content-Length", "99"), "closed before the reply was complete"},
	"429":             {testenv.Respond(429, "", "Retry-After", "0"), "429 Too Many Requests"},
	"502":             {testenv.HTMLPage(502), "502 Bad Gateway"},
	"503":             {testenv.Respond(503, "no healthy upstream"), "no healthy upstream"},
	"504":             {testenv.Respond(504, ""), "504 Gateway Timeout"},
	"retryable 500":   {testenv.Respond(500, `{"message":"deadlock","retryable":true}`), "deadlock"},
	"locked database": {testenv.Respond(500, `{"message":"[SQLITE_BUSY] The database file is locked","retryable":false}`), "locked"},
}

func TestTransientFaultsAreRetriedOnlyWhereThatIsSafe(t *testing.T) {
	t.Parallel()
	idempotent := write
	idempotent.Idempotent = true
	for name, fault := range transientFaults {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			proxy := newProxy(t)
			client := newClient(t, proxy.URL, transport.Config{})
			for _, request := range []transport.Request{read, idempotent} {
				remove := proxy.Intercept("*", testenv.Times(retries, fault.hook))
				testenv.Check(t, send(t, client, request))
				remove()
			}
			for _, request := range proxy.Requests("POST *") {
				if request.Body != string(write.Body) {
					t.Errorf("an attempt had the body %q", request.Body)
				}
			}

			proxy.Forget()
			proxy.Intercept("*", testenv.AfterServer(fault.hook))
			testenv.ExpectError(t, send(t, client, write), "POST "+proxy.URL+"/thing", fault.cause)
			expectRequests(t, proxy, 1)

			proxy.Forget()
			testenv.ExpectError(t, send(t, client, idempotent), "after 5 attempts", fault.cause)
			expectRequests(t, proxy, retries+1)
		})
	}
}

func TestFirmAnswersAreNotRetried(t *testing.T) {
	t.Parallel()
	const checkURL = "Check server_url"
	for name, test := range map[string]struct {
		hook testenv.Hook
		want []string
	}{
		"a user's mistake as 500": {testenv.Respond(500, `{"message":"Unknown time-zone ID","retryable":false}`), []string{"500", "Unknown time-zone ID"}},
		"validation errors":       {testenv.Respond(400, `{"message":"Failed","validationErrors":[{"message":"a"},{"message":"b"}]}`), []string{": a; b"}},
		"the other error shape":   {testenv.Respond(409, `{"error":"taken"}`), []string{"409 Conflict: taken"}},
		"JSON of another shape":   {testenv.Respond(400, `{"error":{"input":"x"},"message":"no"}`), []string{"Bad Request: no"}},
		"broken JSON":             {testenv.Respond(400, `{"input":"x`), []string{"Bad Request\n", checkURL}},
		"401":                     {testenv.Respond(401, ""), []string{"401 Unauthorized"}},
		"page with 200":           {testenv.HTMLPage(200), []string{"web page", checkURL}},
		"page with 404":           {testenv.HTMLPage(404), []string{"404 Not Found: a web page", checkURL}},
		"plain 404":               {testenv.Respond(404, "default backend - 404"), []string{"default backend", checkURL}},
		"empty 200":               {testenv.Respond(200, ""), []string{"cannot be used", checkURL}},
		"endless body":            {testenv.EndlessBody(), []string{"larger than the limit of 1 MiB", checkURL}},
		"terminal escapes":        {testenv.Respond(400, `{"message":"a\u001b[2J\rb"}`), []string{"a[2Jb"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			proxy := newProxy(t)
			proxy.Intercept("*", test.hook)
			client, request := newClient(t, proxy.URL, transport.Config{}), read
			request.MaxBytes = 1 << 20
			// The second call shows that a firm answer is no outage.
			for range 2 {
				testenv.ExpectError(t, send(t, client, request), append(test.want, "GET "+proxy.URL+"/thing")...)
			}
			expectRequests(t, proxy, 2)
		})
	}
}

func TestAPageNeverPassesForASuccessfulWrite(t *testing.T) {
	t.Parallel()
	for _, contentType := range []string{"text/html", "Text/HTML; charset=utf-8", "text/plain", "application/json"} {
		proxy := newProxy(t)
		proxy.Intercept("*", testenv.Respond(200, "\n<html><body>Sign in</body></html>", "Content-Type", contentType))
		testenv.ExpectError(t, newClient(t, proxy.URL, transport.Config{}).Send(t.Context(), write, transport.Discard), "web page")
	}
}

func TestATruncatedReplyIsNoSuccessfulWrite(t *testing.T) {
	t.Parallel()
	proxy := newProxy(t)
	proxy.Intercept("*", testenv.TruncateBody())
	testenv.ExpectError(t, newClient(t, proxy.URL, transport.Config{}).Send(t.Context(), write, transport.Discard), "closed before")
}

func TestAHungServerCostsThreeTimeouts(t *testing.T) {
	t.Parallel()
	for name, hook := range map[string]testenv.Hook{"headers": testenv.Hang(), "body": hangAfter(`{"ok":`)} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			proxy := newProxy(t)
			proxy.Intercept("*", hook)
			err := send(t, newClient(t, proxy.URL, transport.Config{Timeout: 50 * time.Millisecond}), read)
			testenv.ExpectError(t, err, "after 3 attempts", "timeout of 50ms", "raise request_timeout")
		})
	}
}

func hangAfter(start string) testenv.Hook {
	return func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		_, _ = io.WriteString(w, start)
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}
}

func TestAWriteThatNeverConnectedIsRepeated(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(answerOK)
	server.Close()
	testenv.ExpectError(t, send(t, newClient(t, server.URL, transport.Config{}), write), "after 5 attempts", "Check that the server is running")
}

func TestRetryIfRepeatsAnyRequest(t *testing.T) {
	t.Parallel()
	proxy := newProxy(t)
	proxy.Intercept("*", testenv.Times(2, testenv.Respond(500, `{"message":"already exists!"}`)))
	request := write
	request.RetryIf = func(reply *transport.StatusError) bool { return reply.Says("already exists") }
	testenv.Check(t, send(t, newClient(t, proxy.URL, transport.Config{}), request))
	expectRequests(t, proxy, 3)
}

func TestOneCallFindsAnOutageForAll(t *testing.T) {
	t.Parallel()
	for name, fault := range transientFaults {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			proxy := newProxy(t)
			remove := proxy.Intercept("*", fault.hook)
			client := newClient(t, proxy.URL, transport.Config{})
			testenv.ExpectError(t, send(t, client, read), fault.cause)
			for range 1000 {
				err := send(t, client, write)
				if testenv.ExpectError(t, err, proxy.URL, fault.cause); !errors.Is(err, transport.ErrNotSent) {
					t.Fatalf("got %v, want ErrNotSent", err)
				}
			}
			expectRequests(t, proxy, retries+1)

			remove()
			client.ForgetOutage()
			testenv.Check(t, send(t, client, write))
		})
	}
}

func TestOneFailingRouteIsNoOutageWhileOthersAnswer(t *testing.T) {
	t.Parallel()
	proxy := newProxy(t)
	client := newClient(t, proxy.URL, transport.Config{})
	proxy.Intercept("GET *", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		if err := send(t, client, write); err != nil {
			t.Error(err)
		}
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	testenv.ExpectError(t, send(t, client, read), "503")
	testenv.Check(t, send(t, client, write))
}

// Each of these calls would outlast the test run if it missed the cancellation.
func TestCancellationEndsEveryWait(t *testing.T) {
	t.Parallel()
	for name, hook := range map[string]testenv.Hook{
		"headers": testenv.Hang(), "body": hangAfter("{"), "backoff": testenv.Respond(502, ""),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			proxy := newProxy(t)
			ctx, cancel := context.WithCancel(t.Context())
			remove := proxy.Intercept("*", func(w http.ResponseWriter, r *http.Request, server http.Handler) {
				time.AfterFunc(20*time.Millisecond, cancel)
				hook(w, r, server)
			})
			client := newClient(t, proxy.URL, transport.Config{RetryDelay: 24 * time.Hour})
			if err := client.Send(ctx, read, transport.Discard); !errors.Is(err, context.Canceled) {
				t.Fatalf("got %v, want a cancellation", err)
			}
			remove()
			testenv.Check(t, send(t, client, read))
		})
	}
}

func TestAnEventStreamIsNotRepeatedOnceItHasBegun(t *testing.T) {
	t.Parallel()
	proxy := newProxy(t)
	proxy.Intercept("*", testenv.Times(1, testenv.Respond(503, "")))
	proxy.Intercept("*", testenv.TruncateBody())
	stream := read
	stream.EventStream = true
	testenv.ExpectError(t, send(t, newClient(t, proxy.URL, transport.Config{}), stream), "closed before")
	expectRequests(t, proxy, 2)
}

// Every create begins with a read that gives 404, and a new connection costs a TLS handshake.
func TestAnErrorReplyKeepsTheConnection(t *testing.T) {
	t.Parallel()
	var connections atomic.Int32
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	server.Start()
	t.Cleanup(server.Close)
	client := newClient(t, server.URL, transport.Config{})
	for range 20 {
		testenv.ExpectError(t, send(t, client, read), "404")
	}
	if got := connections.Load(); got != 1 {
		t.Errorf("20 calls opened %d connections", got)
	}
}
