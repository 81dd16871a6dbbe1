package agent

import (
	"context"
	"slices"
	"strings"
	"sync"

	"terraform-provider-agentplane/internal/finding"
	"terraform-provider-agentplane/internal/parallel"
)

// LeftForSchedules is the summary of the warning about children that only a schedule keeps on the server.
const LeftForSchedules = "Inline children were left for their schedules"

// sweeper lets the deletions that are waiting share one pass over the server's workflows.
type sweeper struct {
	running sync.Mutex
	mu      sync.Mutex
	waiting []string
}

// Sweep deletes those of the named inline children that nothing on the server refers to. A failure is
// only a warning, since the change that the user asked for has been made.
func (d *Deployer) Sweep(ctx context.Context, names []string) (warnings finding.List) {
	if len(names) == 0 {
		return nil
	}
	s := &d.sweeper
	s.mu.Lock()
	s.waiting = append(s.waiting, names...)
	s.mu.Unlock()

	s.running.Lock()
	defer s.running.Unlock()
	s.mu.Lock()
	names, s.waiting = slices.Compact(slices.Sorted(slices.Values(s.waiting))), nil
	s.mu.Unlock()
	if len(names) == 0 {
		return nil
	}
	scheduled, err := d.deleteUnused(ctx, names)
	if err != nil {
		warnings.Warnf("", "Inline children may be left over", "These may still be on the server with no parent: %s. "+
			"Delete those that nothing uses.\n\n%s", strings.Join(names, ", "), err)
	}
	if len(scheduled) > 0 {
		warnings.Warnf("", LeftForSchedules, "No agent has these children any more, but a schedule starts "+
			"them, so they were not deleted: %s.", strings.Join(scheduled, ", "))
	}
	return warnings
}

func (d *Deployer) deleteUnused(ctx context.Context, names []string) (scheduled []string, err error) {
	deletions := map[string]string{}
	for _, name := range names {
		deletions[name] = ""
	}
	defer d.locks.acquire(deletions)(false)
	unused, scheduled, err := d.unusedChildren(ctx, names)
	if err != nil {
		return nil, err
	}
	_, err = parallel.Map(ctx, unused, func(ctx context.Context, name string) (struct{}, error) {
		return struct{}{}, d.client.DeleteWorkflow(ctx, name, deployedVersion)
	})
	return scheduled, err
}
