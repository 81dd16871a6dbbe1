package schedules

import (
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-agentplane/internal/finding"
	"terraform-provider-agentplane/internal/provider/core"
	"terraform-provider-agentplane/internal/schedule"
)

type scheduleModel struct {
	Name          types.String `tfsdk:"name"`
	Agent         types.String `tfsdk:"agent"`
	Cron          types.String `tfsdk:"cron"`
	Timezone      types.String `tfsdk:"timezone"`
	AlsoAt        types.List   `tfsdk:"also_at"`
	Prompt        types.String `tfsdk:"prompt"`
	Input         types.String `tfsdk:"input"`
	Description   types.String `tfsdk:"description"`
	CorrelationID types.String `tfsdk:"correlation_id"`
	Catchup       types.Bool   `tfsdk:"catchup"`
	StartAt       types.String `tfsdk:"start_at"`
	EndAt         types.String `tfsdk:"end_at"`
	Paused        types.Bool   `tfsdk:"paused"`
	IsPaused      types.Bool   `tfsdk:"is_paused"`
	PausedReason  types.String `tfsdk:"paused_reason"`
}

type timingModel struct{ cron, timezone types.String }

var timingType = types.ObjectType{AttrTypes: map[string]attr.Type{
	schedule.ArgCron: types.StringType, schedule.ArgTimezone: types.StringType,
}}

func (m *scheduleModel) alsoAt() []timingModel {
	var timings []timingModel
	for _, element := range m.AlsoAt.Elements() {
		timing := timingModel{types.StringUnknown(), types.StringUnknown()}
		if object, ok := element.(types.Object); ok && !object.IsUnknown() {
			timing.cron, _ = object.Attributes()[schedule.ArgCron].(types.String)
			timing.timezone, _ = object.Attributes()[schedule.ArgTimezone].(types.String)
		}
		timings = append(timings, timing)
	}
	return timings
}

func timingList(timings []timingModel) types.List {
	elements := make([]attr.Value, len(timings))
	for i, timing := range timings {
		elements[i] = types.ObjectValueMust(timingType.AttrTypes,
			map[string]attr.Value{schedule.ArgCron: timing.cron, schedule.ArgTimezone: timing.timezone})
	}
	return types.ListValueMust(timingType, elements)
}

// spec reads an unknown value as one left out.
func (m *scheduleModel) spec() schedule.Spec {
	spec := schedule.Spec{
		Name: m.Name.ValueString(), Agent: m.Agent.ValueString(),
		Timing: schedule.Timing{Cron: m.Cron.ValueString(), Zone: m.Timezone.ValueString()},
		Prompt: m.Prompt.ValueString(), Input: m.Input.ValueString(),
		Description: m.Description.ValueString(), CorrelationID: m.CorrelationID.ValueString(),
		Catchup: m.Catchup.ValueBool(), StartAt: m.StartAt.ValueString(), EndAt: m.EndAt.ValueString(),
	}
	for _, timing := range m.alsoAt() {
		spec.AlsoAt = append(spec.AlsoAt, schedule.Timing{Cron: timing.cron.ValueString(), Zone: timing.timezone.ValueString()})
	}
	if !m.Paused.IsUnknown() {
		spec.Paused = m.Paused.ValueBoolPointer()
	}
	return spec
}

func (m *scheduleModel) setSpec(spec schedule.Spec) {
	timings := spec.Timings()
	m.Name, m.Agent = types.StringValue(spec.Name), types.StringValue(spec.Agent)
	m.Cron, m.Timezone = types.StringValue(timings[0].Cron), types.StringValue(timings[0].Zone)
	m.AlsoAt = alsoAtList(timings[1:])
	for attribute, text := range map[*types.String]string{
		&m.Prompt: spec.Prompt, &m.Input: spec.Input, &m.Description: spec.Description,
		&m.CorrelationID: spec.CorrelationID, &m.StartAt: spec.StartAt, &m.EndAt: spec.EndAt,
	} {
		// Null and "" mean the same, so whichever the user wrote stays.
		if attribute.ValueString() != text {
			*attribute = core.OptionalString(text)
		}
	}
	m.Catchup, m.Paused = types.BoolValue(spec.Catchup), types.BoolPointerValue(spec.Paused)
}

func alsoAtList(timings []schedule.Timing) types.List {
	models := make([]timingModel, len(timings))
	for i, timing := range timings {
		models[i] = timingModel{types.StringValue(timing.Cron), types.StringValue(timing.Zone)}
	}
	return timingList(models)
}

func (m *scheduleModel) setPause(observed *schedule.Observed) {
	m.IsPaused, m.PausedReason = types.BoolValue(false), types.StringNull()
	if observed != nil && observed.Paused {
		m.IsPaused, m.PausedReason = types.BoolValue(true), core.OptionalString(observed.PausedReason)
	}
}

// observed is the schedule as of the last refresh.
func (m *scheduleModel) observed() *schedule.Observed {
	return &schedule.Observed{Spec: m.spec(), Paused: m.IsPaused.ValueBool(), PausedReason: m.PausedReason.ValueString()}
}

// arguments maps the field of a finding to its value, for all arguments but paused.
func (m *scheduleModel) arguments() map[string]attr.Value {
	arguments := map[string]attr.Value{
		schedule.ArgName: m.Name, schedule.ArgAgent: m.Agent, schedule.ArgCron: m.Cron, schedule.ArgTimezone: m.Timezone,
		schedule.ArgAlsoAt: m.AlsoAt, schedule.ArgPrompt: m.Prompt, schedule.ArgInput: m.Input,
		schedule.ArgDescription: m.Description, schedule.ArgCorrelationID: m.CorrelationID,
		schedule.ArgCatchup: m.Catchup, schedule.ArgStartAt: m.StartAt, schedule.ArgEndAt: m.EndAt,
	}
	for i, timing := range m.alsoAt() {
		arguments[schedule.TimingField(i+1, schedule.ArgCron)] = timing.cron
		arguments[schedule.TimingField(i+1, schedule.ArgTimezone)] = timing.timezone
	}
	return arguments
}

func (m *scheduleModel) sameArguments(other *scheduleModel) bool {
	return maps.EqualFunc(m.arguments(), other.arguments(), attr.Value.Equal)
}

// aboutKnown drops the findings about values that are not known yet. Apply checks those.
func (m *scheduleModel) aboutKnown(findings finding.List) finding.List {
	arguments := m.arguments()
	return slices.DeleteFunc(findings, func(f finding.Finding) bool {
		value, ok := arguments[f.Field]
		return ok && value.IsUnknown()
	})
}

var blockField = regexp.MustCompile(`^(\w+)\[(\d+)\]\.(\w+)$`)

func locate(field string) path.Path {
	match := blockField.FindStringSubmatch(field)
	if match == nil {
		return path.Root(field)
	}
	index, _ := strconv.Atoi(match[2]) // the pattern admits only digits
	return path.Root(match[1]).AtListIndex(index).AtName(match[3])
}
