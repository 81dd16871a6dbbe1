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
	"terraform-provider-agentplane/internal/parallel"
)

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
	usage := childUsage{candidates: map[string]bool{}, deletable: map[string]bool{}, uses: map[string][]string{}}
	deletions := map[string]string{}
	for _, name := range names {
		usage.candidates[name], deletions[name] = true, ""
	}
	defer d.locks.acquire(deletions)(false)
	if err := d.client.EachWorkflow(ctx, usage.note); err != nil {
		return err
	}
	_, err := parallel.Map(ctx, usage.unused(), func(ctx context.Context, name string) (struct{}, error) {
		return struct{}{}, d.client.DeleteWorkflow(ctx, name, deployedVersion)
	})
	return err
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
