package schedule

import (
	"context"
	"errors"
	"fmt"

	"terraform-provider-agentplane/internal/conductor"
	"terraform-provider-agentplane/internal/finding"
)

// ErrTaken marks the refusal of a name that another schedule holds.
var ErrTaken = errors.New("the name is taken")

// Options adjust Create and Update.
type Options struct {
	// Adopt lets Create take over a schedule that exists. If it is already as wanted, nothing is written.
	Adopt bool
	// AgentExists spares the read that proves it, for a caller that has just deployed or seen the agent.
	AgentExists bool
	// RunningBefore means that the plan saw the schedule running, and so showed no end of a pause.
	RunningBefore bool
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
	Pause    PauseRecord
	Warnings finding.List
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
		return Outcome{}, errTaken(current)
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
	keepsPause := options.RunningBefore && spec.Paused != nil && !*spec.Paused
	if keepsPause {
		spec.Paused = nil
	}
	change := change{client: client, spec: spec, pause: pause, current: current}
	if err := change.apply(ctx, options); err != nil {
		return Outcome{Observed: change.current, Pause: pause}, err
	}
	outcome := change.outcome()
	if keepsPause && change.current.Paused {
		outcome.Warnings.Warnf(ArgPaused, "Schedule stays paused", "%s, which the plan did not show, so this apply did not resume it. "+
			"The next plan shows it as drift.", change.current.describePause())
	}
	return outcome, nil
}

// Delete removes a schedule. One that is already gone is fine.
func Delete(ctx context.Context, client *conductor.Client, name string) error {
	return client.DeleteSchedule(ctx, name)
}

func errTaken(holder *Observed) error {
	return fmt.Errorf("%w: the server already has a schedule %q, for %q", ErrTaken, holder.Spec.Name, holder.Spec.Agent)
}

func errDeleted(name string) error {
	return finding.Errorf("", "Schedule was deleted", "Someone has deleted the schedule %q since the plan. Plan and apply again to create it.", name)
}
