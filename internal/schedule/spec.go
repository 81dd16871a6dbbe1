// Package schedule holds a schedule as a user states it, its checks, and its lifecycle on the server.
package schedule

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"terraform-provider-agentplane/internal/cron"
)

// The names of the arguments, which findings carry as their field.
const (
	ArgName          = "name"
	ArgAgent         = "agent"
	ArgCron          = "cron"
	ArgTimezone      = "timezone"
	ArgAlsoAt        = "also_at"
	ArgPrompt        = "prompt"
	ArgInput         = "input"
	ArgDescription   = "description"
	ArgCorrelationID = "correlation_id"
	ArgCatchup       = "catchup"
	ArgStartAt       = "start_at"
	ArgEndAt         = "end_at"
	ArgPaused        = "paused"
)

// DefaultZone is the zone of a schedule that names none.
const DefaultZone = "UTC"

// Spec is a schedule in its author's spelling. An empty text is an argument left out.
type Spec struct {
	Name, Agent string
	Timing
	// AlsoAt holds further timings. One without a zone has the schedule's.
	AlsoAt []Timing

	Prompt string
	// Input is a JSON object with further keys for the run's input.
	Input                      string
	Description, CorrelationID string

	Catchup        bool
	StartAt, EndAt string
	// Paused is nil when pausing is left to operators.
	Paused *bool
}

// Timing is a cron expression and the zone that it is read in.
type Timing struct {
	Cron string `json:"cron"`
	Zone string `json:"timezone,omitempty"`
}

// TimingField names the cron or timezone of one of Timings, as "cron" or "also_at[0].cron".
func TimingField(index int, argument string) string {
	if index == 0 {
		return argument
	}
	return fmt.Sprintf("%s[%d].%s", ArgAlsoAt, index-1, argument)
}

// Timings returns the main timing and then the further ones, each with its zone.
func (s Spec) Timings() []Timing {
	timings := append([]Timing{s.Timing}, s.AlsoAt...)
	for i := range timings {
		timings[i].Zone = cmp.Or(timings[i].Zone, s.Zone, DefaultZone)
	}
	return timings
}

// Equal reports whether two specs describe the same schedule, however they spell it. Paused is not compared.
func (s Spec) Equal(other Spec) bool { return len(s.Differences(other)) == 0 }

// Differences names the arguments whose meaning differs, apart from Paused.
func (s Spec) Differences(other Spec) []string {
	var differences []string
	note := func(argument string, same bool) {
		if !same {
			differences = append(differences, argument)
		}
	}
	note(ArgName, s.Name == other.Name)
	note(ArgAgent, s.Agent == other.Agent)
	if a, b := s.Timings(), other.Timings(); !sameTimings(a, b) {
		note(ArgCron, sameCron(a[0].Cron, b[0].Cron))
		note(ArgTimezone, cron.SameZone(a[0].Zone, b[0].Zone))
		note(ArgAlsoAt, sameTimings(a[1:], b[1:]))
	}
	note(ArgPrompt, s.Prompt == other.Prompt)
	note(ArgInput, sameInput(s.Input, other.Input))
	note(ArgDescription, s.Description == other.Description)
	note(ArgCorrelationID, s.CorrelationID == other.CorrelationID)
	note(ArgCatchup, s.Catchup == other.Catchup)
	note(ArgStartAt, sameInstant(s.StartAt, other.StartAt))
	note(ArgEndAt, sameInstant(s.EndAt, other.EndAt))
	return differences
}

// SpelledLike returns s with the other's spelling wherever the two mean the same, so that a
// comparison of the texts shows only what really differs.
func (s Spec) SpelledLike(other Spec) Spec {
	if sameInput(s.Input, other.Input) {
		s.Input = other.Input
	}
	if sameInstant(s.StartAt, other.StartAt) {
		s.StartAt = other.StartAt
	}
	if sameInstant(s.EndAt, other.EndAt) {
		s.EndAt = other.EndAt
	}
	ours, theirs := s.Timings(), other.Timings()
	if sameTimings(ours, theirs) {
		s.Timing, s.AlsoAt = other.Timing, other.AlsoAt
		return s
	}
	for i := range min(len(ours), len(theirs)) {
		if sameCron(ours[i].Cron, theirs[i].Cron) {
			ours[i].Cron = theirs[i].Cron
		}
		if cron.SameZone(ours[i].Zone, theirs[i].Zone) {
			ours[i].Zone = theirs[i].Zone
		}
	}
	s.Timing, s.AlsoAt = ours[0], ours[1:]
	return s
}

// sameTimings ignores order, as the server does.
func sameTimings(a, b []Timing) bool {
	if len(a) != len(b) {
		return false
	}
	unmatched := slices.Clone(b)
	for _, timing := range a {
		i := slices.IndexFunc(unmatched, timing.same)
		if i < 0 {
			return false
		}
		unmatched = slices.Delete(unmatched, i, i+1)
	}
	return true
}

func (t Timing) same(other Timing) bool {
	return cron.SameZone(t.Zone, other.Zone) && sameCron(t.Cron, other.Cron)
}

var (
	sameCron    = sameBy(cron.Parse, cron.Expression.Equal)
	sameInstant = sameBy(ParseInstant, time.Time.Equal)
	sameInput   = sameBy(canonicalInput, func(a, b string) bool { return a == b })
)

// sameBy compares texts by meaning. One that cannot be read equals only itself.
func sameBy[T any](parse func(string) (T, error), equal func(T, T) bool) func(a, b string) bool {
	return func(a, b string) bool {
		if a == b {
			return true
		}
		x, errA := parse(a)
		y, errB := parse(b)
		return errA == nil && errB == nil && equal(x, y)
	}
}

// ParseInstant reads an RFC 3339 time. It keeps milliseconds, as the server does.
func ParseInstant(text string) (time.Time, error) {
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return t, fmt.Errorf(`%.60q is not an RFC 3339 time. Give the date, the time and its offset, `+
			`as in "2030-01-31T09:00:00+01:00" or "2030-01-31T08:00:00Z"`, text)
	}
	return t.Truncate(time.Millisecond), nil
}
