package conductorruns

import (
	"context"
	"errors"
	"slices"

	"terraform-provider-agentplane/internal/conductor"
	"terraform-provider-agentplane/internal/execution"
	"terraform-provider-agentplane/internal/parallel"
)

// List implements execution.Backend.
func (b Backend) List(ctx context.Context, query execution.Query) (execution.Listing, error) {
	search := searchFor(query.Filter)
	search.Status, search.Enough = serverStatuses[query.Status], query.Limit
	// The server calls two of our statuses running, and two completed.
	needsTasks := search.Status == conductor.ExecutionRunning
	if needsTasks {
		search.Enough = 0
	} else if search.Status == conductor.ExecutionCompleted {
		search.Keep = func(row conductor.ExecutionSummary) bool { return summaryOf(row).Status == query.Status }
	}
	found, err := b.findRuns(ctx, search)
	if err != nil {
		return execution.Listing{}, err
	}
	if !needsTasks {
		found.rows = found.rows[:min(len(found.rows), query.Limit)]
	}
	runs, err := parallel.Map(ctx, found.rows, b.currentSummary)
	if err != nil {
		return execution.Listing{}, err
	}
	if needsTasks {
		runs = slices.DeleteFunc(runs, func(run execution.Summary) bool { return run.Status != query.Status })
		found.total = len(runs)
	}
	return execution.Listing{Executions: runs[:min(len(runs), query.Limit)], Total: found.total, Gaps: found.gaps}, nil
}

func searchFor(filter execution.Filter) conductor.RunSearch {
	return conductor.RunSearch{Agents: filter.Agents, Since: filter.Window.Since, Until: filter.Window.Until}
}

type foundRuns struct {
	rows  []conductor.ExecutionSummary
	total int
	gaps  []string
}

func (b Backend) findRuns(ctx context.Context, search conductor.RunSearch) (found foundRuns, err error) {
	if search.Agents != nil && len(search.Agents) == 0 {
		return found, nil
	}
	found.rows, found.total, err = b.client.SearchRuns(ctx, search)
	if errors.Is(err, conductor.ErrSearchCut) {
		found.gaps = []string{"The server's search could not be read to its end, so the older runs are missing. Use a shorter window."}
		return found, nil
	}
	if err != nil || found.total > 0 {
		return found, err
	}
	on, err := b.client.SearchIsOn(ctx)
	if !on {
		found.gaps = []string{"The server keeps no search index, so it cannot say which runs there were. Set conductor.indexing.enabled to true on it."}
	}
	return found, err
}

// currentSummary tells a run that waits from one that is at work, which the search cannot.
func (b Backend) currentSummary(ctx context.Context, row conductor.ExecutionSummary) (execution.Summary, error) {
	if row.Status != conductor.ExecutionRunning {
		return summaryOf(row), nil
	}
	tree, err := b.liveTree(ctx, row.ID)
	if _, pruned := errors.AsType[*execution.NotFoundError](err); pruned {
		return summaryOf(row), nil
	} else if err != nil {
		return execution.Summary{}, err
	}
	return tree.execution().Summary, nil
}

func summaryOf(row conductor.ExecutionSummary) execution.Summary {
	return execution.Summary{
		ID: row.ID, Agent: row.Name, Status: statusOf(row.Status, bool(row.HasReason)), CorrelationID: row.CorrelationID,
		StartedAt: row.StartTime, EndedAt: row.EndTime,
	}
}
