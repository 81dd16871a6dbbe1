package schedule_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"terraform-provider-agentplane/internal/conductor"
	"terraform-provider-agentplane/internal/schedule"
	"terraform-provider-agentplane/internal/testenv"
	"terraform-provider-agentplane/internal/testenv/scheduletest"
	"terraform-provider-agentplane/internal/transport"
)

type record = scheduletest.Record

// rig drives one schedule through the proxy, keeping what state would.
type rig struct {
	*scheduletest.Scene
	t      *testing.T
	client *conductor.Client
	name   string
	pause  schedule.PauseRecord
}

func newRig(t *testing.T) *rig {
	t.Helper()
	t.Parallel()
	r := &rig{Scene: scheduletest.New(t), t: t}
	r.name = r.Name("s")
	r.reconnect()
	return r
}

// reconnect starts what is to the provider a new Terraform command.
func (r *rig) reconnect() {
	base, err := transport.ParseBaseURL(r.Proxy.URL)
	testenv.Check(r.t, err)
	r.client, err = conductor.New(transport.Config{BaseURL: base, MaxRetries: 3, RetryDelay: time.Millisecond}, conductor.Credentials{})
	testenv.Check(r.t, err)
}

func (r *rig) spec(changes args) schedule.Spec {
	all := args{"name": r.name, "agent": r.Agent, "cron": scheduletest.Yearly}
	maps.Copy(all, changes)
	return mustSpec(r.t, all)
}

func (r *rig) tryCreate(changes args, options schedule.Options) (schedule.Outcome, error) {
	outcome, err := schedule.Create(r.t.Context(), r.client, r.spec(changes), options)
	r.pause = outcome.Pause
	return outcome, err
}

func (r *rig) create(changes args) {
	r.t.Helper()
	_, err := r.tryCreate(changes, schedule.Options{})
	testenv.Check(r.t, err)
}

func (r *rig) tryUpdate(changes args) error {
	outcome, err := schedule.Update(r.t.Context(), r.client, r.spec(changes), r.pause, schedule.Options{})
	r.pause = outcome.Pause
	return err
}

func (r *rig) update(changes args) {
	r.t.Helper()
	testenv.Check(r.t, r.tryUpdate(changes))
}

func (r *rig) observe(name string) *schedule.Observed {
	r.t.Helper()
	observed, err := schedule.Observe(r.t.Context(), r.client, name)
	testenv.Check(r.t, err)
	return observed
}

func (r *rig) expectRequests(want int) {
	r.t.Helper()
	if got := r.Proxy.Count("/api/*"); got != want {
		r.t.Errorf("got %d requests, want %d", got, want)
	}
	r.Proxy.Forget()
}

func expectError(t *testing.T, err error, says string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), says) {
		t.Errorf("got %v, want an error that says %q", err, says)
	}
}

var everything = args{
	"cron": "0 9 1 1 *", "timezone": "Europe/Berlin", "also_at": `[{"cron":"0 0 18 2 1 ?"},{"cron":"@yearly","timezone":"Asia/Tokyo"}]`,
	"prompt": "Zähle <alles> & \"mehr\"\n", "input": `{"context": {"n": 1.50, "none": null, "id": 12345678901234567890}}`,
	"description": "All of it.", "correlation_id": "tenant-1",
	"start_at": "2020-01-01T01:00:00+01:00", "end_at": "2040-01-01T00:00:00.250Z",
}

