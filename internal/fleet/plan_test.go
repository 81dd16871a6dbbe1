package fleet_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"terraform-provider-agentplane/internal/agent"
	"terraform-provider-agentplane/internal/fleet"
	"terraform-provider-agentplane/internal/schedule"
	"terraform-provider-agentplane/internal/testenv"
)

// offline returns a fleet of the agents a0, a1, ... with a schedule each, s0, s1, ..., and its configuration.
func offline(size int) (fleet.State, fleet.Config) {
	state := fleet.State{Agents: map[string]fleet.Agent{}, Schedules: map[string]fleet.Schedule{}}
	config := fleet.Config{Agents: map[string]string{}, Schedules: map[string]schedule.Arguments{}, MaxDeletions: 3}
	for i := range size {
		name, job := fmt.Sprint("a", i), fmt.Sprint("s", i)
		config.Agents[name] = "{model: openai/m, name: " + name + "}"
		config.Schedules[job] = schedule.Arguments{"agent": name, "cron": "@yearly", "prompt": "Go."}
		state.Agents[name] = fleet.Agent{Text: config.Agents[name], Record: agent.Record{Name: name, Fingerprint: name}}
		state.Schedules[job] = fleet.Schedule{Arguments: config.Schedules[job]}
	}
	return state, config
}

func TestDeletions(t *testing.T) {
	const all = "a0 a1 a2 s0 s1 s2"
	for name, c := range map[string]struct {
		remove, release string
		edit            func(*fleet.Config)
		deleted, error  string
	}{
		"at the limit":           {remove: "a0 s0 s1", deleted: "a0 s0 s1"},
		"over the limit":         {remove: "a0 a1 s0 s1", error: "set max_deletions = 4"},
		"none allowed":           {remove: "s0", edit: func(c *fleet.Config) { c.MaxDeletions = 0 }, error: "The limit is 0"},
		"every agent":            {remove: all, edit: func(c *fleet.Config) { c.MaxDeletions = 100 }, error: "every agent"},
		"released not counted":   {remove: "a0 a1 s0 s1", release: "a0 s0", deleted: "a1 s1"},
		"all but a released one": {remove: all, release: "a0 s0 s1", error: "every agent"},
		"all released":           {remove: all, release: all},
		"release of a stayer":    {remove: "s0", release: "a0 s1", deleted: "s0"},
		"orphaned schedule":      {remove: "a0", error: "a0 is started by s0"},
		"released agent":         {remove: "a0", release: "a0"},
		"release in capitals":    {remove: "s0", release: "S0", error: `Write "s0"`},
		"stale release":          {remove: "s0", release: "gone", deleted: "s0"},
		"called agent": {remove: "a0 s0", error: `agents["a1"] calls a0`, edit: func(c *fleet.Config) {
			c.Agents["a1"] = "{name: a1, model: openai/m, agents: [{name: inner, model: openai/m, agents: [{name: a0, external: true}]}]}"
		}},
		"uncalled agent": {remove: "a0 s0", deleted: "a0 s0", edit: func(c *fleet.Config) {
			c.Agents["a1"] = "{name: a1, model: openai/m, agents: [{name: a2, external: true}]}"
		}},
		"the wrong folder": {remove: all, error: "every agent", edit: func(c *fleet.Config) {
			c.Agents["other"], c.MaxDeletions = "{name: other, model: openai/m}", 100
		}},
		"new name in a file": {remove: "s0", deleted: "a0 s0", edit: func(c *fleet.Config) { c.Agents["a0"] = "{name: b, model: openai/m}" }},
		"unknown text":       {edit: func(c *fleet.Config) { c.Unknown.Agents = map[string]bool{"a0": true} }},
		"unknown keys":       {remove: all, edit: func(c *fleet.Config) { c.Unknown.AllAgents, c.Unknown.AllSchedules = true, true }},
		"unknown release":    {remove: all, edit: func(c *fleet.Config) { c.Unknown.Release = true }},
	} {
		t.Run(name, func(t *testing.T) {
			state, config := offline(3)
			for key := range strings.FieldsSeq(c.remove) {
				delete(config.Agents, key)
				delete(config.Schedules, key)
			}
			if config.Release = strings.Fields(c.release); c.edit != nil {
				c.edit(&config)
			}
			plan, err := fleet.Server{}.Plan(t.Context(), state, config)
			if testenv.Check(t, err); c.error != "" {
				testenv.ExpectError(t, plan.Findings.Err(), c.error)
				return
			}
			expectWarning(t, plan.Findings, strings.Fields(c.deleted)...)
			if got := strings.Join(slices.Concat(plan.Deletions.Agents, plan.Deletions.Schedules), " "); got != c.deleted {
				t.Errorf("deletes %q, want %q", got, c.deleted)
			}
		})
	}
}

