// Package fleettest sets the scene for tests of fleets on the real server.
package fleettest

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"terraform-provider-agentplane/internal/testenv"
	"terraform-provider-agentplane/internal/testenv/scheduletest"
)

// Scene gives a test names of its own: Name turns a short name, which all other methods take, into the server's.
type Scene struct {
	*scheduletest.Scene
	t *testing.T
}

// New returns a scene whose agents and schedules are deleted when the test ends.
func New(t *testing.T) *Scene {
	t.Helper()
	s := &Scene{Scene: scheduletest.New(t), t: t}
	t.Cleanup(func() {
		for _, short := range s.Schedules() {
			s.Delete(s.Name(short))
		}
		for _, short := range s.Agents() {
			s.Server.Do(t, http.MethodDelete, "/agent/"+s.Name(short), "")
		}
	})
	return s
}

// Definition is the JSON text of an agent, with an inline child for each further definition.
func (s *Scene) Definition(short, instructions string, children ...string) string {
	var tools []string
	for i, child := range children {
		tools = append(tools, fmt.Sprintf(`{"name": "ask_%d", "toolType": "agent_tool", "config": {"agentConfig": %s}}`, i, child))
	}
	return fmt.Sprintf(`{"name": %q, "model": %q, "instructions": %q, "tools": [%s]}`, s.Name(short), s.Script.Model, instructions, strings.Join(tools, ", "))
}

// Schedule is the arguments of a yearly schedule. Further ones come in pairs of key and value.
func (s *Scene) Schedule(agent string, more ...string) map[string]string {
	arguments := map[string]string{"agent": s.Name(agent), "cron": scheduletest.Yearly, "prompt": "Go."}
	for pair := range slices.Chunk(more, 2) {
		arguments[pair[0]] = pair[1]
	}
	return arguments
}

// Instructions returns those of a deployed agent.
func (s *Scene) Instructions(short string) string {
	s.t.Helper()
	var definition struct{ Instructions string }
	s.Server.Get(s.t, "/agent/"+s.Name(short), &definition)
	return definition.Instructions
}

// Agents returns the scene's agents and inline children on the server, sorted.
func (s *Scene) Agents() []string {
	s.t.Helper()
	var names []string
	s.Server.Get(s.t, "/metadata/workflow/names", &names)
	return s.Short(names)
}

// Schedules returns the scene's schedules on the server, sorted.
func (s *Scene) Schedules() []string {
	s.t.Helper()
	var schedules []struct{ Name string }
	s.Server.Get(s.t, "/scheduler/schedules", &schedules)
	var names []string
	for _, schedule := range schedules {
		names = append(names, schedule.Name)
	}
	return s.Short(names)
}

// Short returns the short forms of the scene's own names, sorted.
func (s *Scene) Short(names []string) []string {
	var shorts []string
	for _, name := range names {
		if short, own := strings.CutPrefix(name, s.Name("")); own {
			shorts = append(shorts, short)
		}
	}
	slices.Sort(shorts)
	return shorts
}

// ExpectServer checks which agents and schedules exist. Each list is sorted and separated by spaces.
func (s *Scene) ExpectServer(agents, schedules string) {
	s.t.Helper()
	if a, b := strings.Join(s.Agents(), " "), strings.Join(s.Schedules(), " "); a != agents || b != schedules {
		s.t.Fatalf("the server has the agents %q and the schedules %q, want %q and %q", a, b, agents, schedules)
	}
}

// ExpectChanges checks how many requests changed the server, and starts a new count.
func (s *Scene) ExpectChanges(want int) {
	s.t.Helper()
	got := s.Proxy.Count("*") - s.Proxy.Count("GET *") - s.Proxy.Count("POST /api/agent/compile") - s.Proxy.Count("POST */validate")
	if got != want {
		s.t.Errorf("%d requests changed the server, want %d", got, want)
	}
	s.Proxy.Forget()
}

// Intercept applies a hook to the matching requests that name one object in their path or body.
func (s *Scene) Intercept(pattern, short string, hook testenv.Hook) (remove func()) {
	return s.Proxy.Intercept(pattern, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		body, _ := io.ReadAll(r.Body) // The proxy holds it in memory.
		r.Body = io.NopCloser(bytes.NewReader(body))
		if strings.HasSuffix(r.URL.Path, "/"+s.Name(short)) || bytes.Contains(body, []byte(`"`+s.Name(short)+`"`)) {
			hook(w, r, server)
		} else {
			server.ServeHTTP(w, r)
		}
	})
}

// Refuse makes the server refuse the matching requests about one object.
func (s *Scene) Refuse(pattern, short string) (remove func()) {
	return s.Intercept(pattern, short, testenv.Respond(http.StatusBadRequest, `{"status": 400, "message": "refused by the test"}`))
}
