package testenv

import (
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
)

// Times applies a hook to the first n requests, and passes the rest on.
func Times(n int, hook Hook) Hook {
	var seen atomic.Int64
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if seen.Add(1) > int64(n) {
			server.ServeHTTP(w, r)
			return
		}
		hook(w, r, server)
	}
}

// AfterServer lets the server act on the request, drops its answer, and then applies a fault.
// The server's answer must come to an end, so this does not suit an event stream.
func AfterServer(fault Hook) Hook {
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		answer := Record(r, server)
		fault(w, r, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			replay(w, answer, answer.Body.String())
		}))
	}
}

// Record passes a request on and returns the server's whole answer without sending it to the client.
func Record(r *http.Request, server http.Handler) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	server.ServeHTTP(answer, r)
	return answer
}

// RewriteBody edits the body of the server's answer.
func RewriteBody(edit func(body string) string) Hook {
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		answer := Record(r, server)
		answer.Header().Del("Content-Length")
		replay(w, answer, edit(answer.Body.String()))
	}
}

// Respond answers in the server's place. Headers come in pairs of name and value; the content type defaults to JSON.
func Respond(status int, body string, headers ...string) Hook {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Content-Type", "application/json")
		for pair := range slices.Chunk(headers, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// HTMLPage answers with a page such as a gateway or a sign-in screen sends.
func HTMLPage(status int) Hook {
	const page = "<!DOCTYPE html>\n<html><head><title>Gateway</title></head><body><h1>Gateway</h1></body></html>\n"
	return Respond(status, page, "Content-Type", "text/html; charset=utf-8")
}

// ResetConnection drops the connection without an answer.
// Go's HTTP client repeats a GET by itself when that happens on a connection that it has used before.
func ResetConnection() Hook {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		conn, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			panic(http.ErrAbortHandler)
		}
		if tcp, ok := conn.(*net.TCPConn); ok {
			_ = tcp.SetLinger(0)
		}
		_ = conn.Close()
	}
}

// Hang never answers.
func Hang() Hook {
	return func(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
		<-r.Context().Done()
	}
}

// TruncateBody lets the server act, sends half of its answer and drops the connection.
func TruncateBody() Hook {
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		answer := Record(r, server)
		body := answer.Body.String()
		// One byte more is promised so that an empty body is cut short too.
		answer.Header().Set("Content-Length", strconv.Itoa(len(body)+1))
		replay(w, answer, body[:len(body)/2])
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	}
}

// EndlessBody answers 200 with a JSON document that never ends.
func EndlessBody() Hook {
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		Respond(http.StatusOK, `[{"name":"`)(w, r, server)
		filler := strings.Repeat("x", 64<<10)
		for r.Context().Err() == nil {
			if _, err := io.WriteString(w, filler); err != nil {
				return
			}
		}
	}
}

func replay(w http.ResponseWriter, answer *httptest.ResponseRecorder, body string) {
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	_, _ = io.WriteString(w, body)
}
