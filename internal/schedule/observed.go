package schedule

import (
	"cmp"
	"context"
	"time"

	"terraform-provider-agentplane/internal/conductor"
	"terraform-provider-agentplane/internal/cron"
)

// Observed is a schedule as the server holds it.
type Observed struct {
	// Spec is in the server's spelling, and leaves Paused nil.
	Spec         Spec
	Paused       bool
	PausedReason string

	stored conductor.Schedule
}

// Observe reads a schedule for a refresh; many calls share one request. It returns nil only if the
// server has proven that there is no such schedule.
func Observe(ctx context.Context, client *conductor.Client, name string) (*Observed, error) {
	return observed(client.RefreshSchedule(ctx, name))
}

// ObserveNow is Observe for a read that decides a write.
func ObserveNow(ctx context.Context, client *conductor.Client, name string) (*Observed, error) {
	return observed(client.GetSchedule(ctx, name))
}

// Refresh returns what a state that held prior should hold now: the server's values, in prior's
// spelling wherever they mean the same. A pause counts only if prior says what it wants.
func (o *Observed) Refresh(prior Spec) Spec {
	spec := o.Spec.SpelledLike(prior)
	if prior.Paused != nil {
		spec.Paused = new(o.Paused)
	}
	return spec
}

// Import returns the spec that configuration for this schedule would have. A running schedule leaves
// pausing to operators, and bounds that catchup makes void are left out.
func (o *Observed) Import() Spec {
	spec := o.Spec
	if o.Paused {
		spec.Paused = new(true)
	}
	if spec.Catchup {
		spec.StartAt, spec.EndAt = "", ""
	}
	return spec
}

func observed(stored conductor.Schedule, found bool, err error) (*Observed, error) {
	if err != nil || !found {
		return nil, err
	}
	return fromServer(stored), nil
}

func fromServer(stored conductor.Schedule) *Observed {
	timings := storedTimings(stored)
	for i := range timings {
		timings[i].Cron = markUnix(timings[i].Cron)
	}
	prompt, input := splitInput(stored.Run.Input)
	return &Observed{
		Spec: Spec{
			Name: stored.Name, Agent: stored.Run.Workflow,
			Timing: timings[0], AlsoAt: timings[1:],
			Prompt: prompt, Input: input,
			Description: stored.Description, CorrelationID: stored.Run.CorrelationID,
			Catchup: stored.Catchup, StartAt: formatMillis(stored.StartTime), EndAt: formatMillis(stored.EndTime),
		},
		Paused: stored.Paused, PausedReason: stored.PausedReason,
		stored: stored,
	}
}

// StoredTimings returns the schedule's expressions exactly as the server has them.
func (o *Observed) StoredTimings() []Timing { return storedTimings(o.stored) }

func storedTimings(stored conductor.Schedule) []Timing {
	crons := stored.Crons
	if len(crons) == 0 {
		crons = []conductor.ScheduleCron{{Cron: stored.Cron, Zone: stored.Zone}}
	}
	timings := make([]Timing, len(crons))
	for i, entry := range crons {
		timings[i] = Timing{Cron: entry.Cron, Zone: cmp.Or(entry.Zone, DefaultZone)}
	}
	return timings
}

// markUnix keeps five fields on the server, where they never fire, from passing for the same text
// in a configuration, where they are translated.
func markUnix(stored string) string {
	if cron.IsUnix(stored) {
		return stored + " # stored with five fields, which the server never fires"
	}
	return stored
}

// toServer writes the spec over a stored schedule, whose other fields stay.
func (s Spec) toServer(stored conductor.Schedule) (conductor.Schedule, error) {
	var crons []conductor.ScheduleCron
	for _, timing := range s.Timings() {
		expression, err := cron.Parse(timing.Cron)
		if err != nil {
			return stored, err
		}
		crons = append(crons, conductor.ScheduleCron{Cron: expression.String(), Zone: timing.Zone})
	}
	stored.Name, stored.Description = s.Name, s.Description
	stored.Cron, stored.Zone, stored.Crons = crons[0].Cron, crons[0].Zone, nil
	if len(crons) > 1 {
		stored.Crons = crons
	}
	stored.Catchup, stored.StartTime, stored.EndTime = s.Catchup, toMillis(s.StartAt), toMillis(s.EndAt)
	stored.Run.Retarget(s.Agent)
	stored.Run.CorrelationID = s.CorrelationID
	var err error
	stored.Run.Input, err = joinInput(s.Prompt, s.Input)
	return stored, err
}

func formatMillis(millis *int64) string {
	if millis == nil {
		return ""
	}
	return time.UnixMilli(*millis).UTC().Format(time.RFC3339Nano)
}

func toMillis(text string) *int64 {
	t, err := ParseInstant(text)
	if err != nil {
		return nil // Check lets only the empty text get here
	}
	return new(t.UnixMilli())
}
