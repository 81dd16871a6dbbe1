package conductorruns

import (
	"context"
	"maps"
	"slices"

	"terraform-provider-agentplane/internal/conductor"
	"terraform-provider-agentplane/internal/execution"
	"terraform-provider-agentplane/internal/parallel"
)

// ownCorrelationID stands for all runs that this provider starts. Each has a key of its own as its
// correlation id, which would give each a line of its own in a report.
const ownCorrelationID = "terraform"

func accountOf(agent, correlationID string) execution.Account {
	if ownKey.MatchString(correlationID) {
		correlationID = ownCorrelationID
	}
	return execution.Account{Agent: agent, CorrelationID: correlationID}
}

// spending is all that usage needs of one execution.
type spending struct {
	calls    []modelCall
	children []string
	// hidden is set if the server keeps some call's counts outside the task.
	hidden bool
}

type modelCall struct {
	model  string
	tokens execution.Tokens
}

func spendingOf(tasks []conductor.Task) *spending {
	s := &spending{}
	for _, task := range tasks {
		s.add(task)
	}
	return s
}

func (s *spending) add(task conductor.Task) {
	if task.ChildID != "" {
		s.children = append(s.children, task.ChildID)
	}
	if task.IsModelCall() {
		counts := task.Output
		tokens := execution.Tokens{Prompt: int64(counts.Prompt), Completion: int64(counts.Completion), Total: int64(counts.Total)}
		s.calls = append(s.calls, modelCall{task.Model(), tokens})
		s.hidden = s.hidden || task.ExternalOutput != "" && tokens == execution.Tokens{}
	}
}

func (s *spending) charge(ledger *execution.Ledger, account execution.Account) {
	for _, call := range s.calls {
		ledger.AddCall(account, call.model, call.tokens)
	}
	if s.hidden {
		ledger.AddGap("The server moved the output of a model call by agent %q to external storage, and its token counts with it.", account.Agent)
	}
}

func missingChild(ledger *execution.Ledger, id string) {
	ledger.AddGap("The child execution %s is no longer on the server.", id)
}

func missingRun(ledger *execution.Ledger, id string) {
	ledger.AddGap("The server has no execution %q; the id is wrong, or the run was pruned.", id)
}

// debtor is an execution whose calls go on an account.
type debtor struct {
	id      string
	account execution.Account
}

// UsageOf implements execution.Backend.
func (b Backend) UsageOf(ctx context.Context, ids []string) (execution.Ledger, error) {
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	type located struct {
		lineage
		spending *spending
	}
	found, err := parallel.Map(ctx, ids, func(ctx context.Context, id string) (located, error) {
		e, err := b.readIfPresent(ctx, id)
		if e == nil {
			return located{}, err
		}
		line, err := b.lineageOf(ctx, *e)
		return located{line, spendingOf(e.Tasks)}, err
	})
	if err != nil {
		return execution.Ledger{}, err
	}
	var ledger execution.Ledger
	var runs []debtor
	known := map[string]*spending{}
	for i, run := range found {
		known[ids[i]] = run.spending
	}
	for i, run := range found {
		// A child that is given beside its ancestor is counted there.
		covered := slices.ContainsFunc(slices.Collect(maps.Keys(run.ancestors)), func(id string) bool { return known[id] != nil })
		if run.spending == nil {
			missingRun(&ledger, ids[i])
		} else if !covered {
			runs = append(runs, debtor{ids[i], run.account})
		}
	}
	err = b.count(ctx, &ledger, runs, known)
	return ledger, err
}

// UsageIn implements execution.Backend.
func (b Backend) UsageIn(ctx context.Context, filter execution.Filter) (execution.Ledger, error) {
	found, err := b.findRuns(ctx, searchFor(filter))
	if err != nil {
		return execution.Ledger{}, err
	}
	var ledger execution.Ledger
	for _, gap := range found.gaps {
		ledger.AddGap("%s", gap)
	}
	runs := make([]debtor, len(found.rows))
	for i, row := range found.rows {
		runs[i] = debtor{row.ID, accountOf(row.Name, row.CorrelationID)}
	}
	known, err := b.searchSpending(ctx, found.rows)
	if err == nil {
		err = b.count(ctx, &ledger, runs, known)
	}
	return ledger, err
}

// count walks down from the runs a level at a time, and reads each execution that is not known yet.
// So a server without task search gives the same numbers, and a missing child cannot go unnoticed.
func (b Backend) count(ctx context.Context, ledger *execution.Ledger, runs []debtor, known map[string]*spending) error {
	seen := map[string]bool{}
	for _, run := range runs {
		seen[run.id] = true
		ledger.AddRun(run.account)
	}
	for level, missing := runs, missingRun; len(level) > 0; missing = missingChild {
		spendings, err := parallel.Map(ctx, level, func(ctx context.Context, d debtor) (*spending, error) {
			if s := known[d.id]; s != nil {
				return s, nil
			}
			e, err := b.readIfPresent(ctx, d.id)
			if e == nil {
				return nil, err
			}
			return spendingOf(e.Tasks), nil
		})
		if err != nil {
			return err
		}
		var next []debtor
		for i, s := range spendings {
			if s == nil {
				missing(ledger, level[i].id)
				continue
			}
			s.charge(ledger, level[i].account)
			for _, child := range s.children {
				if !seen[child] {
					seen[child], next = true, append(next, debtor{child, level[i].account})
				}
			}
		}
		level = next
	}
	return nil
}
