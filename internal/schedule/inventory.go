package schedule

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"terraform-provider-agentplane/internal/conductor"
	"terraform-provider-agentplane/internal/cron"
	"terraform-provider-agentplane/internal/execution"
	"terraform-provider-agentplane/internal/execution/conductorruns"
	"terraform-provider-agentplane/internal/parallel"
)

// Filter selects schedules. An empty field selects all.
type Filter struct{ NamePrefix, Agent string }

// Listed is a schedule in an inventory.
type Listed struct {
	*Observed
	AgentExists bool
}

// List returns schedules by name. It leaves out those of plain workflows, which are not ours to
// manage, and keeps those whose agent is gone.
func List(ctx context.Context, client *conductor.Client, filter Filter) ([]Listed, error) {
	all, err := client.ListSchedules(ctx, filter.Agent)
	if err != nil {
		return nil, err
	}
	all = slices.DeleteFunc(all, func(stored conductor.Schedule) bool {
		return !strings.HasPrefix(stored.Name, filter.NamePrefix) || filter.Agent != "" && stored.Run.Workflow != filter.Agent
	})
	slices.SortFunc(all, func(a, b conductor.Schedule) int { return cmp.Compare(a.Name, b.Name) })
	targets, err := findTargets(ctx, client, all)
	if err != nil {
		return nil, err
	}
	var listed []Listed
	for _, stored := range all {
		if target := targets[stored.Run.Workflow]; target != conductor.TargetPlainWorkflow {
			listed = append(listed, Listed{Observed: fromServer(stored), AgentExists: target == conductor.TargetAgent})
		}
	}
	return listed, nil
}

func findTargets(ctx context.Context, client *conductor.Client, schedules []conductor.Schedule) (map[string]conductor.Target, error) {
	var names []string
	for _, stored := range schedules {
		// No route can be asked about such a name, and one odd schedule must not fail the whole list.
		if checkPathSegment(stored.Run.Workflow) == nil {
			names = append(names, stored.Run.Workflow)
		}
	}
	slices.Sort(names)
	names = slices.Compact(names)
	if err := client.ExpectScheduleTargets(ctx, len(names)); err != nil {
		return nil, err
	}
	found, err := parallel.Map(ctx, names, client.ScheduleTarget)
	targets := make(map[string]conductor.Target, len(names))
	for i, name := range names {
		targets[name] = found[i]
	}
	return targets, err
}

// CronError says why one of the schedule's expressions never fires or runs away, if any does.
func (o *Observed) CronError() error {
	for _, timing := range o.StoredTimings() {
		expression, cronErr := cron.ParseStored(timing.Cron)
		zone, zoneErr := cron.LoadZone(timing.Zone)
		if err := cmp.Or(cronErr, zoneErr); err != nil {
			return err
		}
		if err := expression.CheckIn(zone); err != nil {
			return err
		}
	}
	return nil
}

// Firing is what came of one firing.
type Firing struct {
	Time time.Time
	// ExecutionID is empty if no run could be started. Status is then Failed, and Error says why.
	ExecutionID, Error string
	// Status is empty if the server's search no longer has the run.
	Status execution.Status
}

// LatestFirings returns the newest firing of each schedule that has fired, by name.
func LatestFirings(ctx context.Context, client *conductor.Client, schedules []Listed) (map[string]Firing, error) {
	names := make([]string, len(schedules))
	for i, listed := range schedules {
		names[i] = listed.Spec.Name
	}
	rows, err := client.LatestFirings(ctx, names)
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, row := range rows {
		if row.ExecutionID != "" {
			ids = append(ids, row.ExecutionID)
		}
	}
	statuses, err := conductorruns.Statuses(ctx, client, ids)
	firings := make(map[string]Firing, len(rows))
	for name, row := range rows {
		firing := Firing{Time: time.UnixMilli(row.ScheduledTime).UTC(), ExecutionID: row.ExecutionID, Status: statuses[row.ExecutionID]}
		if row.ExecutionID == "" {
			firing.Status, firing.Error = execution.Failed, client.Redact(row.Reason)
		}
		firings[name] = firing
	}
	return firings, err
}
