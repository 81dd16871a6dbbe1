package cron

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// A habit recognises text written for another scheduler. It returns what is
// wrong with the text, or "" if it does not apply, and perhaps a corrected form.
type habit func(text string) (cause, corrected string)

var habits = []habit{awsCron, interval, zonePrefix, unknownMacro, jenkinsHash, untidy, yearField}

// explain turns the parser's error into the most useful message.
func explain(text string, err error) error {
	if errors.Is(err, ErrNever) {
		return fmt.Errorf("%q %w", text, err)
	}
	for _, recognise := range habits {
		cause, corrected := recognise(strings.TrimSpace(text))
		if cause == "" {
			continue
		}
		if _, err := parse(corrected); err == nil {
			cause += fmt.Sprintf(". Write %q", corrected)
		}
		return fmt.Errorf("%q is not a valid cron expression: %s", text, cause)
	}
	return fmt.Errorf("%q is not a valid cron expression: %w", text, err)
}

var (
	awsCronForm    = regexp.MustCompile(`(?i)^cron\((.*)\)$`)
	awsRateForm    = regexp.MustCompile(`(?i)^rate\(\s*(\d{1,6})\s*(minute|hour|day)s?\s*\)$`)
	zonePrefixForm = regexp.MustCompile(`^(?:CRON_)?TZ=(\S+)\s+(.*)$`)
	yearForm       = regexp.MustCompile(`^(\*|\?|\d{4}[-,/\d]*)$`)
	jenkinsForm    = regexp.MustCompile(`(^|\s)H($|[\s/(])`)
	quartzWeekday  = regexp.MustCompile(`(^|[-,])[1-7]`)
)

// awsCron recognises cron(minute hour day month weekday year), also bare.
func awsCron(text string) (cause, corrected string) {
	wrapped := awsCronForm.FindStringSubmatch(text)
	if wrapped != nil {
		text = wrapped[1]
	}
	fields := strings.Fields(text)
	switch {
	case len(fields) == 6 && yearForm.MatchString(fields[5]) && (wrapped != nil || fields[2] == "?" || fields[4] == "?"):
		cause, corrected = withoutYear(append([]string{"0"}, fields...))
		return "it reads as AWS's form, which starts with minutes and ends with a year. Here six fields start with seconds, and " + cause, corrected
	case wrapped != nil:
		return "cron(...) is AWS's form", strings.TrimSpace(text)
	}
	return "", ""
}

func yearField(text string) (cause, corrected string) {
	fields := strings.Fields(text)
	if len(fields) != 7 || !yearForm.MatchString(fields[6]) {
		return "", ""
	}
	cause, corrected = withoutYear(fields)
	return "it has seven fields, as in Quartz, but " + cause, corrected
}

// withoutYear converts seven fields. Quartz and AWS number the week from Sunday
// as 1, so their numbers become names.
func withoutYear(fields []string) (cause, corrected string) {
	cause = "the server has no year field"
	if year := fields[6]; year != "*" && year != "?" {
		cause += " (limit the dates with start_at and end_at)"
	}
	named := quartzWeekday.ReplaceAllStringFunc(fields[5], func(match string) string {
		last := len(match) - 1
		return match[:last] + dayOfWeek.names[dayOfWeek.canonical(int(match[last]-'1'))-1]
	})
	if named != fields[5] {
		cause += "; it also takes 1 for Monday, not Sunday"
	}
	return cause, strings.Join(append(fields[:5:5], named), " ")
}

// interval recognises rate(5 minutes) and @every 5m.
func interval(text string) (cause, corrected string) {
	var every time.Duration
	lower := strings.ToLower(text)
	if rest, ok := strings.CutPrefix(lower, "@every"); ok {
		cause = "the server has no @every"
		every, _ = time.ParseDuration(strings.TrimSpace(rest)) // zero has no corrected form
	} else if strings.HasPrefix(lower, "rate(") {
		cause = "rate(...) is AWS's form"
		if match := awsRateForm.FindStringSubmatch(lower); match != nil {
			n, _ := strconv.Atoi(match[1]) // the pattern admits only digits
			every = time.Duration(n) * map[string]time.Duration{"minute": time.Minute, "hour": time.Hour, "day": oneDay}[match[2]]
		}
	} else {
		return "", ""
	}
	if corrected = cronEvery(every); corrected == "" {
		cause += `, and cron can only repeat at an interval that divides a minute, an hour or a day evenly, as "*/15 * * * *" does`
	}
	return cause, corrected
}

