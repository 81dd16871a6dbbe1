package conductorruns

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"terraform-provider-agentplane/internal/conductor"
	"terraform-provider-agentplane/internal/execution"
	"terraform-provider-agentplane/internal/parallel"
)

// tree is an execution with its descendants.
type tree struct {
	// members has the root first, and parents before their children.
	members []conductor.Execution
	// missing are children that the server no longer has.
	missing []string
}

func everyChild(conductor.Task) bool { return true }

// grow reads the descendants that follow picks, a level at a time.
func (b Backend) grow(ctx context.Context, root conductor.Execution, follow func(conductor.Task) bool) (tree, error) {
	t := tree{members: []conductor.Execution{root}}
	seen := map[string]bool{root.ID: true}
	for done := 0; done < len(t.members); {
		var ids []string
		for _, parent := range t.members[done:] {
			for _, task := range parent.Tasks {
				if task.ChildID != "" && !seen[task.ChildID] && follow(task) {
					seen[task.ChildID], ids = true, append(ids, task.ChildID)
				}
			}
		}
		done = len(t.members)
		children, err := parallel.Map(ctx, ids, b.readIfPresent)
		if err != nil {
			return tree{}, err
		}
		for i, child := range children {
			if child == nil {
				t.missing = append(t.missing, ids[i])
			} else {
				t.members = append(t.members, *child)
			}
		}
	}
	return t, nil
}

// liveTree reads a run and those of its descendants that can still hold it up.
func (b Backend) liveTree(ctx context.Context, id string) (tree, error) {
	root, err := b.client.Execution(ctx, id)
	if err != nil {
		return tree{}, named(err, id)
	}
	return b.grow(ctx, root, conductor.Task.Unfinished)
}

func (b Backend) readIfPresent(ctx context.Context, id string) (found *conductor.Execution, err error) {
	e, err := b.client.Execution(ctx, id)
	if err == nil {
		found = &e
	} else if errors.Is(err, conductor.ErrNoExecution) {
		err = nil
	}
	return found, err
}

func (t tree) root() conductor.Execution { return t.members[0] }

// unfinished is empty once the root has finished, whatever its children still show.
func (t tree) unfinished() []conductor.Execution {
	if finished(t.root()) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(t.members), finished)
}

func (t tree) execution() execution.Execution {
	root := t.root()
	e := outcome(root.ID, root.Status, root.Reason, root.Output)
	e.Agent, e.CorrelationID, e.Input = root.Name, root.CorrelationID, root.Input
	e.StartedAt, e.EndedAt = timeOf(root.StartTime), timeOf(root.EndTime)
	for _, member := range t.unfinished() {
		for _, task := range member.Tasks {
			if wait, ok := waitOf(task); ok {
				e.Waits = append(e.Waits, wait)
			}
		}
	}
	// Every worker task is queued for a moment, so that alone is still running.
	if e.Status == execution.Running && slices.ContainsFunc(e.Waits, func(w execution.Wait) bool { return w.Kind != execution.ForWorker }) {
		e.Status = execution.Waiting
	}
	return e
}

func waitOf(task conductor.Task) (execution.Wait, bool) {
	wait := execution.Wait{ExecutionID: task.ExecutionID, Names: []string{cmp.Or(string(task.Input.Tool), task.Name)}}
	switch {
	case task.AwaitsWorker():
		wait.Kind, wait.Names = execution.ForWorker, []string{task.Type}
	case task.AwaitsMessage():
		wait.Kind = execution.ForSignal
	case !task.AwaitsPerson():
		return wait, false
	case slices.Contains(task.ResponseFields(), "approved") || task.Input.ToolCalls != nil:
		wait.Kind, wait.Names = execution.ForApproval, nil
		type call struct {
			Name      string          `json:"name"`
			Arguments json.RawMessage `json:"arguments"`
		}
		var calls []call
		for _, toolCall := range task.ToolCalls() {
			wait.Names, calls = append(wait.Names, toolCall.Name), append(calls, call(toolCall))
		}
		if details, err := json.Marshal(calls); err == nil && calls != nil {
			wait.Details = details
		}
	default:
		wait.Kind, wait.Details = execution.ForInput, task.Input.Question
	}
	return wait, true
}
