package schedules_test

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-agentplane/internal/testenv"
	"terraform-provider-agentplane/internal/testenv/scheduletest"
)

func (s *stage) exclusive(agents []string, names ...string) string {
	return fmt.Sprintf("resource \"agentplane_schedules_exclusive\" \"e\" {\nagents = %s\nschedule_names = [%s]\n}\n",
		testenv.JSON(s.t, agents), strings.Join(names, ", "))
}

func (s *stage) expectExisting(want map[string]bool) {
	s.t.Helper()
	for suffix, exists := range want {
		if got := s.Stored(s.Name(suffix)) != nil; got != exists {
			s.t.Errorf("schedule %s: exists is %t, want %t", suffix, got, exists)
		}
	}
}

func TestAccExclusiveDeletesJustWhatThePlanShowed(t *testing.T) {
	s := newStage(t)
	other := s.DeployAgent()
	moveToOther := func(r scheduletest.Record) { r.Run()["name"] = other }
	for _, suffix := range []string{"stray", "gone", "moved"} {
		s.Save(s.Name(suffix))
	}
	s.Save(s.Name("foreign"), moveToOther)
	managed := s.yearly("s", "s")
	s.Config(managed + s.exclusive([]string{s.Agent}, address+".name"))
	s.Apply().ExpectOutput("next apply will delete", s.Name("stray")).ExpectNoOutput(s.Name("foreign"))
	s.ExpectWrites(1)

	s.Run("plan", "-out=tfplan", "-detailed-exitcode").ExpectExit(2).ExpectOutput(fmt.Sprintf("- %q", s.Name("stray")), "This plan deletes")
	s.Save(s.Name("late"))
	s.Delete(s.Name("gone"))
	s.Edit(s.Name("moved"), moveToOther)
	s.Apply("tfplan").ExpectOutput("next apply will delete", s.Name("late"))
	s.expectExisting(map[string]bool{"stray": false, "s": true, "late": true, "moved": true, "foreign": true})

	// A stray that the same change allows stays, and so do those of an agent that it adds.
	s.Config(managed + s.exclusive([]string{s.Agent, other}, address+".name", fmt.Sprintf("%q", s.Name("late"))))
	s.Apply().ExpectNoOutput("This plan deletes")
	s.expectExisting(map[string]bool{"late": true, "moved": true, "foreign": true})

	s.Config(managed)
	s.Apply().ExpectOutput("1 destroyed")
	s.expectExisting(map[string]bool{"s": true, "late": true, "moved": true, "foreign": true})
}

func TestAccExclusiveCoversManyAgentsInOneRead(t *testing.T) {
	s := newStage(t)
	agents := []string{s.Agent}
	for i := range 500 {
		agents = append(agents, s.Name(fmt.Sprint(i)))
	}
	s.Config(s.exclusive(agents))
	s.Apply()
	s.Proxy.Forget()
	s.ExpectNoChanges()
	if got := s.Proxy.Count("/api/*"); got != 1 {
		t.Errorf("the plan sent %d requests, want 1", got)
	}

	s.Save(s.Name("s"))
	s.Config(s.exclusive(agents) + s.yearly("s", "s") + s.importBlock("s"))
	s.Run("plan").ExpectError("One resource destroys what another deploys", "add it to schedule_names")
}
