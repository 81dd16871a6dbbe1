package conductorruns_test

import (
	"net/http"
	"runtime"
	"runtime/metrics"
	"strings"
	"testing"
	"time"

	"terraform-provider-agentplane/internal/execution"
	"terraform-provider-agentplane/internal/testenv"
	"terraform-provider-agentplane/internal/testenv/sample"
)

// unscripted gives the default answer, and keeps no record of its calls that would count as our memory.
var unscripted = testenv.Script{Model: "openai/unscripted"}

func fill(b *testing.B, server testenv.Conductor, config sample.Config, runs int, prompt string) (agent string, ids []string) {
	b.Helper()
	const inFlight = 20
	agent = sample.Deploy(b, server, config)
	for i := range runs + inFlight {
		if i < runs {
			ids = append(ids, server.Start(b, agent, prompt))
		}
		if i >= inFlight {
			server.Await(b, ids[i-inFlight])
		}
	}
	return agent, ids
}

func countUsage(b *testing.B, url string, agents ...string) int64 {
	b.Helper()
	ledger, err := backendAt(b, url).UsageIn(b.Context(), execution.Filter{Agents: agents})
	testenv.Check(b, err)
	equal(b, ledger.Gaps(), nil)
	return ledger.Tokens().Total
}

// serialWalk counts as the JavaScript SDK's runtime does: one request for each execution, one after another.
func serialWalk(b *testing.B, api testenv.API, ids ...string) (tokens int64) {
	b.Helper()
	for _, id := range ids {
		var run struct {
			TokenUsage struct{ TotalTokens int64 }
			Tasks      []struct{ SubWorkflowID string }
		}
		api.Get(b, "/agent/execution/"+id, &run)
		tokens += run.TokenUsage.TotalTokens
		for _, task := range run.Tasks {
			if task.SubWorkflowID != "" {
				tokens += serialWalk(b, api, task.SubWorkflowID)
			}
		}
	}
	return tokens
}

// BenchmarkUsageSpeed counts 1,000 runs, a quarter of them with two sub-agents, at a 50 ms round trip.
func BenchmarkUsageSpeed(b *testing.B) {
	server := testenv.StartConductor(b, testenv.ConductorOptions{})
	simple, simpleIDs := fill(b, server, sample.Agent(unscripted), 750, "Go.")
	team, teamIDs := fill(b, server, sample.Agent(unscripted, sample.Team("sequential", sample.Agent(unscripted), sample.Agent(unscripted))), 250, "Go.")
	proxy := testenv.NewProxy(b, server.URL)
	proxy.SetDelay(50 * time.Millisecond)
	measure := func(name string, count func(b *testing.B) int64) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				proxy.Forget()
				equal(b, count(b), 1250*callTokens)
			}
			b.ReportMetric(float64(proxy.Count("*")), "requests")
			b.ReportMetric(float64(proxy.Bytes())/1e6, "MB-sent")
		})
	}
	ours := func(b *testing.B) int64 { return countUsage(b, proxy.URL, simple, team) }
	measure("serial walk", func(b *testing.B) int64 {
		return serialWalk(b, testenv.API{URL: proxy.URL}, append(simpleIDs, teamIDs...)...)
	})
	measure("task search", ours)
	proxy.Intercept(taskSearches, testenv.Respond(http.StatusNotFound, ""))
	measure("parallel walk", ours)
}

// BenchmarkUsageMemory counts 10,000 runs with short prompts, and 10,000 with prompts of 20 kB.
func BenchmarkUsageMemory(b *testing.B) {
	const runs = 10_000
	for name, prompt := range map[string]string{"short": "Go.", "long": strings.Repeat("Go on. ", 20_000/7)} {
		server := testenv.StartConductor(b, testenv.ConductorOptions{})
		agent, _ := fill(b, server, sample.Agent(unscripted), runs, prompt)
		b.Run(name, func(b *testing.B) {
			growth := peakHeapGrowth(func() {
				for b.Loop() {
					equal(b, countUsage(b, server.URL, agent), runs*callTokens)
				}
			})
			b.ReportMetric(float64(growth)/1e6, "MB-peak-heap")
		})
	}
}

func peakHeapGrowth(work func()) uint64 {
	live := func() uint64 {
		samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(samples)
		return samples[0].Value.Uint64()
	}
	runtime.GC()
	before, done, result := live(), make(chan struct{}), make(chan uint64, 1)
	go func() {
		for peak := before; ; peak = max(peak, live()) {
			select {
			case <-done:
				result <- peak - before
				return
			case <-time.After(time.Millisecond):
			}
		}
	}()
	func() {
		defer close(done)
		work()
	}()
	return <-result
}
