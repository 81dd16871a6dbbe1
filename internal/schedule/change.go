package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"terraform-provider-agentplane/internal/conductor"
	"terraform-provider-agentplane/internal/finding"
	"terraform-provider-agentplane/internal/transport"
)

// change moves one schedule from what the server holds to a spec.
type change struct {
	client  *conductor.Client
	spec    Spec
	pause   PauseRecord
	current *Observed // nil while there is no schedule

	// inDoubt means that a write was sent and no read has shown its effect.
	inDoubt bool
	paused  bool // by this change
}

// maxWrites allows one write, and a second if a read shows that the first was lost.
const maxWrites = 2

func (c *change) apply(ctx context.Context, options Options) error {
	if !options.AgentExists && (c.current == nil || c.current.Spec.Agent != c.spec.Agent) {
		if err := CheckAgent(ctx, c.client, c.spec.Agent); err != nil {
			return err
		}
	}
	var writeErr error
	for writes := 0; len(c.remaining()) > 0; writes++ {
		if writes == maxWrites {
			return c.notKept(writeErr)
		}
		existed := c.current != nil
		writeErr = c.write(ctx, writes > 0)
		if err := c.confirm(ctx, writeErr); err != nil {
			return err
		}
		if existed && c.current == nil {
			return errDeleted(c.spec.Name)
		}
	}
	return nil
}

// remaining names the arguments in which the server still differs from the spec.
func (c *change) remaining() []string {
	if c.current == nil {
		return []string{ArgName}
	}
	differences := c.spec.Differences(c.current.Spec)
	if paused, _ := wantedPause(c.spec.Paused, c.pause, c.current); paused != c.current.Paused {
		differences = append(differences, ArgPaused)
	}
	return differences
}

func (c *change) write(ctx context.Context, insist bool) error {
	paused, reason := wantedPause(c.spec.Paused, c.pause, c.current)
	c.paused = c.paused || paused && (c.current == nil || !c.current.Paused)
	var stored conductor.Schedule
	if c.current != nil {
		stored = c.current.stored
	}
	if c.current != nil && c.spec.Equal(c.current.Spec) {
		c.inDoubt = true
		if paused {
			return c.client.PauseSchedule(ctx, c.spec.Name, reason)
		}
		return c.client.ResumeSchedule(ctx, c.spec.Name)
	}
	stored, err := c.spec.toServer(stored)
	if err != nil {
		return err
	}
	stored.Paused, stored.PausedReason = paused, reason
	stored, told, err := c.client.SaveSchedule(ctx, stored, insist)
	if c.inDoubt = !told; told {
		c.current = fromServer(stored)
	}
	if status, ok := errors.AsType[*transport.StatusError](err); ok && c.current == nil && strings.Contains(strings.ToLower(status.Message), "name") {
		if advice := orkesNameAdvice(c.spec.Name); advice != "" {
			return fmt.Errorf("%w\n\n%s", err, advice)
		}
	}
	return err
}

// confirm learns what a write did, and returns an error if there is no point in going on. It reads
// back even after a refusal, which a gateway can send when the server has already acted.
func (c *change) confirm(ctx context.Context, writeErr error) error {
	if !c.inDoubt {
		return nil
	}
	status, answered := errors.AsType[*transport.StatusError](writeErr)
	refused := answered && status.Status < http.StatusInternalServerError && !status.Transient()
	current, readErr := ObserveNow(ctx, c.client, c.spec.Name)
	if readErr != nil {
		// Beside a read that fails too, a refusal is the best evidence there is.
		c.inDoubt = !refused && !errors.Is(writeErr, transport.ErrNotSent)
		return cmp.Or(writeErr, readErr)
	}
	c.inDoubt = false
	if writeErr != nil && c.current == nil && current != nil && !c.spec.Equal(current.Spec) {
		return errTaken(current) // someone else was faster
	}
	c.current = current
	// After a 500 the schedule may be stored and yet not queued to fire, so that error stands.
	if refused && len(c.remaining()) > 0 || answered && !refused && !status.Transient() {
		return writeErr
	}
	return nil
}

func (c *change) notKept(writeErr error) error {
	switch {
	case writeErr != nil:
		return writeErr
	case c.current == nil:
		return errors.New("the server accepted the schedule but does not have it. Check server_url, and any proxy before the server")
	}
	remaining := c.remaining()
	return finding.Errorf(remaining[0], "Server did not keep the schedule as sent",
		"The server accepted the schedule %q twice, and still holds something else for %s. It may not support that "+
			"(Orkes documents no also_at), or something else is writing this schedule.", c.spec.Name, strings.Join(remaining, ", "))
}

func (c *change) outcome() Outcome {
	record := PauseRecord{Enforced: c.spec.Paused != nil && *c.spec.Paused}
	record.Unmarked = record.Enforced && c.current != nil && c.current.PausedReason == "" && (c.paused || c.pause.owns(c.current))
	return Outcome{Observed: c.current, Pause: record}
}

// CheckAgent refuses a name that no agent on the server has.
func CheckAgent(ctx context.Context, client *conductor.Client, name string) error {
	target, err := client.ScheduleTarget(ctx, name)
	switch {
	case err != nil:
		return err
	case target == conductor.TargetMissing:
		return finding.Errorf(ArgAgent, "Agent does not exist",
			"The server has no agent %q, so every firing would fail. Check the name. If this configuration deploys the agent, "+
				"refer to its name attribute, so that Terraform deploys it first.", name)
	case target == conductor.TargetPlainWorkflow:
		return finding.Errorf(ArgAgent, "Not an agent", "%q is a plain workflow. Name an agent.", name)
	}
	return nil
}
