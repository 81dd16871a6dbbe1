package chidori

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/tmaxmax/go-sse"

	"terraform-provider-agentplane/internal/transport"
)

// maxEventBytes leaves room for a call record with a long prompt or a large HTTP reply.
const maxEventBytes = 64 << 20

// The types of Event.
const (
	EventCall        = "call"
	EventPromptStart = "prompt_start"
	EventPromptDelta = "prompt_delta"
	EventPromptEnd   = "prompt_end"
	// EventPaused is a wait for a signal. The stream stays open.
	EventPaused = "paused"
)

// Event is one step of a streamed run. It leaves out what was asked and answered.
type Event struct {
	Type string `json:"-"`
	Seq  uint64 `json:"seq"`

	// Function, Usage and Error belong to a call, Model to the start of a prompt.
	Function string `json:"function"`
	Usage    *Usage `json:"token_usage"`
	Error    string `json:"error"`
	Model    string `json:"model"`

	// AwaitedSignals belongs to a pause.
	AwaitedSignals []string `json:"pending_signal_names"`
}

// Stream runs the default agent, and reports its steps, until it ends or waits for an answer or an
// approval. This connection supervises the run: if it drops, the server never stores the outcome.
func (c *Client) Stream(ctx context.Context, start Start, report func(Event)) error {
	if start.Agent != "" || start.ReplayFrom != nil {
		return errors.New("a run with an agent or a log to replay cannot be streamed: the server would ignore them and run its default agent")
	}
	request, err := post(start, "sessions", "stream")
	if err != nil {
		return err
	}
	request.EventStream = true
	return c.send(ctx, request, func(reply transport.Reply) error {
		for frame, err := range sse.Read(reply.Body, &sse.ReadConfig{MaxEventSize: maxEventBytes}) {
			switch {
			case err != nil:
				return err
			case frame.Type == "done":
				return nil
			case frame.Data == "":
				continue
			}
			event := Event{Type: frame.Type}
			if err := json.Unmarshal([]byte(frame.Data), &event); err != nil {
				return err
			}
			event.Error = c.safe(event.Error)
			report(event)
		}
		return errors.New("the event stream ended before the run did")
	})
}
