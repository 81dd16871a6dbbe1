package executions

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-agentplane/internal/execution"
	"terraform-provider-agentplane/internal/provider/core"
)

// maxNameChecks bounds the requests spent on looking for a misspelt name.
const maxNameChecks = 10

type filterModel struct {
	Agents []string     `tfsdk:"agents"`
	Window types.String `tfsdk:"window"`
	Since  types.String `tfsdk:"since"`
	Until  types.String `tfsdk:"until"`
}

func filterAttributes() attributes {
	isTime := []validator.String{core.Parses("time", execution.ParseTime)}
	return attributes{
		"agents": schema.ListAttribute{
			Optional: true, ElementType: types.StringType,
			Validators:          []validator.List{listvalidator.NoNullValues(), listvalidator.ValueStringsAre(notEmpty...)},
			MarkdownDescription: "Exact names of top-level agents, deployed or since deleted. Leave it out for all agents; an empty list selects none.",
		},
		"window": schema.StringAttribute{
			Optional: true,
			Validators: []validator.String{
				core.Parses("window", execution.ParseLength),
				stringvalidator.ConflictsWith(path.MatchRoot("since"), path.MatchRoot("until")),
			},
			MarkdownDescription: "Only runs that started within this long before now, such as `90m`, `24h` or `30d`.",
		},
		"since": schema.StringAttribute{Optional: true, Validators: isTime, MarkdownDescription: "Only runs that started at or after this RFC 3339 time."},
		"until": schema.StringAttribute{Optional: true, Validators: isTime, MarkdownDescription: "Only runs that started before this RFC 3339 time."},
	}
}

func (m filterModel) filter() (execution.Filter, error) {
	window, err := execution.NewWindow(m.Window.ValueString(), m.Since.ValueString(), m.Until.ValueString(), time.Now())
	return execution.Filter{Agents: m.Agents, Window: window}, err
}

// warnOfStrangers catches a misspelt name, or a sub-agent's, on which a gate would pass for ever.
// It takes the agents that had no run in the window.
func warnOfStrangers(ctx context.Context, backend execution.Backend, idle []string, diags *diag.Diagnostics) {
	var strangers []string
	for _, agent := range idle[:min(len(idle), maxNameChecks)] {
		ever, err := backend.List(ctx, execution.Query{Filter: execution.Filter{Agents: []string{agent}}, Limit: 1})
		if err == nil && ever.Total == 0 && len(ever.Gaps) == 0 {
			strangers = append(strangers, fmt.Sprintf("%q", agent))
		}
	}
	if len(strangers) > 0 {
		diags.AddAttributeWarning(path.Root("agents"), "An agent has no runs at all",
			"The server has no top-level run of "+strings.Join(strangers, ", ")+" from any time. Unless that is expected, check the "+
				"spelling. A sub-agent's runs count under the agent that called it.")
	}
}
