package executions_test

import (
	"fmt"
	"net/http"
	"testing"

	"terraform-provider-agentplane/internal/testenv"
	"terraform-provider-agentplane/internal/testenv/sample"
)

func TestAccRunRunsOncePerChange(t *testing.T) {
	s := startSceneOn(t, testenv.PrunableConductor)
	script := testenv.NewScript(t, testenv.Say("Hello."))
	agent := s.deploy(script)
	configure := func(arguments string) {
		s.configure(`
resource "agentplane_run" "test" {
  agent  = %q
  prompt = "Say hello."
  %s
}
output "id" { value = agentplane_run.test.id }
output "result" { value = "${agentplane_run.test.status} ${agentplane_run.test.output_text} ${agentplane_run.test.usage.total_tokens} ${jsondecode(agentplane_run.test.output).result}" }
`, agent, arguments)
	}
	configure(`context = "{\"a\":1,\"b\":2}"`)
	s.ExpectChanges()
	expectEqual(t, s.proxy.Count("*"), 0)
	s.Apply()
	expectEqual(t, s.Output("result"), "completed Hello. 18 Hello.")
	first := s.Output("id")

	s.server.Prune(t, first)
	s.proxy.Forget()
	s.ExpectNoChanges()
	configure(`context = "{ \"b\": 2, \"a\": 1 }"` + "\ntriggers = {}\ntimeouts { create = \"1h\" }")
	s.Apply().ExpectOutput("0 added, 1 changed, 0 destroyed")
	expectEqual(t, s.proxy.Count("*"), 0)

	// The trigger is not known at plan, and the usage cannot be read.
	s.proxy.Intercept("GET /api/workflow/*", func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if runs := s.runsOf(agent); runs[0].Status == "COMPLETED" {
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		server.ServeHTTP(w, r)
	})
	s.configure(`
resource "terraform_data" "later" {}
resource "agentplane_run" "test" {
  agent    = %q
  prompt   = "Say hello."
  context  = jsonencode({ a = 1, b = 2 })
  triggers = { later = terraform_data.later.id }
}`, agent)
	s.Apply().ExpectOutput("must be replaced", "completed and is saved, but its usage is null")
	s.ExpectNoChanges()
	s.Destroy()
	expectEqual(t, len(script.Requests(t)), 2)
	expectEqual(t, len(s.runsOf(agent)), 1)
}

func TestAccRunThatFailsIsTriedAgain(t *testing.T) {
	s := startScene(t)
	script := testenv.NewScript(t, testenv.Say("Rubbish."))
	agent := s.deploy(script, sample.Blocking("Rubbish"))
	s.configure("resource \"agentplane_run\" \"test\" {\n agent = %q\n prompt = \"Go.\"\n}", agent)
	s.applyThatFails("The run failed", "The answer says Rubbish").ExpectOutput(s.runsOf(agent)[0].ExecutionID)
	script.Replace(t, testenv.Say("Fine."))
	s.Apply().ExpectOutput("1 added, 0 changed, 0 destroyed")
}

func TestAccRunIsCancelledWhenTheWaitEnds(t *testing.T) {
	s := startScene(t)
	agent, _ := s.deployGuarded(`{}`)
	s.Setenv("TF_LOG", "warn")
	const config = "resource \"agentplane_run\" \"test\" {\n agent = %q\n prompt = \"Go.\"\n timeouts { create = %q }\n}"
	s.configure(config, agent, "1h")
	apply := s.Start("apply", "-auto-approve")
	apply.AwaitOutput("waits for a person to approve refund")
	apply.Interrupt()
	apply.Wait().ExpectError("The run was interrupted", "It was waiting for a person to approve refund", "It has been cancelled", s.runsOf(agent)[0].ExecutionID)

	apply = s.Start("apply", "-auto-approve")
	apply.AwaitOutput("waits for a person to approve refund")
	apply.Terminate()
	apply.Wait().ExpectError("The run was interrupted", "It has been cancelled")

	s.configure(config, agent, "3s")
	s.applyThatFails("did not finish within 3s", "It has been cancelled", "timeouts block")
	for _, run := range s.runsOf(agent) {
		expectEqual(t, run.Status, "TERMINATED")
	}
	expectEqual(t, len(s.runsOf(agent)), 3)
	expectEqual(t, len(s.Resources()), 0)
}

