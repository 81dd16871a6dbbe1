package cron

import "time"

// maxRounds is how often the server's search moves on before it gives up.
const maxRounds = 366

// maxOffset bounds every zone's distance from UTC, in seconds.
const maxOffset = 18 * 60 * 60

// Next returns the first firing after the given time, in that time's location.
// A firing happens whenever the local clock reading matches, so a reading that
// a clock change skips does not fire, and one that it repeats fires twice.
func (e Expression) Next(after time.Time) (time.Time, bool) {
	day := dateOf(after)
	for range maxRounds {
		var ok bool
		if day, ok = e.nextDay(day); !ok {
			break
		}
		if t, ok := e.firstOn(day, after); ok {
			return t, true
		}
		day++
	}
	return time.Time{}, false
}

// nextDay lets each date field move d forwards until all three agree.
func (p pattern) nextDay(d date) (date, bool) {
	if p.weekDays == (weekDays{}) {
		return 0, false
	}
	for range maxRounds {
		moved := p.monthDays.next(p.nextMonth(p.weekDays.next(d)))
		if moved == d {
			return d, true
		}
		d = moved
	}
	return 0, false
}

func (p pattern) nextMonth(d date) date {
	for t := d.utc(); !p.months.has(int(t.Month())); d = dateOf(t) {
		t = time.Date(t.Year(), t.Month()+1, 1, 0, 0, 0, 0, time.UTC)
	}
	return d
}

// firstOn finds the first firing on a local day, trying in turn each offset
// from UTC that is in force around it.
func (p pattern) firstOn(day date, after time.Time) (time.Time, bool) {
	from := max(after.Unix()+1, day.midnight()-maxOffset)
	for limit := (day + 1).midnight() + maxOffset; from < limit; {
		t := time.Unix(from, 0).In(after.Location())
		_, offset := t.Zone()
		until := min(limit, offsetEnd(t).Unix())
		midnight := day.midnight() - int64(offset)
		if clock, ok := p.nextClock(int(max(0, from-midnight))); ok && midnight+int64(clock) < until {
			return time.Unix(midnight+int64(clock), 0).In(after.Location()), true
		}
		from = until
	}
	return time.Time{}, false
}

// offsetEnd returns a time after t before which t's offset does not change.
func offsetEnd(t time.Time) time.Time {
	_, end := t.ZoneBounds()
	switch {
	case end.IsZero():
		return t.AddDate(1, 0, 0)
	case !end.After(t):
		// Beyond its table of changes, Go ends a leap year's last period a day early.
		return t.Add(24 * time.Hour)
	}
	return end
}

// nextClock returns the first matching time of day from clock on, in seconds.
func (p pattern) nextClock(clock int) (int, bool) {
	for clock < secondsPerDay {
		h, m, s := clock/3600, clock/60%60, clock%60
		switch {
		case !p.hours.has(h):
			clock = (h + 1) * 3600
		case !p.minutes.has(m) || p.seconds.from(s) == 0:
			clock += 60 - s
		default:
			return clock - s + p.seconds.from(s).first(), true
		}
	}
	return 0, false
}
