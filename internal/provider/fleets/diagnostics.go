package fleets

import (
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"terraform-provider-agentplane/internal/finding"
	"terraform-provider-agentplane/internal/fleet"
	"terraform-provider-agentplane/internal/provider/core"
	"terraform-provider-agentplane/internal/provider/direct"
)

// diagnostics points the fleet's findings at the elements that they are about.
type diagnostics struct{ diag.Diagnostics }

func (d *diagnostics) report(findings finding.List) {
	// Each is added alone, because Append compares a diagnostic with all before it.
	for i := range findings {
		var one diag.Diagnostics
		core.Report(&one, findings[i:i+1], locate)
		d.Diagnostics = append(d.Diagnostics, one...)
	}
}

func (d *diagnostics) failed(summary string, err error) bool {
	return core.FailedAt(&d.Diagnostics, summary, err, locate)
}

func (d *diagnostics) proto() []*tfprotov6.Diagnostic { return direct.Diagnostics(d.Diagnostics) }

func locate(field string) path.Path {
	argument, key, isElement := fleet.SplitField(field)
	if isElement {
		return path.Root(argument).AtMapKey(key)
	}
	return path.Root(argument)
}
