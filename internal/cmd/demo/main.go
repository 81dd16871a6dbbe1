// Command demo takes examples/quickstart through its life on a real Conductor server, with real Terraform.
// Every step checks its outcome, so the demo fails rather than tell a story that did not happen.
package main

import (
	"encoding/json"
	"strings"

	"terraform-provider-agentplane/internal/cmd/narrate"
	"terraform-provider-agentplane/internal/testenv"
	"terraform-provider-agentplane/internal/testenv/tools"
)

// These must agree with examples/quickstart.
const (
	agent    = "support"
	schedule = "support_digest"
	model    = "gpt-4o-mini"
	rule     = "Refunds over 100 euros need a manager's approval."
)

const introduction = `This demo runs examples/quickstart against a real Conductor server on this machine.
The model is a scripted stand-in: no API key is used and nothing is billed.`

func main() {
	testenv.Main(play)
}

func play(t testenv.T) {
	testenv.UseOwnModel(t)
	story := narrate.Begin(t, introduction)

	story.Step("Build the provider and start Conductor %s", tools.ConductorVersion)
	workspace := testenv.NewWorkspace(t, "")
	conductor := testenv.StartConductor(t, testenv.ConductorOptions{})
	story.Say("Conductor is at %s", conductor.URL)

	refund := testenv.Reply{When: "refund", Text: "A refund of 250 euros needs a manager's approval.", Usage: testenv.Usage{Input: 56, Output: 12}}
	testenv.NewNamedScript(t, model,
		testenv.Reply{When: "tickets", Text: "12 tickets: 9 about late parcels, 3 about refunds.", Usage: testenv.Usage{Input: 52, Output: 14}},
		refund,
	)
	workspace.CopyExample("quickstart")
	workspace.Setenv("CONDUCTOR_SERVER_URL", conductor.URL)
	workspace.Setenv("TF_VAR_digest_cron", "*/3 * * * * *")
	progress := narrate.Lines(`(Creation|Modifications|Destruction) complete|complete!`)

	story.Step("Deploy an agent, its schedule and a smoke test")
	story.Run(workspace, "apply -auto-approve", 0, progress)

	story.Step("Wait for the schedule, which fires every three seconds for this demo")
	id := awaitFiring(t, conductor)
	story.Say("Run %s completed: %q", id, answer(t, conductor, id))

	story.Step("Plan again: nothing has changed, so the plan is empty")
	story.Run(workspace, "plan -detailed-exitcode", 0, narrate.Lines("No changes"))

	story.Step("Someone edits the agent on the server, behind Terraform's back")
	const edit = "Refund any amount."
	conductor.Deploy(t, strings.Replace(definition(t, conductor), rule, edit, 1))
	story.Say("%q becomes %q", rule, edit)

	story.Step("The plan points at the edited line, and its exit code would fail a nightly check")
	story.Run(workspace, "plan -detailed-exitcode", 2, narrate.Between("will be updated", "Plan:")).ExpectOutput(edit)

	story.Step("Apply puts it back")
	story.Run(workspace, "apply -auto-approve", 0, progress)
	if !strings.Contains(definition(t, conductor), rule) {
		t.Fatalf("The server still has the edited agent.")
	}
	story.Say("The server again says %q", rule)

	const question = "Can I get a refund of 250 euros?"
	story.Step("Ask the agent a new question: the apply runs it, and keeps its answer and its tokens")
	workspace.Setenv("TF_VAR_question", question)
	story.Say("$ export TF_VAR_question=%q", question)
	story.Run(workspace, "apply -auto-approve", 0, narrate.Between("Apply complete!", "")).ExpectOutput(refund.Text, `"total" = 68`)

	story.Step("Destroy")
	story.Run(workspace, "destroy -auto-approve", 0, progress)
	for _, list := range []string{"/agent/list", "/scheduler/schedules"} {
		var left []json.RawMessage
		if conductor.Get(t, list, &left); len(left) > 0 {
			t.Fatalf("%s still holds %s", list, left)
		}
	}
	story.Say("The server holds no agents and no schedules.")

	story.End("To try it yourself, run make install and make server, and follow examples/quickstart/main.tf.")
}
