package replays_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/statecheck"
	"github.com/hashicorp/terraform-plugin-testing/tfjsonpath"

	"terraform-provider-agentplane/internal/provider/acctest"
	"terraform-provider-agentplane/internal/testenv"
)

// marker stands for what a call log holds and must not leave it.
const marker = "private-marker"

const agent = `import { chidori, run } from "chidori:agent";
run(async () => {
  const answer = await chidori.prompt("` + marker + `", { system: "Be brief." });
  return { length: answer.length };
});
`

var sourceHash = regexp.MustCompile(`fnv1a64:[0-9a-f]{16}`)

func startServer(t *testing.T) (server testenv.Chidori, sessionID string) {
	t.Helper()
	server = testenv.StartChidori(t, testenv.ChidoriOptions{
		Agent: agent, Replies: []testenv.Reply{testenv.Say(marker)}, Env: []string{"CHIDORI_REPLAY_STRICT=1"},
	})
	return server, server.Create(t, `{"input": {"text": "`+marker+`"}}`).ID
}

func checkConfig(url, arguments string) string {
	return testenv.ChidoriProviderBlock(url) + `
resource "agentplane_replay_check" "gate" {
` + arguments + `
}`
}

// traced keeps everything that Terraform and the provider log, and returns a check that no call log got there or into state.
func traced(t *testing.T, workspace *testenv.Workspace) (expectNoLeak func()) {
	t.Helper()
	workspace.Setenv("TF_LOG", "trace")
	workspace.Setenv("TF_LOG_PATH", filepath.Join(workspace.Dir, "trace.log"))
	return func() {
		t.Helper()
		log := workspace.Read("trace.log")
		if !strings.Contains(log, "/checkpoint") || strings.Contains(log+workspace.Read("terraform.tfstate"), marker) {
			t.Errorf("the log lacks the request for the checkpoint, or the log or the state holds %q", marker)
		}
	}
}

func TestAccReplayCheck(t *testing.T) {
	t.Parallel()
	server, id := startServer(t)
	config := func(release int, more string) string {
		return checkConfig(server.URL, fmt.Sprintf("execution_id = %q\ntriggers = { release = %d }\n%s", id+"\n", release, more))
	}
	expectReplays := func(want int) {
		t.Helper()
		if got := len(server.Sessions(t)) - 1; got != want {
			t.Fatalf("got %d replays, want %d", got, want)
		}
	}
	workspace := testenv.NewWorkspace(t, config(1, ""))
	expectNoLeak := traced(t, workspace)
	workspace.ExpectChanges()
	expectReplays(0)
	workspace.Apply()
	state := workspace.Resources()["agentplane_replay_check.gate"].AttributeValues
	if state["output"] != `{"length":14}` || state["id"] != server.Sessions(t)[0].ID {
		t.Errorf("the state is %v", state)
	}
	workspace.Config(config(1, `timeouts { create = "1m" }`))
	workspace.Apply().ExpectOutput("1 changed")
	workspace.ExpectNoChanges()
	expectReplays(1)

	server.Write(t, "agent.ts", strings.Replace(agent, marker, marker+"!", 1))
	workspace.Config(config(2, ""))
	workspace.Run("apply", "-auto-approve").ExpectError("The replay diverged", "At step 1", "`text`", "agent.ts:3").ExpectNoOutput(marker)

	// The trigger is the same as in the failed apply, and the gate is still shut.
	server.Write(t, "agent.ts", strings.Replace(agent, "brief", "rude", 1))
	failed := workspace.Run("apply", "-auto-approve").ExpectError("The replay matched", "accepted_source_hashes")
	workspace.Config(config(2, fmt.Sprintf("accepted_source_hashes = [%q]", sourceHash.FindString(failed.Output))))
	workspace.Apply()
	workspace.ExpectNoChanges()
	expectNoLeak()
	workspace.Destroy()
	expectReplays(4)
	server.ExpectModelCalls(t, 1)
}

