package execution

import (
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"terraform-provider-agentplane/internal/finding"
)

// Price is what a million tokens of one model cost. Exact numbers keep a sum independent of its
// order, and a total that equals the budget from landing on either side of it.
type Price struct {
	Input, Output, CacheRead, CacheWrite *big.Rat
}

// PriceKeys are the rates that a user can give for a model.
var PriceKeys = []string{"input", "output", "cache_read", "cache_write"}

// NewPrice reads one model's rates. Cached tokens cost as much as other input unless they have a rate.
func NewPrice(rates map[string]*big.Rat) (Price, error) {
	for _, key := range slices.Sorted(maps.Keys(rates)) {
		if !slices.Contains(PriceKeys, key) {
			return Price{}, fmt.Errorf("%q is not a rate; the rates are %s", key, strings.Join(PriceKeys, ", "))
		}
		if rates[key] == nil || rates[key].Sign() < 0 {
			return Price{}, fmt.Errorf("the rate %q must be a finite number, zero or above", key)
		}
	}
	price := Price{Input: rates["input"], Output: rates["output"], CacheRead: rates["cache_read"], CacheWrite: rates["cache_write"]}
	if price.Input == nil || price.Output == nil {
		return Price{}, fmt.Errorf("a price needs both %q and %q, each per million tokens", "input", "output")
	}
	if price.CacheRead == nil {
		price.CacheRead = price.Input
	}
	if price.CacheWrite == nil {
		price.CacheWrite = price.Input
	}
	return price, nil
}

func (p Price) of(t Tokens) *big.Rat {
	cost := new(big.Rat)
	charge := func(tokens int64, rate *big.Rat) {
		cost.Add(cost, new(big.Rat).Mul(big.NewRat(tokens, 1_000_000), rate))
	}
	charge(t.Prompt-t.CacheRead-t.CacheWrite, p.Input)
	charge(t.CacheRead, p.CacheRead)
	charge(t.CacheWrite, p.CacheWrite)
	// Some providers report reasoning tokens in the total alone, and bill them as output.
	charge(max(t.Completion, t.Total-t.Prompt), p.Output)
	return cost
}

// Line is one row of a report.
type Line struct {
	Tokens
	// Runs counts top-level runs. It is zero in ByModel, since a run can use several models.
	Runs int64
	// Cost is zero in a report without prices.
	Cost *big.Rat
}

func (l Line) plus(other Line) Line {
	cost := new(big.Rat)
	for _, part := range []*big.Rat{l.Cost, other.Cost} {
		if part != nil {
			cost.Add(cost, part)
		}
	}
	return Line{Tokens: l.Plus(other.Tokens), Runs: l.Runs + other.Runs, Cost: cost}
}

// Report is a ledger summed three ways, each of which adds up to Total.
type Report struct {
	Total                             Line
	ByAgent, ByModel, ByCorrelationID map[string]Line
}

// Report sums the ledger. Prices are keyed by model; unless they are nil, every model used must have one.
func (l *Ledger) Report(prices map[string]Price) (Report, error) {
	report := Report{Total: Line{Cost: new(big.Rat)}, ByAgent: map[string]Line{}, ByModel: map[string]Line{}, ByCorrelationID: map[string]Line{}}
	charge := func(account Account, line Line) {
		report.Total = report.Total.plus(line)
		report.ByAgent[account.Agent] = report.ByAgent[account.Agent].plus(line)
		report.ByCorrelationID[account.CorrelationID] = report.ByCorrelationID[account.CorrelationID].plus(line)
	}
	for account, runs := range l.runs {
		charge(account, Line{Runs: runs})
	}
	unpriced := map[string]bool{}
	for key, tokens := range l.tokens {
		line := Line{Tokens: tokens}
		if price, ok := prices[key.model]; ok {
			line.Cost = price.of(tokens)
		} else if prices != nil {
			unpriced[strconv.Quote(key.model)] = true
		}
		charge(key.account, line)
		report.ByModel[key.model] = report.ByModel[key.model].plus(line)
	}
	if len(unpriced) > 0 {
		return Report{}, finding.Errorf("prices", "A model has no price",
			"These runs used %s, which prices does not list, so the cost would be too low. Add each under exactly that name; "+
				"for a free model, give input = 0 and output = 0.", strings.Join(slices.Sorted(maps.Keys(unpriced)), ", "))
	}
	return report, nil
}

// IncludeAgents gives each agent a line, so that a lookup by name works before its first run of the
// month. It returns those that had none.
func (r Report) IncludeAgents(agents []string) (idle []string) {
	for _, agent := range agents {
		if _, ok := r.ByAgent[agent]; !ok {
			r.ByAgent[agent], idle = Line{Cost: new(big.Rat)}, append(idle, agent)
		}
	}
	return idle
}
