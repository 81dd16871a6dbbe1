package schedules_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	tfjson "github.com/hashicorp/terraform-json"

	"terraform-provider-agentplane/internal/schedule"
	"terraform-provider-agentplane/internal/testenv"
	"terraform-provider-agentplane/internal/testenv/scheduletest"
)

const address = "agentplane_schedule.s"

// stage is a scene with a workspace whose provider goes through the scene's proxy.
type stage struct {
	*scheduletest.Scene
	*testenv.Workspace
	t *testing.T
}

func newStage(t *testing.T) *stage {
	t.Helper()
	t.Parallel()
	s := &stage{Scene: scheduletest.New(t), Workspace: testenv.NewWorkspace(t, ""), t: t}
	s.Write("provider.tf", testenv.ProviderBlock(s.Proxy.URL))
	return s
}

// block is a schedule of the scene's agent.
func (s *stage) block(label, name string, lines ...string) string {
	return fmt.Sprintf("resource \"agentplane_schedule\" %q {\nname = %q\nagent = %q\n%s\n}\n", label, s.Name(name), s.Agent, strings.Join(lines, "\n"))
}

// yearly is a block that matches what the scene's Save stores.
func (s *stage) yearly(label, name string, lines ...string) string {
	return s.block(label, name, append(lines, `cron = "0 0 1 1 *"`, `prompt = "Go."`)...)
}

func (s *stage) tryApply(args ...string) testenv.Result {
	s.t.Helper()
	return s.Run(append([]string{"apply", "-auto-approve"}, args...)...)
}

func (s *stage) expectState(want map[string]any) {
	s.t.Helper()
	got := s.Resources()[address].AttributeValues
	for key, value := range want {
		if got[key] != value {
			s.t.Errorf("%s is %v in state, want %v", key, got[key], value)
		}
	}
}

func (s *stage) expectPlanned(is func(tfjson.Actions) bool) {
	s.t.Helper()
	if changes := s.Plan().ResourceChanges; len(changes) != 1 || !is(changes[0].Change.Actions) {
		s.t.Fatalf("unexpected plan: %s", testenv.JSON(s.t, changes))
	}
}

func TestAccScheduleLifecycle(t *testing.T) {
	s := newStage(t)
	name := s.Name("s")
	s.Config(s.block("s", "s", `
		cron           = "0 9 1 1 *"
		timezone       = "Europe/Berlin"
		prompt         = "Go."
		input          = "{ \"context\": { \"n\": 1.0 } }"
		description    = "Note."
		correlation_id = ""
		start_at       = "2020-01-01T01:00:00+01:00"
		end_at         = "2021-01-01T01:00:00+01:00"
		also_at { cron = "0 18 1 1 *" }
		also_at {
			cron     = "@yearly"
			timezone = "Asia/Tokyo"
		}`))
	s.Apply().ExpectOutput("already ended")
	s.ExpectWrites(1)
	s.ExpectNoChanges().ExpectNoOutput("Warning")
	s.ExpectWrites(0)
	s.expectState(map[string]any{"cron": "0 9 1 1 *", "start_at": "2020-01-01T01:00:00+01:00", "is_paused": false})

	s.Edit(name, func(r scheduletest.Record) { r.Input()["prompt"], r["cronSchedules"] = "Edited.", nil })
	s.ExpectChanges().ExpectOutput(`"Edited." -> "Go."`, "+ also_at").ExpectNoOutput("~ cron", "~ start_at", "~ input")

	s.Config(s.yearly("s", "s", "catchup = true"))
	s.expectPlanned(tfjson.Actions.Update)
	s.Apply("tfplan")
	if stored := s.Stored(name); stored["description"] != nil || stored["scheduleEndTime"] != nil || stored["runCatchupScheduleInstances"] != true {
		t.Errorf("the update left %v", stored)
	}

	s.Edit(name, s.With(`{"cronExpression": "0 0 1 1 *"}`))
	s.ExpectChanges().ExpectOutput("never fires")

	s.Delete(name)
	s.expectPlanned(tfjson.Actions.Create)
	s.Apply("tfplan")
	s.Destroy()
	if s.Stored(name) != nil {
		t.Error("destroy left the schedule")
	}
}

