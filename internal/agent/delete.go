package agent

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"terraform-provider-agentplane/internal/document"
	"terraform-provider-agentplane/internal/finding"
)

// Delete removes an agent and the inline children that only it used. It never removes a plain workflow.
func (d *Deployer) Delete(ctx context.Context, record Record) (finding.List, error) {
	var warnings finding.List
	versions, err := d.readVersions(ctx, record.Name)
	if err != nil {
		return nil, err
	}
	children := slices.Concat(record.childNames(), storedChildren(newestAgent(versions)))
	for _, version := range versions {
		if version.isChild() && version.version == deployedVersion {
			// Another agent has deployed its inline child over ours, and may still need it.
			children = append(children, record.Name)
		} else if !version.isAgent() {
			warnings.Warnf("", "A plain workflow was left alone", "Version %d of %q is not an agent, so it was not deleted.", version.version, record.Name)
		} else if err := d.client.DeleteWorkflow(ctx, record.Name, version.version); err != nil {
			return warnings, err
		}
	}
	warnings = append(warnings, d.sweep(ctx, children)...)
	return append(warnings, d.danglingSchedules(ctx, record.Name)...), nil
}

func (d *Deployer) danglingSchedules(ctx context.Context, name string) (warnings finding.List) {
	// The agent is gone either way, and a server with its scheduler off has none.
	schedules, _ := d.client.ListSchedules(ctx, name)
	var names []string
	for _, schedule := range schedules {
		names = append(names, schedule.Name)
	}
	if slices.Sort(names); len(names) > 0 {
		warnings.Warnf("", "Schedules still point at a deleted agent", "These schedules start %q, and fail at every firing until an agent "+
			"has that name again: %s.", name, strings.Join(names, ", "))
	}
	return warnings
}

// storedChildren names the inline children of a stored agent, as deploy noted them.
func storedChildren(agent *stored) []string {
	if agent == nil {
		return nil
	}
	var names []string
	agent.native().root().eachDeep(func(n node) {
		if _, ok := n.inlineChild(); ok && n.Get("config", "workflowName").Str() != "" {
			names = append(names, n.Get("config", "workflowName").Str())
		}
	})
	return names
}

// sweeper lets the deletions that are waiting share one pass over the server's workflows.
type sweeper struct {
	running sync.Mutex
	mu      sync.Mutex
	waiting []string
}

// sweep deletes those of the named inline children that nothing on the server refers to. A failure is
// only a warning, since the change that the user asked for has been made.
func (d *Deployer) sweep(ctx context.Context, names []string) (warnings finding.List) {
	if len(names) == 0 {
		return nil
	}
	s := &d.sweeper
	s.mu.Lock()
	s.waiting = append(s.waiting, names...)
	s.mu.Unlock()

	s.running.Lock()
	defer s.running.Unlock()
	s.mu.Lock()
	names, s.waiting = slices.Compact(slices.Sorted(slices.Values(s.waiting))), nil
	s.mu.Unlock()
	if len(names) == 0 {
		return nil
	}
	if err := d.deleteUnused(ctx, names); err != nil {
		warnings.Warnf("", "Inline children may be left over", "These may still be on the server with no parent: %s. "+
			"Delete those that nothing uses.\n\n%s", strings.Join(names, ", "), err)
	}
	return warnings
}

func (d *Deployer) deleteUnused(ctx context.Context, names []string) error {
	defer d.lock(names)()
	usage := childUsage{candidates: map[string]bool{}, deletable: map[string]bool{}, uses: map[string][]string{}}
	for _, name := range names {
		usage.candidates[name] = true
	}
	if err := d.client.EachWorkflow(ctx, usage.note); err != nil {
		return err
	}
	for _, name := range usage.unused() {
		if err := d.client.DeleteWorkflow(ctx, name, deployedVersion); err != nil {
			return err
		}
	}
	return nil
}

// childUsage works out which candidates for deletion are needed by a workflow that stays.
type childUsage struct {
	candidates map[string]bool
	// deletable has the candidates that are still inline children and nothing more.
	deletable map[string]bool
	// uses has, for each workflow, the candidates that it calls.
	uses map[string][]string
}

func (u *childUsage) note(definition []byte) error {
	// Most workflows call no other and are no child; they need not be parsed.
	callsOthers := bytes.Contains(definition, []byte(`"workflowName"`)) || bytes.Contains(definition, []byte(`"subWorkflowParam"`))
	if !callsOthers && bytes.Contains(definition, []byte(`"normalizedAgentDef"`)) {
		return nil
	}
	root, err := document.ParseJSON(definition)
	if err != nil {
		return err
	}
	workflow := &stored{root: root}
	name := workflow.name()
	if u.candidates[name] && workflow.isChild() && document.Equal(root.Get("version"), document.NewInt(deployedVersion)) {
		u.deletable[name] = true
	}
	root.Walk(func(path document.Path, value *document.Value) {
		called := value.Get("workflowName").Str()
		if path.KeyFromEnd(0) == "subWorkflowParam" && value.Get("workflowDefinition") == nil {
			called = value.Get("name").Str()
		}
		if u.candidates[called] {
			u.uses[name] = append(u.uses[name], called)
		}
	})
	return nil
}

func (u *childUsage) unused() []string {
	var keep func(user string)
	keep = func(user string) {
		for _, used := range u.uses[user] {
			if u.deletable[used] {
				delete(u.deletable, used)
				keep(used)
			}
		}
	}
	for user := range u.uses {
		if !u.deletable[user] {
			keep(user)
		}
	}
	return slices.Sorted(maps.Keys(u.deletable))
}
