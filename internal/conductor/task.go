package conductor

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
)

const (
	modelCallTask = "LLM_CHAT_COMPLETE"
	childTask     = "SUB_WORKFLOW"
	// UnknownModel stands in for the model of a call whose input the server does not return.
	UnknownModel = "unknown"
)

// Task is one step of an execution, without the conversation that it may carry.
type Task struct {
	ID          string `json:"taskId"`
	ExecutionID string `json:"workflowInstanceId"`
	Reference   string `json:"referenceTaskName"`
	Name        string `json:"taskDefName"`
	// Type is the task's name when a worker runs it.
	Type    string `json:"taskType"`
	Status  string `json:"status"`
	ChildID string `json:"subWorkflowId"`

	Input  taskInput `json:"inputData"`
	Output struct {
		Prompt     tokenCount `json:"promptTokens"`
		Completion tokenCount `json:"completionTokens"`
		Total      tokenCount `json:"tokenUsed"`
	} `json:"outputData"`
	// ExternalOutput is set when the output was too large to keep with the task.
	ExternalOutput string `json:"externalOutputPayloadStoragePath"`
	Definition     struct {
		Type  string    `json:"type"`
		Input taskInput `json:"inputParameters"`
	} `json:"workflowTask"`
}

type taskInput struct {
	Provider  looseText `json:"llmProvider"`
	Model     looseText `json:"model"`
	ChildName looseText `json:"subWorkflowName"`
	Tool      looseText `json:"_agent_tool_name"`

	ToolCalls      json.RawMessage `json:"tool_calls"`
	Question       json.RawMessage `json:"question"`
	ResponseSchema json.RawMessage `json:"response_schema"`
}

// tokenCount reads as the server's own sums do: a number or a numeric string, and otherwise zero.
type tokenCount int64

func (c *tokenCount) UnmarshalJSON(data []byte) error {
	if number, err := strconv.ParseFloat(strings.Trim(string(data), `"`), 64); err == nil {
		*c = tokenCount(number)
	}
	return nil
}

// IsModelCall reports a task that spends tokens.
func (t Task) IsModelCall() bool { return strings.EqualFold(t.Type, modelCallTask) }

// Model is the provider/model of a model call.
func (t Task) Model() string {
	model := firstText(t.Input.Model, t.Definition.Input.Model)
	if model == "" {
		return UnknownModel
	}
	return firstText(t.Input.Provider, t.Definition.Input.Provider) + "/" + model
}

// Kind is the task's type, with SIMPLE for any that a worker runs.
func (t Task) Kind() string { return cmp.Or(t.Definition.Type, t.Type) }

// IsForPerson reports a request for an approval or an answer.
func (t Task) IsForPerson() bool { return t.Type == "HUMAN" }

// AwaitsPerson reports a task that a response would complete.
func (t Task) AwaitsPerson() bool { return t.IsForPerson() && t.Status == "IN_PROGRESS" }

// AwaitsMessage reports a task that waits on the execution's message queue.
func (t Task) AwaitsMessage() bool {
	return t.Type == "PULL_WORKFLOW_MESSAGES" && t.Status == "IN_PROGRESS"
}

// AwaitsWorker reports a task that no worker has taken yet.
func (t Task) AwaitsWorker() bool { return t.Kind() == "SIMPLE" && t.Status == "SCHEDULED" }

// Unfinished reports a task that is queued or at work.
func (t Task) Unfinished() bool { return t.Status == "SCHEDULED" || t.Status == "IN_PROGRESS" }

// ResponseFields names what a waiting task expects in its response.
func (t Task) ResponseFields() []string {
	var schema struct {
		Properties map[string]json.RawMessage `json:"properties"`
	}
	if json.Unmarshal(t.Input.ResponseSchema, &schema) != nil {
		return nil
	}
	return slices.Sorted(maps.Keys(schema.Properties))
}

// ToolCall is a call that waits for approval.
type ToolCall struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"inputParameters"`
}

// ToolCalls lists what an approval would allow.
func (t Task) ToolCalls() []ToolCall {
	var calls []ToolCall
	if json.Unmarshal(t.Input.ToolCalls, &calls) != nil {
		return nil
	}
	return calls
}

// ChildName is the workflow that the task starts, if the task says.
func (t Task) ChildName() string { return string(t.Input.ChildName) }
