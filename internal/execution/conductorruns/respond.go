package conductorruns

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"terraform-provider-agentplane/internal/conductor"
	"terraform-provider-agentplane/internal/execution"
	"terraform-provider-agentplane/internal/finding"
)

// Respond implements execution.Backend.
func (b Backend) Respond(ctx context.Context, id string, response execution.Response) (execution.Receipt, error) {
	tree, err := b.agentTree(ctx, id)
	if err != nil {
		return execution.Receipt{}, err
	}
	if run := tree.execution(); run.Status.Finished() {
		return execution.AlreadyFinished(id, run.Status), nil
	}
	task, err := tree.taskToAnswer()
	if err != nil {
		return execution.Receipt{}, err
	}
	wait, _ := waitOf(task)
	body, err := responseBody(response, task, wait)
	if err != nil {
		return execution.Receipt{}, err
	}
	if err := b.client.Respond(ctx, task.ExecutionID, body); execution.Unanswered(err) {
		if !b.wasAnswered(ctx, task) {
			return execution.Receipt{}, fmt.Errorf("the response got no reply, and execution %s was not seen to move on. It was not sent "+
				"again, because a repeat could answer the next request. Check what the run waits for before you try again.\n\n%w", task.ExecutionID, err)
		}
	} else if err != nil {
		return execution.Receipt{}, err
	}
	verb := "Answered"
	if response.Approve != nil {
		verb = map[bool]string{true: "Approved", false: "Rejected"}[*response.Approve]
	}
	return execution.Receipt{Message: fmt.Sprintf("%s: execution %s was waiting for %s.", verb, task.ExecutionID, wait)}, nil
}

// taskToAnswer finds the task that the server would complete: the first that waits in its execution.
func (t tree) taskToAnswer() (conductor.Task, error) {
	var tasks []conductor.Task
	var choices []string
	for _, member := range t.unfinished() {
		first := slices.IndexFunc(member.Tasks, conductor.Task.AwaitsPerson)
		if first < 0 {
			continue
		}
		task := member.Tasks[first]
		// No other id could name this one.
		if member.ID == t.root().ID {
			return task, nil
		}
		wait, _ := waitOf(task)
		tasks, choices = append(tasks, task), append(choices, fmt.Sprintf("%s (%s) waits for %s", member.ID, member.Name, wait))
	}
	switch len(tasks) {
	case 0:
		return conductor.Task{}, finding.Errorf("execution_id", "The run waits for no response",
			"Neither execution %s nor any of its children waits for a person now, so nothing was sent. "+
				"The agentplane_execution data source shows what a run waits for.", t.root().ID)
	case 1:
		return tasks[0], nil
	}
	return conductor.Task{}, finding.Errorf("execution_id", "Several children wait for a response",
		"Nothing was sent. Set execution_id to the child that you mean: %s.", strings.Join(choices, "; "))
}

func responseBody(response execution.Response, task conductor.Task, wait execution.Wait) (json.RawMessage, error) {
	body := map[string]any{}
	if response.Body != nil {
		var fields map[string]json.RawMessage
		if json.Unmarshal(response.Body, &fields) != nil || fields == nil {
			return nil, errors.New("body must be a JSON object")
		}
		for name, value := range fields {
			body[name] = value
		}
	}
	switch {
	case response.Approve != nil && wait.Kind != execution.ForApproval:
		return nil, finding.Errorf("approve", "The run does not ask for approval",
			"Execution %s waits for %s, so nothing was sent. Use message or body.", task.ExecutionID, wait)
	case response.Message != nil && wait.Kind == execution.ForApproval:
		return nil, finding.Errorf("message", "The run asks for approval",
			"Execution %s waits for %s, and the server would let a model decide whether a message means yes. "+
				"Nothing was sent. Set approve to true or false.", task.ExecutionID, wait)
	case response.Approve == nil && wait.Kind == execution.ForApproval && body["approved"] == nil && body["edited_output"] == nil:
		return nil, finding.Errorf("body", "The run asks for approval",
			"Execution %s waits for %s, and the server would let a model decide what a body without \"approved\" means. "+
				"Nothing was sent. Set approve to true or false.", task.ExecutionID, wait)
	case response.Approve != nil && *response.Approve && body["edited_output"] != nil:
		return nil, finding.Errorf("approve", "An approval would drop the edit",
			"With approve = true the server ignores edited_output and releases the answer as it is, so nothing was sent. "+
				"Set approve = false to replace the answer.")
	case response.Approve != nil:
		body["approved"] = *response.Approve
		if response.Reason != "" {
			body["reason"] = response.Reason
		}
	case response.Message != nil:
		// A human tool reads "response", and the manual strategy "selected".
		field := "message"
		if fields := task.ResponseFields(); len(fields) == 1 {
			field = fields[0]
		}
		body[field] = *response.Message
	}
	return json.Marshal(body)
}

func (b Backend) wasAnswered(ctx context.Context, asked conductor.Task) bool {
	for range confirmAttempts {
		if pause(ctx, settleTime) != nil {
			return false
		}
		e, err := b.client.Execution(ctx, asked.ExecutionID)
		if err != nil {
			return false
		}
		if slices.ContainsFunc(e.Tasks, func(task conductor.Task) bool { return task.ID == asked.ID && task.Status == "COMPLETED" }) {
			return true
		}
	}
	return false
}
