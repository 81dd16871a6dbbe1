package transport_test

import (
	"cmp"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"terraform-provider-agentplane/internal/testenv"
	"terraform-provider-agentplane/internal/transport"
)

const retries = 4

var (
	read  = transport.Request{Method: http.MethodGet, Path: []string{"thing"}}
	write = transport.Request{Method: http.MethodPost, Path: []string{"thing"}, Body: []byte(`{"n":1}`)}
)

var answerOK = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, `{"ok":true}`)
})

// newProxy stands before a server that answers {"ok":true} to everything.
func newProxy(t *testing.T) *testenv.Proxy {
	t.Helper()
	server := httptest.NewServer(answerOK)
	t.Cleanup(server.Close)
	return testenv.NewProxy(t, server.URL)
}

func newClient(t *testing.T, address string, config transport.Config) *transport.Client {
	t.Helper()
	var err error
	config.BaseURL, err = transport.ParseBaseURL(address)
	testenv.Check(t, err)
	config.MaxRetries, config.RetryDelay = retries, cmp.Or(config.RetryDelay, time.Millisecond)
	client, err := transport.New(config)
	testenv.Check(t, err)
	return client
}

// send fails the test if a call that succeeds did not get the server's own answer.
func send(t *testing.T, client *transport.Client, request transport.Request) error {
	t.Helper()
	var reply struct{ OK bool }
	err := client.Send(t.Context(), request, transport.JSON(&reply))
	if err == nil && !reply.OK {
		t.Error("the call succeeded without the server's answer")
	}
	return err
}

func expectRequests(t *testing.T, proxy *testenv.Proxy, want int) {
	t.Helper()
	if got := proxy.Count("*"); got != want {
		t.Errorf("%d requests were sent, want %d", got, want)
	}
}
