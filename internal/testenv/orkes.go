package testenv

import (
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"
)

// TokenGate puts the authentication that Orkes documents in front of a server that has none.
type TokenGate struct {
	Key, Secret string

	mu     sync.Mutex
	tokens []string
	// expired counts the tokens, oldest first, that are no longer good.
	expired int
}

// RequireToken makes every request below /api need a token, which POST /api/token mints from a key and secret.
func (p *Proxy) RequireToken() *TokenGate {
	gate := &TokenGate{Key: Name("key"), Secret: Name("secret")}
	p.Intercept("/api/*", func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.URL.Path == "/api/token" {
			gate.answerMint(r)(w, r, server)
		} else if code := gate.refusal(r.Header.Get("X-Authorization")); code != "" {
			Respond(http.StatusUnauthorized, `{"error":"`+code+`"}`)(w, r, server)
		} else {
			server.ServeHTTP(w, r)
		}
	})
	return gate
}

func (g *TokenGate) answerMint(r *http.Request) Hook {
	var sent struct{ KeyID, KeySecret string }
	if json.NewDecoder(r.Body).Decode(&sent) != nil || sent.KeyID != g.Key || sent.KeySecret != g.Secret {
		return Respond(http.StatusUnauthorized, `{"message":"Invalid access key"}`)
	}
	return Respond(http.StatusOK, `{"token":"`+g.Mint()+`"}`)
}

func (g *TokenGate) refusal(token string) (code string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for i, minted := range g.tokens {
		if minted == token && i < g.expired {
			return "EXPIRED_TOKEN"
		} else if minted == token {
			return ""
		}
	}
	return "INVALID_TOKEN"
}

// Mint returns a new token.
func (g *TokenGate) Mint() string {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.tokens = append(g.tokens, Name("token"))
	return g.tokens[len(g.tokens)-1]
}

// Tokens returns every token so far.
func (g *TokenGate) Tokens() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return append([]string(nil), g.tokens...)
}

// Expire ends the life of every token so far.
func (g *TokenGate) Expire() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.expired = len(g.tokens)
}

var orkesScheduleName = regexp.MustCompile(`^\w+$`)

// ActAsOrkes makes the server differ from open-source Conductor as Orkes' API documents say, authentication aside.
func (p *Proxy) ActAsOrkes() {
	for _, verb := range []string{"pause", "resume"} {
		p.Intercept("PUT /api/scheduler/schedules/*/"+verb, Respond(http.StatusMethodNotAllowed, `{"message":"Method 'PUT' is not supported."}`))
		p.Intercept("GET /api/scheduler/schedules/*/"+verb, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			r.Method, r.URL.RawQuery = http.MethodPut, ""
			server.ServeHTTP(w, r)
		})
	}
	for _, object := range []string{"scheduler/schedules", "agent/definitions", "workflow"} {
		p.Intercept("GET /api/"+object+"/*", emptyIfMissing)
	}
	p.Intercept("POST /api/scheduler/schedules", saveAsOrkes)
	p.Intercept("/api/tasks/search*", Respond(http.StatusNotFound, `{"message":"No static resource api/tasks/search-v2."}`))
}

func emptyIfMissing(w http.ResponseWriter, r *http.Request, server http.Handler) {
	if answer := Record(r, server); answer.Code != http.StatusNotFound {
		replay(w, answer, answer.Body.String())
	}
}

// saveAsOrkes has a stricter rule for names, lacks two fields, and does not answer with what it stored.
func saveAsOrkes(w http.ResponseWriter, r *http.Request, server http.Handler) {
	var schedule map[string]json.RawMessage
	if json.NewDecoder(r.Body).Decode(&schedule) != nil || !orkesScheduleName.MatchString(strings.Trim(string(schedule["name"]), `"`)) {
		Respond(http.StatusBadRequest, `{"message":"Invalid schedule name"}`)(w, r, server)
		return
	}
	delete(schedule, "pausedReason")
	delete(schedule, "cronSchedules")
	body, _ := json.Marshal(schedule) // It has just been decoded.
	r.Body, r.ContentLength = io.NopCloser(strings.NewReader(string(body))), int64(len(body))
	if answer := Record(r, server); answer.Code != http.StatusOK {
		replay(w, answer, answer.Body.String())
	}
}
