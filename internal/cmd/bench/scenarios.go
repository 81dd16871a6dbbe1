package main

import (
	"fmt"
	"strings"

	"terraform-provider-agentplane/internal/testenv"
)

var small, large, huge = ordinary(50), ordinary(500), ordinary(5000)

var scenarios = []struct {
	name string
	run  func(*bench)
}{
	{"small", func(b *bench) { b.planEach(small, floor, peer, typed, manifest, fleet) }},
	{"fleet", func(b *bench) { b.fleet(large) }},
	{"singles", func(b *bench) { b.planEach(large, typed, manifest) }},
	{"floor", func(b *bench) { b.applyAndPlan(floor, large) }},
	{"peer", func(b *bench) { b.applyAndPlan(peer, large) }},
	{"bounds", func(b *bench) { b.applyAndPlan(singleFloor, large); b.bareWrites(large) }},
	{"shapes", func(b *bench) {
		b.fleet(workload{agents: 100, shape: "with 50 kB prompts", promptLines: 650, tools: 3})
		b.fleet(workload{agents: 100, shape: "with 60 tools", promptLines: 10, tools: 60})
		b.fleet(workload{agents: 50, shape: "four levels deep", promptLines: 10, tools: 3, depth: 3})
		b.fleet(workload{agents: 50, shape: "sharing one child", promptLines: 10, tools: 3, sharedChild: true})
	}},
	{"inventory", func(b *bench) { b.inventory(small); b.inventory(large) }},
	{"chidori", (*bench).chidori},
	{"huge", func(b *bench) { b.applyAndPlan(fleet, huge) }},
	{"function", (*bench).cronNext},
	// Runs cannot be cleared away, so these go last.
	{"actions", (*bench).actions},
	{"usage", (*bench).usage},
}

const (
	firstApply = "first apply"
	noChange   = "no-change plan"
	editPlan   = "plan of one edit"
	editApply  = "apply of one edit"
)

func title(c contender, w workload, work string) string { return fmt.Sprintf("%s, %s, %s", c, w, work) }

// warmUp has the server compile its busiest code before anything is timed.
func (b *bench) warmUp() {
	ws := b.workspace(fleet, ordinary(100))
	ws.Apply()
	ws.Destroy()
}

// planEach times only the plans, so the states may be made cheaply.
func (b *bench) planEach(w workload, contenders ...contender) {
	for _, c := range contenders {
		if c != peer || b.peer != "" {
			b.clearServer()
			b.repeat(title(c, w, noChange), b.seed(c, w), "plan", "-detailed-exitcode")
		}
	}
}

func (b *bench) applyAndPlan(c contender, w workload) (ws *testenv.Workspace) {
	if c == peer && b.peer == "" {
		return nil
	}
	runs := make([]measurement, b.applyRuns)
	if c == fleet && w == large {
		runs = make([]measurement, b.runs)
	}
	for i := range runs {
		b.clearServer()
		ws = b.workspace(c, w)
		runs[i] = b.command(ws, 0, "apply", "-auto-approve")
	}
	b.report(title(c, w, firstApply), runs)
	b.repeat(title(c, w, noChange), ws, "plan", "-detailed-exitcode")
	return ws
}

func (b *bench) fleet(w workload) {
	ws := b.applyAndPlan(fleet, w)
	var plans, applies []measurement
	for i := range b.runs {
		file := agentFile(i % w.agents)
		ws.Write(file, strings.Replace(ws.Read(file), "briefly", "fully", 1))
		plans = append(plans, b.command(ws, 2, "plan", "-detailed-exitcode", "-out=tfplan"))
		applies = append(applies, b.command(ws, 0, "apply", "tfplan"))
	}
	b.report(title(fleet, w, editPlan), plans)
	b.report(title(fleet, w, editApply), applies)
	b.report(title(fleet, w, "destroy"), []measurement{b.command(ws, 0, "destroy", "-auto-approve")})
}

// inventory times the types that read what is on the server.
func (b *bench) inventory(w workload) {
	b.clearServer()
	b.workspace(fleet, w).Apply()
	var agents, schedules []string
	for i := range w.agents {
		agents, schedules = append(agents, agentName(i)), append(schedules, scheduleName(i, 0), scheduleName(i, 1))
	}
	for _, block := range []string{
		fmt.Sprintf(`data "agentplane_deployment" "x" { name = %q }`, agents[0]),
		`data "agentplane_deployments" "x" {}`,
		`data "agentplane_schedules" "x" {}`,
		fmt.Sprintf("resource \"agentplane_schedules_exclusive\" \"x\" {\nagents = %s\nschedule_names = %s\n}", testenv.JSON(b.t, agents), testenv.JSON(b.t, schedules)),
	} {
		b.planBlock(b.emptyWorkspace(fleet), w.String(), block)
	}
	if testenv.IsOpenTofu() {
		return
	}
	for _, listed := range []string{"agentplane_deployment", "agentplane_deployment_manifest", "agentplane_schedule"} {
		ws := b.emptyWorkspace(fleet)
		ws.Write("x.tfquery.hcl", fmt.Sprintf("list %q \"x\" {\nprovider = agentplane\ninclude_resource = true\nlimit = 5000\n}", listed))
		b.report(fmt.Sprintf("list %s, %s, query", listed, w), []measurement{b.command(ws, 0, "query")})
	}
}

// planBlock times the plan of one block, after an apply if it is a resource.
func (b *bench) planBlock(ws *testenv.Workspace, size, block string) {
	ws.Write("block.tf", block)
	words := strings.Fields(block)
	if words[0] == "resource" {
		ws.Apply()
	}
	name := fmt.Sprintf("%s %s, %s, plan", words[0], strings.Trim(words[1], `"`), size)
	b.repeat(name, ws, "plan", "-detailed-exitcode")
}