func TestAccRunWithAServerThatIsKnownOnlyAtApply(t *testing.T) {
	s := startScene(t)
	script := testenv.NewScript(t, testenv.Say("Hello."))
	const config = `
resource "terraform_data" "server" {
  input            = %q
  triggers_replace = %d
}
provider "agentplane" {
  conductor { server_url = terraform_data.server.output }
}
resource "agentplane_run" "test" {
  agent  = %q
  prompt = "Go."
}
data "agentplane_execution" "test" {
  id         = agentplane_run.test.id
  depends_on = [terraform_data.server]
}
output "status" { value = data.agentplane_execution.test.status }
`
	agent := s.deploy(script)
	for generation := range 2 {
		s.configure(config, s.server.URL, generation, agent)
		s.Apply()
	}
	expectEqual(t, s.Output("status"), "completed")
	expectEqual(t, len(script.Requests(t)), 1)
	expectEqual(t, s.proxy.Count("*"), 0) // The server in the environment was never used.
}

func TestAccRunArgumentsMustSuitTheServer(t *testing.T) {
	s := startScene(t)
	s.configure(`
provider "agentplane" {
  alias = "chidori"
  chidori { server_url = %q }
}
resource "agentplane_run" "for_chidori" {
  input   = jsonencode({})
  answers = ["yes"]
  signal { name = "go" }
}
resource "agentplane_run" "for_conductor" {
  provider = agentplane.chidori
  prompt   = "Go."
}
resource "agentplane_run" "blank" {
  agent  = "support"
  prompt = " \n"
}
resource "agentplane_run" "no_time" {
  agent  = "support"
  prompt = "Go."
  timeouts { create = "0s" }
}`, s.proxy.URL)
	s.Run("plan").ExpectError(
		"configured for Conductor, which has no use for input", "no use for answers", "no use for signal",
		"On Conductor, prompt is required", "On Conductor, agent is required",
		"configured for Chidori, which has no use for prompt. A Chidori agent takes input",
		"The prompt is empty", "must be above zero",
	)
	expectEqual(t, s.proxy.Count("*"), 0)
}

func TestAccRunKeepsASensitiveContextOutOfPlans(t *testing.T) {
	s := startScene(t)
	s.configure(`resource "agentplane_run" "test" {
  agent   = %q
  prompt  = "Hello."
  context = sensitive(jsonencode({ card = %q }))
}`, s.deploy(testenv.NewScript(t, testenv.Say("Hi."))), private)
	s.Apply().ExpectNoOutput("Warning")
	s.Must("plan", "-destroy").ExpectOutput(`result = "Hi."`).ExpectNoOutput(private)
}

func TestAccRunWarnsWhenTheTurnsRunOut(t *testing.T) {
	s := startScene(t)
	script, agent := testenv.NewScript(t, testenv.CallTool("look", "{}")), testenv.Name("looping")
	s.server.Deploy(t, fmt.Sprintf(`{"name": %q, "model": %q, "maxTurns": 2,
		"tools": [{"name": "look", "toolType": "http", "config": {"url": %q, "method": "GET"}}]}`, agent, script.Model, s.server.URL+"/version"))
	s.configure(`resource "agentplane_run" "test" {
  agent  = %q
  prompt = "Hello."
}`, agent)
	s.Apply().ExpectOutput("The run completed without a whole answer", "still calling tools")
}

func TestAccHandingOverIsAWholeAnswer(t *testing.T) {
	s := startScene(t)
	agent, child := testenv.Name("desk"), testenv.Name("billing")
	handOver := testenv.NewScript(t, testenv.CallTool(agent+"_transfer_to_"+child, "{}"))
	s.server.Deploy(t, fmt.Sprintf(`{"name": %q, "model": %q, "tools": [{"name": "look"}], "agents": [{"name": %q, "model": %q}]}`,
		agent, handOver.Model, child, testenv.NewScript(t, testenv.Say("Paid.")).Model))
	s.configure(`resource "agentplane_run" "test" {
  agent  = %q
  prompt = "Hello."
  timeouts { create = "1m" }
}
output "all" { value = agentplane_run.test.output }`, agent)
	s.Apply().ExpectOutput("Paid.", "TOOL_CALLS").ExpectNoOutput("Warning")
}
