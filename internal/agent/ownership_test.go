package agent_test

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"terraform-provider-agentplane/internal/agent"
	"terraform-provider-agentplane/internal/testenv"
)

func (f fixture) delete(record agent.Record) string {
	f.Helper()
	warnings, err := f.deployer().Delete(f.Context(), record)
	testenv.Check(f, err)
	var details strings.Builder
	for _, warning := range warnings {
		details.WriteString(warning.Detail)
	}
	return details.String()
}

func TestCreateOverwritesNothing(t *testing.T) {
	f := newFixture(t)
	f.deployElsewhere(child("NAME_agent", "Theirs."))
	f.deployElsewhere(parent("NAME_parent", child("NAME_child", "Theirs.")))
	f.plainWorkflow("NAME_plain", 1)
	snapshot := func() string {
		return f.stored("NAME_agent").Body + f.stored("NAME_child").Body + f.stored("NAME_plain").Body
	}
	before := snapshot()

	for text, want := range map[string]string{
		child("NAME_agent", "Ours."):                                     "already an agent, which a deploy would overwrite. Import it.",
		child("NAME_plain", "Ours."):                                     "already a plain workflow",
		child("NAME_child", "Ours."):                                     "already an inline child",
		parent("NAME", child("NAME_agent", "Theirs.")):                   "on the server: an agent",
		parent("NAME", child("NAME_plain", "Ours.")):                     "on the server: a plain workflow",
		parent("NAME", child("NAME_child", "Ours.")):                     "with another definition",
		parent("NAME", parent("NAME_new", child("NAME_agent", "Ours."))): "on the server: an agent",
	} {
		result, err := f.tryCreate(text)
		if expectError(t, err, want); result.Record != nil {
			t.Errorf("%s was recorded", text)
		}
	}
	if f.expectExists(false, "NAME", "NAME_new"); snapshot() != before {
		t.Error("something was overwritten")
	}
}

func TestUpdateOverwritesNothingThatThePlanDidNotShow(t *testing.T) {
	f := newFixture(t)
	record := f.create(simple)
	refuses := func(text, want string) {
		t.Helper()
		_, err := f.deployer().Update(t.Context(), f.plan(text), record)
		expectError(t, err, want)
	}
	f.deployElsewhere(child("NAME_other", "Theirs."))
	refuses(parent("NAME", child("NAME_other", "Ours.")), "on the server: an agent")

	f.edit("NAME", `"version":1`, `"version":2`)
	refuses(simple, "the plan did not show it")

	f.plainWorkflow("NAME", 2)
	record = f.observe(simple, record).Record
	refuses(simple, "version 2 of \""+f.name+"\" is a plain workflow")

	if warnings := f.delete(record); !strings.Contains(warnings, "not an agent") || !strings.Contains(f.stored("NAME").Body, "NOOP") {
		t.Errorf("the plain workflow was not left alone: %s", warnings)
	}
}

func TestParentsShareAChildUntilTheLastOneGoes(t *testing.T) {
	f := newFixture(t)
	shared := parent("NAME_c", "{name: NAME_d, model: o/m, tools: [{name: NAME_worker}]}")
	deployer, records := f.deployer(), make([]agent.Record, 5)
	var group errgroup.Group
	for i := range records {
		plan := f.plan(parent(fmt.Sprint("NAME_", i), shared))
		group.Go(func() error {
			result, err := deployer.Create(t.Context(), plan, "")
			if err == nil {
				records[i] = *result.Record
			}
			return err
		})
	}
	testenv.Check(t, group.Wait())

	f.delete(records[0])
	f.update(child("NAME_1", "Alone."), records[1])
	f.expectExists(true, "NAME_c", "NAME_d")
	for _, record := range records[2:] {
		group.Go(func() error {
			_, err := deployer.Delete(t.Context(), record)
			return err
		})
	}
	testenv.Check(t, group.Wait())
	f.expectExists(false, "NAME_0", "NAME_4", "NAME_c", "NAME_d")
}