func TestAccSavedCheckpointReplays(t *testing.T) {
	t.Parallel()
	testenv.TerraformOnly(t, "actions")
	server, id := startServer(t)
	workspace := testenv.NewWorkspace(t, checkConfig(server.URL, `
  checkpoint_file = "fixtures/one.json"
  triggers        = { release = 1 }
  lifecycle {
    action_trigger {
      events  = [before_create]
      actions = [action.agentplane_save_checkpoint.one]
    }
  }`)+fmt.Sprintf(`
variable "path" { default = "fixtures/one.json" }
variable "id" { default = %q }
action "agentplane_save_checkpoint" "one" {
  config {
    execution_id = var.id
    path         = var.path
  }
}`, id))
	expectNoLeak := traced(t, workspace)
	workspace.Apply().ExpectOutput("Saved session "+id, "Calls recorded: 1").ExpectNoOutput(marker)
	expectNoLeak()

	server.Write(t, "agent.ts", testenv.StepsAgent)
	invoke := func(variable string) testenv.Result {
		return workspace.Run("apply", "-auto-approve", "-invoke=action.agentplane_save_checkpoint.one", "-var="+variable)
	}
	invoke("id=" + server.RunSteps(t, `{"fail": "boom"}`)).ExpectError("has the status failed")
	invoke("path=main.tf").ExpectError("main.tf was left as it is")
	info, err := os.Stat(filepath.Join(workspace.Dir, "fixtures", "one.json"))
	testenv.Check(t, err)
	if info.Mode().Perm() != 0o600 || !strings.Contains(workspace.Read("fixtures/one.json"), marker) {
		t.Errorf("the fixture has the mode %v, or has lost its prompt", info.Mode())
	}
	server.ExpectModelCalls(t, 1)
}

func TestAccReplayCheckOfAnSDKFile(t *testing.T) {
	t.Parallel()
	server, id := startServer(t)
	var checkpoint map[string]any
	server.Get(t, "/sessions/"+id+"/checkpoint", &checkpoint)
	path := filepath.Join(t.TempDir(), "sdk.json")
	testenv.Check(t, os.WriteFile(path, []byte(testenv.JSON(t, map[string]any{
		"session_id": id, "input": struct{}{}, "call_log": checkpoint["call_log"], "snapshot_manifest": checkpoint["snapshot_manifest"],
	})), 0o600))
	config := func(more string) string {
		return checkConfig(server.URL, fmt.Sprintf("checkpoint_file = %q\ntriggers = { release = 1 }\n%s", path, more))
	}
	acctest.Steps(t,
		resource.TestStep{Config: config(""), PlanOnly: true, ExpectError: acctest.Error("The checkpoint holds no output", "expected_output")},
		resource.TestStep{Config: config("expected_output = jsonencode({ length = 3 })"), ExpectError: acctest.Error("output.length: expected 3, got 14")},
		resource.TestStep{
			Config: config("expected_output = jsonencode({ length = 14 })"),
			ConfigStateChecks: []statecheck.StateCheck{
				statecheck.ExpectKnownValue("agentplane_replay_check.gate", tfjsonpath.New("output"), knownvalue.StringExact(`{"length":14}`)),
			},
		},
	)
	server.ExpectModelCalls(t, 1)
}

