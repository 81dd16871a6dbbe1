package fleet

import (
	"strings"

	"terraform-provider-agentplane/internal/schedule"
)

// checkOrphans refuses to delete an agent that a schedule of the fleet goes on starting.
func (p *Plan) checkOrphans() {
	deleted, orphans := setOf(p.Deletions.Agents), map[string][]string{}
	for _, name := range sortedKeys(p.config.Schedules) {
		if target := p.config.Schedules[name][schedule.ArgAgent]; deleted[target] {
			orphans[target] = append(orphans[target], name)
		}
	}
	var lines []string
	for _, target := range sortedKeys(orphans) {
		lines = append(lines, target+" is started by "+strings.Join(clipped(orphans[target], maxListed), ", "))
	}
	if len(lines) > 0 {
		p.Findings.Errorf(ArgSchedules, "Schedules would outlive their agent", "This plan deletes agents that schedules of the fleet still start, so "+
			"every firing would fail. Remove the schedules too, or point them at other agents.\n\n%s", strings.Join(clipped(lines, maxListed), "\n"))
	}
}

// checkCallers refuses to delete an agent that another of the fleet goes on calling. The server would notice only in a run.
func (p *Plan) checkCallers() {
	if len(p.Deletions.Agents) == 0 {
		return
	}
	deleted := setOf(p.Deletions.Agents)
	for _, label := range sortedKeys(p.config.Agents) {
		if !strings.Contains(p.config.Agents[label], "external") {
			continue
		}
		definition, _ := p.config.definition(label)
		if definition == nil {
			continue
		}
		if lost, _ := partition(definition.Externals(), deleted); len(lost) > 0 {
			p.Findings.Errorf(Field(ArgAgents, label), "An agent would outlive its sub-agent", "%s calls %s, which this plan deletes, so "+
				"its runs would fail. Remove the external sub-agent too, or keep it.", Field(ArgAgents, label), strings.Join(lost, ", "))
		}
	}
}
