package testenv_test

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"terraform-provider-agentplane/internal/testenv"
)

// backend answers every request with the same text, and counts them.
func backend(t *testing.T, answer string) (url string, calls *atomic.Int64) {
	t.Helper()
	calls = new(atomic.Int64)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		calls.Add(1)
		_, _ = io.WriteString(w, answer)
	}))
	t.Cleanup(server.Close)
	return server.URL + "/api", calls
}

func post(ctx context.Context, url string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader("{}"))
	if err != nil {
		return nil, err
	}
	return http.DefaultClient.Do(request)
}

func TestProxyFaults(t *testing.T) {
	t.Parallel()
	const limit = 1 << 20
	for name, c := range map[string]struct {
		fault       testenv.Hook
		serverCalls int64
		want        string
	}{
		"reset":           {testenv.ResetConnection(), 0, "no answer"},
		"reset after":     {testenv.AfterServer(testenv.ResetConnection()), 1, "no answer"},
		"hang":            {testenv.Hang(), 0, "no answer"},
		"truncated":       {testenv.TruncateBody(), 1, "200 OK ans, cut short"},
		"truncated after": {testenv.AfterServer(testenv.TruncateBody()), 1, "200 OK ans, cut short"},
		"status after":    {testenv.AfterServer(testenv.Respond(http.StatusBadGateway, "down")), 1, "502 Bad Gateway down"},
		"page":            {testenv.HTMLPage(http.StatusNotFound), 0, "404 Not Found <!DOCTYPE html>"},
		"endless":         {testenv.EndlessBody(), 0, "no end"},
		"rewritten":       {testenv.RewriteBody(func(body string) string { return body + "ed" }), 1, "200 OK answered"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url, calls := backend(t, "answer")
			proxy := testenv.NewProxy(t, url)
			proxy.Intercept("POST /api/*/run", testenv.Times(1, c.fault))

			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			if name == "hang" {
				go func() {
					for proxy.Count("*") == 0 {
						time.Sleep(time.Millisecond)
					}
					cancel()
				}()
			}
			got := "no answer"
			if response, err := post(ctx, proxy.URL+"/a/b/run"); err == nil {
				defer response.Body.Close()
				body, err := io.ReadAll(io.LimitReader(response.Body, limit))
				switch got = response.Status + " " + string(body); {
				case err != nil:
					got += ", cut short"
				case len(body) == limit:
					got = "no end"
				}
			}
			if !strings.HasPrefix(got, c.want) || calls.Load() != c.serverCalls {
				t.Errorf("got %q after %d server calls, want %q after %d", got, calls.Load(), c.want, c.serverCalls)
			}
		})
	}
}

func TestProxyAlternatesRecordsAndRecovers(t *testing.T) {
	t.Parallel()
	first, firstCalls := backend(t, "1")
	second, secondCalls := backend(t, "2")
	proxy := testenv.NewProxy(t, first, second)
	api := testenv.API{URL: proxy.URL}
	proxy.Intercept("GET /api/once", testenv.Times(1, testenv.Respond(http.StatusTooManyRequests, "")))
	remove := proxy.Intercept("/api/until", testenv.Respond(http.StatusForbidden, ""))

	if api.Do(t, http.MethodGet, "/once", "").Status != http.StatusTooManyRequests || api.Do(t, http.MethodPut, "/until", "").Status != http.StatusForbidden {
		t.Error("a hook did not apply")
	}
	remove()
	proxy.Forget()
	api.Must(t, http.MethodGet, "/once", "")
	api.Must(t, http.MethodPut, "/until?why=test", "{}")

	if firstCalls.Load() != 1 || secondCalls.Load() != 1 {
		t.Errorf("the servers got %d and %d calls, want one each", firstCalls.Load(), secondCalls.Load())
	}
	if proxy.Count("*") != 2 || proxy.Bytes() != 4 {
		t.Errorf("counted %d requests and %d bytes, want 2 and 4", proxy.Count("*"), proxy.Bytes())
	}
	if puts := proxy.Requests("PUT *"); len(puts) != 1 || puts[0].Body != "{}" || puts[0].Query.Get("why") != "test" {
		t.Errorf("recorded %+v", puts)
	}
}

func TestProxyPassesEventsAsTheyCome(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, "data: first\n\n")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}))
	t.Cleanup(server.Close)

	response, err := post(t.Context(), testenv.NewProxy(t, server.URL).URL)
	testenv.Check(t, err)
	defer response.Body.Close()
	if line, err := bufio.NewReader(response.Body).ReadString('\n'); line != "data: first\n" {
		t.Errorf("read %q, %v", line, err)
	}
}
