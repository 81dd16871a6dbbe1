package conductorruns_test

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"terraform-provider-agentplane/internal/execution"
	"terraform-provider-agentplane/internal/testenv"
	"terraform-provider-agentplane/internal/testenv/sample"
)

func (s scene) list(query execution.Query) execution.Listing {
	s.Helper()
	query.Limit = cmp.Or(query.Limit, 100)
	listing, err := s.backend.List(s.Context(), query)
	testenv.Check(s, err)
	return listing
}

func of(agents ...string) execution.Query {
	return execution.Query{Filter: execution.Filter{Agents: agents}}
}

func idsOf(listing execution.Listing) (ids []string) {
	for _, run := range listing.Executions {
		ids = append(ids, run.ID)
	}
	return ids
}

func TestListAndGetAgreeOnEveryStatus(t *testing.T) {
	s := newScene(t)
	script := testenv.NewScript(t, testenv.Say("Hi."))
	simple, failing := s.deploy(script), s.deploy(script, sample.Blocking("Hi"))
	guarded := sample.Deploy(t, s.server, s.guarded())
	parent := s.deploy(script, sample.Team("sequential", s.guarded()))
	working := s.deploy(testenv.NewScript(t, testenv.CallTool("absent", `{}`)), sample.Tools(sample.Tool("absent", "worker")))
	afterWait := func(agent, method, action, body string) string {
		id := s.start(agent)
		s.awaitWaits(id, 1)
		if method != "" {
			s.server.Must(t, method, "/agent/"+id+"/"+action, body)
		}
		return id
	}
	runs := map[execution.Status]string{
		execution.Completed: s.run(simple),
		execution.Failed:    s.run(failing),
		execution.Running:   afterWait(working, "", "", ""),
		execution.Waiting:   afterWait(parent, "", "", ""),
		execution.Paused:    afterWait(guarded, http.MethodPut, "pause", ""),
		execution.Cancelled: afterWait(guarded, http.MethodDelete, "cancel", ""),
		execution.Rejected:  afterWait(guarded, http.MethodPost, "respond", `{"approved":false}`),
	}
	s.server.Await(t, runs[execution.Rejected])
	s.server.Must(t, http.MethodDelete, "/agent/"+simple, "")

	query := of(simple, failing, guarded, parent, working)
	all := s.list(query)
	equal(t, all.Total, len(runs))
	if !slices.IsSortedFunc(all.Executions, func(a, b execution.Summary) int { return b.StartedAt.Compare(a.StartedAt) }) {
		t.Errorf("not newest first: %v", all.Executions)
	}
	for _, run := range all.Executions {
		equal(t, run.ID, runs[run.Status])
		equal(t, run, s.get(run.ID).Summary)
		query.Status = run.Status
		equal(t, s.list(query), execution.Listing{Executions: []execution.Summary{run}, Total: 1})
	}
}

func TestNamesStayText(t *testing.T) {
	s := newScene(t)
	script := testenv.NewScript(t, testenv.Say("Hi."))
	plain := s.deploy(script)
	plainRun := s.run(plain)
	odd := s.deploy(script, sample.Config{"name": plain + ",x (y)*"})
	oddRun := s.run(odd)

	equal(t, idsOf(s.list(of(plain))), []string{plainRun})
	equal(t, idsOf(s.list(of(odd))), []string{oddRun})
	for _, name := range []string{"*", plain + "*", plain + ",x", `"` + plain + `"`, plain + " AND status=COMPLETED"} {
		equal(t, s.list(of(name)).Total, 0)
	}
	equal(t, s.list(of([]string{}...)).Total, 0)
}

// smallPages makes the server cap its pages, and calls before ahead of each.
func smallPages(size int, before func(page int64)) testenv.Hook {
	var pages atomic.Int64
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		query := r.URL.Query()
		query.Set("size", strconv.Itoa(size))
		r.URL.RawQuery = query.Encode()
		before(pages.Add(1))
		server.ServeHTTP(w, r)
	}
}

var overcount = testenv.RewriteBody(strings.NewReplacer(`"totalHits":`, `"totalHits":9`).Replace)

func TestPaging(t *testing.T) {
	t.Parallel()
	s := sceneOn(t, testenv.PrunableConductor(t))
	agent := s.deploy(testenv.NewScript(t, testenv.Say("Hi.")))
	s.runMany(agent, 24)
	whole := s.list(of(agent))
	want := idsOf(whole)
	equal(t, len(want), 24)

	s.proxy.Forget()
	query := of(agent)
	query.Limit = 3
	short := s.list(query)
	equal(t, idsOf(short), want[:3])
	equal(t, short.Total, 24)
	equal(t, short.Truncated(), true)
	equal(t, s.proxy.Count("*"), 1)

	remove := s.proxy.Intercept("GET /api/*search*", smallPages(8, func(int64) {}))
	equal(t, idsOf(s.list(of(agent))), want)
	equal(t, s.usageIn(agent).Tokens, 24*callTokens)
	if !testenv.IsCluster() {
		equal(t, s.proxy.Count(readRequests), 0)
	}
	remove()

	t.Log("an index that refuses deep pages")
	remove = s.proxy.Intercept(runSearches, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.URL.Query().Get("start") != "0" {
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		smallPages(8, func(int64) {})(w, r, server)
	})
	equal(t, s.list(of(agent)), whole)
	remove()

	t.Log("an index that counts more than it gives")
	remove = s.proxy.Intercept(runSearches, overcount)
	cut := s.list(of(agent))
	equal(t, idsOf(cut), want)
	equal(t, len(cut.Gaps), 1)
	equal(t, s.usageIn(agent).Gaps, cut.Gaps)
	remove()

	t.Log("runs are pruned and started between two pages")
	s.proxy.Intercept(runSearches, smallPages(8, func(page int64) {
		switch page {
		case 2:
			for _, id := range want[:6] {
				s.server.Prune(t, id)
			}
		case 4:
			s.runMany(agent, 2)
		}
	}))
	got := idsOf(s.list(of(agent)))
	equal(t, got[max(0, len(got)-24):], want)
}