func TestParentsOfADeployedChildDoNotTakeTurns(t *testing.T) {
	f := newFixture(t)
	const parents = 12
	deployer := f.deployer()
	create := func(i int) (agent.Record, error) {
		result, err := deployer.Create(t.Context(), f.plan(parent(fmt.Sprint("NAME_", i), child("NAME_c", "Help."))), "")
		return *cmp.Or(result.Record, &agent.Record{}), err
	}
	_, err := create(parents)
	testenv.Check(t, err)

	// No deploy goes on to the server until all have arrived.
	var arrived atomic.Int32
	all := make(chan struct{})
	f.proxy.Intercept("POST /api/agent/deploy", func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if arrived.Add(1) == parents {
			close(all)
		}
		select {
		case <-all:
			server.ServeHTTP(w, r)
		case <-time.After(time.Minute):
			http.Error(w, "the deploys took turns", http.StatusBadRequest)
		}
	})
	var group errgroup.Group
	records := make([]agent.Record, parents)
	for i := range records {
		group.Go(func() (err error) {
			records[i], err = create(i)
			return err
		})
	}
	testenv.Check(t, group.Wait())

	// Each deploy has moved the child's checksum.
	for wantReads, mend := range []func(agent.Record) agent.Record{deployer.Freshen, func(r agent.Record) agent.Record { return r }} {
		refresher := f.listingDeployer()
		f.proxy.Forget()
		for _, record := range records {
			seen, err := refresher.Observe(t.Context(), mend(record))
			if testenv.Check(t, err); seen.Live != nil {
				t.Errorf("%s counts as touched", record.Name)
			}
		}
		if reads := f.proxy.Count("/api/agent/definitions/*"); reads > wantReads {
			t.Errorf("the refresh took %d reads, want at most %d", reads, wantReads)
		}
	}

	f.edit("NAME_c", "Help.", "Hinder.")
	refresher := f.listingDeployer()
	for _, record := range records[:2] {
		seen, err := refresher.Observe(t.Context(), record)
		if testenv.Check(t, err); len(seen.Drift) == 0 {
			t.Errorf("%s shows no drift after its child was edited", record.Name)
		}
	}
}

func TestChildrenDoNotCountTowardsTheList(t *testing.T) {
	f := newFixture(t)
	record := f.create(parent("NAME", parent("NAME_c", child("NAME_d", "Help."))))
	refresher := f.deployer()
	for range 5 {
		_, err := refresher.Observe(t.Context(), record)
		testenv.Check(t, err)
	}
	if lists := f.proxy.Count("/api/agent/list"); lists > 0 {
		t.Errorf("five agents downloaded the list %d times", lists)
	}
}

func TestDeleteKeepsAnothersChildThatTookTheName(t *testing.T) {
	f := newFixture(t)
	record := f.create(simple)
	f.deployElsewhere(parent("NAME_theirs", child("NAME", "Theirs.")))
	f.delete(record)
	f.expectExists(true, "NAME")
}

func TestDeleteWarnsOfSchedulesAndRepeatsSafely(t *testing.T) {
	f := newFixture(t)
	record := f.create(simple)
	f.server.Must(t, http.MethodPost, "/scheduler/schedules",
		f.named(`{"name":"NAME_nightly","paused":true,"cronExpression":"0 0 0 * * *","startWorkflowRequest":{"name":"NAME"}}`))
	f.proxy.Intercept("DELETE *", testenv.Times(1, testenv.AfterServer(testenv.ResetConnection())))
	if warnings := f.delete(record); !strings.Contains(warnings, f.named("NAME_nightly")) {
		t.Errorf("warnings: %s", warnings)
	}
	f.expectExists(false, "NAME")
}

func TestAFailedDeployLeavesNoNewChild(t *testing.T) {
	f := newFixture(t)
	// With its model broken on the way, the server writes the child and then refuses the parent.
	f.proxy.Intercept("POST /api/agent/deploy", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		broken := strings.Replace(parent("NAME", child("NAME_c", "Count.")), "openai/m", "broken", 1)
		reply := f.server.Do(t, http.MethodPost, "/agent/deploy", `{"agentConfig":`+string(parse(t, f.named(broken)).Config().JSON())+"}")
		f.expectExists(true, "NAME_c")
		testenv.Respond(reply.Status, reply.Body)(w, nil, nil)
	})
	result, err := f.tryCreate(parent("NAME", child("NAME_c", "Count.")))
	if expectError(t, err, "Invalid model format"); result.Record != nil {
		t.Error("the failed deploy was recorded")
	}
	f.expectExists(false, "NAME", "NAME_c")
}

func TestACreateWhoseRepliesAreLostIsNotOrphaned(t *testing.T) {
	f := newFixture(t)
	f.proxy.Intercept("POST /api/agent/deploy", testenv.AfterServer(testenv.ResetConnection()))
	result, err := f.tryCreate(simple)
	if result.Record == nil {
		t.Fatalf("nothing was recorded: %v", err)
	}
	if seen := f.observe(simple, *result.Record); seen.Gone || len(seen.Drift) > 0 {
		t.Errorf("gone = %t, drift %q", seen.Gone, seen.Drift)
	}
}

func TestOddNamesStayText(t *testing.T) {
	f := newFixture(t)
	for _, name := range []string{"NAME with space", "NAME.json", "NAME%20?a=b#c;d", "NAME支援", "NAME+&"} {
		text := child("'"+name+"'", "Hi.")
		record := f.create(text)
		if seen := f.observe(text, record); seen.Gone || seen.Live != nil {
			t.Errorf("%s was not found as it was deployed", name)
		}
		f.delete(record)
		f.expectExists(false, name)
	}
}
