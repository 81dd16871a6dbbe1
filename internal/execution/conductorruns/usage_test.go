package conductorruns_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"terraform-provider-agentplane/internal/execution"
	"terraform-provider-agentplane/internal/testenv"
	"terraform-provider-agentplane/internal/testenv/sample"
)

// totals is a report without costs, in a form that compares.
type totals struct {
	Runs, Tokens                      int64
	ByAgent, ByModel, ByCorrelationID map[string]int64
	Gaps                              []string
}

func (s scene) totals(ledger execution.Ledger, err error) totals {
	s.Helper()
	testenv.Check(s, err)
	report, err := ledger.Report(nil)
	testenv.Check(s, err)
	tokens := func(lines map[string]execution.Line) map[string]int64 {
		sums := map[string]int64{}
		for key, line := range lines {
			sums[key] = line.Total
		}
		return sums
	}
	return totals{report.Total.Runs, report.Total.Total, tokens(report.ByAgent), tokens(report.ByModel), tokens(report.ByCorrelationID), ledger.Gaps()}
}

func (s scene) usageIn(agents ...string) totals {
	s.Helper()
	return s.totals(s.backend.UsageIn(s.Context(), execution.Filter{Agents: agents}))
}

func (s scene) usageOf(ids ...string) totals {
	s.Helper()
	return s.totals(s.backend.UsageOf(s.Context(), ids))
}

func spent(t testenv.T, scripts ...testenv.Script) (tokens int64) {
	for _, script := range scripts {
		tokens += int64(len(script.Requests(t))) * callTokens
	}
	return tokens
}

// The model's own record of its calls is the judge of every way to count them.
func TestEveryCallCountsOnce(t *testing.T) {
	t.Parallel()
	s := sceneOn(t, testenv.PrunableConductor(t))
	plain, leaf := testenv.NewScript(t, testenv.Say("Hi.")), testenv.NewScript(t, testenv.Say("Leaf."))
	caller := testenv.NewScript(t, testenv.CallTool("ask", `{"request":"Help."}`), testenv.Say("Done."))
	routed := sample.Agent(leaf)
	router := testenv.NewScript(t, testenv.Say(fmt.Sprint(routed["name"])))

	simple := s.deploy(plain)
	deep := s.deploy(plain, sample.Team("sequential", sample.Agent(leaf), sample.Agent(caller, sample.Tools(sample.AgentTool("ask", sample.Agent(leaf))))))
	handoff := s.deploy(router, sample.Team("handoff", routed), sample.Config{"maxTurns": 1})
	ids := s.runMany(simple, 17)
	simpleTokens := spent(t, plain)
	deepID := s.run(deep)
	deepTokens := spent(t, leaf, caller)
	ids = append(ids, deepID, s.run(handoff))
	all := spent(t, plain, leaf, caller, router)
	equal(t, deepTokens, 4*callTokens)

	want := totals{
		Runs: 19, Tokens: all, ByCorrelationID: map[string]int64{"": all},
		ByAgent: map[string]int64{simple: simpleTokens, deep: deepTokens, handoff: all - simpleTokens - deepTokens},
		ByModel: map[string]int64{plain.Model: simpleTokens, leaf.Model: spent(t, leaf), caller.Model: spent(t, caller), router.Model: spent(t, router)},
	}
	plainID := s.runPlainWorkflow(simple, plain)

	equal(t, s.usageIn(simple, deep, handoff), want)
	equal(t, s.proxy.Count(runSearches), 1)
	if !testenv.IsCluster() {
		equal(t, s.proxy.Count(taskSearches), 3) // one for each level of the deepest tree
		equal(t, s.proxy.Count(readRequests), 0)
	}

	equal(t, s.usageOf(ids...), want)
	child := children(s.get(deepID))[0]
	equal(t, s.usageOf(append(ids, deepID, child)...), want)
	equal(t, s.usageOf(child).ByAgent, map[string]int64{deep: callTokens})
	detail := s.get(deepID)
	equal(t, detail.Usage.Tokens(), execution.Tokens{Prompt: 4 * testenv.DefaultInputTokens, Completion: 4 * testenv.DefaultOutputTokens, Total: deepTokens})
	_, err := s.backend.UsageOf(t.Context(), []string{plainID})
	testenv.ExpectError(t, err, "plain workflow")

	for name, fault := range map[string]testenv.Hook{
		"no route":     testenv.Respond(http.StatusNotFound, `{"message":"No static resource api/tasks/search-v2."}`),
		"forbidden":    testenv.Respond(http.StatusForbidden, `{}`),
		"a web page":   testenv.HTMLPage(http.StatusOK),
		"not indexed":  testenv.Respond(http.StatusOK, `{"totalHits":0,"results":[]}`),
		"rows missing": overcount,
		"one reset":    testenv.Times(1, testenv.TruncateBody()),
	} {
		remove := s.proxy.Intercept(taskSearches, fault)
		t.Log("task search:", name)
		equal(t, s.usageIn(simple, deep, handoff), want)
		remove()
	}

	s.server.Prune(t, child)
	gaps := []string{"The child execution " + child + " is no longer on the server."}
	searched := s.usageIn(simple, deep, handoff)
	equal(t, searched.Gaps, gaps)
	equal(t, searched.Tokens, all-callTokens)
	equal(t, s.usageOf(ids...), searched)
	detail = s.get(deepID)
	equal(t, detail.Usage.Gaps(), gaps)
}