func TestAccReplayCheckMistakes(t *testing.T) {
	t.Parallel()
	server, _ := startServer(t)
	const triggers = "\ntriggers = { release = 1 }"
	workspace := testenv.NewWorkspace(t, testenv.ChidoriProviderBlock(server.URL)+`
resource "agentplane_replay_check" "neither" {
  triggers = {}
}
resource "agentplane_replay_check" "odd" {
  execution_id           = ".."
  agent                  = "agents/triage.ts"
  expected_output        = "high"
  accepted_source_hashes = [sha256("source")]`+triggers+`
}
resource "agentplane_replay_check" "home" {
  checkpoint_file = "~/one.json"`+triggers+`
}`)
	workspace.Run("validate").ExpectError("No attribute specified", "at least 1", `".." cannot be used as a session id`, "no folder",
		"jsonencode()", "is not one of Chidori's source hashes", "pathexpand()")

	workspace.Config(checkConfig(server.URL, `checkpoint_file = "main.tf"`+triggers))
	workspace.Run("plan").ExpectError("main.tf is not a checkpoint", "from line 2")
	workspace.Config(checkConfig(server.URL, `execution_id = "id"`+triggers+"\ntimeouts { create = \"0s\" }"))
	workspace.Run("plan").ExpectError("must be above zero")
	workspace.Config(checkConfig(server.URL, `checkpoint_file = "absent.json"`+triggers))
	workspace.Run("apply", "-auto-approve").ExpectError("Cannot read the checkpoint", "absent.json")
	workspace.Config(checkConfig(server.URL, `execution_id = "unknown"`+triggers))
	workspace.Run("apply", "-auto-approve").ExpectError(`no such session: "unknown"`)

	workspace.Config(testenv.ProviderBlock(server.URL) + `
resource "agentplane_replay_check" "gate" {
  execution_id = "id"` + triggers + `
}
data "agentplane_snapshot_manifest" "run" { execution_id = "id" }`)
	workspace.Run("plan").ExpectError("This type needs a Chidori server", "agentplane_replay_check.gate", "agentplane_snapshot_manifest.run")
	server.ExpectModelCalls(t, 1)
}

func TestAccSnapshotManifest(t *testing.T) {
	t.Parallel()
	server := testenv.StartChidori(t, testenv.ChidoriOptions{})
	server.Write(t, "rules.ts", "export const limit = 1;")
	server.Write(t, "agent.ts", `import { limit } from "./rules.ts"; void limit;`+testenv.StepsAgent)
	config := func(id string) string {
		return testenv.ChidoriProviderBlock(server.URL) + fmt.Sprintf(`data "agentplane_snapshot_manifest" "run" { execution_id = %q }`, id)
	}
	expect := func(attribute string, value knownvalue.Check) statecheck.StateCheck {
		return statecheck.ExpectKnownValue("data.agentplane_snapshot_manifest.run", tfjsonpath.New(attribute), value)
	}
	type fields = map[string]knownvalue.Check
	file := func(name string) knownvalue.Check {
		return knownvalue.ObjectExact(fields{"path": knownvalue.StringExact(filepath.Join(server.Dir, name)), "hash": knownvalue.StringRegexp(sourceHash)})
	}
	acctest.Steps(t,
		resource.TestStep{Config: config(server.RunSteps(t, `{"fail": "boom"}`)), ExpectError: acctest.Error("has no snapshot manifest", "failed before its first pause")},
		resource.TestStep{Config: config(server.RunSteps(t, "")), ConfigStateChecks: []statecheck.StateCheck{expect("pending", knownvalue.Null())}},
		resource.TestStep{Config: config(server.RunSteps(t, `{"prompt": "hi"}, {"ask": "`+marker+`"}`)), ConfigStateChecks: []statecheck.StateCheck{
			expect("agent", knownvalue.StringExact("agent.ts")),
			expect("entry", file("agent.ts")),
			expect("modules", knownvalue.ListExact([]knownvalue.Check{file("rules.ts")})),
			expect("abi", knownvalue.ObjectPartial(fields{"engine_fork": knownvalue.StringExact("chidori-quickjs")})),
			expect("policy", knownvalue.MapPartial(fields{"random": knownvalue.StringExact("seeded")})),
			expect("default_model", knownvalue.StringExact(server.Model.Name)),
			expect("call_count", knownvalue.Int64Exact(1)),
			expect("pending", knownvalue.ObjectExact(fields{
				"step": knownvalue.Int64Exact(2), "kind": knownvalue.StringExact("input"), "function": knownvalue.StringExact("input"),
				"created_at": knownvalue.NotNull(),
			})),
		}},
	)
}
