package conductor

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"strconv"

	"terraform-provider-agentplane/internal/transport"
)

// The statuses of an execution.
const (
	ExecutionRunning    = "RUNNING"
	ExecutionPaused     = "PAUSED"
	ExecutionCompleted  = "COMPLETED"
	ExecutionFailed     = "FAILED"
	ExecutionTimedOut   = "TIMED_OUT"
	ExecutionTerminated = "TERMINATED"
)

// ErrNoExecution means that Conductor itself says it has no execution of that id.
var ErrNoExecution = errors.New("no such execution")

// Execution is one workflow run. A sub-agent, an agent tool or a router runs as a child execution.
type Execution struct {
	ID            string          `json:"workflowId"`
	Name          string          `json:"workflowName"`
	ParentID      string          `json:"parentWorkflowId"`
	CorrelationID string          `json:"correlationId"`
	Status        string          `json:"status"`
	Reason        string          `json:"reasonForIncompletion"`
	StartTime     int64           `json:"startTime"`
	EndTime       int64           `json:"endTime"`
	Input         json.RawMessage `json:"input"`
	Output        json.RawMessage `json:"output"`
	Tasks         []Task          `json:"tasks"`

	Variables  map[string]json.RawMessage `json:"variables"`
	Definition executedDefinition         `json:"workflowDefinition"`
}

// executedDefinition is the copy of its definition that an execution carries.
type executedDefinition struct {
	Metadata struct {
		Classifier string    `json:"classifier"`
		SDK        looseText `json:"agent_sdk"`
		AgentDef   *struct{} `json:"agentDef"`
	} `json:"metadata"`
	Tasks []executedStep `json:"tasks"`
}

// executedStep leaves out the definitions of children, which have variables of their own.
type executedStep struct {
	Inputs  map[string]looseText      `json:"inputParameters"`
	Loop    []executedStep            `json:"loopOver"`
	Default []executedStep            `json:"defaultCase"`
	Cases   map[string][]executedStep `json:"decisionCases"`
}

// IsAgent tells an agent from a plain workflow by the server's own rule.
func (e Execution) IsAgent() bool {
	metadata := e.Definition.Metadata
	if metadata.Classifier != "" {
		return metadata.Classifier == agentClassifier
	}
	return metadata.SDK != "" || metadata.AgentDef != nil
}

// Reads reports whether any step of this execution looks at the variable.
func (e Execution) Reads(variable string) bool {
	reference := looseText("${workflow.variables." + variable + "}")
	var reads func(executedStep) bool
	reads = func(step executedStep) bool {
		for _, input := range step.Inputs {
			if input == reference {
				return true
			}
		}
		nested := slices.Concat(step.Loop, step.Default)
		for _, steps := range step.Cases {
			nested = append(nested, steps...)
		}
		return slices.ContainsFunc(nested, reads)
	}
	return slices.ContainsFunc(e.Definition.Tasks, reads)
}

// Execution reads one execution with its own tasks.
func (c *Client) Execution(ctx context.Context, id string) (Execution, error) {
	return c.readExecution(ctx, id, true)
}

// ExecutionWithoutTasks is the smaller read.
func (c *Client) ExecutionWithoutTasks(ctx context.Context, id string) (Execution, error) {
	return c.readExecution(ctx, id, false)
}

func (c *Client) readExecution(ctx context.Context, id string, withTasks bool) (Execution, error) {
	request := get("workflow", id)
	request.Query = url.Values{"includeTasks": {strconv.FormatBool(withTasks)}}
	var execution Execution
	empty := false
	err := c.send(ctx, request, func(reply transport.Reply) error {
		var body []byte
		if err := transport.Bytes(&body)(reply); err != nil {
			return err
		}
		// Orkes answers some reads of a missing object with an empty 200.
		if empty = len(body) == 0; empty {
			return nil
		}
		execution = Execution{}
		if err := json.Unmarshal(body, &execution); err != nil {
			return err
		}
		if execution.ID == "" || execution.Status == "" {
			return errors.New("it is not an execution")
		}
		return nil
	})
	if empty || isNoExecution(err) {
		return Execution{}, ErrNoExecution
	}
	execution.Reason = c.Redact(execution.Reason)
	return execution, err
}

func isNoExecution(err error) bool {
	return isNotFound(err, "No such workflow found")
}

// looseText reads a field of a free-form object, which is text only where it matters to us.
type looseText string

func (t *looseText) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return nil
	}
	return json.Unmarshal(data, (*string)(t))
}

func firstText(texts ...looseText) string {
	return string(cmp.Or(texts...))
}
