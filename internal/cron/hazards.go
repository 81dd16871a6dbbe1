package cron

import (
	"fmt"
	"iter"
	"strings"
	"time"
)

const (
	// warningYears is how far ahead a clock change is worth a warning.
	warningYears = 5
	// calendarYears is how long the calendar takes to repeat.
	calendarYears = 28
)

// CheckIn refuses an expression that never fires in the zone, or that the
// server cannot get past at one of the zone's clock changes.
func (e Expression) CheckIn(zone *time.Location) error {
	start := referenceDay.utc().In(zone)
	if _, ok := e.Next(start); !ok {
		return fmt.Errorf("%q %w in %s: a clock change always skips that time", e, ErrNever, zone)
	}
	for change := range clockChanges(start, calendarYears) {
		if change.shift < 0 && change.at.Minute() == 0 {
			break // this zone goes back to a whole hour, which the server handles
		}
		if change.shift < 0 && e.sticksAt(change) {
			return fmt.Errorf("%q %w, when the clocks of %s go back to %s. Choose a time outside that hour, or another zone",
				e, ErrRunaway, zone, change.at.Format("15:04 in January"))
		}
	}
	return nil
}

// sticksAt reports whether the server loops at a change that goes back to the
// middle of an hour. After that hour's last firing it steps to the next hour,
// lands across the change, and finds a firing that it has already made.
func (p pattern) sticksAt(change clockChange) bool {
	day := dateOf(change.at)
	if next, ok := p.nextDay(day); !ok || next != day || !p.hours.has(change.at.Hour()) {
		return false
	}
	stepsFrom := p.minutes.last() + 1
	if change.shift%time.Hour != 0 { // Lord Howe
		return stepsFrom < change.at.Minute()
	}
	return stepsFrom >= change.at.Minute() && stepsFrom < 60 // Chatham
}

// Warnings describes what the expression does in now's zone that its author
// probably did not mean.
func (e Expression) Warnings(now time.Time) []string {
	var warnings []string
	if n := e.seconds.count(); n > 1 {
		fields := strings.Fields(e.text)
		warnings = append(warnings, fmt.Sprintf("%q fires %d times in a minute, and each firing is a paid run. The first of six "+
			"fields is seconds; to fire once, write %q.", e, n, "0 "+strings.Join(fields[1:], " ")))
	}
	warnings = append(warnings, e.stepWarnings()...)
	// What fires in every hour keeps its rhythm through a clock change.
	if e.hours.count() < 24 {
		warnings = append(warnings, e.clockWarnings(now)...)
	}
	return warnings
}

func (e Expression) stepWarnings() []string {
	var warnings []string
	texts := strings.Fields(e.text)
	for i, f := range []field{second, minute, hour, dayOfMonth, month} {
		if i >= len(texts) {
			break
		}
		step, ok := strings.CutPrefix(texts[i], "*/")
		if n, err := f.number(step); ok && err == nil && n > f.max-f.min+1 {
			warnings = append(warnings, fmt.Sprintf("The step %s does not carry over from the %s field into the next, so it means just %s %d, "+
				"and %q fires more often than it seems to.", texts[i], f.name, f.name, f.min, e))
		}
	}
	return warnings
}

func (e Expression) clockWarnings(now time.Time) []string {
	var warnings []string
	warned := map[bool]bool{}
	for change := range clockChanges(now, warningYears) {
		skips := change.shift > 0
		if reading, ok := e.readingIn(change); ok && !warned[skips] {
			warned[skips] = true
			effect := "repeat %s, so it fires twice"
			if skips {
				effect = "skip %s, so it does not fire"
			}
			warnings = append(warnings, fmt.Sprintf("%q meets a clock change. The clocks of %s "+effect+" then. Choose another time of day, or UTC.",
				e, now.Location(), reading.Format("15:04 on 2 January 2006")))
		}
	}
	return warnings
}

// readingIn returns the first matching clock reading that the change skips or repeats.
func (p pattern) readingIn(change clockChange) (time.Time, bool) {
	_, offset := change.at.Zone()
	first := change.at.UTC().Add(time.Duration(offset)*time.Second - max(0, change.shift))
	for day, end := dateOf(first), first.Add(change.shift.Abs()); day.utc().Before(end); day++ {
		if t, ok := p.firstOn(day, first.Add(-time.Second)); ok && t.Before(end) {
			next, ok := p.nextDay(day)
			return t, ok && next == day
		}
	}
	return time.Time{}, false
}

type clockChange struct {
	at    time.Time
	shift time.Duration // negative when the clocks go back
}

func clockChanges(from time.Time, years int) iter.Seq[clockChange] {
	return func(yield func(clockChange) bool) {
		for t, end := from, from.AddDate(years, 0, 0); t.Before(end); {
			if _, last := t.ZoneBounds(); last.IsZero() {
				return
			}
			_, before := t.Zone()
			t = offsetEnd(t)
			if _, after := t.Zone(); after != before && !yield(clockChange{t, time.Duration(after-before) * time.Second}) {
				return
			}
		}
	}
}
