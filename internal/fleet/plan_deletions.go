package fleet

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"terraform-provider-agentplane/internal/finding"
)

func (p *Plan) planDeletions() {
	leaving, unnamed := p.leaving()
	if unknown := p.config.Unknown; unknown.AllAgents && len(p.prior.Agents) > 0 || unknown.AllSchedules && len(p.prior.Schedules) > 0 ||
		unknown.Release && leaving.count() > 0 {
		p.Findings.Warnf("", "Deletions are not known until apply", "This plan cannot name all that the fleet will delete, because the keys of agents or "+
			"schedules, or release, depend on a value that is not known yet. Apply still stops before its first write if it would delete "+
			"every agent or more than max_deletions objects.")
	}
	if p.config.Unknown.Release {
		return
	}
	release := setOf(p.config.Release)
	p.released.Agents, p.Deletions.Agents = partition(leaving.Agents, release)
	p.released.Schedules, p.Deletions.Schedules = partition(leaving.Schedules, release)
	if p.released.count() > 0 {
		p.Findings.Warnf(ArgRelease, "The fleet will release "+plural(p.released.count(), "object"),
			"These stay on the server as they are, and this fleet no longer manages them.\n\n%s", p.released.describe(math.MaxInt))
	}
	if p.Deletions.count() == 0 {
		return
	}
	p.checkRelease()
	p.checkRenames()
	if unnamed == 0 {
		p.checkOrphans()
		p.checkCallers()
	}
	// A definition whose name is not known yet may turn out to be one of the agents that seem to leave.
	if p.checkLimits(max(len(p.Deletions.Agents)-unnamed, 0)) {
		p.Findings = append(p.Findings, p.Deletions.Announce()...)
	}
}

// leaving is what the state has and the configuration lacks. Unnamed counts the definitions of unknown name.
func (p *Plan) leaving() (leaving Names, unnamed int) {
	if !p.config.Unknown.AllAgents {
		agents := p.prior.agentsByName()
		for _, step := range p.Agents {
			name := cmp.Or(step.Record.Name, step.likelyName)
			if delete(agents, name); name == "" {
				unnamed++
			}
		}
		leaving.Agents = sortedKeys(agents)
	}
	for name := range p.prior.Schedules {
		if _, stays := p.config.Schedules[name]; !stays && !p.config.Unknown.AllSchedules {
			leaving.Schedules = append(leaving.Schedules, name)
		}
	}
	slices.Sort(leaving.Schedules)
	return leaving, unnamed
}

func partition(names []string, set map[string]bool) (in, out []string) {
	for _, name := range names {
		if set[name] {
			in = append(in, name)
		} else {
			out = append(out, name)
		}
	}
	return in, out
}

// Announce names every object that a plan deletes, since Terraform counts the whole fleet as one change. It
// also shows only one of the warnings that have the same summary, so that has a name in it.
func (n Names) Announce() (warnings finding.List) {
	if names := slices.Concat(n.Agents, n.Schedules); len(names) > 0 {
		summary := fmt.Sprintf("The fleet will delete %s (%s)", plural(len(names), "object"), strings.Join(clipped(names, namesInSummary), ", "))
		warnings.Warnf("", summary, "%s", n.describe(math.MaxInt))
	}
	return warnings
}

// checkLimits keeps a mistyped path or an empty variable from wiping a server.
func (p *Plan) checkLimits(agents int) (ok bool) {
	const keep = "To take objects out of the fleet without deleting them, list their names in release."
	switch count := agents + len(p.Deletions.Schedules); {
	case agents > 0 && agents+len(p.released.Agents) == len(p.prior.Agents):
		p.Findings.Errorf(ArgAgents, "This would delete every agent of the fleet", "%s\n\nCheck the folder and the pattern that agents is built "+
			"from. If you mean it, destroy the fleet, or add the new agents in one apply and remove the old ones in the next. %s",
			p.Deletions.describe(maxListed), keep)
	case count > p.config.MaxDeletions:
		p.Findings.Errorf(ArgMaxDeletions, "This would delete more than max_deletions allows", "%s\n\nThe limit is %d. Check what agents and "+
			"schedules are built from. If you mean it, set max_deletions = %d for this apply. %s",
			p.Deletions.describe(maxListed), p.config.MaxDeletions, count, keep)
	default:
		return true
	}
	return false
}

// checkRelease catches an entry that was meant to keep what the plan deletes. One that matches nothing is no
// error by itself, since every entry is like that once it has been applied.
func (p *Plan) checkRelease() {
	meant := map[string]string{}
	loosely := func(name string) string { return strings.ToLower(strings.TrimSpace(name)) }
	deleted := setOf(p.Deletions.Agents)
	for label, held := range p.prior.Agents {
		if deleted[held.Record.Name] {
			meant[loosely(label)] = held.Record.Name
		}
	}
	for _, name := range slices.Concat(p.Deletions.Agents, p.Deletions.Schedules) {
		meant[loosely(name)] = name
	}
	held := p.prior.Names()
	_, unmatched := partition(slices.Sorted(slices.Values(p.config.Release)), setOf(slices.Concat(held.Agents, held.Schedules)))
	var idle []string
	for _, entry := range unmatched {
		if name, found := meant[loosely(entry)]; found {
			p.Findings.Errorf(ArgRelease, "This would delete what release seems to keep", "release has %q, but it takes the exact name "+
				"on the server, and no label. Write %q to keep it, or remove the entry to delete it.", entry, name)
		} else {
			idle = append(idle, strconv.Quote(entry))
		}
	}
	if len(idle) > 0 {
		p.Findings.Warnf(ArgRelease, "Names in release keep nothing", "The fleet has no agent or schedule named %s. Check the spelling "+
			"against what this plan deletes, or remove the names that were released earlier.", strings.Join(clipped(idle, maxListed), ", "))
	}
}
