package main

import (
	"fmt"

	"terraform-provider-agentplane/internal/testenv"
)

const (
	usageRuns  = 1000
	usageTitle = "data agentplane_token_usage, 1000 runs, plan"
	walkTitle  = "serial walk, 1000 runs"
)

func (b *bench) usage() {
	b.clearServer()
	const agent = "counted"
	b.server.Deploy(b.t, fmt.Sprintf(`{"name": %q, "model": %q, "instructions": "Answer."}`, agent, testenv.NewScript(b.t, testenv.Say("Hello.")).Model))
	ids := make([]string, usageRuns)
	inParallel(usageRuns, func(i int) {
		ids[i] = b.server.Start(b.t, agent, "Say hello.")
		b.server.Await(b.t, ids[i])
	})

	var walked int
	ws := b.emptyWorkspace(fleet)
	b.report(walkTitle, []measurement{b.measure(func() { walked = b.walk(agent) })})
	b.planBlock(ws, "1000 runs", fmt.Sprintf(`data "agentplane_token_usage" "x" {
  agents = [%q]
  window = "1d"
  lifecycle {
    postcondition {
      condition     = self.total_tokens == %d && self.execution_count == %d
      error_message = "The totals differ from those of the walk."
    }
  }
}`, agent, walked, usageRuns))
	b.planBlock(ws, "1000 runs", fmt.Sprintf("data \"agentplane_executions\" \"x\" {\nagents = [%q]\nlimit = %d\n}", agent, usageRuns))
	b.planBlock(ws, "1 run", fmt.Sprintf(`data "agentplane_execution" "x" { id = %q }`, ids[0]))

	ws.Write("block.tf", fmt.Sprintf("resource \"agentplane_run\" \"x\" {\nagent = %q\nprompt = \"Say hello.\"\n}", agent))
	b.report("resource agentplane_run, 1 run, apply", []measurement{b.command(ws, 0, "apply", "-auto-approve")})
}

// walk adds up tokens as the SDKs do, with one request for each run. These runs have no children to follow.
func (b *bench) walk(agent string) (tokens int) {
	api := testenv.API{URL: b.proxy.URL}
	var found struct {
		Results []struct{ ExecutionID string }
	}
	api.Get(b.t, fmt.Sprintf("/agent/executions?agentName=%s&size=%d", agent, usageRuns), &found)
	for _, row := range found.Results {
		var execution struct{ TokenUsage struct{ TotalTokens int } }
		api.Get(b.t, "/agent/execution/"+row.ExecutionID, &execution)
		tokens += execution.TokenUsage.TotalTokens
	}
	return tokens
}
