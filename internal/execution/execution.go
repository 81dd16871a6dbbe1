// Package execution describes runs and their token usage in one vocabulary for both servers, and
// holds the logic that does not depend on which server it is.
package execution

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Status is where a run stands.
type Status string

// The statuses. Waiting needs a person or a signal; Paused was suspended by an operator.
const (
	Running   Status = "running"
	Waiting   Status = "waiting"
	Paused    Status = "paused"
	Completed Status = "completed"
	Rejected  Status = "rejected"
	Failed    Status = "failed"
	TimedOut  Status = "timed_out"
	Cancelled Status = "cancelled"
)

// Statuses lists every status.
var Statuses = []Status{Running, Waiting, Paused, Completed, Rejected, Failed, TimedOut, Cancelled}

// Finished reports a status that a run does not leave.
func (s Status) Finished() bool {
	return !slices.Contains([]Status{Running, Waiting, Paused}, s)
}

// Summary is a run without its content, so it is safe to show. What a server does not tell stays zero.
type Summary struct {
	ID            string
	Agent         string
	Status        Status
	CorrelationID string
	StartedAt     time.Time
	EndedAt       time.Time
}

// Execution is one run. Reason, Input, Output and OutputText may hold private data: put them in a
// message only if this provider started the run.
type Execution struct {
	Summary
	// Reason says why the run did not complete.
	Reason        string
	Input, Output json.RawMessage
	// OutputText is the agent's answer; see AnswerText.
	OutputText string
	// CutShort completes "the agent" if the run completed without a whole answer.
	CutShort string
	// Waits is what holds up an unfinished run, or any of its children.
	Waits []Wait
}

// Detail is a run with its steps, and the usage of its whole tree.
type Detail struct {
	Execution
	Steps []Step
	Usage Ledger
}

// Step is one task or host call of a run.
type Step struct {
	Name, Type, Status string
	// ChildID is the execution that the step started, if any.
	ChildID string
}

// WaitKind is what a run can wait for.
type WaitKind string

// The kinds of wait.
const (
	ForApproval WaitKind = "approval"
	ForInput    WaitKind = "input"
	ForSignal   WaitKind = "signal"
	ForWorker   WaitKind = "worker"
)

// Wait is one thing that a run waits for.
type Wait struct {
	Kind WaitKind
	// ExecutionID is the run that waits: the one asked about, or a child.
	ExecutionID string
	// Names are the tools, signals or worker tasks in question. They come from the agent's definition.
	Names []string
	// Details is the question or the tools' arguments, as JSON. It may hold private data.
	Details json.RawMessage
}

// String completes "the run waits for", without private data.
func (w Wait) String() string {
	names := strings.Join(w.Names, ", ")
	switch {
	case w.Kind == ForWorker:
		return "a worker to take the task " + names
	case w.Kind == ForSignal:
		return strings.TrimSpace("the signal " + names)
	case w.Kind == ForApproval && names != "":
		return "a person to approve " + names
	case w.Kind == ForApproval:
		return "a person's approval"
	case names != "":
		return "a person to answer " + names
	}
	return "a person's answer"
}

// DescribeWaits completes "the run waits for".
func DescribeWaits(waits []Wait) string {
	var parts []string
	for _, wait := range waits {
		if text := wait.String(); !slices.Contains(parts, text) {
			parts = append(parts, text)
		}
	}
	return strings.Join(parts, " and ")
}

// AnswerText gives a JSON string as its text, null as nothing, and any other value as JSON.
func AnswerText(answer json.RawMessage) string {
	var text string
	if json.Unmarshal(answer, &text) == nil {
		return text
	}
	return string(answer)
}

// NotFoundError means that the server itself says it has no such run.
type NotFoundError struct{ ID string }

func (e *NotFoundError) Error() string {
	return fmt.Sprintf("the server has no execution %q. Check the id and the server; old runs may have been pruned", e.ID)
}
