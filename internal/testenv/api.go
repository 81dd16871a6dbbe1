package testenv

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"time"
)

// API makes raw calls to a server, to set a scene or to edit it behind Terraform's back.
// It shares no code with the provider's client, so it can judge that client.
type API struct {
	// URL is the base that paths are appended to.
	URL string
}

// Response is a server's answer.
type Response struct {
	Status int
	Body   string
}

// Do sends a request with a JSON body, which may be empty, and returns the answer whatever its status.
// It also works in a cleanup, when the test's context has ended.
func (a API) Do(t T, method, path, body string) Response {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 2*time.Minute)
	defer cancel()
	response, err := send(ctx, method, a.URL+path, body)
	Check(t, err)
	return response
}

// Must is [API.Do] for a request that has to succeed.
func (a API) Must(t T, method, path, body string) Response {
	t.Helper()
	response := a.Do(t, method, path, body)
	// Parallel tests that first deploy the same worker task race inside the server; the loser need only try again.
	for try := 0; try < 5 && path == "/agent/deploy" && strings.Contains(response.Body, "already exists"); try++ {
		response = a.Do(t, method, path, body)
	}
	if response.Status >= http.StatusMultipleChoices {
		t.Fatalf("%s %s: status %d: %s", method, path, response.Status, response.Body)
	}
	return response
}

// Get decodes the JSON at a path into the value that into points to.
func (a API) Get(t T, path string, into any) {
	t.Helper()
	a.Must(t, http.MethodGet, path, "").Decode(t, into)
}

// Decode reads the body as JSON into the value that into points to.
func (r Response) Decode(t T, into any) {
	t.Helper()
	if err := json.Unmarshal([]byte(r.Body), into); err != nil {
		t.Fatalf("decoding %q: %v", r.Body, err)
	}
}

// JSON returns a value as JSON text.
func JSON(t T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	Check(t, err)
	return string(text)
}

// Eventually waits until done reports true. The limit is only there to end a test that would hang.
func Eventually(t T, what string, done func() bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	for !done() {
		if !sleep(ctx, 100*time.Millisecond) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// sleep reports whether the time passed before the context ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

func send(ctx context.Context, method, url, body string) (Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return Response{}, err
	}
	request.Header.Set("Content-Type", "application/json")
	// A POST on a kept connection fails if the server is just closing it.
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return Response{}, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	return Response{Status: response.StatusCode, Body: string(answer)}, err
}
