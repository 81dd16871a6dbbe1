package conductor

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/tmaxmax/go-sse"

	"terraform-provider-agentplane/internal/transport"
)

// maxEventBytes allows for an event that carries a tool's whole result.
const maxEventBytes = 16 << 20

// RunEvent is what the stream says of a run or a child, without arguments or results.
type RunEvent struct {
	// ID is where a later connection can resume.
	ID          string    `json:"-"`
	Type        string    `json:"type"`
	ExecutionID string    `json:"executionId"`
	Tool        looseText `json:"toolName"`
	// Content is the task's reference in a thinking event.
	Content   looseText `json:"content"`
	Guardrail looseText `json:"guardrailName"`
}

// IsLast reports the end of the event's execution. Other errors are those of a task, which may be retried.
func (e RunEvent) IsLast() bool {
	return e.Type == "done" || e.Type == "error" && e.Tool == "workflow"
}

// RunEvents follows one connection to a run's stream, from the event after lastID. The events live in
// one node's memory, so the stream may stay silent, and it may never end.
func (c *Client) RunEvents(ctx context.Context, id, lastID string, visit func(RunEvent)) error {
	request := get("agent", "stream", id)
	request.EventStream = true
	request.Header = http.Header{"Accept": {"text/event-stream"}}
	if lastID != "" {
		request.Header.Set("Last-Event-ID", lastID)
	}
	return c.send(ctx, request, func(reply transport.Reply) error {
		for frame, err := range sse.Read(reply.Body, &sse.ReadConfig{MaxEventSize: maxEventBytes}) {
			if err != nil {
				return err
			}
			event := RunEvent{ID: frame.LastEventID}
			if json.Unmarshal([]byte(frame.Data), &event) == nil {
				visit(event)
			}
		}
		return nil
	})
}
