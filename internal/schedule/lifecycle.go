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

// ErrTaken marks the refusal of a name that another schedule holds.
var ErrTaken = errors.New("the name is taken")

// Options adjust Create and Update.
type Options struct {
	// Adopt lets Create take over a schedule that exists. If it is already as wanted, nothing is written.
	Adopt bool
	// AgentExists spares the read that proves it, for a caller that has just deployed or seen the agent.
	AgentExists bool
}

// Outcome is what Create or Update did. Made and Adopted hold beside an error too.
type Outcome struct {
	// Observed is the schedule afterwards. It may be nil beside an error.
	Observed *Observed
	// Made means that Create has, or for all we know may have, put a new schedule on the server. Record
	// it even after an error, or the next apply finds the name taken; a refresh drops it if it is not there.
	Made bool
	// Adopted means that the schedule was there before Create.
	Adopted bool
	// Pause is to be handed to the next Update.
	Pause PauseRecord
}

// Create saves a new schedule, in one read and one write, plus one read per agent.
func Create(ctx context.Context, client *conductor.Client, spec Spec, options Options) (Outcome, error) {
	if err := spec.Check().Err(); err != nil {
		return Outcome{}, err
	}
	current, err := ObserveNow(ctx, client, spec.Name)
	if err != nil {
		return Outcome{}, err
	}
	if current != nil && !options.Adopt {
		return Outcome{}, fmt.Errorf("%w: the server already has a schedule %q, for %q", ErrTaken, spec.Name, current.Spec.Agent)
	}
	change := change{client: client, spec: spec, current: current}
	err = change.apply(ctx, options)
	outcome := change.outcome()
	outcome.Adopted = current != nil
	outcome.Made = current == nil && (change.current != nil || change.inDoubt)
	return outcome, err
}

// Update brings a schedule to the spec, starting from what the server holds now rather than at the
// plan, so that a pause made since survives. It saves only if something differs.
func Update(ctx context.Context, client *conductor.Client, spec Spec, pause PauseRecord, options Options) (Outcome, error) {
	if err := spec.Check().Err(); err != nil {
		return Outcome{Pause: pause}, err
	}
	current, err := ObserveNow(ctx, client, spec.Name)
	if err != nil {
		return Outcome{Pause: pause}, err
	}
	if current == nil {
		return Outcome{Pause: pause}, errDeleted(spec.Name)
	}
	change := change{client: client, spec: spec, pause: pause, current: current}
	if err := change.apply(ctx, options); err != nil {
		return Outcome{Observed: change.current, Pause: pause}, err
	}
	return change.outcome(), nil
}

// Delete removes a schedule. One that is already gone is fine.
func Delete(ctx context.Context, client *conductor.Client, name string) error {
	return client.DeleteSchedule(ctx, name)
}

func errDeleted(name string) error {
	return finding.Errorf("", "Schedule was deleted", "Someone has deleted the schedule %q since the plan. Plan and apply again to create it.", name)
}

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
		if err := checkAgent(ctx, c.client, c.spec.Agent); err != nil {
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
	if c.inDoubt = !told && !isRefusal(err); told {
		c.current = fromServer(stored)
	}
	if status, ok := errors.AsType[*transport.StatusError](err); ok && c.current == nil && strings.Contains(strings.ToLower(status.Message), "name") {
		if advice := orkesNameAdvice(c.spec.Name); advice != "" {
			return fmt.Errorf("%w\n\n%s", err, advice)
		}
	}
	return err
}

// isRefusal reports a write that certainly had no effect.
func isRefusal(err error) bool {
	status, answered := errors.AsType[*transport.StatusError](err)
	return answered && status.Status < http.StatusInternalServerError && status.Attempts < 2 || errors.Is(err, transport.ErrNotSent)
}

// confirm learns what a write did, and returns an error if there is no point in going on.
func (c *change) confirm(ctx context.Context, writeErr error) error {
	if !c.inDoubt {
		return writeErr
	}
	current, readErr := ObserveNow(ctx, c.client, c.spec.Name)
	if readErr == nil {
		c.current, c.inDoubt = current, false
	}
	status, answered := errors.AsType[*transport.StatusError](writeErr)
	if answered && !status.Transient() || readErr != nil {
		return cmp.Or(writeErr, readErr)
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

func checkAgent(ctx context.Context, client *conductor.Client, name string) error {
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
