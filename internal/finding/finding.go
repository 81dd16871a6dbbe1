// Package finding carries the errors and warnings that a check has about a user's input, without
// depending on Terraform.
package finding

import (
	"fmt"
	"slices"
	"strings"
)

// Finding is one error or warning.
type Finding struct {
	// Field names the argument or key at fault. It is empty when the object as a whole is meant.
	Field string
	// Summary is a short fixed headline, such as "Invalid cron expression".
	Summary string
	// Detail gives the cause and the fix in whole sentences.
	Detail  string
	Warning bool
}

// List collects findings, so that a user sees them all at once. As an error it stands for its errors.
type List []Finding

// Errorf adds an error.
func (l *List) Errorf(field, summary, detail string, args ...any) {
	*l = append(*l, Finding{Field: field, Summary: summary, Detail: fmt.Sprintf(detail, args...)})
}

// Warnf adds a warning.
func (l *List) Warnf(field, summary, detail string, args ...any) {
	*l = append(*l, Finding{Field: field, Summary: summary, Detail: fmt.Sprintf(detail, args...), Warning: true})
}

// Err returns the list as an error if it holds more than warnings, and otherwise nil.
func (l List) Err() error {
	if slices.ContainsFunc(l, func(f Finding) bool { return !f.Warning }) {
		return l
	}
	return nil
}

func (l List) Error() string {
	var lines []string
	for _, f := range l {
		if !f.Warning {
			lines = append(lines, f.Summary+": "+f.Detail)
		}
	}
	return strings.Join(lines, "\n")
}

// Errorf returns a single finding as an error.
func Errorf(field, summary, detail string, args ...any) error {
	var l List
	l.Errorf(field, summary, detail, args...)
	return l
}
