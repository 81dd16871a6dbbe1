package fleets_test

import (
	"fmt"
	"net/http"
	"testing"

	"terraform-provider-agentplane/internal/testenv"
)

func TestAccFailedCreateNeverRecordsWhatItAdopted(t *testing.T) {
	s := newScene(t)
	s.Server.Deploy(t, s.Definition("theirs", "One."))
	s.Save(s.Name("old"))
	s.agent("theirs", "One.")
	s.ws.Write("schedules/"+s.Name("old"), testenv.JSON(t, s.Schedule("", "agent", s.Agent)))
	s.agent("made", "One.")
	s.agent("broken", "One.")
	s.schedule("x", "made")
	s.schedule("y", "broken")

	s.tryApply().ExpectError("The name is taken", s.Name("theirs"), s.Name("old"), "adopt_existing = true")
	s.ExpectChanges(0)
	s.expectState("", "")

	s.settings("adopt_existing = true")
	mend := s.Refuse(deploy, "broken")
	s.tryApply().ExpectError("refused by the test", "terraform untaint")
	s.expectState("made", "x")
	s.ExpectChanges(3)

	t.Log("replacing the tainted fleet deletes only what it made")
	s.tryApply().ExpectError("is tainted", "terraform untaint")
	if deletions := s.Proxy.Count("DELETE *"); deletions != 2 {
		t.Errorf("got %d deletions, want 2", deletions)
	}
	s.ExpectServer("made theirs", "old x")
	s.Proxy.Forget()

	t.Log("untaint resumes")
	mend()
	s.ws.Must("untaint", address)
	s.ws.Apply()
	s.ExpectChanges(2)
	s.expectState("broken made theirs", "old x y")
	s.ws.ExpectNoChanges()
}

func TestAccInterruptedUpdate(t *testing.T) {
	s := newScene(t)
	s.agent("kept", "One.")
	s.agent("old", "One.")
	s.ws.Apply()

	s.ws.Remove("agents/old")
	s.agent("quick", "One.")
	s.agent("unanswered", "One.")
	s.schedule("x", "quick")
	mend := s.Intercept(deploy, "unanswered", testenv.AfterServer(testenv.Hang()))
	apply := s.ws.Start("apply", "-auto-approve")
	testenv.Eventually(t, "both deploys", func() bool { return len(s.Agents()) == 4 })
	apply.Interrupt()
	apply.Wait().ExpectExit(1)
	s.ExpectServer("kept old quick unanswered", "")
	s.expectState("kept old quick unanswered", "")

	mend()
	s.Proxy.Forget()
	s.ws.Apply()
	s.ExpectChanges(2)
	s.ExpectServer("kept quick unanswered", "x")
	s.ws.ExpectNoChanges()
}

func TestAccFailedDestroyKeepsWhatIsLeft(t *testing.T) {
	s := newScene(t)
	s.agent("a", "One.")
	s.agent("b", "One.")
	s.agent("spared", "One.")
	s.schedule("x", "a")
	s.settings(fmt.Sprintf("release = [%q]", s.Name("spared")))
	s.ws.Apply()

	mend := s.Refuse("DELETE *", "b")
	s.ws.Run("destroy", "-auto-approve").ExpectError("destroyed in part")
	s.expectState("b", "")
	mend()
	s.ws.Destroy()
	s.ExpectServer("spared", "")
}