func TestEveryArgumentIsStoredAndRemovingItClearsIt(t *testing.T) {
	r := newRig(t)
	r.create(everything)
	r.expectRequests(3)
	want := record{}
	r.With(`{"cronExpression": "0 0 9 1 1 *", "zoneId": "Europe/Berlin", "description": "All of it.",
		"cronSchedules": [{"cronExpression": "0 0 9 1 1 *", "zoneId": "Europe/Berlin"},
			{"cronExpression": "0 0 18 2 1 ?", "zoneId": "Europe/Berlin"}, {"cronExpression": "@yearly", "zoneId": "Asia/Tokyo"}],
		"scheduleStartTime": 1577836800000, "scheduleEndTime": 2208988800250,
		"startWorkflowRequest": {"name": "` + r.Agent + `", "correlationId": "tenant-1", "priority": 0, "taskToDomain": {},
			"input": {"prompt": "Zähle <alles> & \"mehr\"\n", "media": [], "session_id": "", "cwd": ".",
				"context": {"n": 1.5, "none": null, "id": 12345678901234567890}}}}`)(want)
	stored := r.Stored(r.name)
	for key := range want {
		if diff := cmp.Diff(want[key], stored[key]); diff != "" {
			t.Errorf("%s: %s", key, diff)
		}
	}

	r.update(everything)
	r.ExpectWrites(0)

	r.update(nil)
	r.expectRequests(2)
	if diff := cmp.Diff(args{"agent": r.Agent, "cron": scheduletest.Yearly, "prompt": "Go."}, r.observe(r.name).Spec.Arguments()); diff != "" {
		t.Error(diff)
	}
}

func TestEachFieldsDriftShowsAloneAndIsRepaired(t *testing.T) {
	r := newRig(t)
	prior := maps.Clone(everything)
	prior["agent"], prior["paused"] = r.Agent, "false"
	r.create(prior)
	other := r.DeployAgent()
	crons := func(first, zone, rest string) func(record) {
		return r.With(fmt.Sprintf(`{"cronSchedules": [{"cronExpression": %q, "zoneId": %q}, {"cronExpression": "@yearly", "zoneId": "Asia/Tokyo"}%s]}`, first, zone, rest))
	}
	const third = `, {"cronExpression": "0 0 18 2 1 ?", "zoneId": "Europe/Berlin"}`
	for _, c := range []struct {
		argument string
		edit     func(record)
	}{
		{"", func(s record) { s.Run()["priority"] = 3 }},
		{"", crons("0 0 9 1 JAN ?", "Europe/Berlin", third)},
		{"agent", func(s record) { s.Run()["name"] = other }},
		{"cron", crons("0 0 10 1 1 *", "Europe/Berlin", third)},
		{"cron", crons("0 9 1 1 *", "Europe/Berlin", third)},
		{"cron", crons("nonsense", "Europe/Berlin", third)},
		{"also_at", crons("0 0 9 1 1 *", "Europe/Berlin", "")},
		{"prompt", func(s record) { s.Input()["prompt"] = "Other." }},
		{"prompt", func(s record) { delete(s.Input(), "prompt") }},
		{"input", func(s record) { s.Input()["cwd"] = "/srv" }},
		{"description", func(s record) { delete(s, "description") }},
		{"correlation_id", func(s record) { s.Run()["correlationId"] = "tenant-2" }},
		{"catchup", r.With(`{"runCatchupScheduleInstances": true}`)},
		{"start_at", r.With(`{"scheduleStartTime": 0}`)},
		{"end_at", func(s record) { delete(s, "scheduleEndTime") }},
		{"paused", r.With(`{"paused": true}`)},
	} {
		r.Edit(r.name, func(s record) {
			// A generic decode has rounded it.
			s.Input()["context"] = json.RawMessage(`{"n": 1.5, "none": null, "id": 12345678901234567890}`)
			c.edit(s)
		})
		refreshed := maps.Clone(r.observe(r.name).RefreshArguments(prior))
		if c.argument != "" && refreshed[c.argument] == prior[c.argument] {
			t.Errorf("drift of %s does not show", c.argument)
		}
		rest := maps.Clone(prior)
		delete(rest, c.argument)
		delete(refreshed, c.argument)
		if diff := cmp.Diff(rest, refreshed); diff != "" {
			t.Errorf("drift of %q shows elsewhere: %s", c.argument, diff)
		}
		r.update(prior)
		if diff := cmp.Diff(prior, r.observe(r.name).RefreshArguments(prior)); diff != "" {
			t.Errorf("drift of %q is not repaired: %s", c.argument, diff)
		}
	}
}

