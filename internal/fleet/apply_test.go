package fleet_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"terraform-provider-agentplane/internal/parallel"
	"terraform-provider-agentplane/internal/testenv"
)

func TestRequestCounts(t *testing.T) {
	const size = 12
	s := newScene(t)
	for i := range size {
		short := fmt.Sprint("n", i)
		s.agent(short, "One.", s.Definition(short+"_child", "Help."))
		s.schedule(short, short)
	}
	_, err := s.tryApply(t.Context())
	testenv.Check(t, err)
	// The probe and two lists; for each workflow a compile, a validation and two reads; a deploy; a read and a save.
	s.expectCount("*", 3+size*(2*4+1+2))

	s.Proxy.Forget()
	s.expectSettled()
	s.expectCount("*", 3)

	s.agent("n0", "Two.", s.Definition("n0_child", "Help."))
	s.schedule("n1", "n1", "prompt", "Other.")
	s.Proxy.Forget()
	s.plan()
	s.expectCount("*", 3+2*2)
	s.Proxy.Forget()
	s.apply()
	s.ExpectChanges(2)

	result, err := s.server().Destroy(t.Context(), s.state, nil)
	if testenv.Check(t, err); !result.Done {
		t.Fatalf("the destroy failed: %+v", result)
	}
	s.expectCount("GET /api/metadata/workflow", 1)
	s.expectCount("GET /api/scheduler/schedules", 2)
	s.ExpectServer("", "")
}

func TestSharedChildCostsNoReads(t *testing.T) {
	s := newScene(t)
	for i := range 6 {
		s.agent(fmt.Sprint("n", i), "One.", s.Definition("child", "Help."))
	}
	s.apply()
	s.agent("n0", "Two.", s.Definition("child", "Help."))
	s.apply()
	s.Proxy.Forget()
	s.expectSettled()
	s.expectCount("GET /api/agent/definitions/*", 0)

	s.Server.Deploy(t, s.Definition("n1", "One.", s.Definition("child", "Edited.")))
	s.plan()
	if drift := strings.Join(s.state.Drift(), "\n"); !strings.Contains(drift, "n5: inline child") {
		t.Errorf("the edit of the child does not show for its other parents:\n%s", drift)
	}
}

func TestOrderOfWrites(t *testing.T) {
	s := newScene(t)
	s.agent("kept", "One.")
	s.agent("old", "One.")
	s.schedule("old", "old")
	s.apply()

	delete(s.config.Agents, "old")
	delete(s.config.Schedules, s.Name("old"))
	s.agent("new", "One.")
	s.schedule("new", "new")
	s.Proxy.Forget()
	s.apply()
	var got []string
	for _, r := range s.Proxy.Requests("*") {
		if request := r.Method + " " + r.Path; r.Method == http.MethodDelete || request == deploy || request == saveSchedule {
			got = append(got, request)
		}
	}
	if want := []string{deploy, saveSchedule, "DELETE /api/scheduler/schedules/" + s.Name("old"), "DELETE /api/agent/" + s.Name("old")}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestNothingIsWrittenIfANameIsTakenOrAnAgentMissing(t *testing.T) {
	for _, size := range []int{2, 12} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			s := newScene(t)
			for i := range size {
				s.agent(fmt.Sprint("a", i), "One.")
				s.schedule(fmt.Sprint("s", i), "a0")
			}
			s.schedule("s0", "nobody")
			s.Server.Deploy(t, s.Definition("a1", "Theirs."))
			s.Save(s.Name("s1"))
			_, err := s.tryApply(t.Context())
			testenv.ExpectError(t, err, "1 agent: "+s.Name("a1"), "1 schedule: "+s.Name("s1"), s.Name("s0")+`"].agent: The server has no agent`)
			s.ExpectChanges(0)
		})
	}
}

func TestFailedUpdate(t *testing.T) {
	s := newScene(t)
	s.agent("edited", "One.")
	s.agent("stuck", "One.")
	s.config.Agents["label"] = s.Definition("old", "One.")
	s.apply()

	s.agent("edited", "Two.")
	s.agent("stuck", "Two.")
	s.config.Agents["label"] = s.Definition("new", "One.")
	s.schedule("goes", "edited")
	s.schedule("waits", "stuck")
	mend := s.Refuse(deploy, "stuck")
	s.applyInPart()
	s.ExpectServer("edited new old stuck", "goes")
	s.expectState("edited new old stuck", "goes")
	if got := s.state.Agents["stuck"].Text; got != s.Definition("stuck", "One.") {
		t.Errorf("state has a text that was not deployed: %s", got)
	}

	mend()
	s.Proxy.Forget()
	s.apply()
	s.ExpectChanges(3)
	s.ExpectServer("edited new stuck", "goes waits")
	s.expectSettled()
}

