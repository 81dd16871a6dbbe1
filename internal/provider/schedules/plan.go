package schedules

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-agentplane/internal/document"
	"terraform-provider-agentplane/internal/finding"
	"terraform-provider-agentplane/internal/provider/core"
	"terraform-provider-agentplane/internal/provider/direct"
	"terraform-provider-agentplane/internal/schedule"
)

const replaceSummary = "Cannot replace the schedule"

// Validate implements direct.Resource.
func (*scheduleResource) Validate(ctx context.Context, attributes core.Object, diags *diag.Diagnostics) {
	config := direct.GetModel[scheduleModel](ctx, attributes)
	core.Report(diags, config.aboutKnown(append(config.checkEmpty(), config.spec().Check()...)), locate)
}

// checkEmpty refuses "" where it would pass for an argument left out.
func (m *scheduleModel) checkEmpty() (findings finding.List) {
	check := func(field string, value types.String) {
		if value.Equal(types.StringValue("")) {
			findings.Errorf(field, "Empty argument", "%s must not be empty.", field)
		}
	}
	check(schedule.ArgPrompt, m.Prompt)
	check(schedule.ArgTimezone, m.Timezone)
	for i, timing := range m.alsoAt() {
		check(schedule.TimingField(i+1, schedule.ArgTimezone), timing.timezone)
	}
	return findings
}

// Plan implements direct.Resource. It starts from the configuration, so that the same inputs plan the same at apply.
func (r *scheduleResource) Plan(ctx context.Context, planned, prior core.Object, private core.Private, diags *diag.Diagnostics) {
	if !r.Session.Pending() && r.Session.NeedConductor(diags) == nil {
		return
	}
	config, state := direct.GetModel[scheduleModel](ctx, planned), direct.GetModel[scheduleModel](ctx, prior)
	if r.Session != nil {
		r.Session.Claims.RecordPlan(ctx, private, core.Intent{Kind: core.Schedule, Had: state.knownName(), Wants: config.knownName()}, diags)
	}
	if config == nil {
		guardPause(ctx, private, false, diags)
		return
	}
	plan := config.withDefaults()
	if state == nil {
		r.planCreate(ctx, plan, private, diags)
	} else {
		core.KeepGenerated(ctx, private, func() bool { return plan.keepReencoded(state) || !planned.Known() }, diags)
		r.planUpdate(plan, state, core.LoadPrivate[memory](ctx, private, memoryKey, diags), planned.Known(), diags)
	}
	direct.SetModel(ctx, planned, plan)
}

func (r *scheduleResource) planCreate(ctx context.Context, plan *scheduleModel, private core.Private, diags *diag.Diagnostics) {
	spec := plan.spec()
	findings := spec.CheckChange(nil, time.Now())
	if !r.Session.Pending() {
		findings = append(findings, schedule.CheckNewName(r.Session.Conductor, spec.Name)...)
	}
	core.Report(diags, plan.aboutKnown(findings), locate)

	if !plan.Paused.IsNull() {
		return
	}
	replaced := r.seen.find(r.Session, spec.Name)
	core.Failed(diags, replaceSummary, replaced.observed.CheckReplace(replaced.record, nil))
	// Without a refresh, the replacement of a tainted schedule looks like any create, so each one sets the guard.
	guardPause(ctx, private, true, diags)
}

func guardPause(ctx context.Context, private core.Private, guard bool, diags *diag.Diagnostics) {
	remembered := core.LoadPrivate[memory](ctx, private, memoryKey, diags)
	remembered.GuardPause = guard
	core.StorePrivate(ctx, private, memoryKey, remembered, diags)
}

func (r *scheduleResource) planUpdate(plan, state *scheduleModel, remembered memory, allKnown bool, diags *diag.Diagnostics) {
	observed, record := state.observed(), remembered.pause(state)
	if !plan.Name.Equal(state.Name) {
		if plan.Paused.IsNull() {
			core.Failed(diags, replaceSummary, observed.CheckReplace(record, nil))
		}
		return // Terraform now plans again, as a create
	}
	r.seen.note(r.Session, state.Name.ValueString(), observed, record)
	plan.keepSpelling(observed.Spec)
	spec := plan.spec()
	core.Report(diags, plan.aboutKnown(spec.CheckChange(&observed.Spec, time.Now())), locate)
	if !plan.Paused.IsUnknown() {
		core.Report(diags, observed.CheckPauseChange(record, spec.Paused), locate)
	}

	mirrored := remembered.Imported && plan.Paused.IsNull()
	switch {
	case plan.sameArguments(state) && (mirrored || plan.Paused.Equal(state.Paused)):
		*plan = *state
	case mirrored && !allKnown:
		plan.Paused = types.BoolUnknown() // at apply there may turn out to be no change
	}
}

func (m *scheduleModel) knownName() []string {
	if m == nil || m.Name.IsUnknown() {
		return nil
	}
	return []string{m.Name.ValueString()}
}

// withDefaults turns a configuration into the plan of a write, after which the pause is not known.
func (m *scheduleModel) withDefaults() *scheduleModel {
	plan := *m
	if plan.Timezone.IsNull() {
		plan.Timezone = types.StringValue(schedule.DefaultZone)
	}
	if plan.Catchup.IsNull() {
		plan.Catchup = types.BoolValue(false)
	}
	plan.editAlsoAt(func(_ int, timing *timingModel) {
		if timing.timezone.IsNull() {
			timing.timezone = plan.Timezone
		}
	})
	plan.IsPaused, plan.PausedReason = types.BoolUnknown(), types.StringUnknown()
	return &plan
}

// keepSpelling plans no change for a value that means what the state's does. Terraform allows that
// only where neither is null.
func (m *scheduleModel) keepSpelling(prior schedule.Spec) {
	spec := m.spec().SpelledLike(prior)
	keep := func(attribute *types.String, text string) {
		if attribute.ValueString() != "" && text != "" {
			*attribute = types.StringValue(text)
		}
	}
	keep(&m.Cron, spec.Cron)
	keep(&m.Timezone, spec.Zone)
	keep(&m.Input, spec.Input)
	keep(&m.StartAt, spec.StartAt)
	keep(&m.EndAt, spec.EndAt)
	m.editAlsoAt(func(i int, timing *timingModel) {
		keep(&timing.cron, spec.AlsoAt[i].Cron)
		keep(&timing.timezone, spec.AlsoAt[i].Zone)
	})
}

// keepReencoded gives the texts that are the state's, passed through jsonencode, their layout back.
func (m *scheduleModel) keepReencoded(state *scheduleModel) (kept bool) {
	for attribute, stored := range map[*types.String]types.String{
		&m.Prompt: state.Prompt, &m.Description: state.Description, &m.CorrelationID: state.CorrelationID,
	} {
		if document.IsReencoded(attribute.ValueString(), stored.ValueString()) {
			*attribute, kept = stored, true
		}
	}
	return kept
}

func (m *scheduleModel) editAlsoAt(edit func(int, *timingModel)) {
	timings := m.alsoAt()
	if len(timings) == 0 {
		return // An unknown list stays unknown.
	}
	for i := range timings {
		edit(i, &timings[i])
	}
	m.AlsoAt = timingList(timings)
}
