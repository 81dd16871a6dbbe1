// Package conductorruns serves execution.Backend from a Conductor server.
package conductorruns

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"terraform-provider-agentplane/internal/conductor"
	"terraform-provider-agentplane/internal/execution"
)

// Backend is Conductor's side of the execution types.
type Backend struct {
	client *conductor.Client
}

var _ execution.Backend = Backend{}

// New sends nothing.
func New(client *conductor.Client) Backend { return Backend{client: client} }

// Get implements execution.Backend.
func (b Backend) Get(ctx context.Context, id string) (execution.Detail, error) {
	tree, err := b.agentTree(ctx, id)
	if err != nil {
		return execution.Detail{}, err
	}
	root := tree.root()
	detail := execution.Detail{Execution: tree.execution()}
	for _, task := range root.Tasks {
		detail.Steps = append(detail.Steps, execution.Step{
			Name: task.Reference, Type: task.Kind(), Status: strings.ToLower(task.Status), ChildID: task.ChildID,
		})
	}
	account := accountOf(root.Name, root.CorrelationID)
	detail.Usage.AddRun(account)
	for _, member := range tree.members {
		spendingOf(member.Tasks).charge(&detail.Usage, account)
	}
	for _, child := range tree.missing {
		missingChild(&detail.Usage, child)
	}
	return detail, nil
}

// agentTree reads a run with its children. The server would as gladly show or cancel a plain workflow.
func (b Backend) agentTree(ctx context.Context, id string) (tree, error) {
	root, err := b.client.Execution(ctx, id)
	if err != nil {
		return tree{}, named(err, id)
	}
	if !root.IsAgent() {
		if _, err := b.lineageOf(ctx, root); err != nil {
			return tree{}, err
		}
	}
	return b.grow(ctx, root, everyChild)
}

// lineage is where an execution hangs.
type lineage struct {
	// account is that of the highest agent at or above it.
	account   execution.Account
	ancestors map[string]bool
}

func (b Backend) lineageOf(ctx context.Context, start conductor.Execution) (lineage, error) {
	line := lineage{ancestors: map[string]bool{}}
	for current := start; ; {
		if current.IsAgent() {
			line.account = accountOf(current.Name, current.CorrelationID)
		}
		if current.ParentID == "" || line.ancestors[current.ParentID] {
			break
		}
		parent, err := b.client.ExecutionWithoutTasks(ctx, current.ParentID)
		if errors.Is(err, conductor.ErrNoExecution) {
			break
		} else if err != nil {
			return line, err
		}
		line.ancestors[current.ParentID], current = true, parent
	}
	if line.account.Agent == "" {
		return line, fmt.Errorf("execution %s is a run of the plain workflow %q, not of an agent. Check the id", start.ID, start.Name)
	}
	return line, nil
}

func named(err error, id string) error {
	if errors.Is(err, conductor.ErrNoExecution) {
		return &execution.NotFoundError{ID: id}
	}
	return err
}

var serverStatuses = map[execution.Status]string{
	execution.Running:   conductor.ExecutionRunning,
	execution.Waiting:   conductor.ExecutionRunning,
	execution.Paused:    conductor.ExecutionPaused,
	execution.Completed: conductor.ExecutionCompleted,
	execution.Rejected:  conductor.ExecutionCompleted,
	execution.Failed:    conductor.ExecutionFailed,
	execution.TimedOut:  conductor.ExecutionTimedOut,
	execution.Cancelled: conductor.ExecutionTerminated,
}

// statusOf never gives Waiting, which only a run's tasks show.
func statusOf(status string, hasReason bool) execution.Status {
	switch status {
	case conductor.ExecutionCompleted:
		// A rejected tool call ends the run as completed, and only then is there a reason.
		if hasReason {
			return execution.Rejected
		}
		return execution.Completed
	case conductor.ExecutionFailed:
		return execution.Failed
	case conductor.ExecutionTimedOut:
		return execution.TimedOut
	case conductor.ExecutionTerminated:
		return execution.Cancelled
	case conductor.ExecutionPaused:
		return execution.Paused
	}
	return execution.Running
}

func finished(e conductor.Execution) bool {
	return statusOf(e.Status, false).Finished()
}

// cutShort goes by the model's last finish reason, since the server calls all of these runs completed.
func cutShort(finishReason string, result json.RawMessage) string {
	// An agent with tools and sub-agents hands over by a tool call, and its result is an object of their answers.
	handsOver := bytes.HasPrefix(result, []byte("{"))
	switch {
	case finishReason == "TOOL_CALLS" && !handsOver:
		return "was still calling tools when its turns ran out or it was stopped, so it gave no final answer"
	case finishReason == "LENGTH", finishReason == "MAX_TOKENS":
		return "reached its limit of output tokens, so its answer is cut off"
	}
	return ""
}

// outcome converts what both the full read and the status read tell of a run.
func outcome(id, status, reason string, output json.RawMessage) execution.Execution {
	e := execution.Execution{Summary: execution.Summary{ID: id, Status: statusOf(status, reason != "")}, Reason: reason}
	// The server makes this up for a rejection that came without a reason.
	if e.Status == execution.Rejected && strings.HasPrefix(reason, "Workflow is COMPLETED by TERMINATE task") {
		e.Reason = ""
	}
	if e.Status.Finished() {
		e.Output = output
		var fields struct {
			Result       json.RawMessage `json:"result"`
			FinishReason json.RawMessage `json:"finishReason"`
		}
		if json.Unmarshal(output, &fields) == nil {
			e.OutputText = execution.AnswerText(fields.Result)
			e.CutShort = cutShort(execution.AnswerText(fields.FinishReason), fields.Result)
		}
	}
	return e
}

func timeOf(milliseconds int64) time.Time {
	if milliseconds == 0 {
		return time.Time{}
	}
	return time.UnixMilli(milliseconds)
}
