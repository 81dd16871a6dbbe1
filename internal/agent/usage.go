package agent

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"sync"

	"terraform-provider-agentplane/internal/conductor"
	"terraform-provider-agentplane/internal/document"
)

// unusedChildren returns those of the names that are inline children and that nothing on the server needs. Scheduled
// describes the ones that only a schedule needs.
func (d *Deployer) unusedChildren(ctx context.Context, names []string) (unused, scheduled []string, err error) {
	usage := childUsage{candidates: map[string]bool{}, deletable: map[string]bool{}, uses: map[string][]string{}}
	for _, name := range names {
		usage.candidates[name] = true
	}
	if err := d.client.EachWorkflow(ctx, usage.note); err != nil || len(usage.unused()) == 0 {
		return nil, nil, err
	}
	// A server with its scheduler off has none.
	schedules, err := d.client.ListSchedules(ctx, "")
	if err != nil && !conductor.IsMissingRoute(err) {
		return nil, nil, err
	}
	for _, schedule := range schedules {
		if child := schedule.Run.Workflow; usage.deletable[child] {
			usage.uses[noWorkflow] = append(usage.uses[noWorkflow], child)
			scheduled = append(scheduled, child+" (by "+schedule.Name+")")
		}
	}
	return usage.unused(), slices.Sorted(slices.Values(scheduled)), nil
}

// noWorkflow stands for the schedules among the users of a child.
const noWorkflow = ""

// excusingOrphans returns a filter that drops the refusal of a name held by an inline child that nothing needs, apart from
// the others that are about to be written. Such a child is what remains of a parent that was deleted on the server. No one
// can change or import it, so it must not keep its name. The server is searched at most once.
func (d *Deployer) excusingOrphans(ctx context.Context, holders map[string][]*stored) func(name string, refusal error) error {
	orphans := sync.OnceValues(func() ([]string, error) {
		unused, _, err := d.unusedChildren(ctx, slices.Collect(maps.Keys(holders)))
		return unused, err
	})
	return func(name string, refusal error) error {
		if versions := holders[name]; refusal == nil || len(versions) != 1 || !versions[0].isChild() {
			return refusal
		}
		if unused, err := orphans(); err != nil || slices.Contains(unused, name) {
			return err
		}
		return refusal
	}
}

// Orphans returns those of the names that only such a child holds, so that a deploy may take them.
func (d *Deployer) Orphans(ctx context.Context, names []string) ([]string, error) {
	holders, err := d.readEach(ctx, names)
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return holders[name] == nil || !holders[name].isChild() })
	if err != nil || len(names) == 0 {
		return nil, err
	}
	unused, _, err := d.unusedChildren(ctx, names)
	return unused, err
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
	name, isPlain := workflow.name(), !workflow.isAgent()
	if u.candidates[name] && workflow.isChild() && document.Equal(root.Get("version"), document.NewInt(deployedVersion)) {
		u.deletable[name] = true
	}
	root.Walk(func(path document.Path, value *document.Value) {
		called := value.Get("workflowName").Str()
		if path.KeyFromEnd(0) == "subWorkflowParam" && value.Get("workflowDefinition") == nil {
			called = value.Get("name").Str()
		} else if isPlain && value.Is(document.String) {
			// A plain workflow has many ways to start an agent, so any mention counts.
			called = value.Text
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
