package schedules_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"terraform-provider-agentplane/internal/testenv"
	"terraform-provider-agentplane/internal/testenv/scheduletest"
)

func TestAccSchedulesDataSource(t *testing.T) {
	s := newStage(t)
	s.Save(s.Name("a"), s.With(`{"cronExpression": "*/2 * * * * *"}`))
	s.Save(s.Name("b"), s.With(`{"cronExpression": "0 9 * * *", "zoneId": "Asia/Tokyo"}`), func(r scheduletest.Record) {
		r.Run()["name"], r.Run()["input"] = s.Name("absent"), nil
	})
	t.Cleanup(func() { s.Delete(s.Name("b")) })
	testenv.Eventually(t, "a run", func() bool { return len(s.Script.Requests(t)) > 0 })
	s.Pause(s.Name("a"), "enough")
	s.Config(fmt.Sprintf(`
		data "agentplane_schedules" "all" { name_prefix = %[1]q }
		data "agentplane_schedules" "none" { name_prefix = "%[1]s_none" }
		data "agentplane_schedules" "one" {
			agent             = %[1]q
			include_arguments = true
		}
		output "rows" {
			value = concat(data.agentplane_schedules.none.names, [jsonencode(one(data.agentplane_schedules.one.schedules).arguments)], [
				for s in data.agentplane_schedules.all.schedules : jsonencode([
					s.cron, s.timezone, s.cron_valid, s.agent_exists, s.has_prompt, s.paused, s.paused_reason, s.arguments, try(s.last_firing.status, null),
				])
			])
		}`, s.Agent))
	var rows []string
	want := []string{
		fmt.Sprintf(`{"agent":%q,"cron":"*/2 * * * * *","prompt":"Go."}`, s.Agent),
		`["*/2 * * * * *","UTC",true,true,true,true,"enough",null,"completed"]`,
		`["0 9 * * *","Asia/Tokyo",false,false,false,false,null,null,null]`,
	}
	testenv.Eventually(t, "the history to show a finished run", func() bool {
		s.Apply()
		s.OutputJSON("rows", &rows)
		return len(rows) != len(want) || strings.HasSuffix(rows[1], `"completed"]`)
	})
	if diff := cmp.Diff(want, rows); diff != "" {
		t.Error(diff)
	}
	s.ExpectWrites(0)
}

func TestAccCronNext(t *testing.T) {
	t.Parallel()
	w := testenv.NewWorkspace(t, "")
	w.Remove("provider_override.tf")
	w.Write("providers.tf", testenv.RequiredProviders)
	w.Config(`output "times" {
		value = [
			provider::agentplane::cron_next("30 2 * * *", "Europe/Berlin", "2027-03-27T00:00:00Z", 2),
			provider::agentplane::cron_next("0 30 2 * * ?", "Europe/Berlin", "2027-10-30T02:30:00+02:00", 2),
			provider::agentplane::cron_next("0 0 30 2 *", "UTC", "2027-01-01T00:00:00Z", 2),
			provider::agentplane::cron_next("@yearly", "UTC", "9998-01-01T00:00:00Z", 5),
		]
	}`)
	w.Apply()
	var times [][]string
	w.OutputJSON("times", &times)
	if diff := cmp.Diff([][]string{
		{"2027-03-27T02:30:00+01:00", "2027-03-29T02:30:00+02:00"},
		{"2027-10-31T02:30:00+02:00", "2027-10-31T02:30:00+01:00"},
		{},
		{"9999-01-01T00:00:00Z"},
	}, times); diff != "" {
		t.Error(diff)
	}

	w.Config(`
		output "cron" { value = provider::agentplane::cron_next("@every 5m", "UTC", "2027-01-01T00:00:00Z", 1) }
		output "zone" { value = provider::agentplane::cron_next("@daily", "Berlin", "2027-01-01T00:00:00Z", 1) }
		output "after" { value = provider::agentplane::cron_next("@daily", "UTC", "today", 1) }
		output "count" { value = provider::agentplane::cron_next("@daily", "UTC", "2027-01-01T00:00:00Z", 10001) }
		output "half" { value = provider::agentplane::cron_next("@daily", "UTC", "2027-01-01T00:00:00Z", 1.5) }`)
	w.Run("plan").ExpectError(`"*/5 * * * *"`, "Europe/Berlin", "RFC 3339", "between 1 and 10000", "not 1.5")
}
