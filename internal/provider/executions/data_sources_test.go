package executions_test

import (
	"net/http"
	"strings"
	"testing"

	"terraform-provider-agentplane/internal/testenv"
	"terraform-provider-agentplane/internal/testenv/sample"
)

func TestAccOthersRunsStayPrivate(t *testing.T) {
	s := startScene(t)
	guarded, _ := s.deployGuarded(`{"card":"` + private + `"}`)
	talker := s.deploy(testenv.NewScript(t, testenv.Say(private)))
	waiting, rejected := s.startWaiting(guarded), s.startWaiting(guarded)
	s.server.Must(t, http.MethodPost, "/agent/"+rejected+"/respond", `{"approved":false,"reason":"`+private+`"}`)
	s.server.Await(t, rejected)
	completed := sample.Run(t, s.server, talker, private)

	s.Setenv("TF_LOG_PROVIDER", "trace")
	s.configure(`
data "agentplane_executions" "test" { agents = [%[1]q, %[2]q] }
data "agentplane_token_usage" "test" { agents = [%[1]q, %[2]q] }
output "runs" { value = join(" ", [for run in data.agentplane_executions.test.executions : "${run.id}=${run.status}"]) }
output "usage" { value = data.agentplane_token_usage.test }`, guarded, talker)
	s.Apply().ExpectOutput("HTTP request").ExpectNoOutput(private)
	expectEqual(t, s.Output("runs"), completed+"=completed "+rejected+"=rejected "+waiting+"=waiting")
	expectEqual(t, strings.Contains(s.Read("terraform.tfstate"), private), false)

	// A resource's plan shows every value that is not marked as sensitive.
	s.configure(`
data "agentplane_execution" "test" {
  for_each = { waiting = %q, rejected = %q, completed = %q }
  id       = each.value
}
resource "terraform_data" "shown" { triggers_replace = data.agentplane_execution.test }
locals { run = data.agentplane_execution.test }
output "content" {
  sensitive = true
  value = [
    jsondecode(local.run.waiting.input).prompt, jsondecode(local.run.waiting.waiting_for[0].details)[0].arguments.card,
    local.run.rejected.failure_reason, local.run.completed.output_text, jsondecode(local.run.completed.output).result,
  ]
}
output "facts" {
  value = join(" ", [
    local.run.waiting.waiting_for[0].kind, local.run.waiting.waiting_for[0].names[0], local.run.waiting.ended_at == null,
    timecmp(local.run.completed.started_at, local.run.completed.ended_at), local.run.completed.usage.total_tokens,
    local.run.completed.steps[0].type, local.run.completed.steps[0].status,
  ])
}`, waiting, rejected, completed)
	s.Apply().ExpectOutput("LLM_CHAT_COMPLETE", "(sensitive value)").ExpectNoOutput(private)
	var content []string
	s.OutputJSON("content", &content)
	expectEqual(t, content, []string{private, private, private, private, private})
	expectEqual(t, s.Output("facts"), "approval refund true -1 18 LLM_CHAT_COMPLETE completed")
}

func TestAccIncompleteUsageFailsUnlessAllowed(t *testing.T) {
	s := startSceneOn(t, testenv.PrunableConductor)
	script := testenv.NewScript(t, testenv.Say("Hi."))
	first := sample.Agent(script)
	agent := s.deploy(script, sample.Team("sequential", first, sample.Agent(script)))
	id := sample.Run(t, s.server, agent, "Go.")
	var run struct {
		Tasks []struct{ SubWorkflowID string }
	}
	s.server.Get(t, "/workflow/"+id, &run)
	for _, task := range run.Tasks {
		if task.SubWorkflowID != "" {
			s.server.Prune(t, task.SubWorkflowID)
			break
		}
	}
	s.configure(`
variable "allow" { default = false }
data "agentplane_token_usage" "test" {
  agents           = [%q, %q]
  allow_incomplete = var.allow
}
data "agentplane_execution" "test" {
  id               = %q
  allow_incomplete = var.allow
}
locals { usage = data.agentplane_token_usage.test }
output "result" {
  value = join(" ", [
    local.usage.complete, local.usage.total_tokens, local.usage.cost == null, local.usage.by_agent[%[2]q].execution_count,
    data.agentplane_execution.test.complete, data.agentplane_execution.test.usage.total_tokens,
  ])
}`, agent, first["name"], id)
	s.Run("plan").ExpectError("The total is incomplete", "is no longer on the server", "Its usage is null")
	s.Apply("-var=allow=true").ExpectOutput("An agent has no runs at all").ExpectNoOutput("Its usage is null")
	expectEqual(t, s.Output("result"), "false 18 true 0 false 18")
}

func TestAccDataSourceMistakesFailWithTheFix(t *testing.T) {
	s := startScene(t)
	s.Config(`
data "agentplane_token_usage" "rates" {
  prices = { a = { input = 1, output = 1, cache_raed = 1 }, b = { input = 1 }, c = { input = -1, output = 1 }, d = null }
}
data "agentplane_token_usage" "both" {
  execution_ids = ["x"]
  window        = "1 month"
}
data "agentplane_executions" "typos" {
  status = "FAILED"
  since  = "2026-03-01"
}`)
	s.Run("validate").ExpectError(`"cache_raed" is not a rate`, `needs both "input" and "output"`, "zero or above",
		`cannot be specified when "execution_ids"`, "for a calendar month, set since", "not an RFC 3339 time", `"timed_out"`)
	s.Config(`
data "agentplane_executions" "backwards" {
  since = "2026-03-01T00:00:00Z"
  until = "2026-03-01T01:00:00+01:00"
}
data "agentplane_execution" "absent" { id = "no-such-run" }`)
	s.Run("plan").ExpectError("The window is empty", `has no execution "no-such-run"`)
}
