package provider_test

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"terraform-provider-agentplane/internal/testenv"
)

// tunnel is a forward proxy that dials one address, whatever it is asked for.
type tunnel struct {
	target string
	asked  atomic.Value
}

func (p *tunnel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Proxy-Authorization") == "" {
		w.WriteHeader(http.StatusProxyAuthRequired)
		return
	}
	p.asked.Store(r.Method + " " + r.Host)
	server, err := new(net.Dialer).DialContext(r.Context(), "tcp", p.target)
	if err != nil {
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	defer server.Close()
	client, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
	go func() { _, _ = io.Copy(client, server) }()
	_, _ = io.Copy(server, client)
}

func TestAccPrivateNetwork(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	proxy := s.proxy()
	server := testenv.StartTLS(t, proxy)
	forward := &tunnel{target: server.Listener.Addr().String()}
	listener := httptest.NewServer(forward)
	t.Cleanup(listener.Close)
	host := strings.Replace(forward.target, "127.0.0.1", testenv.LoopbackName, 1)

	const ca, certificate = "ca_cert_pem = file(\"ca.pem\")\n", "client_cert_pem = file(\"client.pem\")\nclient_key_pem = file(\"client.key\")\n"
	config := func(arguments string) string {
		return providerBlock("https://"+host, "", arguments+"retry_delay = \"1ms\"\nheaders = { X-Gateway = \"open sesame\" }")
	}
	ws := s.workspace(config(ca+certificate) + oneRead)
	ws.Write("ca.pem", "\uFEFF"+strings.ReplaceAll(server.CACertPEM, "\n", "\r\n"))
	ws.Write("client.pem", server.ClientCertPEM)
	ws.Write("client.key", server.ClientKeyPEM)

	ws.Setenv("HTTPS_PROXY", listener.URL)
	ws.Run("plan").ExpectError("Proxy Authentication Required", "the proxy at "+listener.Listener.Addr().String())
	ws.Setenv("HTTPS_PROXY", strings.Replace(listener.URL, "//", "//me:hunter2@", 1))
	ws.Config(config(certificate) + oneRead)
	ws.Run("plan").ExpectError("unknown authority", "set ca_cert_pem").ExpectNoOutput("hunter2")
	ws.Config(config(ca) + oneRead)
	ws.Run("plan").ExpectError("set client_cert_pem")
	expectCount(t, "requests without a handshake", proxy.Count("*"), 0)

	ws.Config(config(ca+certificate) + s.fill(everyType))
	ws.Apply()
	if asked := forward.asked.Load(); asked != "CONNECT "+host {
		t.Errorf("the forward proxy was asked for %v", asked)
	}
	for _, request := range proxy.Requests("*") {
		agent := request.Header.Get("User-Agent")
		if request.Header.Get("X-Gateway") != "open sesame" || !strings.HasPrefix(agent, "terraform-provider-agentplane/"+testenv.ProviderVersion+" ") {
			t.Fatalf("%s %s had the headers %v", request.Method, request.Path, request.Header)
		}
	}
}

func TestAccCredentialsFollowNoRedirect(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	proxy, elsewhere := s.proxy(), s.proxy()
	proxy.Intercept("*", testenv.Respond(http.StatusTemporaryRedirect, "", "Location", elsewhere.URL+"/token"))
	ws := s.workspace(providerBlock(proxy.URL, keyAndSecret("the_key", "the_secret"), "") + oneRead)
	ws.Run("plan").ExpectError("moved to "+elsewhere.URL, "Set server_url to the server's final address")
	expectCount(t, "requests to the other host", elsewhere.Count("*"), 0)
}
