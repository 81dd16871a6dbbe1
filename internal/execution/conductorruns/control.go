package conductorruns

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"terraform-provider-agentplane/internal/conductor"
	"terraform-provider-agentplane/internal/execution"
	"terraform-provider-agentplane/internal/finding"
	"terraform-provider-agentplane/internal/parallel"
)

const (
	confirmAttempts = 8
	// settleTime lets a step that read the run before our write finish, and so undo it where we can see.
	settleTime = 250 * time.Millisecond
	// confirmations is how many reads in a row must show a write.
	confirmations = 2
)

// Signal implements execution.Backend.
func (b Backend) Signal(ctx context.Context, id string, signal execution.Signal) (execution.Receipt, error) {
	tree, err := b.agentTree(ctx, id)
	if err != nil {
		return execution.Receipt{}, err
	}
	run, readers := tree.execution(), tree.readersOf(conductor.SignalVariable)
	switch {
	case run.Status.Finished():
		return execution.AlreadyFinished(id, run.Status), nil
	case len(readers) == 0:
		return execution.Receipt{}, finding.Errorf("execution_id", "The run does not read signals",
			"Only an agent with tools reads signals, and neither execution %s nor a running child is one. Nothing was sent.", id)
	}
	live, err := b.setVariable(ctx, readers, variableWrite{
		name: conductor.SignalVariable,
		send: func(ctx context.Context, id string) error { return b.client.Signal(ctx, id, signal.Message) },
		took: func(value json.RawMessage) bool { return execution.AnswerText(value) == signal.Message },
	})
	if !live {
		return execution.Receipt{Effect: execution.Unchanged, Message: "The agent in execution " + id +
			" finished while the signal was being sent, and may not have read it."}, err
	}
	return execution.Receipt{Message: "Execution " + id + " has the signal, and reads it before each further turn." + heldUp(run)}, err
}

// Stop implements execution.Backend.
func (b Backend) Stop(ctx context.Context, id string, stop execution.Stop) (execution.Receipt, error) {
	tree, err := b.agentTree(ctx, id)
	if err != nil {
		return execution.Receipt{}, err
	}
	run := tree.execution()
	switch {
	case run.Status.Finished():
		return execution.AlreadyFinished(id, run.Status), nil
	case stop.Cancel:
		receipt, err := b.cancel(ctx, id, cmp.Or(stop.Reason, "Cancelled by Terraform"))
		return receipt, named(err, id)
	case !tree.root().Reads(conductor.StopVariable):
		return execution.Receipt{}, finding.Errorf("cancel", "The run cannot stop gracefully",
			"Only an agent with tools or output guardrails checks for a stop between turns, and execution %s is not one. "+
				"Nothing was sent. Set cancel = true to end it at once.", id)
	}
	live, err := b.setVariable(ctx, tree.readersOf(conductor.StopVariable), variableWrite{
		name: conductor.StopVariable,
		send: b.client.RequestStop,
		took: func(value json.RawMessage) bool { return string(value) == "true" },
	})
	if !live {
		return execution.Receipt{Message: "Execution " + id + " was asked to stop, and has ended."}, err
	}
	return execution.Receipt{Message: "Execution " + id + " has the stop request, and ends after its current turn." + heldUp(run)}, err
}

func heldUp(run execution.Execution) string {
	switch {
	case run.Status == execution.Paused:
		return " It is paused, and goes on only when resumed."
	case len(run.Waits) > 0:
		return " It still waits for " + execution.DescribeWaits(run.Waits) + "."
	}
	return ""
}

// cancel leaves a finished run alone, since the server would rewrite a failure as a cancellation.
func (b Backend) cancel(ctx context.Context, id, reason string) (execution.Receipt, error) {
	for attempt := 0; ; attempt++ {
		current, err := b.client.RunStatus(ctx, id)
		if err != nil {
			return execution.Receipt{}, err
		}
		switch status := statusOf(current.Status, current.Reason != ""); {
		case status == execution.Cancelled && attempt > 0:
			return execution.Receipt{Message: "Execution " + id + " has been cancelled."}, nil
		case status.Finished():
			return execution.AlreadyFinished(id, status), nil
		case attempt == confirmAttempts:
			return execution.Receipt{}, fmt.Errorf("the server accepted the cancellation %d times, but execution %s still runs", attempt, id)
		}
		if err := b.client.Cancel(ctx, id, reason); err != nil {
			return execution.Receipt{}, err
		}
		if err := pause(ctx, settleTime); err != nil {
			return execution.Receipt{}, err
		}
	}
}

// readersOf lists the running executions that look at a variable. The server passes none on to a child.
func (t tree) readersOf(variable string) []string {
	var ids []string
	for _, member := range t.unfinished() {
		if member.Reads(variable) {
			ids = append(ids, member.ID)
		}
	}
	return ids
}

// variableWrite is a request that the server answers with 200 even when a running step overwrites it.
type variableWrite struct {
	name string
	send func(ctx context.Context, id string) error
	took func(value json.RawMessage) bool
}

// setVariable writes until each execution keeps the value, and reports whether any is still running.
func (b Backend) setVariable(ctx context.Context, ids []string, write variableWrite) (live bool, err error) {
	running, err := parallel.Map(ctx, ids, func(ctx context.Context, id string) (bool, error) {
		for range confirmAttempts {
			if err := write.send(ctx, id); err != nil {
				return false, err
			}
			if kept, ended, err := b.readBack(ctx, id, write); err != nil || kept || ended {
				return !ended, named(err, id)
			}
		}
		return false, fmt.Errorf("the server accepted the request %d times, but execution %s did not keep it. Try again, or cancel the run",
			confirmAttempts, id)
	})
	return slices.Contains(running, true), err
}

func (b Backend) readBack(ctx context.Context, id string, write variableWrite) (kept, ended bool, err error) {
	for range confirmations {
		if err := pause(ctx, settleTime); err != nil {
			return false, false, err
		}
		e, err := b.client.ExecutionWithoutTasks(ctx, id)
		if err != nil {
			return false, false, err
		}
		if kept = write.took(e.Variables[write.name]); !kept || finished(e) {
			return kept, finished(e), nil
		}
	}
	return true, false, nil
}
