package cron

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// maxBeforeLast is the largest n for which L-n stays inside February.
const maxBeforeLast = 27

// date is a day of the calendar, counted from 1 January 1970.
type date int64

const secondsPerDay = 24 * 60 * 60

// referenceDay starts searches whose answer must not depend on today's date.
var referenceDay = dateOf(time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC))

// dateOf returns the date that t's own clock shows.
func dateOf(t time.Time) date {
	y, m, d := t.Date()
	return date(time.Date(y, m, d, 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay)
}

// midnight is the start of the day in seconds, were its zone UTC.
func (d date) midnight() int64 { return int64(d) * secondsPerDay }
func (d date) utc() time.Time  { return time.Unix(d.midnight(), 0).UTC() }

// position places a date in its week and month.
type position struct {
	weekday   int // Monday is 1
	day, last int // of the month
}

const monday, friday = 1, 5

func (d date) position() position {
	t := d.utc()
	y, m, day := t.Date()
	return position{
		weekday: dayOfWeek.canonical(int(t.Weekday())),
		day:     day,
		last:    time.Date(y, m+1, 0, 0, 0, 0, 0, time.UTC).Day(),
	}
}

// monthDays is the day-of-month field.
type monthDays struct {
	plain       set
	beforeLast  set // L and L-n
	nearest     set // nW
	lastWorkday bool
}

func parseMonthDays(text string) (monthDays, error) {
	var m monthDays
	for _, term := range dayTerms(text, "LW") {
		if err := m.add(term); err != nil {
			return m, dayOfMonth.errorIn(text, err)
		}
	}
	return m, nil
}

func (m *monthDays) add(term string) error {
	switch {
	case term == "LW":
		m.lastWorkday = true
	case term == "L":
		m.beforeLast.add(0)
	case strings.Contains(term, "L"):
		digits, ok := strings.CutPrefix(term, "L-")
		n, err := strconv.ParseUint(digits, 10, 31)
		if !ok || err != nil || n == 0 {
			return errors.New("the last day is written L, n days before it L-n, and the last weekday LW")
		}
		if n > maxBeforeLast {
			return fmt.Errorf("%s falls outside a short month, which %w; the most is L-%d", term, ErrRunaway, maxBeforeLast)
		}
		m.beforeLast.add(int(n))
	case strings.HasSuffix(term, "W"):
		n, err := dayOfMonth.value(strings.TrimSuffix(term, "W"))
		m.nearest.add(n)
		return err
	default:
		days, err := dayOfMonth.parseTerm(term)
		m.plain |= days
		return err
	}
	return nil
}

func (m monthDays) has(p position) bool {
	if m.plain.has(p.day) || m.beforeLast.has(p.last-p.day) {
		return true
	}
	if p.weekday > friday {
		return false
	}
	if m.nearest.has(p.day) || m.lastWorkday && p.day == p.last {
		return true
	}
	switch p.weekday {
	case friday:
		return m.nearest.has(p.day+1) && p.day < p.last || m.lastWorkday && p.last-p.day <= 2
	case monday:
		// 1W on a Saturday moves forwards, to stay in its month.
		return m.nearest.has(p.day-1) || m.nearest.has(1) && p.day == 3
	}
	return false
}

// next returns the first matching day from d on.
func (m monthDays) next(d date) date {
	// The server's answer for nW depends in two cases on where its search stands.
	switch p := d.position(); {
	case p.weekday == friday && m.nearest.has(p.day+1):
		// From Friday the 30th it takes that day for 31W, even in a month of 30 days.
		return d
	case p.weekday == sunday && p.day == 2 && m.nearest.has(1):
		// From Sunday the 2nd it overlooks that 1W has moved to the 3rd.
		others := m
		others.nearest &^= 1 << 1
		if !others.has(p) && !others.has((d + 1).position()) {
			d += 2
		}
	}
	for !m.has(d.position()) {
		d++
	}
	return d
}

// weekDays is the day-of-week field.
type weekDays struct {
	plain set
	last  set    // dL
	nth   [5]set // d#n, by n-1
}

func parseWeekDays(text string) (weekDays, error) {
	var w weekDays
	for _, term := range dayTerms(strings.ToUpper(text), "L#") {
		if err := w.add(term); err != nil {
			return w, dayOfWeek.errorIn(text, err)
		}
	}
	return w, nil
}

func (w *weekDays) add(term string) error {
	if day, ok := strings.CutSuffix(term, "L"); ok {
		if day == "" {
			return errors.New("a day must come before L, as in FRIL for the last Friday of the month")
		}
		n, err := dayOfWeek.value(day)
		w.last.add(dayOfWeek.canonical(n))
		return err
	}
	if day, ordinal, ok := strings.Cut(term, "#"); ok {
		n, err := dayOfWeek.value(day)
		if err != nil {
			return err
		}
		week, err := dayOfWeek.number(ordinal)
		if err != nil || week < 1 {
			return errors.New("a number from 1 to 5 must follow #, as in TUE#2 for the second Tuesday of the month")
		}
		if week <= len(w.nth) {
			w.nth[week-1].add(dayOfWeek.canonical(n))
		}
		return nil
	}
	days, err := dayOfWeek.parseTerm(term)
	w.plain |= days
	return err
}

func (w weekDays) has(p position) bool {
	return w.plain.has(p.weekday) || w.nth[(p.day-1)/7].has(p.weekday) || w.last.has(p.weekday) && p.last-p.day < 7
}

// next returns the first matching day from d on. The field must not be empty.
func (w weekDays) next(d date) date {
	for !w.has(d.position()) {
		d++
	}
	return d
}

// dayTerms splits a day field. "?" stands for "*" when it is alone, or in a
// list that uses one of the field's special characters.
func dayTerms(text, special string) []string {
	terms := strings.Split(text, ",")
	for i, term := range terms {
		if term == "?" && (len(terms) == 1 || strings.ContainsAny(text, special)) {
			terms[i] = "*"
		}
	}
	return terms
}
