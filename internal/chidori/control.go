package chidori

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"terraform-provider-agentplane/internal/transport"
)

// Start is a request for a new session.
type Start struct {
	// SessionID must be new: the server runs a used one again and overwrites it.
	SessionID string          `json:"session_id"`
	Input     json.RawMessage `json:"input"`
	// Agent is a file beside the served one, or empty for the served one.
	Agent         string `json:"agent,omitempty"`
	PolicyProfile string `json:"policy_profile,omitempty"`
	// ReplayFrom answers the agent's calls from a log.
	ReplayFrom []Record `json:"replay_from,omitzero"`
}

// Create runs an agent until it first pauses or ends. A run that fails is a session, not an error.
// As for every call that runs code, a deadline on the context replaces the usual timeout.
func (c *Client) Create(ctx context.Context, start Start) (Session, error) {
	request, err := post(start, "sessions")
	if err != nil {
		return Session{}, err
	}
	_, request.Untimed = ctx.Deadline()
	var session Session
	err = c.send(ctx, request, c.readSession(&session))
	if missing, ok := transport.AsStatus(err, http.StatusNotFound); ok && missing.Says("agent '"+start.Agent+"' not found") {
		return session, fmt.Errorf("%w: %s", ErrNoAgent, missing.Message)
	}
	if refusal, ok := transport.AsStatus(err, http.StatusBadRequest); ok {
		// Input that does not fit the agent's schema is a 400 that carries the failed session.
		var reply struct {
			Session Session `json:"session"`
		}
		if json.Unmarshal(refusal.Body, &reply) == nil && reply.Session.ID == start.SessionID {
			reply.Session.Error = c.safe(reply.Session.Error)
			return reply.Session, nil
		}
	}
	return session, err
}

// Answer is the reply to a chidori.input() pause.
type Answer struct {
	Response          string `json:"response"`
	AllowSourceChange bool   `json:"allow_source_change"`
}

// Resume answers a question and runs on to the next pause or the end. The server also accepts it on
// a signal pause, and then fails the session: check WaitsForAnswer first.
func (c *Client) Resume(ctx context.Context, id string, answer Answer) (Session, error) {
	var session Session
	err := runLeg(ctx, c, id, "resume", answer, c.readSession(&session))
	return session, err
}

// Decision is the reply to a call that awaits approval.
type Decision struct {
	Allow             bool
	AllowSourceChange bool
}

// Decide allows the call and runs on, or denies it, which fails the session.
func (c *Client) Decide(ctx context.Context, id string, decision Decision) (Session, error) {
	body := struct {
		Decision          string `json:"decision"`
		AllowSourceChange bool   `json:"allow_source_change"`
	}{"deny", decision.AllowSourceChange}
	if decision.Allow {
		body.Decision = "allow"
	}
	var session Session
	err := runLeg(ctx, c, id, "approve", body, c.readSession(&session))
	return session, err
}

// Signal is a named message to a session.
type Signal struct {
	Name              string          `json:"name"`
	Payload           json.RawMessage `json:"payload,omitempty"`
	From              json.RawMessage `json:"from,omitempty"`
	AllowSourceChange bool            `json:"allow_source_change"`
}

// Delivery is what became of a signal.
type Delivery struct {
	// Woken is the session after it took the signal and ran on. It is nil if the signal was queued.
	Woken *Session
	// Live says that the queue is that of a streamed run, which takes the signal at once if it waits for it.
	Live bool
}

// Signal wakes a session that waits for the signal, and otherwise queues it.
func (c *Client) Signal(ctx context.Context, id string, signal Signal) (Delivery, error) {
	var delivery Delivery
	err := runLeg(ctx, c, id, "signal", signal, func(reply transport.Reply) error {
		var session Session
		if err := c.readSession(&session)(reply); err != nil {
			return err
		}
		if reply.Status == http.StatusAccepted {
			delivery.Live = session.Status == "delivered_live"
		} else {
			delivery.Woken = &session
		}
		return nil
	})
	return delivery, err
}

// Cancellation is a request to mark a session cancelled.
type Cancellation struct {
	Reason string `json:"reason,omitempty"`
	// Compensate also runs the undo steps that the agent registered.
	Compensate bool `json:"compensate"`
}

// Rollback is how the undo steps of a cancelled session went.
type Rollback struct {
	Ran      bool `json:"ran"`
	Outcomes []struct {
		Name  string `json:"name"`
		Error string `json:"error"`
	} `json:"outcomes"`
	// Note or Error says why they did not run.
	Note  string `json:"note"`
	Error string `json:"error"`
}

// Cancel marks a session cancelled. Code that is running goes on. On a failed session the server
// overwrites the error, so look first.
func (c *Client) Cancel(ctx context.Context, id string, cancellation Cancellation) (Rollback, error) {
	request, err := post(cancellation, "cancel")
	if err != nil {
		return Rollback{}, err
	}
	var reply struct {
		Status   Status   `json:"status"`
		Rollback Rollback `json:"compensation"`
	}
	err = c.sendAbout(ctx, id, request, expect(&reply, func() bool { return reply.Status == Cancelled }))
	rollback := reply.Rollback
	rollback.Error = c.safe(rollback.Error)
	for i := range rollback.Outcomes {
		rollback.Outcomes[i].Error = c.safe(rollback.Outcomes[i].Error)
	}
	return rollback, err
}

// runLeg makes a request that can run the agent on to its next pause.
func runLeg[T any](ctx context.Context, c *Client, id, route string, body T, read transport.Reader) error {
	request, err := post(body, route)
	if err != nil {
		return err
	}
	_, request.Untimed = ctx.Deadline()
	return c.sendAbout(ctx, id, request, read)
}
