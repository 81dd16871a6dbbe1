package main

import (
	"net/http"
	"net/url"

	"terraform-provider-agentplane/internal/testenv"
)

// definition returns the agent's configuration as the server holds it.
func definition(t testenv.T, conductor testenv.Conductor) string {
	return conductor.Must(t, http.MethodGet, "/agent/"+agent, "").Body
}

// awaitFiring returns the id of a run that the schedule started.
func awaitFiring(t testenv.T, conductor testenv.Conductor) string {
	var history struct {
		Results []struct {
			WorkflowID string `json:"workflowId"`
		} `json:"results"`
	}
	query := url.QueryEscape("scheduleName IN (" + schedule + ") AND state IN (EXECUTED)")
	testenv.Eventually(t, "the schedule to fire", func() bool {
		conductor.Get(t, "/scheduler/search/executions?query="+query, &history)
		return len(history.Results) > 0
	})
	return history.Results[0].WorkflowID
}

// answer waits for a run to complete and returns its result.
func answer(t testenv.T, conductor testenv.Conductor, id string) string {
	if status := conductor.Await(t, id); status != "COMPLETED" {
		t.Fatalf("Run %s ended as %s.", id, status)
	}
	var run struct {
		Output struct {
			Result string `json:"result"`
		} `json:"output"`
	}
	conductor.Get(t, "/agent/"+id+"/status", &run)
	return run.Output.Result
}
