package execution_test

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"terraform-provider-agentplane/internal/execution"
)

func price(t *testing.T, rates map[string]int64) execution.Price {
	t.Helper()
	exact := map[string]*big.Rat{}
	for key, cents := range rates {
		exact[key] = big.NewRat(cents, 100)
	}
	p, err := execution.NewPrice(exact)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestCost(t *testing.T) {
	const million = 1_000_000
	plain := map[string]int64{"input": 300, "output": 1500}
	cached := execution.Tokens{Prompt: 7 * million, CacheRead: 4 * million, CacheWrite: 2 * million, Completion: million}
	for name, test := range map[string]struct {
		rates  map[string]int64
		tokens execution.Tokens
		want   string
	}{
		"plain":                       {plain, execution.Tokens{Prompt: 1000, Completion: 100}, "0.0045"},
		"cache at the input rate":     {plain, cached, "36.0000"},
		"cache at its own rates":      {map[string]int64{"input": 300, "output": 1500, "cache_read": 30, "cache_write": 375}, cached, "26.7000"},
		"tokens only the total shows": {plain, execution.Tokens{Prompt: million, Completion: million, Total: 3 * million}, "33.0000"},
	} {
		var ledger execution.Ledger
		ledger.AddCall(execution.Account{}, "m", test.tokens)
		report, err := ledger.Report(map[string]execution.Price{"m": price(t, test.rates)})
		if err != nil || report.Total.Cost.FloatString(4) != test.want {
			t.Errorf("%s: got %v, %v; want %s", name, report.Total.Cost, err, test.want)
		}
	}
}

func TestOnlyModelsThatSpentNeedAPrice(t *testing.T) {
	var ledger execution.Ledger
	ledger.AddCall(execution.Account{}, "refused", execution.Tokens{})
	ledger.AddCall(execution.Account{}, "b", execution.Tokens{Prompt: 1})
	ledger.AddCall(execution.Account{}, "a", execution.Tokens{Completion: 1})
	if _, err := ledger.Report(map[string]execution.Price{}); err == nil || !strings.Contains(err.Error(), `used "a", "b", which`) {
		t.Errorf("got %v", err)
	}
}

func TestEveryBreakdownAddsUpToTheTotal(t *testing.T) {
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 0))
		pick := func() string { return fmt.Sprint(random.IntN(4)) }
		prices := map[string]execution.Price{}
		for model := range 4 {
			prices[fmt.Sprint(model)] = price(t, map[string]int64{"input": random.Int64N(999), "output": random.Int64N(999)})
		}
		var ledger execution.Ledger
		var tokens int64
		cost := new(big.Rat)
		for range 40 {
			account, model := execution.Account{Agent: pick(), CorrelationID: pick()}, pick()
			call := execution.Tokens{Prompt: random.Int64N(1 << 33), Completion: random.Int64N(1 << 20)}
			ledger.AddRun(account)
			ledger.AddCall(account, model, call)
			tokens += call.Prompt + call.Completion
			cost.Add(cost, new(big.Rat).Mul(big.NewRat(call.Prompt, 1e6), prices[model].Input))
			cost.Add(cost, new(big.Rat).Mul(big.NewRat(call.Completion, 1e6), prices[model].Output))
		}
		report, err := ledger.Report(prices)
		if err != nil || report.Total.Runs != 40 {
			t.Fatalf("seed %d: %+v, %v", seed, report.Total, err)
		}
		for _, lines := range []map[string]execution.Line{{"": report.Total}, report.ByAgent, report.ByModel, report.ByCorrelationID} {
			tokensLeft, costLeft := tokens, new(big.Rat).Set(cost)
			for _, line := range lines {
				tokensLeft -= line.Total
				costLeft.Sub(costLeft, line.Cost)
			}
			if tokensLeft != 0 || costLeft.Sign() != 0 {
				t.Errorf("seed %d: %v is off by %d tokens and %v", seed, lines, tokensLeft, costLeft)
			}
		}
	}
}

func TestManyGapsStayReadable(t *testing.T) {
	var ledger execution.Ledger
	for i := range 1000 {
		ledger.AddGap("Gap %d.", i)
	}
	if gaps := ledger.Gaps(); len(gaps) != 6 || gaps[5] != "There are 995 more such gaps." {
		t.Errorf("got %q", gaps)
	}
}
