package chidoriruns

import (
	"context"
	"net/http"
	"slices"

	"terraform-provider-agentplane/internal/chidori"
	"terraform-provider-agentplane/internal/execution"
	"terraform-provider-agentplane/internal/finding"
	"terraform-provider-agentplane/internal/transport"
)

// A leg is a run's way from one pause to the next. The request that starts it lasts as long as the
// leg, and the server bills a repeat of it, so each is sent once.

func (b *Backend) answer(ctx context.Context, paused chidori.Session, answer chidori.Answer) (chidori.Session, error) {
	// For ten minutes the server keeps the paused code itself, whichever agent it is.
	if answer.AllowSourceChange {
		if err := b.requireDefaultAgent(ctx, paused.ID, true); err != nil {
			return paused, err
		}
	}
	after, err := b.client.Resume(ctx, paused.ID, answer)
	if err != nil {
		return b.recoverLeg(ctx, paused, err)
	}
	return after, nil
}

func (b *Backend) decide(ctx context.Context, paused chidori.Session, decision chidori.Decision) (chidori.Session, error) {
	if err := b.requireDefaultAgent(ctx, paused.ID, decision.AllowSourceChange); err != nil {
		return paused, err
	}
	after, err := b.client.Decide(ctx, paused.ID, decision)
	if err != nil {
		return b.recoverLeg(ctx, paused, err)
	}
	return after, nil
}

func (b *Backend) signal(ctx context.Context, session chidori.Session, signal execution.Signal) (chidori.Delivery, error) {
	wakes := slices.Contains(session.AwaitedSignals(), signal.Name)
	if wakes {
		if err := b.requireDefaultAgent(ctx, session.ID, signal.AllowSourceChange); err != nil {
			return chidori.Delivery{}, err
		}
	}
	delivery, err := b.client.Signal(ctx, session.ID, chidori.Signal{
		Name: signal.Name, Payload: signal.Payload, From: signal.From, AllowSourceChange: signal.AllowSourceChange,
	})
	switch {
	case err == nil:
		return delivery, nil
	case !wakes:
		return delivery, legError(session.ID, err)
	}
	after, err := b.recoverLeg(ctx, session, err)
	return chidori.Delivery{Woken: &after}, err
}

// recoverLeg reads the outcome of a leg whose request failed. The server answers 500 when the agent
// throws, and a proxy can lose any reply.
func (b *Backend) recoverLeg(ctx context.Context, paused chidori.Session, cause error) (chidori.Session, error) {
	if chidori.MayHaveRun(cause) {
		now, err := b.client.Session(ctx, paused.ID)
		if err == nil && (now.Status != paused.Status || now.CallCount != paused.CallCount) {
			return now, nil
		}
	}
	return paused, legError(paused.ID, cause)
}

// legError is a finding, so that no caller takes it for an outage to wait out and then sends the leg again.
func legError(id string, cause error) error {
	if chidori.MayHaveRun(cause) {
		return finding.Errorf("", "The outcome is not known", "The request may have reached session %s, so it was not sent again. %s "+
			"Look at the session before you repeat it: the server would run it twice.\n\n%s", id, mayStillSpend(id), cause)
	}
	conflict, ok := transport.AsStatus(cause, http.StatusConflict)
	switch {
	case ok && conflict.Says("allow_source_change"):
		return finding.Errorf("", "The agent is not the one that paused",
			"Nothing was changed. The served file was edited or moved after session %s paused, or the session ran another file. "+
				"To go on with the edited code, set allow_source_change = true on the action; otherwise restore the file, or stop the session.", id)
	case ok:
		return finding.Errorf("", "The session cannot take this now", "Nothing was changed in session %s. The server says: %s", id, conflict.Message)
	}
	return finding.Errorf("", "The request was not taken", "Nothing was changed in session %s.\n\n%s", id, cause)
}

// requireDefaultAgent refuses to continue a session of another agent: the server does not store which
// one that was, and would run its default agent on the session's log. Its own check of the source
// usually prevents that, so a doubt matters only if the request waives that check.
func (b *Backend) requireDefaultAgent(ctx context.Context, id string, waived bool) error {
	var agents []chidori.Agent
	manifest, err := b.client.Manifest(ctx, id)
	if err == nil {
		agents, err = b.client.Agents(ctx)
	}
	switch {
	case err != nil && waived:
		return finding.Errorf("allow_source_change", "Cannot tell which agent the session ran",
			"Nothing was sent, because the server might continue session %s with another agent's code. A server that was started with a bare "+
				"file name cannot list its agents: start it with a path, such as ./agent.ts.\n\n%s", id, err)
	case slices.Contains(agents, chidori.Agent{Name: manifest.Agent(), Default: false}):
		return finding.Errorf("", "Chidori cannot continue this session",
			"Nothing was sent. Session %s ran %s, and the server continues sessions only with the file that it was started with. "+
				"Stop the session, and give an agent that pauses a server of its own.", id, manifest.Agent())
	}
	return nil
}