func TestUpdateKeepsWhatIsNotModelled(t *testing.T) {
	r := newRig(t)
	r.Save(r.name, func(s record) {
		maps.Copy(s.Run(), record{"version": 1, "priority": 7, "taskToDomain": record{"*": "eu"}, "idempotencyKey": "k"})
	})
	r.update(args{"prompt": "New."})
	run := r.Stored(r.name).Run()
	delete(run, "input")
	want := record{"name": r.Agent, "version": 1.0, "priority": 7.0, "taskToDomain": map[string]any{"*": "eu"}, "idempotencyKey": "k"}
	if diff := cmp.Diff(want, run); diff != "" {
		t.Error(diff)
	}

	r.update(args{"agent": r.DeployAgent()})
	if run := r.Stored(r.name).Run(); run["version"] != nil || run["priority"] != 7.0 {
		t.Errorf("a new agent must lose the old one's version and nothing else: %v", run)
	}
}

func TestCreateRefusesATakenNameAndAMissingAgent(t *testing.T) {
	r := newRig(t)
	_, err := r.tryCreate(args{"agent": r.Name("absent")}, schedule.Options{})
	expectError(t, err, "has no agent")
	_, err = r.tryCreate(args{"agent": r.DeployPlainWorkflow()}, schedule.Options{})
	expectError(t, err, "plain workflow")
	r.Save(r.name)
	if outcome, err := r.tryCreate(nil, schedule.Options{}); !errors.Is(err, schedule.ErrTaken) || outcome.Made {
		t.Errorf("got %+v and %v, want ErrTaken", outcome, err)
	}
	expectError(t, r.tryUpdate(args{"agent": r.Name("absent")}), "has no agent")
	r.Delete(r.name)
	expectError(t, r.tryUpdate(nil), "deleted")
	r.ExpectWrites(0)
}

func TestAdoptionWritesOnlyADifference(t *testing.T) {
	r := newRig(t)
	r.Save(r.name)
	r.Pause(r.name, "incident")
	for writes, prompt := range []string{"Go.", "New."} {
		outcome, err := r.tryCreate(args{"cron": "@yearly", "prompt": prompt}, schedule.Options{Adopt: true})
		if err != nil || !outcome.Adopted || outcome.Made || outcome.Observed.Spec.Prompt != prompt {
			t.Errorf("got %+v and %v", outcome, err)
		}
		r.ExpectWrites(writes)
		r.ExpectPause(r.name, true, "incident")
	}
}

func TestANameStaysText(t *testing.T) {
	r := newRig(t)
	r.name = r.Name("a b;c?d#e%2F&ü")
	r.create(nil)
	r.update(args{"paused": "true"})
	r.ExpectPause(r.name, true, schedule.OwnPauseReason)
	testenv.Check(t, schedule.Delete(t.Context(), r.client, r.name))
	testenv.Check(t, schedule.Delete(t.Context(), r.client, r.name))
	if r.observe(r.name) != nil {
		t.Error("the schedule is still there")
	}
}

func TestRefreshesShareAListThatAWriteDoesNotOutlive(t *testing.T) {
	r := newRig(t)
	names := []string{r.name}
	for i := range 19 {
		names = append(names, r.Name(fmt.Sprint(i)))
	}
	for _, name := range names {
		r.Save(name)
	}
	r.client.ExpectScheduleRefreshes(len(names))
	var refreshes sync.WaitGroup
	for _, name := range names {
		refreshes.Go(func() {
			if observed, err := schedule.Observe(t.Context(), r.client, name); observed == nil || observed.Spec.Name != name {
				t.Errorf("%s: got %v and %v", name, observed, err)
			}
		})
	}
	refreshes.Wait()
	r.expectRequests(1)

	r.update(args{"prompt": "New."})
	testenv.Check(t, schedule.Delete(t.Context(), r.client, names[1]))
	if r.observe(r.name).Spec.Prompt != "New." || r.observe(names[1]) != nil {
		t.Error("a read after a write is stale")
	}
}