func TestReleaseOfALabel(t *testing.T) {
	state, config := offline(2)
	state.Agents["a0.yaml"] = state.Agents["a0"]
	delete(state.Agents, "a0")
	delete(config.Agents, "a0")
	delete(config.Schedules, "s0")
	config.Release = []string{"a0.yaml"}
	plan, err := fleet.Server{}.Plan(t.Context(), state, config)
	testenv.Check(t, err)
	testenv.ExpectError(t, plan.Findings.Err(), `release has "a0.yaml"`, `Write "a0"`)

	config.Release = []string{"a0", "s00"}
	plan, err = fleet.Server{}.Plan(t.Context(), state, config)
	testenv.Check(t, err)
	expectWarning(t, plan.Findings, `no agent or schedule named "s00"`, "delete 1 object (s0): 1 schedule: s0")
}

func TestScheduleOfALabel(t *testing.T) {
	state, config := offline(1)
	config.Agents["b.yaml"] = "{name: b, model: openai/m}"
	config.Schedules["s0"] = schedule.Arguments{"agent": "b.yaml", "cron": "@yearly", "prompt": "Go."}
	plan, err := fleet.Server{}.Plan(t.Context(), state, config)
	testenv.Check(t, err)
	expectWarning(t, plan.Findings, `schedules["s0"]: "b.yaml" is the label of "b"`)
}

func TestBrokenFileIsNotADeletion(t *testing.T) {
	state, config := offline(1)
	config.Agents["a0"] = "name: ["
	plan, err := fleet.Server{}.Plan(t.Context(), state, config)
	if testenv.Check(t, err); len(plan.Findings) != 1 || plan.Findings[0].Field != `agents["a0"]` {
		t.Errorf("got %+v, want the one error about the file", plan.Findings)
	}
}

func TestWithdrawnPermissionChecksUnchangedTexts(t *testing.T) {
	state, config := offline(1)
	held := state.Agents["a0"]
	held.Text = `{name: a0, model: openai/m, instructions: "${HOME}"}`
	state.Agents["a0"], state.AllowExpansion, config.Agents["a0"] = held, true, held.Text
	plan, err := fleet.Server{}.Plan(t.Context(), state, config)
	testenv.Check(t, err)
	testenv.ExpectError(t, plan.Findings.Err(), `agents["a0"]`, "allow_server_expansion")
}

func TestFieldKeepsAnyKey(t *testing.T) {
	for _, key := range []string{"", "a.yaml", `x"]["y`, "ü\n[0]"} {
		if argument, got, isElement := fleet.SplitField(fleet.Field("agents", key)); argument != "agents" || got != key || !isElement {
			t.Errorf("%q came back as %q, %q, %t", key, argument, got, isElement)
		}
	}
	if _, _, isElement := fleet.SplitField("agents"); isElement {
		t.Error("a whole argument was read as an element")
	}
}

func TestPauseRules(t *testing.T) {
	s := newScene(t)
	s.agent("a", "One.")
	s.schedule("ours", "a", "paused", "true")
	s.schedule("theirs", "a", "prompt", "Other.")
	s.apply()
	s.ExpectPause(s.Name("ours"), true, schedule.OwnPauseReason)

	t.Log("a pause made since the plan survives, and ours ends")
	s.schedule("ours", "a")
	s.schedule("theirs", "a", "prompt", "Edited.")
	s.plan()
	s.Pause(s.Name("theirs"), "incident")
	_, err := s.tryApply(t.Context())
	testenv.Check(t, err)
	s.ExpectPause(s.Name("ours"), false, "")
	s.ExpectPause(s.Name("theirs"), true, "incident")
	s.expectSettled()

	t.Log("a new key does not end it")
	delete(s.config.Schedules, s.Name("theirs"))
	s.schedule("renamed", "a", "prompt", "Edited.")
	testenv.ExpectError(t, s.plan().Findings.Err(), "operator's pause", s.Name("renamed"))
	s.Resume(s.Name("theirs"))
	testenv.Check(t, s.plan().Findings.Err())
	s.Pause(s.Name("theirs"), "again")
	_, err = s.tryApply(t.Context())
	testenv.ExpectError(t, err, "operator's pause", "again")
	s.ExpectServer("a", "ours theirs")

	t.Log("a pause that is set is enforced")
	s.schedule("renamed", "a", "prompt", "Edited.", "paused", "true")
	s.apply()
	s.Resume(s.Name("renamed"))
	s.apply()
	s.ExpectPause(s.Name("renamed"), true, schedule.OwnPauseReason)

	t.Log("paused = false ends only a pause that the plan has shown")
	s.schedule("ours", "a", "paused", "false", "prompt", "Edited again.")
	s.Pause(s.Name("ours"), "late")
	result, err := s.tryApply(t.Context())
	testenv.Check(t, err)
	expectWarning(t, result.Findings, "which the plan did not show")
	s.ExpectPause(s.Name("ours"), true, "late")
	s.apply()
	s.ExpectPause(s.Name("ours"), false, "")
}

