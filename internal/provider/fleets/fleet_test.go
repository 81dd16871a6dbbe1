package fleets_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"terraform-provider-agentplane/internal/testenv"
	"terraform-provider-agentplane/internal/testenv/scheduletest"
)

func TestAccLifecycle(t *testing.T) {
	s := newScene(t)
	s.agent("a", "One.", s.Definition("child", "Help."))
	s.ws.Write("agents/b", fmt.Sprintf("name: %s\nmodel: %s\ninstructions: |\n  First.\n  Second.\ntools:\n  - name: lookup\n", s.Name("b"), s.Script.Model))
	s.schedule("x", "a")
	s.schedule("y", "b", "paused", "true")
	s.ws.Write("outputs.tf", `output "b" { value = try(agentplane_fleet.test.deployments["b"], null) }`)
	s.ws.Apply()
	s.ExpectServer("a b child", "x y")
	var b struct {
		Name, Fingerprint string
		Workers           []string `json:"required_workers"`
	}
	if s.ws.OutputJSON("b", &b); b.Name != s.Name("b") || b.Fingerprint == "" || !slices.Equal(b.Workers, []string{"lookup"}) {
		t.Errorf("deployments has %+v", b)
	}
	s.ws.Remove("outputs.tf")
	s.ws.Apply()
	s.ExpectChanges(4)

	t.Log("spelling plans no change")
	s.ws.Write("agents/b", "\ufeff# A comment\r\n"+strings.ReplaceAll(s.ws.Read("agents/b"), "\n", "\r\n"))
	s.schedule("x", "a", "cron", "0 0 1 1 *", "timezone", "UTC")
	s.ws.ExpectNoChanges()
	s.ExpectWrites(0)

	t.Log("a new label writes nothing")
	s.ws.Write("agents/renamed", s.ws.Read("agents/a"))
	s.ws.Remove("agents/a")
	s.ws.Apply().ExpectOutput("1 changed").ExpectNoOutput("will delete")
	s.ExpectWrites(0)

	t.Log("drift shows, and apply repairs it without ending a pause")
	s.Server.Deploy(t, s.Definition("a", "Edited.", s.Definition("child", "Help.")))
	s.Server.Must(t, http.MethodDelete, "/agent/"+s.Name("b"), "")
	s.Edit(s.Name("x"), func(r scheduletest.Record) { r.Input()["prompt"] = "Stop." })
	s.Pause(s.Name("x"), "incident")
	s.ws.Apply().ExpectOutput("renamed: instructions: the server has 'Edited.' instead of 'One.'", `"Stop." -> "Go."`, `+ "b"`)
	s.ExpectChanges(3)
	s.ExpectPause(s.Name("x"), true, "incident")
	if paused := object(s.ws.Resources()[address].AttributeValues["paused_schedules"]); paused[s.Name("x")] != "incident" || len(paused) != 2 {
		t.Errorf("paused_schedules is %v", paused)
	}
	s.Resume(s.Name("x"))
	s.ws.ExpectNoChanges()

	t.Log("the plan points at the line, and names what it deletes")
	s.ws.Write("agents/b", strings.Replace(s.ws.Read("agents/b"), "Second.", "Third.", 1))
	s.ws.Remove("agents/renamed")
	s.removeSchedule("x")
	s.ws.Apply().ExpectOutput("The fleet will delete 2 objects", "1 agent: "+s.Name("a"), "1 schedule: "+s.Name("x"), "+ Third.").ExpectNoOutput("+ First.")
	s.ExpectServer("b", "y")

	s.ws.Destroy().ExpectOutput("The fleet will delete 2 objects")
	s.ExpectServer("", "")
}

