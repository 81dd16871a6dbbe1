package main

import (
	"fmt"
	"net/http"

	"terraform-provider-agentplane/internal/document"
	"terraform-provider-agentplane/internal/testenv"
)

// bareWrites times what no first apply can do without: one request for each object, with no Terraform, no checks
// and no round-trip time.
func (b *bench) bareWrites(w workload) {
	agents := make([]string, w.agents)
	for i := range agents {
		config, err := document.Parse(w.file(b.t, i))
		testenv.Check(b.t, err)
		agents[i] = string(config.JSON())
	}
	runs := make([]measurement, b.runs)
	for run := range runs {
		b.clearServer()
		runs[run] = b.measure(func() {
			inParallel(w.agents, func(i int) { b.server.Deploy(b.t, agents[i]) })
			inParallel(2*w.agents, func(i int) {
				b.server.Must(b.t, http.MethodPost, "/scheduler/schedules", fmt.Sprintf(
					`{"name": %q, "cronExpression": "0 0 6 29 2 *", "startWorkflowRequest": {"name": %q, "input": {"prompt": "Report."}}}`,
					scheduleName(i/2, i%2), agentName(i/2)))
			})
		})
	}
	b.report(fmt.Sprintf("server alone, %s, writes", w), runs)
}
