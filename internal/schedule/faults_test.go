package schedule_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"terraform-provider-agentplane/internal/schedule"
	"terraform-provider-agentplane/internal/testenv"
)

const (
	saves    = "POST /api/scheduler/schedules"
	oneRead  = "GET /api/scheduler/schedules/*"
	anyRoute = "/api/*"
)

func TestASaveTakesEffectOnceWhateverHappensToItsReply(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		fault testenv.Hook
		saves int
	}{
		"reset before":    {testenv.ResetConnection(), 2},
		"reset after":     {testenv.AfterServer(testenv.ResetConnection()), 1},
		"502 before":      {testenv.Respond(http.StatusBadGateway, ""), 2},
		"504 after":       {testenv.AfterServer(testenv.Respond(http.StatusGatewayTimeout, "")), 1},
		"429":             {testenv.Respond(http.StatusTooManyRequests, "", "Retry-After", "0"), 2},
		"403 after":       {testenv.AfterServer(testenv.Respond(http.StatusForbidden, "")), 1},
		"404 page after":  {testenv.AfterServer(testenv.HTMLPage(http.StatusNotFound)), 1},
		"truncated":       {testenv.TruncateBody(), 1},
		"web page before": {testenv.HTMLPage(http.StatusOK), 2},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			for i, write := range []func(args){r.create, r.update} {
				r.Proxy.Intercept(saves, testenv.Times(1, c.fault))
				prompt := strings.Repeat("Go. ", i+1)
				write(args{"prompt": prompt})
				r.ExpectWrites(c.saves)
				if got := r.Stored(r.name).Input()["prompt"]; got != prompt {
					t.Errorf("the server has the prompt %q, want %q", got, prompt)
				}
			}
		})
	}
}

func TestARepeatedSaveKeepsAPauseMadeMeanwhile(t *testing.T) {
	r := newRig(t)
	r.create(nil)
	r.Proxy.Intercept(saves, testenv.Times(1, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		r.Pause(r.name, "incident")
		w.WriteHeader(http.StatusBadGateway)
	}))
	r.update(args{"prompt": "New."})
	r.ExpectPause(r.name, true, "incident")
}

func TestARepeatedCreateLeavesSomeoneElsesScheduleAlone(t *testing.T) {
	r := newRig(t)
	r.Proxy.Intercept(saves, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		r.Save(r.name, r.With(`{"description": "Theirs."}`))
		w.WriteHeader(http.StatusBadGateway)
	})
	if outcome, err := r.tryCreate(nil, schedule.Options{}); !errors.Is(err, schedule.ErrTaken) || outcome.Made {
		t.Errorf("got %+v and %v, want ErrTaken", outcome, err)
	}
	r.ExpectWrites(1)
}

func TestAFailedCreateSaysWhetherItMayHaveMadeTheSchedule(t *testing.T) {
	r := newRig(t)
	remove := r.Proxy.Intercept(saves, testenv.Respond(http.StatusForbidden, `{"message": "read only"}`))
	if outcome, err := r.tryCreate(nil, schedule.Options{}); err == nil || outcome.Made {
		t.Errorf("after a refusal: got %+v and %v", outcome, err)
	}
	remove()
	r.Proxy.Intercept(saves, testenv.AfterServer(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		r.Proxy.Intercept(anyRoute, testenv.Respond(http.StatusServiceUnavailable, ""))
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	if outcome, err := r.tryCreate(nil, schedule.Options{}); err == nil || !outcome.Made {
		t.Errorf("after an outage that began with the save: got %+v and %v", outcome, err)
	}
}

func TestOnlyAProvenAbsenceCounts(t *testing.T) {
	r := newRig(t)
	r.Save(r.name)
	for name, fault := range map[string]testenv.Hook{
		"bare 404":      testenv.Respond(http.StatusNotFound, ""),
		"feature off":   testenv.Respond(http.StatusNotFound, `{"status": 404, "message": "No static resource api/scheduler/schedules."}`),
		"web page, 404": testenv.HTMLPage(http.StatusNotFound),
		"web page, 200": testenv.HTMLPage(http.StatusOK),
		"401":           testenv.Respond(http.StatusUnauthorized, ""),
		"empty 200":     testenv.Respond(http.StatusOK, ""),
		"empty object":  testenv.Respond(http.StatusOK, "{}"),
		"null":          testenv.Respond(http.StatusOK, "null"),
	} {
		remove := r.Proxy.Intercept(anyRoute, fault)
		r.reconnect()
		if observed, err := schedule.Observe(t.Context(), r.client, r.name); err == nil {
			t.Errorf("%s: got %v and no error", name, observed)
		}
		remove()
	}
	r.Proxy.Intercept(oneRead, testenv.Respond(http.StatusOK, ""))
	if r.observe(r.name) == nil {
		t.Error("an empty reply outweighed the list")
	}
}

func TestOrkesPauses(t *testing.T) {
	r := newRig(t)
	r.Proxy.ActAsOrkes()
	r.create(args{"paused": "true"})
	r.update(args{"paused": "true", "prompt": "New."})
	r.ExpectPause(r.name, true, "")
	r.update(args{"prompt": "New."})
	r.ExpectPause(r.name, false, "")
	r.update(args{"paused": "true", "prompt": "New."})
	r.ExpectPause(r.name, true, "")
	if got := r.Proxy.Count("PUT *"); got != 1 {
		t.Errorf("tried PUT %d times, want once", got)
	}
	r.update(nil)
	r.Pause(r.name, "")
	r.update(args{"paused": "true"})
	r.update(args{"prompt": "New."})
	r.ExpectPause(r.name, true, "")

	testenv.Check(t, schedule.Delete(t.Context(), r.client, r.name))
	if r.observe(r.name) != nil {
		t.Error("the schedule is still there")
	}
}

func TestOrkesLimits(t *testing.T) {
	r := newRig(t)
	r.Proxy.ActAsOrkes()
	_, err := r.tryCreate(args{"name": r.Name("with-hyphen")}, schedule.Options{})
	expectError(t, err, r.Name("with_hyphen"))
	outcome, err := r.tryCreate(args{"also_at": `[{"cron": "0 0 2 1 *"}]`}, schedule.Options{})
	if expectError(t, err, "something else for also_at"); !outcome.Made {
		t.Error("the schedule was made all the same, and must be recorded")
	}
}
