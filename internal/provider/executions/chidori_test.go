package executions_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"terraform-provider-agentplane/internal/testenv"
)

func chidoriWorkspace(t *testing.T, options testenv.ChidoriOptions, config string) (testenv.Chidori, *testenv.Workspace) {
	t.Helper()
	server := testenv.StartChidori(t, options)
	workspace := testenv.NewWorkspace(t, config)
	workspace.Write("provider.tf", testenv.ChidoriProviderBlock(server.URL))
	return server, workspace
}

const chidoriScript = `
  input          = jsonencode({ steps = [{ prompt = "hi" }, { signal = "go" }, { ask = "?" }, { write = "a.txt" }] })
  policy_profile = "supervised"
  answers        = ["yes"]
  approvals      = ["workspace:write"]
  signal {
    name    = "go"
    payload = jsonencode({ n = 1 })
    from    = jsonencode("ci")
  }
`

func TestAccChidoriRunAndWhatItSpent(t *testing.T) {
	t.Parallel()
	reply := testenv.Reply{Text: "hello", Usage: testenv.Usage{Input: 1000, Cached: 800, Output: 10}}
	server, workspace := chidoriWorkspace(t, testenv.ChidoriOptions{Replies: []testenv.Reply{reply}}, `
variable "model" {}
resource "agentplane_run" "scripted" {`+chidoriScript+`}
resource "agentplane_run" "named" {
  agent      = "other.ts"
  depends_on = [agentplane_run.scripted]
}
data "agentplane_execution" "one" { id = agentplane_run.scripted.id }
data "agentplane_executions" "all" {
  window     = "1h"
  depends_on = [agentplane_run.named]
}
data "agentplane_token_usage" "other" {
  agents     = ["other"]
  prices     = { (var.model) = { input = 10, cache_read = 1, output = 20 } }
  depends_on = [agentplane_run.named]
}
output "seen" {
  value = {
    output = agentplane_run.scripted.output
    cached = tostring(agentplane_run.scripted.usage.cache_read_tokens)
    steps  = join(" ", data.agentplane_execution.one.steps[*].type)
    agents = join(" ", data.agentplane_executions.all.executions[*].agent)
    cost   = tostring(data.agentplane_token_usage.other.by_agent["other"].cost)
  }
}`)
	server.Write(t, "other.ts", testenv.StepsAgent)
	workspace.Setenv("TF_VAR_model", server.Model.Name)
	workspace.ExpectChanges()
	server.ExpectModelCalls(t, 0)
	workspace.Apply().ExpectNoOutput("Warning")
	var seen map[string]string
	workspace.OutputJSON("seen", &seen)
	if diff := cmp.Diff(map[string]string{
		"output": `["hello",{"from":"ci","name":"go","payload":{"n":1}},"yes","a.txt"]`,
		"cached": "800", "steps": "prompt signal input workspace", "agents": "other.ts agent.ts", "cost": "0.003",
	}, seen); diff != "" {
		t.Error(diff)
	}
	workspace.ExpectNoChanges()
	server.ExpectModelCalls(t, 2)

	failed := server.RunSteps(t, `{"prompt": "hi"}, {"fail": "boom"}`)
	workspace.Run("plan").ExpectError("The total is incomplete", failed)
}

func TestAccChidoriCallLogsStayOutOfStateAndLogs(t *testing.T) {
	t.Parallel()
	const key, prompt = "key-marker-0815", "prompt-marker"
	source := `import { chidori, run } from "chidori:agent"; run(async () => (await chidori.prompt("` + prompt + `")).length);`
	server, workspace := chidoriWorkspace(t, testenv.ChidoriOptions{Agent: source, Env: []string{"CHIDORI_API_KEY=" + key}}, `
resource "agentplane_run" "one" {}
data "agentplane_execution" "one" { id = agentplane_run.one.id }
data "agentplane_snapshot_manifest" "one" { execution_id = agentplane_run.one.id }
data "agentplane_token_usage" "one" { execution_ids = [agentplane_run.one.id] }`)
	workspace.Setenv("TF_LOG", "trace")
	workspace.Setenv("CHIDORI_API_KEY", "wrong-"+key)
	workspace.Run("apply", "-auto-approve").ExpectError("The run was not started", "401", "environment variable CHIDORI_API_KEY").ExpectNoOutput(key)
	server.ExpectModelCalls(t, 0)

	workspace.Setenv("CHIDORI_API_KEY", key+"\n")
	workspace.Apply().ExpectOutput("/checkpoint").ExpectNoOutput(key, prompt, testenv.DefaultText)
	if state := workspace.Read("terraform.tfstate"); strings.Contains(state, "marker") || strings.Contains(state, testenv.DefaultText) {
		t.Errorf("the state holds the key or a call:\n%s", state)
	}
}

func TestAccChidoriRunThatDoesNotEnd(t *testing.T) {
	t.Parallel()
	config := func(timeout string) string {
		return fmt.Sprintf(`resource "agentplane_run" "slow" {
  timeouts { create = %q }
}`, timeout)
	}
	server, workspace := chidoriWorkspace(t, testenv.ChidoriOptions{Replies: []testenv.Reply{{Text: "late", Hold: true}}}, config("10m"))
	apply := workspace.Start("apply", "-auto-approve")
	testenv.Eventually(t, "the model to be asked", func() bool { return len(server.Model.Requests(t)) == 1 })
	apply.Interrupt()
	apply.Wait().ExpectError("The run was interrupted", "may still be spending")

	workspace.Config(config("2s"))
	workspace.Run("apply", "-auto-approve").ExpectError("did not finish within 2s", "may still be spending")
	server.Model.Release(t)
	workspace.Config(config("10m"))
	workspace.Apply().ExpectOutput("1 added")
}

