package chidoriruns

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"terraform-provider-agentplane/internal/chidori"
	"terraform-provider-agentplane/internal/execution"
	"terraform-provider-agentplane/internal/parallel"
	"terraform-provider-agentplane/internal/replay"
)

// UsageOf implements execution.Backend.
func (b *Backend) UsageOf(ctx context.Context, ids []string) (execution.Ledger, error) {
	var ledger execution.Ledger
	all, err := parallel.Map(ctx, slices.Compact(slices.Sorted(slices.Values(ids))), func(ctx context.Context, id string) (spending, error) {
		session, err := b.session(ctx, id)
		if _, unknown := errors.AsType[*execution.NotFoundError](err); unknown {
			return spending{absent: true, gap: fmt.Sprintf("The server has no execution %q; the id is wrong, or the session was lost.", id)}, nil
		} else if err != nil {
			return spending{}, err
		}
		return b.spending(ctx, session)
	})
	if err != nil {
		return ledger, err
	}
	counted := map[callKey]bool{}
	for _, spent := range all {
		spent.charge(&ledger, counted)
	}
	return ledger, nil
}

// UsageIn implements execution.Backend. It also reads the sessions before the window, because a replay
// repeats the calls of its source, and a call belongs to the first session that holds it.
func (b *Backend) UsageIn(ctx context.Context, filter execution.Filter) (execution.Ledger, error) {
	var ledger, outside execution.Ledger
	if selectsNothing(filter) {
		return ledger, nil
	}
	sessions, err := b.client.Sessions(ctx)
	if err != nil {
		return ledger, err
	}
	for _, gap := range listGaps(sessions, filter.Window) {
		ledger.AddGap("%s", gap)
	}
	newest := slices.IndexFunc(sessions, func(s chidori.Session) bool { return filter.Window.Contains(s.CreatedAt) })
	if newest < 0 {
		return ledger, nil
	}
	sessions = sessions[newest:]
	all, err := parallel.Map(ctx, sessions, b.spending)
	if err != nil {
		return ledger, err
	}
	counted := map[callKey]bool{}
	for i, spent := range slices.Backward(all) {
		inWindow := filter.Window.Contains(sessions[i].CreatedAt)
		if name, selected := selectedAs(filter, spent.agent); inWindow && selected {
			spent.agent = name
			spent.charge(&ledger, counted)
			continue
		}
		if inWindow && spent.agent == "" && (spent.gap != "" || len(spent.calls) > 0) {
			ledger.AddGap("The server did not record which agent session %q ran, so what it spent may be missing.", sessions[i].ID)
		}
		spent.charge(&outside, counted)
	}
	return ledger, nil
}

// spending is all that is kept of a call log, which can be large.
type spending struct {
	agent string
	calls []modelCall
	// gap says why there may have been more calls.
	gap string
	// absent means that there is no such session to count.
	absent bool
}

type modelCall struct {
	key   callKey
	model string
	usage chidori.Usage
}

// callKey is the same for a call and for its copy in a replay.
type callKey struct {
	seq    uint64
	nanos  int64
	digest string
}

func (b *Backend) spending(ctx context.Context, session chidori.Session) (spending, error) {
	checkpoint, err := b.client.Checkpoint(ctx, session.ID)
	if errors.Is(err, chidori.ErrUnusableID) {
		return spending{gap: fmt.Sprintf("Session %q has an id that no request can name.", session.ID)}, nil
	}
	return spendingOf(session, checkpoint), err
}

func spendingOf(session chidori.Session, checkpoint chidori.Checkpoint) spending {
	spent := spending{agent: checkpoint.Manifest.Agent()}
	recordedUntil := replay.RecordedUntil(session.ID)
	made := map[string]int{}
	for _, record := range checkpoint.CallLog {
		if record.Error != nil && record.Usage == nil || !record.Timestamp.After(recordedUntil) {
			continue
		}
		made[record.Function]++
		if record.Usage != nil {
			key := callKey{record.Seq, record.Timestamp.UnixNano(), record.Arg("request_digest")}
			spent.calls = append(spent.calls, modelCall{key, record.Arg("model"), *record.Usage})
		}
	}
	if why := cmp.Or(missingCalls(session, checkpoint), callsElsewhere(made)); why != "" {
		spent.gap = fmt.Sprintf("Session %q %s.", session.ID, why)
	}
	return spent
}

// callsElsewhere completes "the session ..." if, by the count of each function, it started code that keeps a log of its own.
func callsElsewhere(made map[string]int) string {
	switch {
	case made["spawn_agent"] > 0:
		return "started a detached agent, whose calls Chidori does not serve"
	case made["spawn_actor"] > made["join_actor"]+made["stop_actor"]:
		return "started an actor and has not joined it, so the actor's calls are not in its log"
	}
	return ""
}

// missingCalls completes "the session ..." if its log may lack calls. The server stores a log only
// when the run pauses or completes.
func missingCalls(session chidori.Session, checkpoint chidori.Checkpoint) string {
	manifest := checkpoint.Manifest
	ahead := manifest == nil || manifest.CallLogLength > len(checkpoint.CallLog) || manifest.Pending != nil && manifest.Pending.Kind == "prompt"
	switch {
	case session.Status == chidori.Completed, session.Denied(), session.InputRefused():
		return ""
	case session.Status == chidori.Failed:
		return "failed, and Chidori does not keep the calls that led up to a failure"
	case session.Status == chidori.Running:
		return "is running, and Chidori shows its calls only once it pauses or ends"
	case ahead:
		return "ran on past the last call that Chidori has stored for it"
	}
	return ""
}

// charge adds the session and those of its calls that are not yet counted.
func (s spending) charge(ledger *execution.Ledger, counted map[callKey]bool) {
	account := execution.Account{Agent: s.agent}
	if !s.absent {
		ledger.AddRun(account)
	}
	if s.gap != "" {
		ledger.AddGap("%s", s.gap)
	}
	for _, call := range s.calls {
		if !counted[call.key] {
			counted[call.key] = true
			ledger.AddCall(account, call.model, tokens(call.usage))
		}
	}
}

func tokens(usage chidori.Usage) execution.Tokens {
	return execution.Tokens{
		Prompt: usage.Input + usage.CacheRead + usage.CacheWrite, CacheRead: usage.CacheRead, CacheWrite: usage.CacheWrite,
		Completion: usage.Output,
	}
}
