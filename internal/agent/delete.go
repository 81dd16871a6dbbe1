package agent

import (
	"context"
	"slices"
	"strings"

	"terraform-provider-agentplane/internal/finding"
)

// Delete removes an agent and the inline children that only it used. It never removes a plain workflow.
func (d *Deployer) Delete(ctx context.Context, record Record) (finding.List, error) {
	removal, err := d.Remove(ctx, record)
	if err != nil {
		return removal.warnings, err
	}
	return d.TidyUp(ctx, removal), nil
}

// Removal is an agent that is gone, and what it may have left behind.
type Removal struct {
	name     string
	children []string
	warnings finding.List
}

// Remove is the first half of Delete, for a caller that deletes many agents and then calls TidyUp once.
func (d *Deployer) Remove(ctx context.Context, record Record) (Removal, error) {
	versions, err := d.readVersions(ctx, record.Name)
	if err != nil {
		return Removal{}, err
	}
	r := Removal{name: record.Name, children: slices.Concat(record.childNames(), storedChildren(newestAgent(versions)))}
	for _, version := range versions {
		if version.isChild() && version.version == deployedVersion {
			// Another agent has deployed its inline child over ours, and may still need it.
			r.children = append(r.children, record.Name)
		} else if !version.isAgent() {
			r.warnings.Warnf("", "A plain workflow was left alone", "Version %d of %q is not an agent, so it was not deleted.", version.version, record.Name)
		} else if err := d.client.DeleteWorkflow(ctx, record.Name, version.version); err != nil {
			return r, err
		}
	}
	return r, nil
}

// TidyUp deletes the inline children that only removed agents used, and warns of the schedules that still
// start those agents. It reads the server's workflows at most once, and its schedules twice.
func (d *Deployer) TidyUp(ctx context.Context, removals ...Removal) (warnings finding.List) {
	var names, children []string
	for _, r := range removals {
		names, children, warnings = append(names, r.name), append(children, r.children...), append(warnings, r.warnings...)
	}
	return slices.Concat(warnings, d.Sweep(ctx, children), d.danglingSchedules(ctx, names))
}

func (d *Deployer) danglingSchedules(ctx context.Context, agents []string) (warnings finding.List) {
	var only string
	switch len(agents) {
	case 0:
		return nil
	case 1:
		only = agents[0]
	}
	// The agents are gone either way, and a server with its scheduler off has none.
	schedules, _ := d.client.ListSchedules(ctx, only)
	byAgent := map[string][]string{}
	for _, schedule := range schedules {
		byAgent[schedule.Run.Workflow] = append(byAgent[schedule.Run.Workflow], schedule.Name)
	}
	for _, name := range slices.Sorted(slices.Values(agents)) {
		if names := slices.Sorted(slices.Values(byAgent[name])); len(names) > 0 {
			warnings.Warnf("", "Schedules still point at a deleted agent", "These schedules start %q, and fail at every firing until an agent "+
				"has that name again: %s.", name, strings.Join(names, ", "))
		}
	}
	return warnings
}
