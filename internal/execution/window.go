package execution

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"terraform-provider-agentplane/internal/finding"
)

const (
	day = 24 * time.Hour
	// maxWindowDays keeps a length well inside what a time.Duration holds.
	maxWindowDays = 36500
)

// Window is a span of time. Since is inclusive and Until exclusive; a zero time is no bound.
type Window struct {
	Since, Until time.Time
}

// NewWindow reads a length that ends now, or else two bounds. Any of the texts may be empty.
func NewWindow(length, since, until string, now time.Time) (window Window, err error) {
	if length != "" {
		span, err := ParseLength(length)
		return Window{Since: now.Add(-span)}, err
	}
	if since != "" {
		if window.Since, err = ParseTime(since); err != nil {
			return window, err
		}
	}
	if until == "" {
		return window, nil
	}
	if window.Until, err = ParseTime(until); err == nil && !window.Since.Before(window.Until) {
		err = finding.Errorf("until", "The window is empty", "No run can start in it: until (%s) must be later than since (%s).",
			window.Until.Format(time.RFC3339Nano), window.Since.Format(time.RFC3339Nano))
	}
	return window, err
}

// Contains reports whether the time is in the window.
func (w Window) Contains(t time.Time) bool {
	return !t.Before(w.Since) && (w.Until.IsZero() || t.Before(w.Until))
}

var leadingDays = regexp.MustCompile(`^(\d+(?:\.\d+)?)d(.*)$`)

// ParseLength reads a length of time such as "90m", "24h", "30d" or "1d12h".
func ParseLength(text string) (time.Duration, error) {
	invalid := fmt.Errorf(`%q is not a length of time above zero and up to 100 years, such as "90m", "24h" or "30d". `+
		`The units are s, m (minutes), h and d; for a calendar month, set since`, text)
	rest := strings.TrimSpace(text)
	var length time.Duration
	if match := leadingDays.FindStringSubmatch(rest); match != nil {
		days, err := strconv.ParseFloat(match[1], 64)
		if err != nil || days > maxWindowDays {
			return 0, invalid
		}
		length, rest = time.Duration(days*float64(day)), match[2]
	}
	if rest != "" {
		part, err := time.ParseDuration(rest)
		if err != nil || part < 0 || part > maxWindowDays*day {
			return 0, invalid
		}
		length += part
	}
	if length <= 0 || length > maxWindowDays*day {
		return 0, invalid
	}
	return length, nil
}

// ParseTime reads an RFC 3339 time.
func ParseTime(text string) (time.Time, error) {
	t, err := time.Parse(time.RFC3339, strings.ToUpper(strings.TrimSpace(text)))
	if err != nil {
		return t, fmt.Errorf(`%q is not an RFC 3339 time with a zone, such as "2026-03-01T00:00:00Z" or "2026-03-01T00:00:00+01:00"`, text)
	}
	return t, nil
}