func TestUsageIsChargedToCorrelationIDs(t *testing.T) {
	s := newScene(t)
	agent := s.deploy(testenv.NewScript(t, testenv.Say("Hi.")))
	for _, tenant := range []string{"acme", "acme", "globex"} {
		request := sample.Config{"name": agent, "correlationId": tenant, "input": sample.Config{"prompt": "Go.", "media": []string{}}}
		s.server.Await(t, s.server.Must(t, http.MethodPost, "/workflow", testenv.JSON(t, request)).Body)
	}
	for range 2 {
		_, err := s.wait(agent)
		testenv.Check(t, err)
	}
	equal(t, s.usageIn(agent).ByCorrelationID, map[string]int64{"acme": 2 * callTokens, "globex": callTokens, "terraform": 2 * callTokens})
}

// A run belongs to the window in which it started, with all that it spends later.
func TestWindowEdges(t *testing.T) {
	s := newScene(t)
	script := testenv.NewScript(t, testenv.Say("Hi."))
	agent := s.deploy(script, sample.Team("sequential", sample.Agent(script), sample.Agent(script)))
	start := s.get(s.run(agent)).StartedAt
	for _, test := range []struct {
		window execution.Window
		runs   int64
	}{
		{execution.Window{Since: start}, 1},
		{execution.Window{Since: start.Add(time.Microsecond)}, 0},
		{execution.Window{Until: start}, 0},
		{execution.Window{Until: start.Add(time.Microsecond)}, 1},
		{execution.Window{Since: start, Until: start.Add(time.Millisecond)}, 1},
		{execution.Window{Since: time.Date(1900, 1, 1, 0, 0, 0, 0, time.UTC), Until: time.Date(9999, 12, 31, 23, 0, 0, 0, time.UTC)}, 1},
	} {
		got := s.totals(s.backend.UsageIn(t.Context(), execution.Filter{Agents: []string{agent}, Window: test.window}))
		if got.Runs != test.runs || got.Tokens != test.runs*2*callTokens || got.Gaps != nil {
			t.Errorf("a run at %v in %v gives %+v", start, test.window, got)
		}
	}
}

func TestUnreadableUsageIsNeverAZero(t *testing.T) {
	s := newScene(t)
	agent := s.deploy(testenv.NewScript(t, testenv.Say("Hi.")))
	id := s.run(agent)
	contains(t, strings.Join(s.usageOf(id, "no-such-run").Gaps, " "), `no execution "no-such-run"`)

	remove := s.proxy.Intercept(readRequests, testenv.RewriteBody(strings.NewReplacer(
		`"outputData":`, `"externalOutputPayloadStoragePath":"out.json","moved":`).Replace))
	contains(t, strings.Join(s.usageIn(agent).Gaps, " "), "external storage")
	remove()

	for _, pattern := range []string{runSearches, readRequests} {
		for _, fault := range []testenv.Hook{
			testenv.HTMLPage(http.StatusOK), testenv.HTMLPage(http.StatusNotFound), testenv.Respond(http.StatusOK, `{}`),
			testenv.Respond(http.StatusOK, `[]`), testenv.Respond(http.StatusUnauthorized, ``), testenv.TruncateBody(),
		} {
			remove := s.proxy.Intercept(pattern, fault)
			_, err := backendAt(t, s.proxy.URL).UsageIn(t.Context(), execution.Filter{Agents: []string{agent}})
			testenv.ExpectError(t, err, s.proxy.URL)
			remove()
		}
	}
}

func TestServerWithoutAnIndex(t *testing.T) {
	t.Parallel()
	s := sceneOn(t, testenv.StartConductor(t, testenv.ConductorOptions{Properties: map[string]string{
		"conductor.indexing.enabled": "false", "conductor.indexing.type": "none",
	}}))
	agent := s.deploy(testenv.NewScript(t, testenv.Say("Hi.")))
	id := s.run(agent)
	contains(t, strings.Join(s.usageIn(agent).Gaps, " "), "keeps no search index")
	contains(t, strings.Join(s.list(execution.Query{}).Gaps, " "), "keeps no search index")
	equal(t, s.usageOf(id).Tokens, callTokens)
}

func TestServerWithoutATaskIndex(t *testing.T) {
	t.Parallel()
	s := sceneOn(t, testenv.StartConductor(t, testenv.ConductorOptions{Properties: map[string]string{"conductor.app.task-indexing-enabled": "false"}}))
	equal(t, s.usageIn().Gaps, nil) // A server that has run nothing yet has spent nothing.

	agent := s.deploy(testenv.NewScript(t, testenv.Say("Hi.")))
	s.runMany(agent, 17)
	got := s.usageIn()
	equal(t, got.Tokens, 17*callTokens)
	equal(t, got.Gaps, nil)
	equal(t, s.proxy.Count(readRequests), 17)
}
