package main

import (
	"fmt"
	"strings"

	"terraform-provider-agentplane/internal/testenv"
)

// chidori times Chidori's types with few and many sessions, and with a short and a long one.
func (b *bench) chidori() {
	server := testenv.StartChidori(b.t, testenv.ChidoriOptions{})
	onChidori := *b
	onChidori.proxy = testenv.NewProxy(b.t, server.URL)
	onChidori.proxy.SetDelay(b.delay)
	const step = `{"prompt": "Hello"}`
	for _, size := range []int{1, 100} {
		for range size - len(server.Sessions(b.t)) - 1 {
			server.RunSteps(b.t, step)
		}
		id := server.RunSteps(b.t, step+strings.Repeat(","+step, size-1))
		sessions, calls := fmt.Sprintf("Chidori, sessions: %d", size), fmt.Sprintf("Chidori, calls: %d", size)

		ws := testenv.NewWorkspace(b.t, testenv.ChidoriProviderBlock(onChidori.proxy.URL))
		onChidori.planBlock(ws, sessions, `data "agentplane_token_usage" "x" { window = "1d" }`)
		onChidori.planBlock(ws, sessions, `data "agentplane_executions" "x" { window = "1d" }`)
		onChidori.planBlock(ws, calls, fmt.Sprintf(`data "agentplane_snapshot_manifest" "x" { execution_id = %q }`, id))
		ws.Write("block.tf", fmt.Sprintf("resource \"agentplane_replay_check\" \"x\" {\nexecution_id = %q\ntriggers = { run = 1 }\n}", id))
		b.report("resource agentplane_replay_check, "+calls+", apply", []measurement{onChidori.command(ws, 0, "apply", "-auto-approve")})
		onChidori.invoke(ws, calls, "save_checkpoint", fmt.Sprintf("execution_id = %q\npath = \"checkpoint.json\"", id))
	}
}
