package schedule_test

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"terraform-provider-agentplane/internal/finding"
	"terraform-provider-agentplane/internal/schedule"
)

type args = schedule.Arguments

// specOf fills in the required arguments. A "name" among the changes renames the schedule.
func specOf(changes args) (schedule.Spec, finding.List) {
	all := args{"name": "digest", "agent": "support", "cron": "0 9 * * *", "prompt": "Go."}
	maps.Copy(all, changes)
	name := all["name"]
	delete(all, "name")
	return all.Spec(name)
}

func mustSpec(t *testing.T, changes args) schedule.Spec {
	t.Helper()
	spec, found := specOf(changes)
	if err := append(found, spec.Check()...).Err(); err != nil {
		t.Fatal(err)
	}
	return spec
}

func TestCheckNamesTheArgumentAndTheFix(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		changes     args
		field, says string
	}{
		{args{"name": "a/b"}, "name", "never read or delete"},
		{args{"name": "team:digest"}, "name", "fifth character"},
		{args{"name": "search"}, "name", "search route"},
		{args{"name": "digest\n"}, "name", "white space"},
		{args{"name": strings.Repeat("x", 256)}, "name", "255"},
		{args{"agent": ""}, "agent", "empty"},
		{args{"cron": "rate(1 hour)"}, "cron", `"0 * * * *"`},
		{args{"cron": "@hourly", "timezone": "Australia/Lord_Howe"}, "cron", "every second"},
		{args{"timezone": "utc", "also_at": `[{"cron": "@daily"}]`}, "timezone", `"UTC"`},
		{args{"timezone": ""}, "timezone", "empty"},
		{args{"also_at": `[{"cron": "@daily"}, {"cron": "0 0 30 2 *"}]`}, "also_at[1].cron", "never fires"},
		{args{"also_at": `[{"cron": "@daily", "timezone": "PST"}]`}, "also_at[0].timezone", "America/Los_Angeles"},
		{args{"also_at": `[{"cron": "@daily", "zone": "UTC"}]`}, "also_at", "jsonencode"},
		{args{"prompt": " \n"}, "prompt", "white space"},
		{args{"input": `{"a": }`}, "input", "not valid JSON"},
		{args{"input": `[1]`}, "input", "not a JSON object"},
		{args{"input": `null`}, "input", "not a JSON object"},
		{args{"input": `{"a": 1e400}`}, "input", "too large"},
		{args{"input": `{"a": ` + strings.Repeat("[", 101) + strings.Repeat("]", 101) + `}`}, "input", "100 levels"},
		{args{"input": strings.Repeat(" ", 6<<20)}, "input", "5 MiB"},
		{args{"input": `{"prompt": "Hi."}`}, "input", "prompt argument"},
		{args{"start_at": "2030-01-01"}, "start_at", "RFC 3339"},
		{args{"start_at": "2030-01-02T00:00:00Z", "end_at": "2030-01-01T00:00:00Z"}, "end_at", "later"},
		{args{"catchup": "true", "end_at": "2030-01-01T00:00:00Z"}, "end_at", "ignores"},
		{args{"paused": "yes"}, "paused", "true or false"},
		{args{"time_zone": "UTC"}, "time_zone", `nearest is "timezone"`},
	} {
		spec, found := specOf(c.changes)
		found = append(found, spec.Check()...)
		if len(found) != 1 || found[0].Warning || found[0].Field != c.field || !strings.Contains(found[0].Detail, c.says) {
			t.Errorf("%.80v: got %+v, want one error on %s that says %s", c.changes, []finding.Finding(found), c.field, c.says)
		}
	}
}

func TestDifferencesGoByMeaning(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		a, b args
		want []string
	}{
		{args{"cron": "0 9 * * 1-5"}, args{"cron": "0 0 9 ? * MON-FRI", "timezone": "Etc/UTC"}, nil},
		{args{"end_at": "2030-01-01T01:00:00+01:00"}, args{"end_at": "2030-01-01T00:00:00.0004Z"}, nil},
		{args{"input": "\ufeff{\"b\": 1.0, \"a\": [1e3]}\r\n"}, args{"input": `{"a":[1000],"b":1,"media":[]}`}, nil},
		{args{"input": "{}", "catchup": "false", "paused": "true"}, args{}, nil},
		{args{"cron": "@daily", "also_at": `[{"cron": "@weekly"}]`}, args{"cron": "@weekly", "also_at": `[{"cron": "0 0 * * *"}]`}, nil},
		{args{"input": `{"id": 9007199254740993}`}, args{"input": `{"id": 9007199254740992}`}, []string{"input"}},
		{args{"input": `{"cwd": "/srv"}`}, args{}, []string{"input"}},
		{args{"cron": "0 9 * * */2"}, args{"cron": "0 0 9 * * */2"}, []string{"cron"}},
		{args{"also_at": `[{"cron": "@daily"}]`, "timezone": "Asia/Tokyo"}, args{"also_at": `[{"cron": "@daily"}]`}, []string{"timezone", "also_at"}},
	} {
		a, b := mustSpec(t, c.a), mustSpec(t, c.b)
		if got := a.Differences(b); !slices.Equal(got, c.want) {
			t.Errorf("%v against %v: got %v, want %v", c.a, c.b, got, c.want)
		}
		if respelled := a.SpelledLike(b); !respelled.Equal(a) {
			t.Errorf("%v changed its meaning when spelled like %v: %+v", c.a, c.b, respelled)
		}
		if again, _ := a.Arguments().Spec(a.Name); !again.Equal(a) {
			t.Errorf("%v does not survive being written as arguments: %+v", c.a, again)
		}
	}
}

func TestOnlyAChangeDrawsFindings(t *testing.T) {
	t.Parallel()
	now := time.Date(2027, time.January, 1, 0, 0, 0, 0, time.UTC)
	plain := mustSpec(t, nil)
	for _, c := range []struct {
		changes args
		says    string
		warning bool
	}{
		{args{"cron": "* 0 9 * * *"}, "paid run", true},
		{args{"cron": "30 1 * * *", "timezone": "America/New_York"}, "fires twice", true},
		{args{"also_at": `[{"cron": "0 0 18 * * *"}, {"cron": "0 18 * * *"}]`}, "two runs", true},
		{args{"end_at": "2020-01-01T00:00:00Z"}, "in the past", true},
		{args{"prompt": ""}, "Set prompt", false},
	} {
		spec := mustSpec(t, c.changes)
		for _, prior := range []*schedule.Spec{nil, &plain} {
			if found := spec.CheckChange(prior, now); len(found) != 1 || found[0].Warning != c.warning || !strings.Contains(found[0].Detail, c.says) {
				t.Errorf("%v: got %+v, want it to say %s", c.changes, []finding.Finding(found), c.says)
			}
		}
		if found := spec.CheckChange(&spec, now); len(found) > 0 {
			t.Errorf("%v unchanged: got %+v", c.changes, []finding.Finding(found))
		}
	}
}
