package transport_test

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"terraform-provider-agentplane/internal/testenv"
	"terraform-provider-agentplane/internal/transport"
)

func TestParseBaseURL(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"http://localhost:8080":       "http://localhost:8080",
		"HTTPS://example.com/api//\n": "https://example.com/api",
		"http://[::1]:8080/a%2Fb/":    "http://[::1]:8080/a%2Fb",
	} {
		if got, err := transport.ParseBaseURL(text); err != nil || got.String() != want {
			t.Errorf("%q gives %v, %v; want %s", text, got, err, want)
		}
	}
	for _, text := range []string{"", "localhost:8080", "ftp://h", "http://", "http://h?x=hunter2", "http://h/#hunter2", "http://me:hunter2@h:port"} {
		if _, err := transport.ParseBaseURL(text); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gives the error %v", text, err)
		}
	}
}

func TestUsersTextStaysText(t *testing.T) {
	t.Parallel()
	proxy := newProxy(t)
	client := newClient(t, proxy.URL+"/base", transport.Config{})
	for _, text := range []string{"a b", "a/b", "../x", "a?b=c&d", "a#b", "100%", "%2F", "a;b", "a+b", "größe 🙂", "a\nb"} {
		remove := proxy.Intercept("*", func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			segments := strings.Split(r.URL.EscapedPath(), "/")
			if last, _ := url.PathUnescape(segments[len(segments)-1]); len(segments) != 4 || last != text || r.URL.Query().Get("q") != text {
				t.Errorf("%q arrived as %s", text, r.RequestURI)
			}
			server.ServeHTTP(w, r)
		})
		testenv.Check(t, send(t, client, transport.Request{Method: http.MethodGet, Path: []string{"x", text}, Query: url.Values{"q": {text}}}))
		remove()
	}
	proxy.Forget()
	for _, text := range []string{"", ".", ".."} {
		testenv.ExpectError(t, send(t, client, transport.Request{Method: http.MethodDelete, Path: []string{"x", text}}), "cannot be used as a name")
	}
	expectRequests(t, proxy, 0)
}

func TestTheUsersHeadersWin(t *testing.T) {
	t.Parallel()
	proxy := newProxy(t)
	proxy.Intercept("*", func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		got := []string{r.Host, r.UserAgent(), strings.Join(r.Header.Values("X-Key"), ","), r.Header.Get("Accept"), r.Header.Get("Content-Type")}
		if want := []string{"virtual.localhost", "ours/1", "the user's", "text/plain", "application/json"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
		server.ServeHTTP(w, r)
	})
	client := newClient(t, proxy.URL, transport.Config{UserAgent: "ours/1", Headers: map[string]string{"x-key": "the user's", "host": "virtual.localhost"}})
	request := write
	request.Header = http.Header{"X-Key": {"the request's"}, "Accept": {"text/plain"}}
	testenv.Check(t, send(t, client, request))
}

func TestBadSettingsAreRefusedWithoutTheirValues(t *testing.T) {
	t.Parallel()
	for want, config := range map[string]transport.Config{
		"not a header's name":               {Headers: map[string]string{"X-Key: hunter2": ""}},
		`"X-Key" has a line break`:          {Headers: map[string]string{"X-Key": "hunter2\r\nX-Other: 1"}},
		`"X-Key" twice`:                     {Headers: map[string]string{"X-Key": "hunter2", "x-key": "hunter2"}},
		"not its path":                      {CACertPEM: "certs/ca.pem"},
		"not a PEM certificate and its key": {ClientCertPEM: "hunter2", ClientKeyPEM: "hunter2"},
	} {
		config.BaseURL = &url.URL{Scheme: "http", Host: "localhost"}
		_, err := transport.New(config)
		if testenv.ExpectError(t, err, want); strings.Contains(err.Error(), "hunter2") {
			t.Errorf("the error shows the value: %v", err)
		}
	}
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	t.Parallel()
	elsewhere := newProxy(t)
	for _, status := range []int{301, 302, 303, 307, 308} {
		proxy := newProxy(t)
		proxy.Intercept("*", testenv.Respond(status, "", "Location", elsewhere.URL+"/login?ticket=1#state"))
		client := newClient(t, proxy.URL, transport.Config{})
		for _, request := range []transport.Request{read, write} {
			testenv.ExpectError(t, send(t, client, request), "moved to "+elsewhere.URL+"/login\n", "Set server_url")
		}
	}
	expectRequests(t, elsewhere, 0)
}

func TestTLS(t *testing.T) {
	t.Parallel()
	server, other := testenv.StartTLS(t, answerOK), testenv.StartTLS(t, answerOK)
	whole := transport.Config{CACertPEM: other.CACertPEM + server.CACertPEM, ClientCertPEM: server.ClientCertPEM, ClientKeyPEM: server.ClientKeyPEM}
	testenv.Check(t, send(t, newClient(t, server.URL, whole), read))

	err := send(t, newClient(t, server.URL, transport.Config{CACertPEM: other.CACertPEM}), read)
	testenv.ExpectError(t, err, "/thing failed: ", "unknown authority", "set ca_cert_pem")
	for range 10 {
		for _, config := range []transport.Config{{}, {ClientCertPEM: other.ClientCertPEM, ClientKeyPEM: other.ClientKeyPEM}} {
			config.CACertPEM = server.CACertPEM
			testenv.ExpectError(t, send(t, newClient(t, server.URL, config), read), "set client_cert_pem")
		}
	}
	err = send(t, newClient(t, strings.Replace(newProxy(t).URL, "http:", "https:", 1), whole), read)
	testenv.ExpectError(t, err, "/thing failed: ", "Check the scheme")
}
