package conductor

import (
	"context"
	"crypto/md5" //nolint:gosec // The server derives ids with it; nothing here rests on its strength.
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"

	"github.com/google/uuid"

	"terraform-provider-agentplane/internal/transport"
)

// The variables that a stop and a signal set.
const (
	StopVariable   = "_stop_requested"
	SignalVariable = "_signal_injection"
)

// ErrNotDeployed means that no agent has the name that a run was asked of.
var ErrNotDeployed = errors.New("no such agent")

// RunStart starts a deployed agent by name. The inline form would deploy over it.
type RunStart struct {
	Agent   string          `json:"name"`
	Prompt  string          `json:"prompt"`
	Context json.RawMessage `json:"context,omitempty"`
	// Key makes a repeat return the first run. The server also stores it as the correlation id.
	Key string `json:"idempotencyKey"`
}

// ExecutionID is the id that the server gives this run: Java's name-based UUID, which has no namespace.
func (s RunStart) ExecutionID() string {
	id := uuid.UUID(md5.Sum([]byte("agent:" + s.Agent + ":" + s.Key))) //nolint:gosec // See the import.
	id[6], id[8] = id[6]&0x0f|0x30, id[8]&0x3f|0x80
	return id.String()
}

// StartRun returns the id of the new execution. After an error, sent tells whether any attempt
// went out, in which case the run may exist.
func (c *Client) StartRun(ctx context.Context, start RunStart) (id string, sent bool, err error) {
	body, err := json.Marshal(start)
	if err != nil {
		return "", false, err
	}
	// The session's own requests come first, so that they do not count as an attempt.
	if used, err := c.connect(ctx, token{}); err != nil {
		return "", false, c.explain(err, used)
	}
	var wrote atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteHeaders: func() { wrote.Store(true) }})
	var started struct {
		ID string `json:"executionId"`
	}
	err = c.send(ctx, transport.Request{
		Method: http.MethodPost, Path: []string{"agent", "start"}, Body: body, Idempotent: true,
		// A repeat can meet the lock that the first attempt still holds.
		RetryIf: func(status *transport.StatusError) bool { return status.Says("Error acquiring lock") },
	}, func(reply transport.Reply) error {
		if err := transport.JSON(&started)(reply); err != nil || started.ID != "" {
			return err
		}
		return errors.New("it names no execution")
	})
	if isNotFound(err, "Agent not found") {
		return "", true, ErrNotDeployed
	}
	return started.ID, wrote.Load(), err
}

// RunStatus is the small read of an execution, for polling.
type RunStatus struct {
	Status string `json:"status"`
	Reason string `json:"reasonForIncompletion"`
	// Output is set once the run has finished.
	Output json.RawMessage `json:"output"`
	// Waiting leaves out children.
	Waiting bool `json:"isWaiting"`
}

// RunStatus reads where an execution stands.
func (c *Client) RunStatus(ctx context.Context, id string) (RunStatus, error) {
	var status RunStatus
	err := c.send(ctx, get("agent", id, "status"), func(reply transport.Reply) error {
		if err := transport.JSON(&status)(reply); err != nil || status.Status != "" {
			return err
		}
		return errors.New("it holds no status")
	})
	if isNoExecution(err) {
		return status, ErrNoExecution
	}
	status.Reason = c.Redact(status.Reason)
	return status, err
}

// Respond completes the execution's first waiting task. It is never repeated: a second copy would
// answer the next request.
func (c *Client) Respond(ctx context.Context, id string, body json.RawMessage) error {
	return c.send(ctx, transport.Request{Method: http.MethodPost, Path: []string{"agent", id, "respond"}, Body: body}, transport.Discard)
}

// Signal sets SignalVariable. The server takes no lock, so the write can be lost despite success.
func (c *Client) Signal(ctx context.Context, id, message string) error {
	body, err := json.Marshal(map[string]string{"message": message})
	if err != nil {
		return err
	}
	return c.send(ctx, transport.Request{Method: http.MethodPost, Path: []string{"agent", id, "signal"}, Body: body, Idempotent: true}, transport.Discard)
}

// RequestStop sets StopVariable, and can be lost like a signal.
func (c *Client) RequestStop(ctx context.Context, id string) error {
	return c.send(ctx, transport.Request{Method: http.MethodPost, Path: []string{"agent", id, "stop"}, Idempotent: true}, transport.Discard)
}

// Cancel terminates an execution and its children, unless it has completed. It would rewrite a failed
// one as terminated, so read the status first.
func (c *Client) Cancel(ctx context.Context, id, reason string) error {
	err := c.send(ctx, transport.Request{
		Method: http.MethodDelete, Path: []string{"agent", id, "cancel"}, Query: url.Values{"reason": {reason}}, Idempotent: true,
	}, transport.Discard)
	if _, completed := transport.AsStatus(err, http.StatusConflict); completed {
		return nil
	}
	return err
}

// ForgetOutage lets the next request through even if the server has just seemed down.
func (c *Client) ForgetOutage() { c.http.ForgetOutage() }
