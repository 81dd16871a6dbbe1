package schedule_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/google/go-cmp/cmp"

	"terraform-provider-agentplane/internal/execution"
	"terraform-provider-agentplane/internal/schedule"
	"terraform-provider-agentplane/internal/testenv"
)

func runs(agent string) func(record) { return func(s record) { s.Run()["name"] = agent } }

func TestListTellsLiveSchedulesFromDeadOnes(t *testing.T) {
	r := newRig(t)
	r.Save(r.Name("live"))
	r.Save(r.Name("unix"), r.With(`{"cronExpression": "0 9 * * *"}`))
	r.Save(r.Name("plain"), runs(r.DeployPlainWorkflow()))
	want := map[string][2]bool{r.Name("live"): {true, true}, r.Name("unix"): {true, false}}
	// Enough agents for the list of agents to be used.
	for i := range 10 {
		name := r.Name(fmt.Sprint("orphan", i))
		r.Save(name, runs(name))
		t.Cleanup(func() { r.Delete(name) })
		want[name] = [2]bool{false, true}
	}
	listed, err := schedule.List(t.Context(), r.client, schedule.Filter{NamePrefix: r.Name("")})
	testenv.Check(t, err)
	got := map[string][2]bool{}
	for _, entry := range listed {
		got[entry.Spec.Name] = [2]bool{entry.AgentExists, entry.CronError() == nil}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestLatestFiringsTellHowTheRunWent(t *testing.T) {
	r := newRig(t)
	gone, often := r.DeployAgent(), r.With(`{"cronExpression": "*/2 * * * * *"}`)
	r.Server.Must(t, http.MethodDelete, "/agent/"+gone, "")
	good, orphan := r.Name("good"), r.Name("a, AND b)")
	r.Save(good, often)
	r.Save(orphan, often, runs(gone))
	r.Save(r.Name("idle"))
	listed, err := schedule.List(t.Context(), r.client, schedule.Filter{NamePrefix: r.Name("")})
	testenv.Check(t, err)

	var firings map[string]schedule.Firing
	testenv.Eventually(t, "both schedules to fire and the run to end", func() bool {
		firings, err = schedule.LatestFirings(t.Context(), r.client, listed)
		testenv.Check(t, err)
		for name := range firings {
			r.Pause(name, "")
		}
		return len(firings) == 2 && firings[good].Status.Finished() && firings[good].Status != ""
	})
	if firing := firings[good]; firing.Status != execution.Completed || firing.ExecutionID == "" || firing.Error != "" {
		t.Errorf("the good schedule: %+v", firing)
	}
	if firing := firings[orphan]; firing.Status != execution.Failed || firing.ExecutionID != "" || firing.Error == "" {
		t.Errorf("the schedule without an agent: %+v", firing)
	}
}
