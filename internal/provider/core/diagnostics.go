package core

import (
	"errors"
	"regexp"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform-provider-agentplane/internal/finding"
)

// Locator finds the attribute that a finding's field stands for; path.Root is one.
type Locator func(field string) path.Path

// Report turns findings into diagnostics.
func Report(diags *diag.Diagnostics, findings finding.List, locate Locator) {
	for _, f := range findings {
		var d diag.Diagnostic = diag.NewErrorDiagnostic(f.Summary, f.Detail)
		if f.Warning {
			d = diag.NewWarningDiagnostic(f.Summary, f.Detail)
		}
		if f.Field != "" {
			d = diag.WithPath(locate(f.Field), d)
		}
		diags.Append(d)
	}
}

// Failed reports whether there is an error, and adds it: findings as they are, anything else under
// the summary, which names the operation and the object.
func Failed(diags *diag.Diagnostics, summary string, err error) bool {
	return FailedAt(diags, summary, err, path.Root)
}

// FailedAt is Failed for findings whose fields are not top-level attributes.
func FailedAt(diags *diag.Diagnostics, summary string, err error, locate Locator) bool {
	if findings, ok := errors.AsType[finding.List](err); ok {
		Report(diags, findings, locate)
	} else if err != nil {
		diags.AddError(summary, Sentence(err))
	}
	return err != nil
}

// plainWord leaves out URLs and argument names, whose case matters.
var plainWord = regexp.MustCompile(`^[a-z]+,?$`)

// Sentence turns a Go error into the detail of a diagnostic.
func Sentence(err error) string {
	text := err.Error()
	if first, _, _ := strings.Cut(text, " "); plainWord.MatchString(first) {
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	return strings.TrimSuffix(text, ".") + "."
}
