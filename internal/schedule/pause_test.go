package schedule_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"terraform-provider-agentplane/internal/schedule"
)

// TestPauseRules plays operators and applies in a random order against a plain statement of the rules.
func TestPauseRules(t *testing.T) {
	r := newRig(t)
	r.create(nil)
	random := rand.New(rand.NewPCG(5, 5))
	var (
		paused, ours bool
		reason       string
		changes      = args{}
	)
	for step := range 150 {
		switch move := random.IntN(6); {
		case move == 0:
			paused, ours, reason = true, false, []string{"", "incident"}[random.IntN(2)]
			r.Pause(r.name, reason)
		case move == 1 && paused:
			paused, ours, reason = false, false, ""
			r.Resume(r.name)
		case move > 1:
			was, edited := paused, random.IntN(2) == 0
			if edited {
				changes["description"] = fmt.Sprint(step)
			}
			setting := []string{"", "", "true", "false"}[move-2]
			if changes["paused"] = setting; setting == "" {
				delete(changes, "paused")
			}
			if setting == "true" && !paused {
				paused, ours, reason = true, true, schedule.OwnPauseReason
			} else if setting == "false" || setting == "" && ours {
				paused, ours, reason = false, false, ""
			}
			r.Proxy.Forget()
			r.update(changes)
			r.ExpectWrites(map[bool]int{true: 1}[edited || was != paused])
		}
		if r.ExpectPause(r.name, paused, reason); t.Failed() {
			t.Fatalf("at step %d, with %v", step, changes)
		}
	}
}
