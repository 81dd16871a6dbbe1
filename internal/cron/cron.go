// Package cron reads cron expressions and time zones as Conductor's scheduler
// does, and computes when they fire.
//
// The server's dialect has six fields, seconds first. Five fields are read as
// Unix cron and translated.
package cron

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
)

// MaxLength is the longest expression that Parse reads, in bytes. Listing
// every value of every field takes about 600.
const MaxLength = 2048

var (
	// ErrNever marks a well-formed expression whose date never comes.
	ErrNever = errors.New("never fires")
	// ErrRunaway marks an expression that the server cannot get past.
	ErrRunaway = errors.New("can make the server start a run about every second, without end")
)

var macros = map[string]string{
	"@yearly":   "0 0 0 1 1 *",
	"@annually": "0 0 0 1 1 *",
	"@monthly":  "0 0 0 1 * *",
	"@weekly":   "0 0 0 * * 0",
	"@daily":    "0 0 0 * * *",
	"@midnight": "0 0 0 * * *",
	"@hourly":   "0 0 * * * *",
}

// Expression is a valid cron expression.
type Expression struct {
	pattern
	text string
}

// pattern holds the clock readings that match. Equal patterns fire together.
type pattern struct {
	seconds, minutes, hours, months set
	monthDays                       monthDays
	weekDays                        weekDays
}

// Parse reads the server's six fields, one of its macros, or the five fields of
// Unix cron. The error gives the cause and, if there is one, a corrected form.
func Parse(text string) (Expression, error) {
	if len(text) > MaxLength {
		return Expression{}, fmt.Errorf("the cron expression is %d bytes long; the limit is %d", len(text), MaxLength)
	}
	e, err := parse(text)
	if err != nil {
		return Expression{}, explain(text, err)
	}
	return e, nil
}

// ParseStored reads an expression found on the server, which saves five fields
// without complaint and then never fires them.
func ParseStored(text string) (Expression, error) {
	if IsUnix(text) {
		return Expression{}, fmt.Errorf("%q %w: it has five fields and the server needs six", text, ErrNever)
	}
	return Parse(text)
}

// String returns the expression in the server's dialect.
func (e Expression) String() string { return e.text }

// Equal reports whether both expressions select the same values in every field,
// however they spell them.
func (e Expression) Equal(other Expression) bool { return e.pattern == other.pattern }

func parse(text string) (Expression, error) {
	fields := serverFields(text)
	if IsUnix(text) {
		var err error
		if fields, err = fromUnix(unixFields(text)); err != nil {
			return Expression{}, err
		}
	}
	e := Expression{text: strings.Join(fields, " ")}
	if expansion, ok := macros[strings.ToLower(e.text)]; ok {
		fields = strings.Fields(expansion)
	}
	if len(fields) != 6 {
		return Expression{}, fmt.Errorf("it needs five fields (minute, hour, day of month, month, day of week) "+
			"or six (seconds first), and has %d", len(fields))
	}
	var err error
	if e.pattern, err = parsePattern(fields); err != nil {
		return Expression{}, err
	}
	if _, ok := e.nextDay(referenceDay); !ok {
		return Expression{}, fmt.Errorf("%w: no date has day of month %s, month %s and day of week %s",
			ErrNever, fields[3], fields[4], fields[5])
	}
	return e, nil
}

func parsePattern(fields []string) (pattern, error) {
	var p pattern
	var errs [6]error
	p.seconds, errs[0] = second.parse(fields[0])
	p.minutes, errs[1] = minute.parse(fields[1])
	p.hours, errs[2] = hour.parse(fields[2])
	p.monthDays, errs[3] = parseMonthDays(fields[3])
	p.months, errs[4] = month.parse(fields[4])
	p.weekDays, errs[5] = parseWeekDays(fields[5])
	return p, cmp.Or(errs[:]...)
}

// serverFields splits as the server does: at spaces only, after which control
// characters around a field are dropped.
func serverFields(text string) []string {
	var fields []string
	for field := range strings.SplitSeq(text, " ") {
		if field = strings.TrimFunc(field, isBlank); field != "" {
			fields = append(fields, field)
		}
	}
	return fields
}

func isBlank(r rune) bool { return r <= ' ' }