func TestAccMovesBetweenFleetAndSingleResources(t *testing.T) {
	s := newScene(t)
	s.agent("a", "One.")
	s.agent("b", "One.")
	s.schedule("x", "a")
	s.ws.Apply()

	single := fmt.Sprintf(`
resource "agentplane_deployment_manifest" "b" { definition = %q }
resource "agentplane_schedule" "x" {
  name   = %q
  agent  = %q
  cron   = "0 0 0 1 1 *"
  prompt = "Go."
}`, s.Definition("b", "One."), s.Name("x"), s.Name("a"))
	s.ws.Write("single.tf", single)
	s.ws.Run("plan").ExpectError(fmt.Sprintf("The agent %q is defined twice", s.Name("b")), fmt.Sprintf("The schedule %q is defined twice", s.Name("x")))

	s.ws.Remove("agents/b")
	s.removeSchedule("x")
	s.ws.Run("plan").ExpectError(fmt.Sprintf("destroys and deploys the agent %q", s.Name("b")), fmt.Sprintf("destroys and deploys the schedule %q", s.Name("x")))

	t.Log("out, with release and import")
	s.Proxy.Forget()
	s.settings(fmt.Sprintf("release = [%q, %q]", s.Name("b"), s.Name("x")))
	s.ws.Write("single.tf", single+fmt.Sprintf(`
import {
  to = agentplane_deployment_manifest.b
  id = %q
}
import {
  to = agentplane_schedule.x
  id = %q
}`, s.Name("b"), s.Name("x")))
	s.ws.Apply().ExpectOutput("The fleet will release 2 objects")
	s.expectState("a", "")

	t.Log("and back in, with removed and adopt_existing")
	s.agent("b", "One.")
	s.schedule("x", "a")
	s.settings("adopt_existing = true")
	s.ws.Write("single.tf", "")
	s.ws.Run("plan").ExpectError("One resource destroys what another deploys")
	s.ws.Write("single.tf", `
removed {
  from = agentplane_deployment_manifest.b
  lifecycle { destroy = false }
}
removed {
  from = agentplane_schedule.x
  lifecycle { destroy = false }
}`)
	s.ws.Apply()
	s.expectState("a b", "x")
	s.ExpectChanges(0)
}

func TestAccReplacement(t *testing.T) {
	s := newScene(t)
	s.agent("a", "One.")
	s.schedule("x", "a")
	s.ws.Apply()

	t.Log("an operator's pause stops it, before or after the plan")
	s.ws.Must("plan", "-replace="+address, "-out=tfplan")
	s.Pause(s.Name("x"), "incident")
	s.Proxy.Forget()
	s.ws.Run("apply", "tfplan").ExpectError("Replacing would end an operator's pause")
	s.ws.Run("plan", "-replace="+address).ExpectError("Replacing would end an operator's pause", "incident")
	s.ExpectChanges(0)

	s.schedule("x", "a", "paused", "false")
	s.ws.Apply("-replace=" + address)
	s.ExpectChanges(4)
	s.ExpectPause(s.Name("x"), false, "")

	t.Log("the old fleet leaves alone what the new one has adopted")
	s.settings("adopt_existing = true\nlifecycle { create_before_destroy = true }")
	s.ws.Apply("-replace=" + address)
	s.ExpectServer("a", "x")

	t.Log("a new address would destroy what it adopts")
	s.ws.Config(`resource "agentplane_fleet" "moved" {
  agents         = { a = file("agents/a") }
  adopt_existing = true
}`)
	s.ws.Run("plan").ExpectError("One resource destroys what another deploys")
}

func TestAccReplacementOfAFleetThatReleasesAMember(t *testing.T) {
	s := newScene(t)
	s.agent("a", "One.")
	s.agent("b", "One.")
	release := fmt.Sprintf("release = [%q]", s.Name("a"))
	s.settings(release)
	s.ws.Apply()
	for _, settings := range []string{release, ""} {
		s.settings(settings)
		s.tryApply("-replace="+address).ExpectError("The new fleet needs what is released", s.Name("a"))
		s.ExpectServer("a b", "")
	}
	s.settings(release + "\nadopt_existing = true")
	s.ws.Apply("-replace=" + address)
	s.expectState("a b", "")
}

func TestAccFailedRefreshDropsNothing(t *testing.T) {
	s := newScene(t)
	s.agent("a", "One.")
	s.schedule("x", "a")
	s.ws.Apply()
	s.Proxy.Intercept("GET /api/*", testenv.HTMLPage(http.StatusNotFound))
	s.tryApply("-refresh-only").ExpectError("Cannot read the fleet", "404")
	s.expectState("a", "x")
}

func TestAccUnknownTextRenamesItsAgent(t *testing.T) {
	s := newScene(t)
	apply := func(short string) testenv.Result {
		s.ws.Config(fmt.Sprintf(`
resource "terraform_data" "late" { input = %q }
resource "agentplane_fleet" "test" { agents = { late = terraform_data.late.output, other = %q } }`,
			s.Definition(short, "One."), s.Definition("other", "One.")))
		return s.ws.Apply()
	}
	apply("old").ExpectNoOutput("Warning")
	apply("new").ExpectOutput("Agent names are not known until apply", `agents["late"] is `+s.Name("old"))
	s.ExpectServer("new other", "")
	s.expectState("new other", "")
}
