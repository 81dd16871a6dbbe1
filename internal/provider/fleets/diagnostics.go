package fleets

import (
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-agentplane/internal/finding"
	"terraform-provider-agentplane/internal/fleet"
	"terraform-provider-agentplane/internal/provider/core"
)

// diagnostics collects the fleet's findings beside the framework's diagnostics, which the session reports in.
type diagnostics struct {
	diag.Diagnostics
	findings finding.List
}

func (d *diagnostics) report(findings finding.List) { d.findings = append(d.findings, findings...) }

// failed is core.Failed for the fleet's findings.
func (d *diagnostics) failed(summary string, err error) bool {
	if findings, ok := errors.AsType[finding.List](err); ok {
		d.report(findings)
	} else if err != nil {
		d.findings.Errorf("", summary, "%s", core.Sentence(err))
	}
	return err != nil
}

func (d *diagnostics) proto() []*tfprotov6.Diagnostic {
	var all finding.List
	for _, other := range d.Diagnostics {
		all = append(all, finding.Finding{Summary: other.Summary(), Detail: other.Detail(), Warning: other.Severity() == diag.SeverityWarning})
	}
	var converted []*tfprotov6.Diagnostic
	for _, f := range append(all, d.findings...) {
		severity := tfprotov6.DiagnosticSeverityError
		if f.Warning {
			severity = tfprotov6.DiagnosticSeverityWarning
		}
		converted = append(converted, &tfprotov6.Diagnostic{Severity: severity, Summary: f.Summary, Detail: f.Detail, Attribute: locate(f.Field)})
	}
	return converted
}

func locate(field string) *tftypes.AttributePath {
	if field == "" {
		return nil
	}
	argument, key, isElement := fleet.SplitField(field)
	path := tftypes.NewAttributePath().WithAttributeName(argument)
	if isElement {
		return path.WithElementKeyString(key)
	}
	return path
}
