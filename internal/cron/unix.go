package cron

import (
	"fmt"
	"slices"
	"strings"
)

// unixFields splits as a crontab does, at tabs too.
func unixFields(text string) []string { return strings.FieldsFunc(text, isBlank) }

// IsUnix reports whether the text has the five fields of Unix cron.
func IsUnix(text string) bool { return len(unixFields(text)) == 5 }

// fromUnix translates the five fields of Unix cron into the server's six.
func fromUnix(unix []string) ([]string, error) {
	fields := append([]string{"0"}, unix...)
	terms := strings.Split(fields[5], ",")
	for i, term := range terms {
		terms[i] = fromUnixWeekday(term)
	}
	fields[5] = strings.Join(terms, ",")
	if _, err := parsePattern(fields); err != nil {
		return nil, err
	}
	if !isEveryDay(unix[2]) && !isEveryDay(unix[4]) {
		byDate, byWeekday := slices.Clone(unix), slices.Clone(unix)
		byDate[4], byWeekday[2] = "*", "*"
		return nil, fmt.Errorf("it restricts both the day of month and the day of week. Unix cron then fires when "+
			"either matches, which the server cannot express. For either, use two expressions, %q and %q "+
			"(a day that matches both fires twice). For days that match both, write six fields: %q",
			strings.Join(byDate, " "), strings.Join(byWeekday, " "), strings.Join(fields, " "))
	}
	return fields, nil
}

func isEveryDay(field string) bool { return field == "*" || field == "?" || field == "*/1" }

// fromUnixWeekday rewrites the terms that the two dialects read differently:
// the Unix week starts on Sunday, and SUN is 0 there and 7 on the server.
func fromUnixWeekday(term string) string {
	span, step, stepped := strings.Cut(strings.ToUpper(term), "/")
	switch span {
	case "*", "SUN":
		if stepped {
			return "0/" + step
		}
	case "SUN-SUN", "0-SUN", "7-SUN", "7-7":
		return "0-0" + term[strings.IndexByte(term+"/", '/'):]
	}
	return term
}