func TestInterruptLetsWritesUnderWayFinish(t *testing.T) {
	s := newScene(t)
	const count = parallel.Limit + 20
	for i := range count {
		s.schedule(fmt.Sprint("s", i), "", "agent", s.Agent)
	}
	ctx, interrupt := context.WithCancel(t.Context())
	s.Proxy.Intercept(saveSchedule, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		interrupt()
		server.ServeHTTP(w, r)
	})
	result, err := s.tryApply(ctx)
	testenv.Check(t, err)
	if saved := len(s.Schedules()); result.Done || saved == 0 || saved > parallel.Limit {
		t.Fatalf("done is %t with %d schedules saved", result.Done, saved)
	}
	s.apply()
	s.expectCount(saveSchedule, count)
	s.expectSettled()
}

func TestServerThatFailsEveryWriteEndsTheRun(t *testing.T) {
	s := newScene(t)
	for i := range 2 * parallel.Limit {
		s.schedule(fmt.Sprint("s", i), "", "agent", s.Agent)
	}
	s.Proxy.Intercept(saveSchedule, testenv.Respond(http.StatusForbidden, `{"status": 403, "message": "read only"}`))
	s.applyInPart()
	s.expectState("", "")
	if tried := s.Proxy.Count(saveSchedule); tried > parallel.Limit+10 {
		t.Errorf("%d saves were tried", tried)
	}
}

func TestNewParentOfAChangedChild(t *testing.T) {
	s := newScene(t)
	s.agent("z_first", "One.", s.Definition("child", "Old."))
	s.apply()
	s.agent("z_first", "One.", s.Definition("child", "New."))
	s.agent("a_second", "One.", s.Definition("child", "New."))
	s.apply()
	if got := s.Instructions("child"); got != "New." {
		t.Errorf("the child has %q", got)
	}
	delete(s.config.Agents, "z_first")
	s.apply()
	s.ExpectServer("a_second child", "")
	s.expectSettled()
}

// Whatever is edited and whichever write fails, state names just what the server has, and the next apply converges.
func TestRandomEditsWithFailures(t *testing.T) {
	s := newScene(t)
	random := rand.New(rand.NewPCG(8, 1))
	shorts, labels := strings.Fields("a b c d e"), strings.Fields("v w x y z")
	for round := range 12 {
		clear(s.config.Agents)
		clear(s.config.Schedules)
		s.agent("anchor", "One.")
		want := map[string]string{}
		for i, j := range random.Perm(len(shorts))[:1+random.IntN(len(shorts))] {
			short := shorts[j]
			want[short] = fmt.Sprint("Version ", random.IntN(2))
			s.config.Agents[labels[i]] = s.Definition(short, want[short])
			if random.IntN(3) > 0 {
				s.schedule(short, short, "prompt", fmt.Sprint("Prompt ", random.IntN(2)))
			}
		}
		refusal := testenv.Respond(http.StatusBadRequest, `{"status": 400, "message": "refused by the test"}`)
		if random.IntN(2) == 0 {
			refusal = testenv.AfterServer(testenv.HTMLPage(http.StatusBadGateway))
		}
		mend := s.Intercept([]string{deploy, saveSchedule, "DELETE *"}[round%3], shorts[random.IntN(len(shorts))], refusal)
		_, err := s.tryApply(t.Context())
		testenv.Check(t, err)
		mend()
		s.plan()
		s.expectState(strings.Join(s.Agents(), " "), strings.Join(s.Schedules(), " "))

		s.apply()
		s.expectSettled()
		s.ExpectServer(strings.Join(slices.Sorted(slices.Values(append(slices.Collect(maps.Keys(want)), "anchor"))), " "),
			strings.Join(s.Short(slices.Collect(maps.Keys(s.config.Schedules))), " "))
		for short, instructions := range want {
			if got := s.Instructions(short); got != instructions {
				t.Fatalf("round %d: %s has %q, want %q", round, short, got, instructions)
			}
		}
	}
}
