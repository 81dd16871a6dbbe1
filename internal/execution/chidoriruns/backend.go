// Package chidoriruns serves runs, their control and their token usage from a Chidori server.
package chidoriruns

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"terraform-provider-agentplane/internal/chidori"
	"terraform-provider-agentplane/internal/execution"
)

// Backend implements execution.Backend. An execution is a session.
type Backend struct {
	client *chidori.Client
}

var _ execution.Backend = (*Backend)(nil)

// New sends nothing.
func New(client *chidori.Client) *Backend {
	return &Backend{client: client}
}

// Get implements execution.Backend.
func (b *Backend) Get(ctx context.Context, id string) (execution.Detail, error) {
	session, err := b.session(ctx, id)
	if err != nil {
		return execution.Detail{}, err
	}
	// Only the list tells a session's time.
	listed, err := b.client.Sessions(ctx)
	if err != nil {
		return execution.Detail{}, err
	}
	if i := slices.IndexFunc(listed, func(s chidori.Session) bool { return s.ID == id }); i >= 0 {
		session.CreatedAt = listed[i].CreatedAt
	}
	checkpoint, err := b.client.Checkpoint(ctx, id)
	if err != nil {
		return execution.Detail{}, err
	}
	detail := execution.Detail{Execution: describe(session, checkpoint.Manifest.Agent()), Steps: steps(checkpoint.CallLog)}
	spendingOf(session, checkpoint).charge(&detail.Usage, map[callKey]bool{})
	return detail, nil
}

func (b *Backend) session(ctx context.Context, id string) (chidori.Session, error) {
	session, err := b.client.Session(ctx, id)
	if errors.Is(err, chidori.ErrNoSession) {
		return session, &execution.NotFoundError{ID: id}
	}
	return session, err
}

func statusOf(session chidori.Session) execution.Status {
	switch {
	case session.Denied():
		return execution.Rejected
	case session.Status == chidori.Completed:
		return execution.Completed
	case session.Status == chidori.Failed:
		return execution.Failed
	case session.Status == chidori.Cancelled:
		return execution.Cancelled
	case session.Status == chidori.Paused, session.Status == chidori.AwaitingApproval:
		return execution.Waiting
	}
	return execution.Running
}

func summarize(session chidori.Session, agent string) execution.Summary {
	return execution.Summary{ID: session.ID, Agent: agent, Status: statusOf(session), StartedAt: session.CreatedAt}
}

func describe(session chidori.Session, agent string) execution.Execution {
	described := execution.Execution{Summary: summarize(session, agent), Reason: session.Error, Input: session.Input, Waits: waits(session)}
	if session.Status == chidori.Completed {
		described.Output, described.OutputText = session.Output, execution.AnswerText(session.Output)
	}
	return described
}

func waits(session chidori.Session) []execution.Wait {
	wait := execution.Wait{ExecutionID: session.ID}
	var details struct {
		Prompt   *string         `json:"prompt,omitempty"`
		Details  string          `json:"details,omitempty"`
		Args     json.RawMessage `json:"args,omitempty"`
		Deadline *time.Time      `json:"deadline,omitempty"`
	}
	switch {
	case session.Status == chidori.AwaitingApproval:
		wait.Kind, wait.Names = execution.ForApproval, []string{session.PendingApproval.Target}
		details.Args = session.PendingApproval.Args
	case session.WaitsForAnswer():
		wait.Kind = execution.ForInput
		details.Prompt, details.Details = session.PendingPrompt, session.PendingDetails
	case session.AwaitedSignals() != nil:
		wait.Kind, wait.Names = execution.ForSignal, session.AwaitedSignals()
		details.Deadline = session.PendingSignalDeadline
	default:
		return nil
	}
	wait.Details, _ = json.Marshal(details) // It was all decoded from JSON.
	return []execution.Wait{wait}
}

// steps lists the calls in order. Sub-agents run inside the session, so no step has a child.
func steps(log []chidori.Record) []execution.Step {
	var listed []execution.Step
	for _, record := range chidori.BySeq(log) {
		step := execution.Step{Name: cmp.Or(record.Subject(), record.Function), Type: record.Function, Status: string(execution.Completed)}
		if record.Error != nil {
			step.Status = string(execution.Failed)
		}
		listed = append(listed, step)
	}
	return listed
}