func TestAnInlineChildStaysAsLongAsItsSchedule(t *testing.T) {
	s := newScene(t)
	s.agent("a", "One.", s.Definition("kept", "Help."), s.Definition("freed", "Help."))
	s.schedule("x", "kept")
	s.schedule("y", "freed")
	s.apply()
	s.agent("a", "One.")
	delete(s.config.Schedules, s.Name("y"))
	result, err := s.tryApply(t.Context())
	testenv.Check(t, err)
	expectWarning(t, result.Findings, "not deleted: "+s.Name("kept")+" (by "+s.Name("x")+").")
	s.ExpectServer("a kept", "x")
}

func TestAFleetTakesTheNameOfAChildWithoutAParent(t *testing.T) {
	for _, adopt := range []bool{false, true} {
		t.Run(fmt.Sprint("adopt ", adopt), func(t *testing.T) {
			s := newScene(t)
			s.Server.Deploy(t, s.Definition("parent", "One.", s.Definition("kid", "Old.")))
			s.config.Adopt = adopt
			s.agent("kid", "New.")
			_, err := s.tryApply(t.Context())
			testenv.ExpectError(t, err, s.Name("kid"))

			s.Server.Must(t, http.MethodDelete, "/metadata/workflow/"+s.Name("parent")+"/1", "")
			s.apply()
			s.expectSettled()
		})
	}
}

func TestAdoption(t *testing.T) {
	s := newScene(t)
	withHeader := func(value string) string {
		return fmt.Sprintf(`{"name": %q, "model": %q, "tools": [{"name": "get", "toolType": "http",
			"config": {"url": "https://example.com", "headers": {"Authorization": %q}}}]}`, s.Name("masked"), s.Script.Model, value)
	}
	s.Server.Deploy(t, withHeader("Bearer literal-secret"))
	s.Server.Deploy(t, s.Definition("equal", "One.", s.Definition("child", "Help.")))
	s.Server.Deploy(t, s.Definition("differs", "Theirs."))
	s.Save(s.Name("same"))
	s.Save(s.Name("other"))
	s.Pause(s.Name("other"), "incident")

	s.config.Agents["masked"] = withHeader(agent.Masked)
	testenv.ExpectError(t, s.plan().Findings.Err(), "Masked header cannot be deployed")

	s.config.Adopt = true
	s.agent("equal", "One.", s.Definition("child", "Help."))
	s.agent("differs", "Ours.")
	s.schedule("same", "", "agent", s.Agent)
	s.schedule("other", "", "agent", s.Agent, "prompt", "Ours.")
	plan := s.plan()
	expectWarning(t, plan.Findings, `agents["differs"]: instructions: the server has 'Theirs.'`, s.Name("other")+`"]: the server has another prompt`)
	if detail := plan.Findings[0].Detail; strings.Count(detail, `["`) != 2 {
		t.Errorf("the warning names what is equal: %s", detail)
	}
	s.apply()
	s.ExpectChanges(2)
	s.ExpectPause(s.Name("other"), true, "incident")
	s.config.Agents["masked"] += "\n"
	s.expectSettled()

	t.Log("the mask is never deployed")
	s.config.Agents["masked"] = strings.Replace(withHeader(agent.Masked), "example.com", "example.org", 1)
	testenv.ExpectError(t, s.plan().Findings.Err(), "Masked header cannot be deployed")
}

func TestAdoptionTakesOnlyAgents(t *testing.T) {
	s := newScene(t)
	s.Server.Deploy(t, s.Definition("parent", "One.", s.Definition("child", "Help.")))
	s.config.Adopt = true
	s.agent("child", "Help.")
	s.config.Agents["plain"] = fmt.Sprintf("{name: %s, model: %s}", s.DeployPlainWorkflow(), s.Script.Model)
	_, err := s.tryApply(t.Context())
	testenv.ExpectError(t, err, "an inline child of another agent", "a plain workflow")
	s.ExpectChanges(0)
}

func TestReadOnlyCredentialsCanPlan(t *testing.T) {
	s := newScene(t)
	s.agent("a", "One.")
	s.Proxy.Intercept("POST *", testenv.Respond(http.StatusForbidden, `{"status": 403, "message": "read only"}`))
	plan := s.plan()
	expectWarning(t, plan.Findings, "put off until apply")
	if step := plan.Agents["a"]; step.Complete || step.Record.Name != s.Name("a") {
		t.Errorf("got %+v, want a name and no workers", step)
	}
	_, err := s.tryApply(t.Context())
	testenv.ExpectError(t, err, "read only")
}