func TestAccTheModelReceivesThePromptAndAPausedScheduleNeverFires(t *testing.T) {
	s := newStage(t)
	s.Server.Deploy(t, fmt.Sprintf(`{"name": %q, "model": %q, "instructions": "Serve ${workflow.input.team}."}`, s.Agent, s.Script.Model))
	s.Config(s.block("paused", "paused", `cron = "* * * * * *"`, `prompt = "Never."`, `paused = true`) +
		s.block("s", "s", `cron = "*/3 * * * * *"`, `prompt = "Say \"$${workflow.workflowId}\" & ü."`,
			`input = jsonencode({ team = "sales" })`, `depends_on = [agentplane_schedule.paused]`))
	s.Apply().ExpectOutput("each firing is a paid run")
	testenv.Eventually(t, "two runs", func() bool { return len(s.Script.Requests(t)) >= 2 })
	s.Pause(s.Name("s"), "")
	for _, request := range s.Script.Requests(t) {
		if want := `Say "${workflow.workflowId}" & ü.`; request.Prompt != want || !strings.Contains(request.Instructions, "Serve sales.") {
			t.Errorf("the model was told %q and asked %q, want the input's team and %q", request.Instructions, request.Prompt, want)
		}
	}
}

func TestAccValidateNeedsNoServer(t *testing.T) {
	s := newStage(t)
	s.Config(s.block("a", "a", `cron = "cron(0 12 * * ? *)"`, `timezone = "PST"`, `also_at { cron = "0 0 6 L-28 * *" }`) +
		s.yearly("b", "b", `catchup = true`, `start_at = "2030-01-01T00:00:00Z"`, `timezone = ""`) +
		s.block("c", "c", `cron = null`, `prompt = ""`) +
		"resource \"agentplane_schedules_exclusive\" \"d\" {\n agents = null\n schedule_names = [null]\n}")
	s.Run("validate").ExpectError(`Write "0 0 12 * * ?"`, "America/Los_Angeles", "about every second", "Catchup ignores", "timezone must not be empty",
		"prompt must not be empty", "cron = null", "agents must be a set of names", "schedule_names must be a set of names")
	if got := s.Proxy.Count("*"); got != 0 {
		t.Errorf("validate sent %d requests", got)
	}
}

func TestAccRefusals(t *testing.T) {
	s := newStage(t)
	s.Config(s.block("s", "s", `cron = "@yearly"`))
	s.Run("plan").ExpectError("Schedule has no prompt")
	s.Config(s.yearly("a", "s") + s.yearly("b", "s"))
	s.Run("plan").ExpectError("Two resources claim one name")

	s.Save(s.Name("taken"))
	s.Config(s.yearly("taken", "taken") + s.yearly("s", "s") + strings.Replace(s.yearly("lost", "lost"), `agent = "`, `agent = "no_`, 1))
	s.tryApply().ExpectError("Schedule name is taken", "import block", "Agent does not exist")
	s.ExpectWrites(1)

	s.Config(s.yearly("renamed", "s"))
	s.Run("plan").ExpectError("One resource destroys what another deploys")
}

func TestAccAnOperatorsPauseSurvives(t *testing.T) {
	s := newStage(t)
	name := s.Name("s")
	s.Config(s.yearly("s", "s"))
	s.Apply()
	s.Config(s.yearly("s", "s", `description = "New."`))
	s.Must("plan", "-out=tfplan")
	s.Pause(name, "incident 7")
	s.Apply("tfplan")
	s.ExpectPause(name, true, "incident 7")
	s.expectState(map[string]any{"paused": nil, "is_paused": true, "paused_reason": "incident 7", "description": "New."})

	s.Config(s.yearly("s", "s", `paused = true`))
	s.Apply()
	s.Config(s.yearly("s", "s"))
	s.Apply().ExpectOutput("Schedule stays paused")
	s.ExpectPause(name, true, "incident 7")
	s.Resume(name)
	s.ExpectNoChanges()
}

func TestAccPausedIsEnforced(t *testing.T) {
	s := newStage(t)
	name := s.Name("s")
	s.Config(s.yearly("s", "s", `paused = true`))
	s.Apply()
	s.Resume(name)
	s.Apply().ExpectOutput("false -> true")
	s.ExpectPause(name, true, schedule.OwnPauseReason)

	s.Config(s.yearly("s", "s"))
	s.Apply()
	s.ExpectPause(name, false, "")

	s.Config(s.yearly("s", "s", `paused = false`))
	s.Apply()
	s.Pause(name, "incident")
	s.Apply().ExpectOutput("true -> false")
	s.ExpectPause(name, false, "")

	t.Log("no apply ends a pause that its plan did not show")
	s.Config(s.yearly("s", "s"))
	s.Apply()
	s.Config(s.yearly("s", "s", `paused = false`, `description = "New."`))
	s.Must("plan", "-out=tfplan")
	s.Pause(name, "incident")
	s.Apply("tfplan").ExpectOutput("which the plan did not show")
	s.ExpectPause(name, true, "incident")
	s.Apply().ExpectOutput("true -> false")
	s.ExpectPause(name, false, "")
}

