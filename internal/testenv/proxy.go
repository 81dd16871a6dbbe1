package testenv

import (
	"bytes"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Proxy sits in front of real servers to record, delay and break requests. Event streams pass through it.
//
// Its methods select requests by a pattern: an optional method, then a whole path in which * stands for any text,
// as in "POST /api/agent/*/respond", "/api/scheduler/*" or "*".
type Proxy struct {
	// URL replaces the server's URL, and has the same path.
	URL string

	forward http.Handler
	delay   atomic.Int64
	bytes   atomic.Int64

	mu       sync.Mutex
	requests []ProxyRequest
	rules    []*rule
}

// ProxyRequest is a request that reached the proxy.
type ProxyRequest struct {
	Method string
	Path   string
	Query  url.Values
	Header http.Header
	Body   string
}

// Hook handles a request in the proxy's place. It calls server to pass the request on.
type Hook func(w http.ResponseWriter, r *http.Request, server http.Handler)

type rule struct {
	matches func(method, path string) bool
	hook    Hook
}

// NewProxy starts a proxy that stops when the test ends. With several servers, it takes them in turn.
func NewProxy(t T, serverURLs ...string) *Proxy {
	t.Helper()
	servers := make([]*url.URL, len(serverURLs))
	for i, serverURL := range serverURLs {
		var err error
		servers[i], err = url.Parse(serverURL)
		Check(t, err)
	}

	// The idle timeout is below the servers', so that the proxy adds no faults of its own.
	transport := &http.Transport{MaxIdleConnsPerHost: 256, IdleConnTimeout: 5 * time.Second, DisableCompression: true}
	var turn atomic.Int64
	p := &Proxy{forward: &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			server := servers[turn.Add(1)%int64(len(servers))]
			r.Out.URL.Scheme, r.Out.URL.Host, r.Out.Host = server.Scheme, server.Host, ""
			r.Out.URL.RawQuery = r.In.URL.RawQuery
		},
		Transport: transport,
		ErrorLog:  log.New(io.Discard, "", 0),
	}}

	listener := httptest.NewServer(p)
	t.Cleanup(func() {
		// Closing the connections first ends the requests that hang.
		_ = listener.Config.Close()
		listener.Close()
		transport.CloseIdleConnections()
	})
	p.URL = listener.URL + servers[0].Path
	return p
}

// ServeHTTP lets a test put the proxy behind a listener of its own, such as one with TLS.
func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	p.bytes.Add(int64(len(body)))

	handler := p.admit(ProxyRequest{
		Method: r.Method, Path: r.URL.Path, Query: r.URL.Query(), Header: r.Header.Clone(), Body: string(body),
	})
	if sleep(r.Context(), time.Duration(p.delay.Load())) {
		handler.ServeHTTP(countingWriter{w, &p.bytes}, r)
	}
}

// admit records a request and returns the hooks that apply to it, wrapped around the server.
func (p *Proxy) admit(request ProxyRequest) http.Handler {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.requests = append(p.requests, request)

	handler := p.forward
	for _, rule := range slices.Backward(p.rules) {
		if next := handler; rule.matches(request.Method, request.Path) {
			handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { rule.hook(w, r, next) })
		}
	}
	return handler
}

// Intercept sends matching requests to a hook until remove is called. Earlier hooks see a request first.
func (p *Proxy) Intercept(pattern string, hook Hook) (remove func()) {
	added := &rule{matches: matcher(pattern), hook: hook}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rules = append(p.rules, added)

	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.rules = slices.DeleteFunc(p.rules, func(r *rule) bool { return r == added })
	}
}

// SetDelay adds a round-trip time to every request.
func (p *Proxy) SetDelay(delay time.Duration) {
	p.delay.Store(int64(delay))
}

// Requests returns the matching requests, oldest first, whether or not they reached the server.
func (p *Proxy) Requests(pattern string) []ProxyRequest {
	matches := matcher(pattern)
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(p.requests), func(r ProxyRequest) bool { return !matches(r.Method, r.Path) })
}

// Count returns the number of matching requests.
func (p *Proxy) Count(pattern string) int {
	return len(p.Requests(pattern))
}

// Bytes returns the size of all request and response bodies.
func (p *Proxy) Bytes() int64 {
	return p.bytes.Load()
}

// Forget clears the record of requests and bytes. Hooks and the delay stay.
func (p *Proxy) Forget() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.requests = nil
	p.bytes.Store(0)
}

func matcher(pattern string) func(method, path string) bool {
	if !strings.Contains(pattern, " ") {
		pattern = "* " + pattern
	}
	expression := regexp.MustCompile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$")
	return func(method, path string) bool { return expression.MatchString(method + " " + path) }
}

type countingWriter struct {
	http.ResponseWriter
	total *atomic.Int64
}

func (w countingWriter) Write(data []byte) (int, error) {
	w.total.Add(int64(len(data)))
	return w.ResponseWriter.Write(data)
}

// Unwrap lets [http.ResponseController] flush and hijack the connection.
func (w countingWriter) Unwrap() http.ResponseWriter {
	return w.ResponseWriter
}
