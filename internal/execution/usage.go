package execution

import (
	"fmt"
	"slices"
)

// maxGaps keeps an error readable when thousands of runs share one fault.
const maxGaps = 5

// Tokens counts what models read and wrote.
type Tokens struct {
	// Prompt is all input, cached or not. CacheRead and CacheWrite are parts of it.
	Prompt, CacheRead, CacheWrite int64
	Completion                    int64
	// Total is the server's own total, or else Prompt plus Completion.
	Total int64
}

// Plus adds two counts.
func (t Tokens) Plus(other Tokens) Tokens {
	return Tokens{
		Prompt: t.Prompt + other.Prompt, CacheRead: t.CacheRead + other.CacheRead, CacheWrite: t.CacheWrite + other.CacheWrite,
		Completion: t.Completion + other.Completion, Total: t.Total + other.Total,
	}
}

// Account is who pays for a model call: the top-level run's agent and correlation id.
type Account struct {
	Agent, CorrelationID string
}

// Ledger adds up model calls. Its zero value is empty and complete. It is not safe for concurrent use.
type Ledger struct {
	runs   map[Account]int64
	tokens map[entry]Tokens
	gaps   []string
	// moreGaps counts those that were not kept.
	moreGaps int
}

type entry struct {
	account Account
	model   string
}

// AddRun counts one run that was asked for. Its children are not runs of their own.
func (l *Ledger) AddRun(account Account) {
	if l.runs == nil {
		l.runs = map[Account]int64{}
	}
	l.runs[account]++
}

// AddCall counts one model call. A call that used no tokens needs no price, so it leaves no entry.
func (l *Ledger) AddCall(account Account, model string, tokens Tokens) {
	if tokens.Total == 0 {
		tokens.Total = tokens.Prompt + tokens.Completion
	}
	if tokens == (Tokens{}) {
		return
	}
	if l.tokens == nil {
		l.tokens = map[entry]Tokens{}
	}
	key := entry{account, model}
	l.tokens[key] = l.tokens[key].Plus(tokens)
}

// AddGap records, in a whole sentence without private data, why the ledger may be missing calls.
func (l *Ledger) AddGap(format string, args ...any) {
	switch gap := fmt.Sprintf(format, args...); {
	case slices.Contains(l.gaps, gap):
	case len(l.gaps) < maxGaps:
		l.gaps = append(l.gaps, gap)
	default:
		l.moreGaps++
	}
}

// Gaps is empty if the ledger is complete.
func (l *Ledger) Gaps() []string {
	if l.moreGaps == 0 {
		return l.gaps
	}
	return append(slices.Clone(l.gaps), fmt.Sprintf("There are %d more such gaps.", l.moreGaps))
}

// Tokens is the sum of all calls.
func (l *Ledger) Tokens() Tokens {
	var sum Tokens
	for _, tokens := range l.tokens {
		sum = sum.Plus(tokens)
	}
	return sum
}
