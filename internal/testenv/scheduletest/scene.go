// Package scheduletest sets the scene for tests of schedules on the real server.
package scheduletest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"testing"

	"terraform-provider-agentplane/internal/testenv"
)

// Yearly keeps a schedule from firing during a test, except at the turn of the year.
const Yearly = "0 0 0 1 1 *"

// Scene is a deployed agent of the test's own, and a proxy for the provider to go through.
// The agent's schedules are deleted when the test ends.
type Scene struct {
	Server testenv.Conductor
	Proxy  *testenv.Proxy
	Script testenv.Script
	Agent  string

	t *testing.T
}

// New deploys the agent.
func New(t *testing.T) *Scene {
	t.Helper()
	server := testenv.SharedConductor(t)
	s := &Scene{Server: server, Proxy: testenv.NewProxy(t, server.URL), Script: testenv.NewScript(t, testenv.Say("done")), t: t}
	s.Agent = s.DeployAgent()
	return s
}

// DeployAgent deploys a further agent and returns its name.
func (s *Scene) DeployAgent() string {
	name := testenv.Name("scheduled")
	s.Server.Deploy(s.t, fmt.Sprintf(`{"name": %q, "model": %q, "instructions": "Answer."}`, name, s.Script.Model))
	s.cleanUp(name)
	return name
}

// DeployPlainWorkflow registers a workflow that is not an agent and returns its name.
func (s *Scene) DeployPlainWorkflow() string {
	name := testenv.Name("plain")
	s.Server.Must(s.t, http.MethodPost, "/metadata/workflow", fmt.Sprintf(`{"name": %q, "version": 1, "ownerEmail": "owner@example.com",
		"tasks": [{"name": "noop", "taskReferenceName": "noop", "type": "NOOP"}]}`, name))
	s.cleanUp(name)
	return name
}

func (s *Scene) cleanUp(workflow string) {
	s.t.Cleanup(func() {
		var schedules []struct{ Name string }
		s.Server.Get(s.t, "/scheduler/schedules?workflowName="+workflow, &schedules)
		for _, schedule := range schedules {
			s.Delete(schedule.Name)
		}
		s.Server.Do(s.t, http.MethodDelete, "/agent/"+workflow, "")
	})
}

// Name returns a schedule name that no other test uses.
func (s *Scene) Name(suffix string) string { return s.Agent + "_" + suffix }

// Record is a schedule as JSON. Its fields are those of whatever server answers.
type Record map[string]any

// Run returns the record's startWorkflowRequest.
func (r Record) Run() Record { return r.object("startWorkflowRequest") }

// Input returns the input of the record's run.
func (r Record) Input() Record { return r.Run().object("input") }

func (r Record) object(key string) Record {
	object, _ := r[key].(map[string]any)
	return object
}

// Save stores a yearly schedule of the agent, with the prompt "Go.", as an SDK would. Each edit may change it first.
func (s *Scene) Save(name string, edits ...func(Record)) {
	s.t.Helper()
	record := Record{
		"name": name, "cronExpression": Yearly,
		"startWorkflowRequest": map[string]any{"name": s.Agent, "input": map[string]any{"prompt": "Go."}},
	}
	for _, edit := range edits {
		edit(record)
	}
	s.post(record)
}

// With is an edit that sets the top-level fields of a JSON object.
func (s *Scene) With(fields string) func(Record) {
	return func(record Record) { testenv.Check(s.t, json.Unmarshal([]byte(fields), &record)) }
}

// Edit changes a stored schedule behind the provider's back.
func (s *Scene) Edit(name string, edit func(Record)) {
	s.t.Helper()
	record := s.Stored(name)
	edit(record)
	s.post(record)
}

func (s *Scene) post(record Record) {
	s.t.Helper()
	s.Server.Must(s.t, http.MethodPost, "/scheduler/schedules", testenv.JSON(s.t, record))
}

// Stored returns a schedule, or nil if there is none.
func (s *Scene) Stored(name string) Record {
	s.t.Helper()
	response := s.Server.Do(s.t, http.MethodGet, path(name), "")
	if response.Status == http.StatusNotFound {
		return nil
	}
	var record Record
	response.Decode(s.t, &record)
	return record
}

// Pause pauses a schedule as an operator does.
func (s *Scene) Pause(name, reason string) {
	s.t.Helper()
	s.Server.Must(s.t, http.MethodPut, path(name)+"/pause?reason="+url.QueryEscape(reason), "")
}

// Resume resumes a schedule as an operator does.
func (s *Scene) Resume(name string) {
	s.t.Helper()
	s.Server.Must(s.t, http.MethodPut, path(name)+"/resume", "")
}

// Delete removes a schedule behind the provider's back.
func (s *Scene) Delete(name string) {
	s.t.Helper()
	s.Server.Must(s.t, http.MethodDelete, path(name), "")
}

// ExpectPause checks that a schedule exists, and its pause and reason.
func (s *Scene) ExpectPause(name string, paused bool, reason string) {
	s.t.Helper()
	record := s.Stored(name)
	if storedReason, _ := record["pausedReason"].(string); record["paused"] != paused || storedReason != reason {
		s.t.Errorf("%s: paused is %v with reason %q, want %t with %q", name, record["paused"], storedReason, paused, reason)
	}
}

// ExpectWrites checks how many requests other than GET have passed the proxy, and starts a new count.
func (s *Scene) ExpectWrites(want int) {
	s.t.Helper()
	if got := s.Proxy.Count("*") - s.Proxy.Count("GET *"); got != want {
		s.t.Errorf("got %d writes, want %d", got, want)
	}
	s.Proxy.Forget()
}

func path(name string) string { return "/scheduler/schedules/" + url.PathEscape(name) }