const oneDay = 24 * time.Hour

func cronEvery(every time.Duration) string {
	divides := func(unit, whole time.Duration) bool { return every > 0 && every%unit == 0 && whole%every == 0 }
	switch {
	case every == time.Minute:
		return "* * * * *"
	case every == time.Hour:
		return "0 * * * *"
	case every == oneDay:
		return "0 0 * * *"
	case every == 7*oneDay:
		return "0 0 * * SUN"
	case divides(time.Second, time.Minute):
		return fmt.Sprintf("*/%d * * * * *", every/time.Second)
	case divides(time.Minute, time.Hour):
		return fmt.Sprintf("*/%d * * * *", every/time.Minute)
	case divides(time.Hour, oneDay):
		return fmt.Sprintf("0 */%d * * *", every/time.Hour)
	}
	return ""
}

func zonePrefix(text string) (cause, corrected string) {
	match := zonePrefixForm.FindStringSubmatch(text)
	if match == nil {
		return "", ""
	}
	return fmt.Sprintf("the zone is a separate argument, timezone = %q", match[1]), match[2]
}

func unknownMacro(text string) (cause, corrected string) {
	lower := strings.ToLower(text)
	if macros["@"+lower] != "" {
		return "a macro starts with @", "@" + lower
	}
	if !strings.HasPrefix(text, "@") {
		return "", ""
	}
	if lower == "@minutely" {
		corrected = cronEvery(time.Minute)
	}
	return "a macro stands alone and is one of @hourly, @daily, @midnight, @weekly, @monthly, @yearly and @annually", corrected
}

func jenkinsHash(text string) (cause, corrected string) {
	if !jenkinsForm.MatchString(text) {
		return "", ""
	}
	return "H is Jenkins's way to spread load, and the server needs a number in its place",
		strings.NewReplacer("H/", "*/", "H ", "0 ").Replace(text)
}

// repairs undo what editors, documents and other dialects do to an expression.
var repairs = []struct {
	cause string
	find  *regexp.Regexp
	with  string
}{
	{"fields are separated by plain spaces", regexp.MustCompile(`[\t\r\n\x{a0}\x{2000}-\x{200b}\x{202f}\x{3000}\x{feff}]+`), " "},
	{"quotes are not part of it", regexp.MustCompile("[\"'`‘’“”]"), ""},
	{"it cannot hold a comment", regexp.MustCompile(`\s+#.*$`), ""},
	{"a range takes a plain hyphen", regexp.MustCompile(`[\x{2010}-\x{2015}\x{2212}]`), "-"},
	{"a list or range cannot hold spaces", regexp.MustCompile(` *([,-]) *`), "$1"},
	{"a step needs * or a range before it", regexp.MustCompile(`(^| )/`), "$1*/"},
	{"names have three letters", regexp.MustCompile(
		`(?i)\b(MON|TUE|WED|THU|FRI|SAT|SUN|JAN|FEB|MAR|APR|JUN|JUL|AUG|SEP|OCT|NOV|DEC)[A-KM-Z][A-Z]*`), "$1"},
}

// untidy applies only when its repairs give a valid expression.
func untidy(text string) (cause, corrected string) {
	var causes []string
	for _, repair := range repairs {
		if repaired := repair.find.ReplaceAllString(text, repair.with); repaired != text {
			causes, text = append(causes, repair.cause), repaired
		}
	}
	text = strings.Join(strings.Fields(text), " ")
	if _, err := parse(text); err != nil {
		causes, text = append(causes, "L and W are capitals"), strings.ToUpper(text)
	}
	if _, err := parse(text); err != nil {
		return "", ""
	}
	return strings.Join(causes, "; "), text
}