func TestAccChidoriRefusesAtPlan(t *testing.T) {
	t.Parallel()
	server, workspace := chidoriWorkspace(t, testenv.ChidoriOptions{}, `
resource "agentplane_run" "signalled" {
  agent = "other.ts"
  signal { name = "go" }
}
resource "agentplane_run" "prompted" { prompt = "hi" }`)
	workspace.Run("plan").ExpectError("Chidori cannot continue a run of another agent", "This argument needs a Conductor server")

	workspace.Config(chidoriLacks)
	result := workspace.Run("plan").ExpectError("Chidori keeps its agents and schedules in files on its own disk")
	if got, want := strings.Count(result.Output, "Error: This type needs a Conductor server"), strings.Count(chidoriLacks, `"agentplane_`); got != want {
		t.Errorf("%d of %d types were refused:\n%s", got, want, result.Output)
	}
	server.ExpectModelCalls(t, 0)
}

// chidoriLacks holds each type that only Conductor serves.
const chidoriLacks = `
resource "agentplane_deployment" "a" {
  name  = "a"
  model = "openai/gpt-4o"
}
resource "agentplane_deployment_manifest" "b" { definition = "{name: b, model: openai/gpt-4o}" }
resource "agentplane_schedule" "c" {
  name   = "c"
  agent  = "a"
  cron   = "0 9 * * *"
  prompt = "hi"
}
resource "agentplane_fleet" "fleet" { agents = { f = "{name: f, model: openai/gpt-4o}" } }
resource "agentplane_schedules_exclusive" "d" {
  agents         = ["a"]
  schedule_names = ["c"]
}
data "agentplane_deployment" "e" { name = "e" }
data "agentplane_deployments" "f" {}
data "agentplane_schedules" "g" {}
`

func TestAccChidoriWrongAddressNeverReachesTheModel(t *testing.T) {
	t.Parallel()
	const uses = `
resource "agentplane_run" "one" {}
data "agentplane_executions" "all" {}`
	server, workspace := chidoriWorkspace(t, testenv.ChidoriOptions{}, uses)
	workspace.Write("provider.tf", testenv.ChidoriProviderBlock(server.URL+"/api"))
	workspace.Run("apply", "-auto-approve").ExpectError("is not the root of a Chidori server")

	workspace.Config(chidoriLacks)
	for _, path := range []string{"", "/", "/api", "/api/", "/v1"} {
		workspace.Write("provider.tf", testenv.ProviderBlock(server.URL+path))
		workspace.Run("apply", "-auto-approve").ExpectError("is a Chidori server", "chidori block")
	}
	server.ExpectModelCalls(t, 0)
}

func TestAccChidoriActions(t *testing.T) {
	t.Parallel()
	testenv.TerraformOnly(t, "actions")
	server, workspace := chidoriWorkspace(t, testenv.ChidoriOptions{}, "")
	invoke := func(kind, arguments string) testenv.Result {
		workspace.Config(fmt.Sprintf("action %q \"it\" {\nconfig {\n%s\n}\n}", "agentplane_"+kind, arguments))
		return workspace.Run("apply", "-auto-approve", "-invoke=action.agentplane_"+kind+".it")
	}
	invoke("run", chidoriScript).ExpectExit(0).ExpectOutput("Step 1: asking "+server.Model.Name, "11 tokens in and 7 out",
		"Sending the signal go", "Answering a question", "Approving workspace:write", "completed: ")
	invoke("run", "wait = false").ExpectError("Remove wait = false")

	id := server.RunSteps(t, `{"ask": "?"}, {"write": "b.txt"}, {"signal": "go"}, {"ask": "?"}`)
	on := fmt.Sprintf("execution_id = %q\n", id)
	invoke("respond", on+`message = "yes"`).ExpectExit(0).ExpectOutput("took the answer")
	invoke("respond", on+`approve = true`).ExpectExit(0).ExpectOutput("was allowed workspace:write")
	invoke("respond", on+`message = "yes"`).ExpectError("use the agentplane_signal action")
	invoke("signal", on+`name = "later"`).ExpectExit(0).ExpectOutput("was queued")
	server.Write(t, "agent.ts", testenv.StepsAgent+"// edited")
	invoke("signal", on+`name = "go"`).ExpectError("allow_source_change = true")
	invoke("signal", on+"name = \"go\"\nallow_source_change = true").ExpectExit(0).ExpectOutput("took the signal go")
	invoke("stop", on+`reason = "enough"`).ExpectExit(0).ExpectOutput("was cancelled")
	invoke("signal", on+`name = "go"`).ExpectExit(0).ExpectOutput("The run was not changed", "cancelled")
	if session := server.Session(t, id); session.Status != "cancelled" || session.Error != "enough" {
		t.Errorf("the session is %+v", session)
	}
	server.ExpectModelCalls(t, 1)
}
