package agent

import (
	"fmt"

	"terraform-provider-agentplane/internal/document"
	"terraform-provider-agentplane/internal/finding"
)

// maxFindings keeps a file that is wrong throughout from costing more than anyone would read.
const maxFindings = 50

func (d *Definition) errorf(findings *finding.List, at document.Path, summary, detail string, args ...any) {
	d.report(findings, at, finding.Finding{Summary: summary, Detail: fmt.Sprintf(detail, args...)})
}

func (d *Definition) warnf(findings *finding.List, at document.Path, summary, detail string, args ...any) {
	d.report(findings, at, finding.Finding{Summary: summary, Detail: fmt.Sprintf(detail, args...), Warning: true})
}

func (d *Definition) report(findings *finding.List, at document.Path, f finding.Finding) {
	if len(*findings) < maxFindings {
		field, place := d.locate(at)
		f.Field, f.Detail = field, place+": "+f.Detail
		*findings = append(*findings, f)
	}
}

// locate names a path for a diagnostic's attribute, and for its text.
func (d *Definition) locate(at document.Path) (field, place string) {
	field = at.String()
	if d.rename != nil {
		field = d.rename(at)
	}
	if field == "" {
		return "", "In the definition"
	}
	place = "At " + field
	if value := d.config.At(at); d.rename == nil && value != nil && value.Line > 0 {
		place += fmt.Sprintf(" (line %d)", value.Line)
	}
	return field, place
}
