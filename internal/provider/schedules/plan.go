package schedules

import (
	"context"
	"sync"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-agentplane/internal/provider/core"
	"terraform-provider-agentplane/internal/schedule"
)

const replaceSummary = "Cannot replace the schedule"

// ModifyPlan builds the plan from the configuration, so that the same inputs plan the same at apply.
func (r *scheduleResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	var config, state *scheduleModel
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	if !req.Plan.Raw.IsNull() {
		resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	}
	if !r.Session.Pending() {
		r.Session.NeedConductor(&resp.Diagnostics)
	}
	if resp.Diagnostics.HasError() {
		return
	}
	if r.Session != nil {
		r.Session.Claims.RecordPlan(ctx, resp.Private, core.Intent{Kind: core.Schedule, Had: state.knownName(), Wants: config.knownName()}, &resp.Diagnostics)
	}
	if config == nil {
		return
	}
	plan := config.withDefaults()
	if state == nil {
		r.planCreate(ctx, req, resp, plan)
	} else {
		r.planUpdate(ctx, req, resp, plan, state)
	}
	resp.Diagnostics.Append(resp.Plan.Set(ctx, plan)...)
}

func (r *scheduleResource) planCreate(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse, plan *scheduleModel) {
	spec := plan.spec()
	findings := spec.CheckChange(nil, time.Now())
	if !r.Session.Pending() {
		findings = append(findings, schedule.CheckNewName(r.Session.Conductor, spec.Name)...)
	}
	core.Report(&resp.Diagnostics, plan.aboutKnown(findings), locate)

	if !plan.Paused.IsNull() {
		return
	}
	replaced := r.seen.find(r.Session, spec.Name)
	core.Failed(&resp.Diagnostics, replaceSummary, replaced.observed.CheckReplace(replaced.record, nil))
	// Without a refresh, the replacement of a tainted schedule looks like any create, so each one sets the guard.
	remembered := loadPrivate[memory](ctx, req.Private, memoryKey, &resp.Diagnostics)
	remembered.GuardPause = true
	storePrivate(ctx, resp.Private, memoryKey, remembered, &resp.Diagnostics)
}

func (r *scheduleResource) planUpdate(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse, plan, state *scheduleModel) {
	remembered := loadPrivate[memory](ctx, req.Private, memoryKey, &resp.Diagnostics)
	observed, record := state.observed(), remembered.pause(state)
	if !plan.Name.Equal(state.Name) {
		if plan.Paused.IsNull() {
			core.Failed(&resp.Diagnostics, replaceSummary, observed.CheckReplace(record, nil))
		}
		return // Terraform now plans again, as a create
	}
	r.seen.note(r.Session, state.Name.ValueString(), observed, record)
	plan.keepSpelling(observed.Spec)
	spec := plan.spec()
	core.Report(&resp.Diagnostics, plan.aboutKnown(spec.CheckChange(&observed.Spec, time.Now())), locate)
	if !plan.Paused.IsUnknown() {
		core.Report(&resp.Diagnostics, observed.CheckPauseChange(record, spec.Paused), locate)
	}

	mirrored := remembered.Imported && plan.Paused.IsNull()
	switch {
	case (plan.sameArguments(state) || remembered.Imported && plan.isGeneratedFrom(state)) && (mirrored || plan.Paused.Equal(state.Paused)):
		*plan = *state
	case mirrored && !req.Config.Raw.IsFullyKnown():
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

// isGeneratedFrom reports whether the arguments are the state's, as generated configuration has them.
// Terraform writes any text that holds JSON as a call of jsonencode, which loses its layout.
func (m *scheduleModel) isGeneratedFrom(state *scheduleModel) bool {
	restored := *m
	for attribute, stored := range map[*types.String]types.String{
		&restored.Prompt: state.Prompt, &restored.Description: state.Description, &restored.CorrelationID: state.CorrelationID,
	} {
		if schedule.IsReencoded(attribute.ValueString(), stored.ValueString()) {
			*attribute = stored
		}
	}
	return restored.sameArguments(state)
}

func (m *scheduleModel) editAlsoAt(edit func(int, *timingModel)) {
	timings := m.alsoAt()
	if len(timings) == 0 {
		return // unknown, or null, which is how the framework gives no blocks
	}
	for i := range timings {
		edit(i, &timings[i])
	}
	m.AlsoAt = timingList(timings)
}

// seenPauses tells the plan of a replacement under the same name (-replace, replace_triggered_by, a
// tainted resource) about the schedule that it replaces. Terraform plans it as a create, with no state.
type seenPauses struct{ entries sync.Map }

type seenKey struct {
	session *core.Session
	name    string
}

type seenPause struct {
	observed *schedule.Observed
	record   schedule.PauseRecord
}

func (s *seenPauses) note(session *core.Session, name string, observed *schedule.Observed, record schedule.PauseRecord) {
	s.entries.Store(seenKey{session, name}, seenPause{observed, record})
}

func (s *seenPauses) find(session *core.Session, name string) seenPause {
	entry, _ := s.entries.Load(seenKey{session, name})
	pause, _ := entry.(seenPause)
	return pause
}
