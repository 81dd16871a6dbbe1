// Command demo-chidori takes examples/replay-gate through a pass and two caught edits, on a real Chidori server
// and with real Terraform. Every step checks its outcome.
package main

import (
	"regexp"
	"strings"

	"terraform-provider-agentplane/internal/cmd/narrate"
	"terraform-provider-agentplane/internal/testenv"
	"terraform-provider-agentplane/internal/testenv/tools"
)

// These must agree with examples/replay-gate.
const (
	model  = "gpt-4o-mini"
	prompt = "Draft a reply"
	rule   = "Never promise a refund."
)

const introduction = `This demo runs examples/replay-gate against a real Chidori server on this machine.
The model is a scripted stand-in: no API key is used and nothing is billed.`

func main() {
	testenv.Main(play)
}

func play(t testenv.T) {
	testenv.UseOwnModel(t)
	story := narrate.Begin(t, introduction)

	story.Step("Build the provider and start Chidori %s, with strict replay", tools.Chidori.Pinned)
	workspace := testenv.NewBareWorkspace(t)
	workspace.UseMirror(testenv.ProviderMirror(t))
	workspace.CopyExample("replay-gate")
	workspace.Must("-chdir=record", "init")
	workspace.Must("-chdir=check", "init")
	source := workspace.Read("agent/agent.ts")
	server := testenv.StartChidori(t, testenv.ChidoriOptions{Agent: source, Env: []string{"CHIDORI_REPLAY_STRICT=1"}})
	server.Model = testenv.NewNamedScript(t, model,
		testenv.Reply{When: "Rate", Text: "high"},
		testenv.Reply{When: prompt, Text: "We are sorry, and we are on it."},
	)
	workspace.Setenv("CHIDORI_SERVER_URL", server.URL)
	story.Say("Chidori is at %s", server.URL)
	edit := func(from, to string) {
		story.Say("%q becomes %q", from, to)
		edited := strings.Replace(source, from, to, 1)
		workspace.Write("agent/agent.ts", edited)
		server.Write(t, "agent.ts", edited)
	}
	const check = "-chdir=check apply -auto-approve"
	passed := narrate.Lines(`Creation complete|complete!`)

	story.Step("Run the agent once, and save the session as a checkpoint")
	story.Run(workspace, "-chdir=record apply -auto-approve", 0, narrate.Lines(`Creation complete|Saved session`))
	server.ExpectModelCalls(t, 2)
	story.Say("The model was called twice.")

	story.Step("The gate replays the checkpoint against the unchanged agent, and passes")
	story.Run(workspace, check, 0, passed)

	story.Step("Someone edits a prompt, and the gate names the step")
	edit(prompt, "Write a poem in reply")
	story.Run(workspace, check, 1, narrate.Between("Error:", "agent.ts:")).ExpectOutput("At step 2")

	story.Step("Someone edits the system prompt, which a replay cannot see, and the source hash gives it away")
	edit(rule, "Always promise a refund.")
	failed := story.Run(workspace, check, 1, narrate.Between("Error:", "# agent.ts"))

	story.Step("A reviewer accepts that edit by its hash")
	accepted := `accepted_source_hashes = ["` + regexp.MustCompile(`fnv1a64:\w+`).FindString(failed.Output) + `"]`
	workspace.Write("check/terraform.tfvars", accepted)
	story.Say("check/terraform.tfvars: %s", accepted)
	story.Run(workspace, check, 0, passed)

	server.ExpectModelCalls(t, 2)
	story.End("The four replays called no model. docs/guides/replay-gate.md shows the gate in CI.")
}
