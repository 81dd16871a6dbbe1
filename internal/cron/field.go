package cron

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"
)

// set holds numbers from 0 to 63.
type set uint64

func (s *set) add(n int)     { *s |= 1 << n }
func (s set) has(n int) bool { return s&(1<<n) != 0 }
func (s set) count() int     { return bits.OnesCount64(uint64(s)) }
func (s set) first() int     { return bits.TrailingZeros64(uint64(s)) }
func (s set) last() int      { return bits.Len64(uint64(s)) - 1 }

// from returns the members that are n or more.
func (s set) from(n int) set { return s >> n << n }

// field describes one position of an expression.
type field struct {
	name     string
	min, max int
	names    []string // of the values from 1 up
	// sundayTwice marks the day of week, where 0 is a second number for 7.
	sundayTwice bool
}

const sunday = 7

var (
	second     = field{name: "second", max: 59}
	minute     = field{name: "minute", max: 59}
	hour       = field{name: "hour", max: 23}
	dayOfMonth = field{name: "day of month", min: 1, max: 31}
	month      = field{name: "month", min: 1, max: 12, names: strings.Fields("JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC")}
	dayOfWeek  = field{name: "day of week", max: sunday, names: strings.Fields("MON TUE WED THU FRI SAT SUN"), sundayTwice: true}
)

// parse reads a list of values, ranges and steps.
func (f field) parse(text string) (set, error) {
	var values set
	for term := range strings.SplitSeq(text, ",") {
		more, err := f.parseTerm(term)
		if err != nil {
			return 0, f.errorIn(text, err)
		}
		values |= more
	}
	return values, nil
}

func (f field) errorIn(text string, err error) error {
	return fmt.Errorf("in the %s field %q, %w", f.name, text, err)
}

func (f field) parseTerm(term string) (set, error) {
	span, stepText, stepped := strings.Cut(term, "/")
	low, high, err := f.parseSpan(span)
	if err != nil {
		return 0, err
	}
	step := 1
	if stepped {
		// The server's counter overflows beyond this bound.
		if step, err = f.number(stepText); err != nil || step < 1 || step > math.MaxInt32-f.max {
			return 0, fmt.Errorf("the step %q must be a whole number from 1 up", stepText)
		}
		if !strings.Contains(span, "-") {
			high = f.max
		}
	}
	var values set
	for n := low; n <= high; n += step {
		values.add(f.canonical(n))
	}
	return values, nil
}

func (f field) parseSpan(span string) (low, high int, err error) {
	if span == "*" {
		if f.sundayTwice {
			return 1, f.max, nil
		}
		return f.min, f.max, nil
	}
	first, last, isRange := strings.Cut(span, "-")
	if low, err = f.value(first); err != nil || !isRange {
		return low, low, err
	}
	if high, err = f.value(last); err != nil {
		return 0, 0, err
	}
	if f.sundayTwice && low == sunday {
		low = 0
	}
	if low > high {
		return 0, 0, fmt.Errorf("the range %s runs backwards; ranges do not wrap, so write %d-%d,%d-%d",
			span, low, f.max, f.min, high)
	}
	return low, high, nil
}

func (f field) value(text string) (int, error) {
	n, err := f.number(text)
	if err == nil && n >= f.min && n <= f.max {
		return n, nil
	}
	allowed := fmt.Sprintf("a number from %d to %d", f.min, f.max)
	if f.names != nil {
		allowed += fmt.Sprintf(" or a name from %s to %s", f.names[0], f.names[len(f.names)-1])
	}
	if text == "" {
		return 0, fmt.Errorf("a value is missing; it must be %s", allowed)
	}
	return 0, fmt.Errorf("%q must be %s", text, allowed)
}

func (f field) number(text string) (int, error) {
	if i := slices.Index(f.names, strings.ToUpper(text)); i >= 0 {
		return i + 1, nil
	}
	n, err := strconv.ParseInt(text, 10, 32)
	return int(n), err
}

func (f field) canonical(n int) int {
	if f.sundayTwice && n == 0 {
		return sunday
	}
	return n
}