func TestAccReplacingNeverEndsAnOperatorsPause(t *testing.T) {
	const refusal = "Replacing would end an operator's pause"
	s := newStage(t)
	name := s.Name("s")
	s.Config(s.yearly("s", "s"))
	s.Apply()
	s.Apply("-replace=" + address)

	s.Must("plan", "-replace="+address, "-out=same")
	s.Config(s.yearly("s", "renamed"))
	s.Must("plan", "-out=renamed")
	s.Pause(name, "incident")
	s.Run("plan").ExpectError(refusal, "incident")
	state := s.Read("terraform.tfstate")
	for _, planMadeBeforeThePause := range []string{"same", "renamed"} {
		s.tryApply(planMadeBeforeThePause).ExpectError(refusal)
		s.Write("refused.tfstate", s.Read("terraform.tfstate"))
		s.Write("terraform.tfstate", state) // or the other plan is stale
	}

	s.Config(s.yearly("s", "s"))
	s.Run("plan", "-replace="+address).ExpectError(refusal)
	s.Must("taint", address)
	s.Run("plan").ExpectError(refusal)
	s.tryApply("-refresh=false").ExpectError(refusal)
	s.ExpectPause(name, true, "incident")

	s.Config(s.yearly("s", "renamed", "paused = true"))
	s.Apply()
	s.ExpectPause(s.Name("renamed"), true, schedule.OwnPauseReason)
	if s.Stored(name) != nil {
		t.Error("the old schedule is still there")
	}

	t.Log("a replacement that was refused does not stop a destroy")
	s.Save(name, s.With(`{"paused": true}`))
	s.Write("terraform.tfstate", s.Read("refused.tfstate"))
	s.Must("destroy", "-auto-approve", "-refresh=false")
}

func TestAccUnknownValues(t *testing.T) {
	s := newStage(t)
	config := func(cron string) string {
		return fmt.Sprintf(`
			resource "terraform_data" "late" {
				input = { url = %q, name = %q, cron = %q, zone = "Asia/Tokyo", prompt = "Go.", paused = true, more = ["@yearly"] }
			}
			locals { late = terraform_data.late.output }
			resource "agentplane_schedule" "s" {
				name     = %[2]q
				agent    = %[4]q
				cron     = local.late.cron
				timezone = local.late.zone
				prompt   = local.late.prompt
				paused   = local.late.paused
				dynamic "also_at" {
					for_each = local.late.more
					content { cron = also_at.value }
				}
			}`, s.Proxy.URL, s.Name("s"), cron, s.Agent)
	}
	s.Write("provider.tf", "provider \"agentplane\" {\nconductor { server_url = local.late.url }\n}")
	s.Config(config("0 9 1 1 *"))
	s.Apply()
	s.ExpectNoChanges()
	s.ExpectWrites(1)
	s.Config(config("0 0 9 1 1 *"))
	s.Apply().ExpectOutput("Drift was not checked")
	s.ExpectWrites(0)
	s.Config(config("0 25 * * *"))
	s.tryApply().ExpectError("Invalid cron expression")
	s.ExpectWrites(0)
}

func TestAccAnOutageDuringCreateLosesNothing(t *testing.T) {
	s := newStage(t)
	s.Write("provider.tf", fmt.Sprintf("provider \"agentplane\" {\nmax_retries = 0\nconductor { server_url = %q }\n}", s.Proxy.URL))
	s.Config(s.yearly("s", "s"))
	recovers := make(chan func(), 1)
	s.Proxy.Intercept("POST *", testenv.Times(1, testenv.AfterServer(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		recovers <- s.Proxy.Intercept("*", testenv.HTMLPage(http.StatusNotFound))
		w.WriteHeader(http.StatusBadGateway)
	})))
	s.tryApply().ExpectError("502")
	s.tryApply("-refresh-only").ExpectError("404")
	(<-recovers)()
	s.Apply()
	s.ExpectPause(s.Name("s"), false, "")
}
