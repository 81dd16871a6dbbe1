package conductorruns

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"terraform-provider-agentplane/internal/conductor"
	"terraform-provider-agentplane/internal/transport"
)

const (
	// fewRuns are read in one round of requests, which no search beats.
	fewRuns = 16
	// clockSkew allows for the clocks of a server's nodes to differ.
	clockSkew = time.Minute
)

// searchSpending learns in a few requests what the finished runs and their descendants spent. It
// leaves out whatever it cannot vouch for, which is everything on a server without task search.
func (b Backend) searchSpending(ctx context.Context, runs []conductor.ExecutionSummary) (map[string]*spending, error) {
	var from, to time.Time
	var level []string
	names := map[string]bool{}
	for _, run := range runs {
		// Some servers index a run's tasks only when it ends.
		if !summaryOf(run).Status.Finished() || run.EndTime.IsZero() {
			continue
		}
		level, names[run.Name] = append(level, run.ID), true
		if from.IsZero() || run.StartTime.Before(from) {
			from = run.StartTime
		}
		if run.EndTime.After(to) {
			to = run.EndTime
		}
	}
	if len(level) <= fewRuns {
		return map[string]*spending{}, nil
	}
	index := taskIndex{spendings: map[string]*spending{}, childNames: map[string]string{}, tasks: map[string]bool{}}
	known, searched := map[string]*spending{}, map[string]bool{}
	for len(level) > 0 {
		maps.DeleteFunc(names, func(name string, _ bool) bool { return name == "" || searched[name] })
		if len(names) > 0 {
			err := b.client.SearchTasks(ctx, slices.Sorted(maps.Keys(names)), from.Add(-clockSkew), to.Add(clockSkew), index.add)
			if lacksTaskSearch(err) {
				return known, nil
			} else if err != nil {
				return nil, err
			}
			maps.Copy(searched, names)
		}
		var next []string
		for _, id := range level {
			if s := index.spendings[id]; s != nil && known[id] == nil {
				known[id], next = s, append(next, s.children...)
			}
		}
		for _, id := range next {
			names[index.childNames[id]] = true
		}
		level = next
	}
	return known, nil
}

// taskIndex gathers the rows of several searches, which can overlap.
type taskIndex struct {
	spendings  map[string]*spending
	childNames map[string]string
	tasks      map[string]bool
}

func (x taskIndex) add(task conductor.Task) {
	if x.tasks[task.ID] {
		return
	}
	x.tasks[task.ID] = true
	if x.spendings[task.ExecutionID] == nil {
		x.spendings[task.ExecutionID] = &spending{}
	}
	x.spendings[task.ExecutionID].add(task)
	if task.ChildID != "" {
		x.childNames[task.ChildID] = task.ChildName()
	}
}

// lacksTaskSearch reports a firm refusal, whatever its cause: reading the runs one by one then either
// works or gives the error that matters.
func lacksTaskSearch(err error) bool {
	status, refused := errors.AsType[*transport.StatusError](err)
	_, foreign := errors.AsType[*transport.ReplyError](err)
	return foreign || refused && !status.Transient() || errors.Is(err, conductor.ErrSearchCut)
}
