package executions

import (
	"maps"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-agentplane/internal/execution"
	"terraform-provider-agentplane/internal/provider/core"
)

const outputTextDescription = "The agent's answer: text as it is, and any other value as JSON."

type attributes = map[string]schema.Attribute

func merged(parts ...attributes) attributes {
	all := attributes{}
	for _, part := range parts {
		maps.Copy(all, part)
	}
	return all
}

func computedText(description string) schema.StringAttribute {
	return schema.StringAttribute{Computed: true, MarkdownDescription: description}
}

type tokensModel struct {
	Prompt     types.Int64 `tfsdk:"prompt_tokens"`
	Completion types.Int64 `tfsdk:"completion_tokens"`
	Total      types.Int64 `tfsdk:"total_tokens"`
	CacheRead  types.Int64 `tfsdk:"cache_read_tokens"`
	CacheWrite types.Int64 `tfsdk:"cache_write_tokens"`
}

var tokenDescriptions = map[string]string{
	"prompt_tokens":      "Input tokens, cached or not.",
	"completion_tokens":  "Output tokens.",
	"total_tokens":       "All tokens.",
	"cache_read_tokens":  "The part of `prompt_tokens` that was read from a cache. Conductor does not record it, and gives 0.",
	"cache_write_tokens": "The part of `prompt_tokens` that was written to a cache. Conductor does not record it, and gives 0.",
}

func tokensOf(t execution.Tokens) tokensModel {
	return tokensModel{
		Prompt: types.Int64Value(t.Prompt), Completion: types.Int64Value(t.Completion), Total: types.Int64Value(t.Total),
		CacheRead: types.Int64Value(t.CacheRead), CacheWrite: types.Int64Value(t.CacheWrite),
	}
}

func tokenAttributes() attributes {
	all := attributes{}
	for name, description := range tokenDescriptions {
		all[name] = schema.Int64Attribute{Computed: true, MarkdownDescription: description}
	}
	return all
}

type summaryModel struct {
	ID            types.String `tfsdk:"id"`
	Agent         types.String `tfsdk:"agent"`
	Status        types.String `tfsdk:"status"`
	CorrelationID types.String `tfsdk:"correlation_id"`
	StartedAt     types.String `tfsdk:"started_at"`
	EndedAt       types.String `tfsdk:"ended_at"`
}

func summaryOf(s execution.Summary) summaryModel {
	return summaryModel{
		ID: types.StringValue(s.ID), Agent: core.OptionalString(s.Agent), Status: types.StringValue(string(s.Status)),
		CorrelationID: core.OptionalString(s.CorrelationID), StartedAt: timeOrNull(s.StartedAt), EndedAt: timeOrNull(s.EndedAt),
	}
}

func summaryAttributes() attributes {
	return attributes{
		"id":             computedText("Id of the execution."),
		"agent":          computedText("Name of the agent. Null if Chidori has not recorded it."),
		"status":         computedText("One of " + statusList() + ". `waiting` needs a person or a signal; `paused` was suspended by an operator."),
		"correlation_id": computedText("The run's correlation id on Conductor, such as the one that its schedule sets."),
		"started_at":     computedText("When the run started, in RFC 3339 and UTC."),
		"ended_at":       computedText("When the run ended. Null until then, and on Chidori, which does not record it."),
	}
}

func statusNames() []string {
	names := make([]string, len(execution.Statuses))
	for i, status := range execution.Statuses {
		names[i] = string(status)
	}
	return names
}

func statusList() string { return "`" + strings.Join(statusNames(), "`, `") + "`" }

func describeGaps(lead string, gaps []string) string {
	return lead + "\n\n" + strings.Join(gaps, "\n")
}

// refuseGaps keeps a gate from passing on what could not be read, and reports whether it did.
func refuseGaps(what string, gaps []string, allowed types.Bool, diags *diag.Diagnostics) bool {
	refused := len(gaps) > 0 && !allowed.ValueBool()
	if refused {
		diags.AddError("The "+what+" is incomplete", describeGaps("The "+what+" could not be read in full, so a check on it could pass "+
			"by mistake. To accept what could be read, set allow_incomplete = true.", gaps))
	}
	return refused
}
