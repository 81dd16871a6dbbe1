package replay

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"terraform-provider-agentplane/internal/chidori"
	"terraform-provider-agentplane/internal/finding"
)

// cleanupTimeout keeps Ctrl-C prompt when the server does not answer a cancellation.
const cleanupTimeout = 8 * time.Second

// Check is one replay and what it must give.
type Check struct {
	Fixture Fixture
	// Agent is the file to run. The default is the one that the fixture ran, or else the served one.
	Agent string
	// ExpectedOutput replaces the fixture's output.
	ExpectedOutput json.RawMessage
	// AcceptedHashes are those of edited source files that someone has reviewed.
	AcceptedHashes []string
}

// Result is a replay that matched.
type Result struct {
	SessionID string
	Output    json.RawMessage
	// Warnings say what the replay could not check.
	Warnings finding.List
}

// Validate finds what would make the check fail whatever the code does.
func (c Check) Validate() error {
	if c.ExpectedOutput == nil && c.Fixture.Output == nil {
		return finding.Errorf("expected_output", "The checkpoint holds no output",
			"Chidori's SDKs save a checkpoint without the run's output, so there is nothing to compare with. "+
				"Set expected_output, or save the session with the agentplane_save_checkpoint action.")
	}
	return nil
}

// Run replays the fixture against the code that the server has now. Any difference is a finding.
func (c Check) Run(ctx context.Context, client *chidori.Client) (Result, error) {
	if err := c.Validate(); err != nil {
		return Result{}, err
	}
	session, err := c.replay(ctx, client)
	if err != nil {
		return Result{}, err
	}
	if session.Status != chidori.Completed {
		return Result{}, c.unfinished(ctx, client, session)
	}
	replayed, err := client.Checkpoint(ctx, session.ID)
	if err != nil {
		return Result{}, err
	}
	if difference := compareLogs(c.Fixture.CallLog, replayed.CallLog); difference != "" {
		return Result{}, c.differs("The replay diverged", session.ID, difference)
	}
	expected := c.ExpectedOutput
	if expected == nil {
		expected = c.Fixture.Output
	}
	difference, err := compareOutputs(expected, session.Output)
	if err != nil {
		return Result{}, err
	}
	if difference != "" {
		return Result{}, c.differs("The replay gave another output", session.ID, "Every call matched, but the output differs:\n\n"+difference)
	}
	if err := compareSources(c.Fixture.Checkpoint, replayed, c.AcceptedHashes); err != nil {
		return Result{}, err
	}
	return Result{SessionID: session.ID, Output: session.Output, Warnings: unchecked(c.Fixture.CallLog)}, nil
}

func (c Check) replay(ctx context.Context, client *chidori.Client) (chidori.Session, error) {
	start := chidori.Start{
		SessionID:  newSessionID(c.Fixture.CallLog),
		Input:      c.Fixture.Input,
		ReplayFrom: guarded(c.Fixture.CallLog),
		// A call that gets past the guards can then reach no tool and no network.
		PolicyProfile: "untrusted",
	}
	var err error
	if c.Agent != "" {
		start.Agent, err = chidori.AgentFile(c.Agent)
	} else if recorded, unnameable := chidori.AgentFile(c.Fixture.Manifest.Agent()); unnameable == nil {
		start.Agent = recorded
	}
	if err == nil {
		err = client.Connect(ctx)
	}
	if err != nil {
		return chidori.Session{}, err
	}

	session, err := client.Create(ctx, start)
	switch {
	case errors.Is(err, chidori.ErrNoAgent):
		return session, finding.Errorf("agent", "The server has no such agent",
			"The replay needs %s beside the file that the server was started with. If it has another name now, set agent to that.", start.Agent)
	case !chidori.MayHaveRun(err):
		return session, err
	}
	if stored, lookErr := client.Session(ctx, start.SessionID); lookErr == nil {
		return stored, nil
	}
	return session, finding.Errorf("", "The replay did not finish",
		"Session %s gave no result. Chidori cannot stop code that is running, so it may still be; "+
			"only a server with CHIDORI_REPLAY_STRICT=1 is sure to spend nothing on it.\n\n%s", start.SessionID, err)
}

// unfinished explains a replay that failed or paused.
func (c Check) unfinished(ctx context.Context, client *chidori.Client, session chidori.Session) error {
	if session.Status.Finished() {
		if divergence := explainDivergence(c.Fixture.CallLog, session.Error); divergence != "" {
			return c.differs("The replay diverged", session.ID, divergence)
		}
		return c.differs("The replay failed", session.ID, "The recorded run completed, but the agent now fails: "+session.Error)
	}
	// Left paused, it could go on live when a signal times out.
	cleanup, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	difference := "The agent now waits for an answer, an approval or a signal that the recording does not hold."
	if _, err := client.Cancel(cleanup, session.ID, chidori.Cancellation{Reason: "The replay paused"}); err != nil {
		difference += " Stop the session, since that failed here: " + err.Error()
	}
	return c.differs("The replay diverged", session.ID, difference)
}

func (c Check) differs(summary, sessionID, difference string) error {
	advice := "If the change is meant, run the agent and save a new checkpoint."
	if slices.ContainsFunc(c.Fixture.CallLog, func(r chidori.Record) bool { return r.Error != nil }) {
		advice += " The recording also holds a call that failed, which Chidori replays as a null result, so it may differ even under unchanged code."
	}
	return finding.Errorf("", summary, "%s\n\n%s The replay is session %s.", difference, advice, sessionID)
}
