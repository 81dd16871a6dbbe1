package schedules_test

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-agentplane/internal/testenv"
	"terraform-provider-agentplane/internal/testenv/scheduletest"
)

// saveVariety stores the kinds of schedule that people have, and returns the ends of their names.
func (s *stage) saveVariety() []string {
	variety := map[string]func(scheduletest.Record){
		"minimal": s.With(`{}`),
		"paused":  s.With(`{"paused": true, "pausedReason": "incident"}`),
		"multi": s.With(`{"cronExpression": null, "cronSchedules": [
			{"cronExpression": "0 0 9 1 1 *", "zoneId": "Europe/Berlin"}, {"cronExpression": "@yearly"}]}`),
		"sdk-daily": func(r scheduletest.Record) {
			s.With(`{"cronExpression": "0 0 9 1 1 ?", "zoneId": "America/Los_Angeles", "description": "",
				"scheduleStartTime": 1577836800000, "runCatchupScheduleInstances": true}`)(r)
			r.Run()["input"] = scheduletest.Record{"channel": "#eng <${x}>", "limit": 2.5, "prompt": ""}
		},
		"full": func(r scheduletest.Record) {
			s.With(`{"description": "Note.", "scheduleStartTime": 1577836800123, "scheduleEndTime": 2208988800000}`)(r)
			r.Run()["correlationId"], r.Run()["priority"] = "tenant", 3
			r.Input()["prompt"], r.Input()["context"] = "Line \"one\" ${a} %{b}\nLine two\n", scheduletest.Record{"n": 1}
		},
		"json": func(r scheduletest.Record) {
			r.Input()["prompt"], r["description"], r.Run()["correlationId"] = `{"task": "<ü>", "days": 1.0}`, `["a", "b"]`, "1.0"
		},
	}
	var suffixes []string
	for suffix, edit := range variety {
		s.Save(s.Name(suffix), edit)
		suffixes = append(suffixes, suffix)
	}
	return suffixes
}

func (s *stage) importBlock(label string) string {
	return fmt.Sprintf("import {\nto = agentplane_schedule.%s\nid = %q\n}\n", label, s.Name(label))
}

func (s *stage) expectCleanImport(count int) {
	s.t.Helper()
	s.Apply().ExpectOutput(fmt.Sprintf("%d imported, 0 added, 0 changed, 0 destroyed", count)).ExpectNoOutput("Warning")
	s.ExpectNoChanges()
	s.ExpectWrites(0)
}

func (s *stage) expectOnlyOnePausedArgument(file string) {
	s.t.Helper()
	generated := strings.Join(strings.Fields(s.Read(file)), " ")
	if strings.Count(generated, "paused = true") != 1 || strings.Contains(generated, "paused = false") {
		s.t.Errorf("a running schedule must leave pausing to operators:\n%s", s.Read(file))
	}
}

func TestAccImportBlocksGenerateConfiguration(t *testing.T) {
	s := newStage(t)
	suffixes := s.saveVariety()
	var config strings.Builder
	for _, suffix := range suffixes {
		config.WriteString(s.importBlock(suffix))
	}
	s.Config(config.String())
	s.Must("plan", "-generate-config-out=generated.tf")
	s.expectOnlyOnePausedArgument("generated.tf")
	s.expectCleanImport(len(suffixes))
}

func TestAccQueryGeneratesConfiguration(t *testing.T) {
	testenv.TerraformOnly(t, "query")
	s := newStage(t)
	count := len(s.saveVariety())
	other := s.DeployAgent()
	s.Save(s.Name("other"), s.With(`{"cronExpression": "0 9 * * *"}`), func(r scheduletest.Record) { r.Run()["name"] = other })
	query := func(limit int, filter string) {
		s.Write("find.tfquery.hcl", fmt.Sprintf("list \"agentplane_schedule\" \"found\" {\nprovider = agentplane\nlimit = %d\nconfig {\n%s\n}\n}", limit, filter))
	}

	query(100, fmt.Sprintf("name_prefix = %q", s.Name("o")))
	s.Must("query").ExpectOutput(s.Name("other"), "needs mending", `Write "0 9 * * *"`).ExpectNoOutput(s.Name("minimal"))
	query(2, fmt.Sprintf("agent = %q", s.Agent))
	s.Must("query").ExpectOutput("6 schedules match")

	query(100, fmt.Sprintf("agent = %q", s.Agent))
	s.Must("query", "-generate-config-out=generated.tf").ExpectNoOutput("Warning")
	s.expectOnlyOnePausedArgument("generated.tf")
	s.expectCleanImport(count)
}

func TestAccImportIntoConfigurationThatMeansTheSame(t *testing.T) {
	s := newStage(t)
	s.saveVariety()
	s.Save(s.Name("held"), s.With(`{"paused": true}`))
	config := s.yearly("minimal", "minimal", `timezone = "Etc/UTC"`, `catchup = false`) +
		s.yearly("held", "held", `paused = true`) +
		s.yearly("multi", "multi", "also_at {\ncron = \"0 9 1 JAN *\"\ntimezone = \"Europe/Berlin\"\n}") +
		s.block("full", "full", `
			cron           = "@annually"
			prompt         = "Line \"one\" $${a} %%{b}\nLine two\n"
			input          = "{\"media\": [], \"context\": {\"n\": 1.0}}"
			description    = "Note."
			correlation_id = "tenant"
			start_at       = "2020-01-01T05:30:00.123+05:30"
			end_at         = "2039-12-31T19:00:00-05:00"`)
	for _, label := range []string{"minimal", "held", "multi", "full", "paused"} {
		s.Write("import_"+label+".tf", s.importBlock(label))
	}
	s.Config(config + s.yearly("paused", "paused"))
	s.expectCleanImport(5)

	s.Config(config + s.yearly("paused", "paused", `description = "New."`))
	s.Apply().ExpectOutput("1 changed")
	s.ExpectPause(s.Name("paused"), true, "incident")
	s.Resume(s.Name("held"))
	s.Apply().ExpectOutput("1 changed")
	if s.Stored(s.Name("held"))["paused"] != true {
		t.Error("paused = true is not enforced after an import")
	}
}

func TestAccAnImportedJSONPromptStaysBesideAnUnknownValue(t *testing.T) {
	s := newStage(t)
	s.Save(s.Name("s"), func(r scheduletest.Record) { r.Input()["prompt"] = `{ "q": 1 }` })
	for release := range 2 {
		s.Config(s.importBlock("s") + s.block("s", "s", "cron = terraform_data.late.output.cron", "prompt = jsonencode({ q = 1 })") +
			fmt.Sprintf(`resource "terraform_data" "late" { input = { cron = "0 0 1 1 *", release = %d } }`, release))
		s.Apply()
		s.ExpectNoChanges()
	}
	s.ExpectWrites(0)
}

func TestAccImportCommand(t *testing.T) {
	s := newStage(t)
	s.Config(s.block("s", "s", `cron = "@yearly"`))
	s.Run("import", address, s.Name("s")).ExpectError("non-existent")
	s.Save(s.Name("s"), func(r scheduletest.Record) { delete(r.Input(), "prompt") })
	s.Must("import", address, s.Name("s"))
	s.ExpectNoChanges()
	s.Config(s.block("s", "s", `cron = "0 0 2 1 *"`))
	s.Apply().ExpectOutput("1 changed")
}