func TestAccAllErrorsComeAtOnce(t *testing.T) {
	s := newScene(t)
	s.agent("good", "Fine.")
	s.ws.Write("agents/twin", s.Definition("good", "Another."))
	s.ws.Write("agents/syntax", "name: [")
	s.ws.Write("agents/modelless", "name: "+s.Name("modelless"))
	s.ws.Write("agents/typo", fmt.Sprintf("{name: %s, model: %s, instuctions: Hi}", s.Name("typo"), s.Script.Model))
	s.agent("leaky", "Say ${OPENAI_API_KEY}.")
	s.agent("parent1", "One.", s.Definition("child", "This."))
	s.agent("parent2", "Two.", s.Definition("child", "That."))
	s.schedule("cron", "good", "cron", "61 * * * *")
	s.schedule("key", "good", "timzone", "UTC")
	s.schedule("mute", "good", "prompt", "")
	s.settings("max_deletions = -1")

	s.ws.Must("validate").ExpectOutput("This fleet will fail at plan", `agents["syntax"]:`, `agents["leaky"]:`, s.Name("cron")+`"].cron:`)
	s.tryApply().ExpectError("Error: Two definitions have one name", `agents["good"] and agents["twin"]`, "Error: Invalid agent definition",
		`agents["modelless"]:`, `agents["typo"]:`, "Error: The server would expand", `agents["parent2"]: Two agents define the inline child`,
		"Error: Invalid cron expression", "Error: Unknown schedule argument", s.Name("mute")+`"].prompt:`, "Error: Invalid max_deletions")
	s.ExpectChanges(0)
}

func TestAccNullsAndEmptyFleet(t *testing.T) {
	s := newScene(t)
	s.ws.Config(`resource "agentplane_fleet" "test" {}`)
	s.ws.Apply()
	s.ws.Config(fmt.Sprintf(`resource "agentplane_fleet" "test" {
  schedules = { %s = { agent = %q, cron = "@yearly", prompt = "Go.", paused = null, catchup = true } }
}`, s.Name("x"), s.Agent))
	s.ws.Apply()
	s.ws.Must("plan", "-refresh=false", "-detailed-exitcode")
	s.ws.Must("plan", "-refresh-only", "-detailed-exitcode")
	s.ws.Config(`resource "agentplane_fleet" "test" { agents = { a = null } }`)
	s.ws.Run("plan").ExpectError(`agents["a"] is null`)
	s.ws.Config(`resource "agentplane_fleet" "other" {}`)
	s.ws.Run("import", "agentplane_fleet.other", "x").ExpectError("set adopt_existing = true")
}

func TestAccUnknownValues(t *testing.T) {
	s := newScene(t)
	config := func(run int, late, other, schedules string) {
		s.ws.Config(fmt.Sprintf(`
resource "terraform_data" "late" { input = { run = %d, text = %q, cron = "@yearly", names = [%s] } }
resource "agentplane_fleet" "test" {
  agents    = { late = terraform_data.late.output.text, other = %q }
  schedules = merge({ %s = { agent = %q, cron = terraform_data.late.output.cron, prompt = "Go." } }, %s)
}`, run, late, fmt.Sprintf("%q", s.Name("y")), other, s.Name("x"), s.Name("late"), schedules))
	}
	config(1, s.Definition("late", "One."), s.Definition("other", "One."), "{}")
	s.ws.Apply()
	s.ExpectChanges(3)

	t.Log("what was unknown turns out unchanged, beside a text that was reformatted")
	config(2, s.Definition("late", "One."), s.Definition("other", "One.")+"\n", "{}")
	s.ws.Apply().ExpectNoOutput("will delete")
	s.ExpectChanges(0)

	t.Log("not even the keys are known")
	config(3, s.Definition("late", "Two."), s.Definition("other", "One."),
		fmt.Sprintf(`{ for name in terraform_data.late.output.names : name => { agent = %q, cron = "@yearly", prompt = "Go." } }`, s.Name("other")))
	s.ws.Apply().ExpectOutput("Deletions are not known until apply")
	s.ExpectChanges(2)

	t.Log("the guard holds at apply")
	s.ws.Config(`
resource "terraform_data" "late" { input = tomap({}) }
resource "agentplane_fleet" "test" { agents = terraform_data.late.output }`)
	s.tryApply().ExpectError("This would delete every agent")
	s.ExpectServer("late other", "x y")
}

