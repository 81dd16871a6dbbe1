package chidori

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"terraform-provider-agentplane/internal/transport"
)

// Status is a session's state, in the server's words.
type Status string

// The last three are final.
const (
	Running          Status = "running"
	Paused           Status = "paused"
	AwaitingApproval Status = "awaitingapproval"
	Completed        Status = "completed"
	Failed           Status = "failed"
	Cancelled        Status = "cancelled"
)

// Finished reports a status that the session does not leave by itself.
func (s Status) Finished() bool {
	return s == Completed || s == Failed || s == Cancelled
}

// ListLimit is where the server's list stops, without saying so.
const ListLimit = 200

// Session is one run of an agent. Its pending fields can be stale, so read them through its methods.
type Session struct {
	ID string `json:"id"`
	// RunID is empty if the run threw before its first pause, and its call log is then lost.
	RunID     string          `json:"run_id"`
	Status    Status          `json:"status"`
	Input     json.RawMessage `json:"input"`
	Output    json.RawMessage `json:"output"`
	Error     string          `json:"error"`
	CallCount int             `json:"call_count"`
	// CreatedAt is when the session first paused or ended, or began if it was streamed. Only the list has it.
	CreatedAt time.Time `json:"created_at"`

	PendingSeq            uint64     `json:"pending_seq"`
	PendingPrompt         *string    `json:"pending_prompt"`
	PendingDetails        string     `json:"pending_details"`
	PendingSignalName     string     `json:"pending_signal_name"`
	PendingSignalNames    []string   `json:"pending_signal_names"`
	PendingSignalDeadline *time.Time `json:"pending_signal_deadline"`
	PendingApproval       struct {
		// Target is the kind of call, such as workspace:write.
		Target string          `json:"target"`
		Args   json.RawMessage `json:"args"`
	} `json:"pending_approval"`
}

// WaitsForAnswer reports a pause at chidori.input().
func (s Session) WaitsForAnswer() bool {
	return s.Status == Paused && s.PendingPrompt != nil && s.PendingSignalName == ""
}

// AwaitedSignals lists the signals that would wake the session, if it waits for any.
func (s Session) AwaitedSignals() []string {
	switch {
	case s.Status != Paused || s.PendingSignalName == "":
		return nil
	case !slices.Contains(s.PendingSignalNames, s.PendingSignalName): // An approve sets the single name only.
		return []string{s.PendingSignalName}
	}
	return s.PendingSignalNames
}

// Denied reports a session that ended because an operator refused a call.
func (s Session) Denied() bool {
	return s.Status == Failed && strings.HasPrefix(s.Error, "policy: `") && strings.HasSuffix(s.Error, "` denied by operator")
}

// InputRefused reports a session whose input did not fit the agent's schema.
func (s Session) InputRefused() bool {
	return s.Status == Failed && strings.HasPrefix(s.Error, "JavaScript exception: InputValidationError: invalid input:")
}

// Session reads one session.
func (c *Client) Session(ctx context.Context, id string) (Session, error) {
	var session Session
	err := c.sendAbout(ctx, id, get(), c.readSession(&session))
	return session, err
}

// Sessions lists at most the newest ListLimit sessions, newest first, without input, output or approval.
// A server that keeps its sessions in memory lists them all.
func (c *Client) Sessions(ctx context.Context) ([]Session, error) {
	var reply struct {
		Sessions []Session `json:"sessions"`
	}
	if err := c.send(ctx, get("sessions"), expect(&reply, func() bool { return reply.Sessions != nil })); err != nil {
		return nil, err
	}
	for i := range reply.Sessions {
		reply.Sessions[i].Error = c.safe(reply.Sessions[i].Error)
	}
	slices.SortStableFunc(reply.Sessions, func(a, b Session) int { return b.CreatedAt.Compare(a.CreatedAt) })
	return reply.Sessions, nil
}

// Agent is a file that the server can run.
type Agent struct {
	Name string `json:"name"`
	// Default marks the one that the server was started with.
	Default bool `json:"default"`
}

// Agents lists the files beside the served one. It fails if the server was given a bare file name.
func (c *Client) Agents(ctx context.Context) ([]Agent, error) {
	var reply struct {
		Agents []Agent `json:"agents"`
	}
	err := c.send(ctx, get("agents"), expect(&reply, func() bool { return reply.Agents != nil }))
	return reply.Agents, err
}

var agentName = regexp.MustCompile(`^[A-Za-z0-9._-]{1,124}\.ts$`)

// AgentFile gives the file that an agent's name stands for, with or without its .ts. It fails if a
// request could not name that file.
func AgentFile(name string) (string, error) {
	file := strings.TrimSuffix(strings.TrimSpace(name), ".ts") + ".ts"
	if !agentName.MatchString(file) {
		return file, fmt.Errorf(`%q is not the name of a file beside the served one, such as "triage.ts". `+
			`It takes letters, digits, ".", "_" and "-", and no folder`, name)
	}
	return file, nil
}

// sendAbout makes a request whose path lies below one session.
func (c *Client) sendAbout(ctx context.Context, id string, request transport.Request, read transport.Reader) error {
	if err := CheckID(id); err != nil {
		return err
	}
	request.Path = append([]string{"sessions", id}, request.Path...)
	return aboutSession(id, c.send(ctx, request, read))
}

func (c *Client) readSession(session *Session) transport.Reader {
	return func(reply transport.Reply) error {
		err := expect(session, func() bool { return session.ID != "" && session.Status != "" })(reply)
		session.Error = c.safe(session.Error)
		return err
	}
}
