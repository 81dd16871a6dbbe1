package executions_test

import (
	"net/http"
	"testing"
	"time"

	"terraform-provider-agentplane/internal/testenv"
	"terraform-provider-agentplane/internal/testenv/sample"
)

func startActionScene(t *testing.T) scene {
	t.Helper()
	testenv.TerraformOnly(t, "actions")
	return startScene(t)
}

func (s scene) invoke(action string, args ...string) *testenv.Command {
	s.t.Helper()
	return s.Start(append([]string{"apply", "-auto-approve", "-invoke=action.agentplane_" + action}, args...)...)
}

func TestAccRunAction(t *testing.T) {
	s := startActionScene(t)
	agent, _ := s.deployGuarded(`{"card":"4111-private"}`)
	s.configure(`
variable "wait" { default = true }
action "agentplane_run" "test" {
  config {
    agent  = %q
    prompt = "Go."
    wait   = var.wait
  }
}`, agent)
	run := s.invoke("run.test")
	run.AwaitOutput("waits for a person to approve refund")
	id := s.runsOf(agent)[0].ExecutionID
	s.server.Must(t, http.MethodPost, "/agent/"+id+"/respond", `{"approved":true}`)
	run.Wait().ExpectExit(0).ExpectOutput("Asking the model.", "Called the tool refund.", id+" completed: Refunded.").ExpectNoOutput("4111-private")

	// Terraform drops an interrupted action's error, but must not exit before a slow server has the cancellation.
	s.proxy.SetDelay(time.Second)
	run = s.invoke("run.test")
	run.AwaitOutput("waits for a person")
	run.Interrupt()
	run.Wait()
	expectEqual(t, s.runsOf(agent)[0].Status, "TERMINATED")

	s.proxy.SetDelay(0)
	started := s.invoke("run.test", "-var=wait=false").Wait().ExpectExit(0)
	detached := s.runsOf(agent)[0]
	started.ExpectOutput("Started execution " + detached.ExecutionID)
	expectEqual(t, detached.Status, "RUNNING")
	s.server.Must(t, http.MethodDelete, "/agent/"+detached.ExecutionID+"/cancel", "")
}

func TestAccControlExamples(t *testing.T) {
	s := startActionScene(t)
	agent, script := s.deployGuarded(`{"card":"` + private + `"}`)
	s.Setenv("TF_LOG_PROVIDER", "trace")
	control := func(example, action, id string) testenv.Result {
		t.Helper()
		s.CopyExample("actions/agentplane_" + example)
		return s.invoke(example+"."+action, "-var=execution_id="+id+"\n").Wait().ExpectNoOutput(private)
	}
	id := s.startWaiting(agent)
	control("signal", "wrap_up", id).ExpectExit(0).ExpectOutput("has the signal", "still waits for a person to approve refund")
	control("respond", "answer", id).ExpectError("Set approve to true or false")
	control("stop", "after_this_turn", id).ExpectExit(0).ExpectOutput("ends after its current turn")
	control("respond", "approve", id).ExpectExit(0).ExpectOutput("Approved: execution " + id)
	expectEqual(t, s.server.Await(t, id), "COMPLETED")
	expectEqual(t, len(script.Requests(t)), 1)
	control("stop", "now", id).ExpectExit(0).ExpectOutput("Warning", "The run was not changed", "already finished as completed")

	id = s.startWaiting(agent)
	control("stop", "now", id).ExpectExit(0).ExpectOutput("has been cancelled")
	expectEqual(t, sample.Status(t, s.server, id), "TERMINATED")
}

func TestAccActionArgumentsMustSuitTheServer(t *testing.T) {
	s := startActionScene(t)
	for _, test := range []struct{ provider, action, arguments, problem string }{
		{"conductor", "signal", `execution_id = "x"` + "\n" + `name = "go"`, "On Conductor, message is required"},
		{"conductor", "stop", `execution_id = "x"` + "\ncompensate = true", "no use for compensate"},
		{"conductor", "respond", `execution_id = "x"`, "At least one of these attributes must be configured"},
		{"conductor", "respond", `execution_id = " "` + "\n" + `body = "[]"`, "must be a JSON object"},
		{"chidori", "respond", `execution_id = "x"` + "\n" + `body = "{}"`, "no use for body"},
		{"chidori", "run", "wait = false", "Remove wait = false"},
	} {
		s.configure("provider \"agentplane\" {\n %s { server_url = %q }\n}\naction \"agentplane_%s\" \"test\" {\n config {\n%s\n}\n}",
			test.provider, s.proxy.URL, test.action, test.arguments)
		s.Run("plan", "-invoke=action.agentplane_"+test.action+".test").ExpectError(test.problem)
	}
	expectEqual(t, s.proxy.Count("*"), 0)
}
