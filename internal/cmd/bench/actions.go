package main

import (
	"fmt"

	"terraform-provider-agentplane/internal/testenv"
	"terraform-provider-agentplane/internal/testenv/sample"
)

// actions times Conductor's actions on a run that waits, by itself and as the first of 20 sub-agents.
func (b *bench) actions() {
	ws := b.emptyWorkspace(fleet)
	answer, ask := testenv.NewScript(b.t, testenv.Say("Hi.")), testenv.NewScript(b.t, testenv.CallTool("refund", "{}"), testenv.Say("Done."))
	guarded := sample.Agent(ask, sample.Tools(sample.GuardedTool(b.server, "refund")))
	team := []sample.Config{guarded}
	for range 19 {
		team = append(team, sample.Agent(answer))
	}
	b.invoke(ws, "1 call", "run", fmt.Sprintf("agent = %q\nprompt = \"Go.\"", sample.Deploy(b.t, b.server, sample.Agent(answer))))
	for size, config := range map[string]sample.Config{"1 agent": guarded, "20 sub-agents": sample.Agent(answer, sample.Team("parallel", team...))} {
		agent := sample.Deploy(b.t, b.server, config)
		for action, argument := range map[string]string{"respond": "approve = true", "signal": `message = "Hurry."`, "stop": "cancel = true"} {
			id := b.server.Start(b.t, agent, "Go.")
			ws.Write("block.tf", fmt.Sprintf("data \"agentplane_execution\" \"x\" { id = %q }\n"+
				"output \"status\" { value = data.agentplane_execution.x.status }", id))
			testenv.Eventually(b.t, "the run to wait", func() bool { ws.Apply(); return ws.Output("status") == "waiting" })
			b.invoke(ws, size, action, fmt.Sprintf("execution_id = %q\n%s", id, argument))
		}
	}
}

func (b *bench) invoke(ws *testenv.Workspace, size, action, arguments string) {
	if testenv.IsOpenTofu() {
		return
	}
	action = "agentplane_" + action
	ws.Write("block.tf", fmt.Sprintf("action %q \"x\" {\nconfig {\n%s\n}\n}", action, arguments))
	b.report(fmt.Sprintf("action %s, %s", action, size), []measurement{b.command(ws, 0, "apply", "-auto-approve", "-invoke=action."+action+".x")})
}

func (b *bench) cronNext() {
	ws := b.emptyWorkspace(fleet)
	for _, count := range []int{1, 10_000} {
		ws.Write("block.tf", fmt.Sprintf(`locals { x = provider::agentplane::cron_next("0 9 * * MON-FRI", "Europe/Berlin", "2030-01-01T00:00:00Z", %d) }`, count))
		b.repeat(fmt.Sprintf("function cron_next, firings: %d, plan", count), ws, "plan")
	}
}