func TestAccUnknownProviderConfiguration(t *testing.T) {
	s := newScene(t)
	provider := func(run int) {
		s.ws.Write("provider.tf", fmt.Sprintf(`
resource "terraform_data" "server" { input = { run = %d, url = %q } }
provider "agentplane" {
  conductor { server_url = terraform_data.server.output.url }
}`, run, s.Proxy.URL))
	}
	provider(1)
	s.agent("a", "One.")
	s.ws.Write("agents/sdk", fmt.Sprintf(`{"framework": "openai", "rawConfig": {"name": %q, "model": %q, "instructions": "Hi."}}`, s.Name("sdk"), s.Script.Model))
	s.schedule("x", "a")
	s.ws.Apply()

	provider(2)
	s.agent("a", "Two.")
	s.Proxy.Forget()
	s.ws.Must("plan", "-out=tfplan").ExpectOutput("Drift was not checked").ExpectNoOutput("will delete")
	if count := s.Proxy.Count("*"); count != 0 {
		t.Errorf("the plan sent %d requests to a server that it cannot know", count)
	}
	s.ws.Must("apply", "tfplan")
	s.ExpectChanges(1)
	s.ExpectServer("a sdk", "x")
}

func TestAccOwnPauseEndsOnAServerThatDropsItsReason(t *testing.T) {
	s := newScene(t)
	s.Proxy.ActAsOrkes()
	s.agent("a", "One.")
	s.schedule("x", "a", "paused", "true")
	s.ws.Apply()
	s.ExpectPause(s.Name("x"), true, "")
	s.schedule("x", "a")
	s.ws.Apply()
	s.ExpectPause(s.Name("x"), false, "")
}

func TestAccExample(t *testing.T) {
	s := newScene(t)
	s.ws.Config("")
	s.ws.CopyExample("resources/agentplane_fleet")
	s.ws.ExpectChanges().ExpectOutput(`"digest_acme"`, `+ required_workers = [ + "list_tickets", ]`).ExpectNoOutput("Warning")
}

func TestAccNoChangePlanSendsThreeRequests(t *testing.T) {
	s := newScene(t)
	for i := range 12 {
		short := fmt.Sprint("n", i)
		s.agent(short, "One.")
		s.schedule(short, short)
	}
	s.ws.Apply()
	s.Proxy.Forget()
	s.ws.ExpectNoChanges()
	expectRequests(t, s.Proxy, "GET /api/agent/list", "GET /api/scheduler/schedules", "GET /health")
}

func TestAccSingleResourcesShareReads(t *testing.T) {
	s := newScene(t)
	s.ws.Config(`
resource "agentplane_deployment_manifest" "test" {
  for_each   = fileset("agents", "*")
  definition = file("agents/${each.key}")
}
resource "agentplane_schedule" "test" {
  for_each = agentplane_deployment_manifest.test
  name     = each.value.name
  agent    = each.value.name
  cron     = "@yearly"
  prompt   = "Go."
}`)
	for _, c := range []struct{ size, lists, requests int }{{5, 0, 1 + 2*5}, {16, 2, 1 + 2*10}} {
		for i := range c.size {
			s.agent(fmt.Sprint("n", i), "One.")
		}
		s.ws.Apply()
		s.Proxy.Forget()
		s.ws.ExpectNoChanges()
		lists, requests := s.Proxy.Count("/api/agent/list")+s.Proxy.Count("/api/scheduler/schedules"), s.Proxy.Count("*")
		if lists != c.lists || requests > c.requests {
			t.Errorf("%d of each took %d lists and %d requests, want %d and at most %d", c.size, lists, requests, c.lists, c.requests)
		}
	}
}

func expectRequests(t *testing.T, proxy *testenv.Proxy, want ...string) {
	t.Helper()
	var got []string
	for _, request := range proxy.Requests("*") {
		got = append(got, request.Method+" "+request.Path)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("got the requests %q, want %q", got, want)
	}
}
