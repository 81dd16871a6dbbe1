package schedule_test

import (
	"fmt"
	"testing"

	"terraform-provider-agentplane/internal/testenv"
)

func TestHistoryOfManySchedulesIsReadInFewShortRequests(t *testing.T) {
	r := newRig(t)
	names := make([]string, 1000)
	for i := range names {
		names[i] = r.Name(fmt.Sprint(i))
	}
	r.Save(names[700], r.With(`{"cronExpression": "*/2 * * * * *"}`))
	testenv.Eventually(t, "a firing", func() bool {
		r.Proxy.Forget()
		firings, err := r.client.LatestFirings(t.Context(), names)
		testenv.Check(t, err)
		return firings[names[700]].ExecutionID != ""
	})
	if got := r.Proxy.Count("/api/*"); got > 10 {
		t.Errorf("got %d requests, want at most 10", got)
	}
}
