package agent_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"terraform-provider-agentplane/internal/agent"
	"terraform-provider-agentplane/internal/testenv"
)

func TestDriftShowsAndAnUpdateRepairsIt(t *testing.T) {
	text := parent("NAME", child("NAME_c", "Count."))
	for name, c := range map[string]struct {
		edit func(fixture)
		want string
	}{
		"redeploy": {
			func(f fixture) { f.deployElsewhere(strings.Replace(text, "ask", "tell", 1)) },
			"tools[0].name: the server has 'tell' instead of 'ask'",
		},
		"compiled tasks": {
			func(f fixture) { f.edit("NAME", `"maxTokens":16384`, `"maxTokens":1`) },
			"the compiled workflow was edited at tasks[",
		},
		"workflow timeout": {
			func(f fixture) { f.edit("NAME", `"timeoutPolicy":"ALERT_ONLY"`, `"timeoutPolicy":"TIME_OUT_WF"`) },
			"the compiled workflow was edited at timeoutPolicy",
		},
		"version 2": {
			func(f fixture) { f.edit("NAME", `"version":1`, `"version":2`) },
			"apply will delete version 2",
		},
		"version 2 alone": {
			func(f fixture) {
				f.edit("NAME", `"version":1`, `"version":2`)
				f.server.Must(f, http.MethodDelete, f.named("/agent/NAME?version=1"), "")
			},
			"apply will delete version 2",
		},
		"child redeployed": {
			func(f fixture) { f.deployElsewhere(child("NAME_c", "Guess.")) },
			"inline child 'NAME_c': instructions: the server has 'Guess.' instead of 'Count.'",
		},
		"child's tasks": {
			func(f fixture) { f.edit("NAME_c", `"message":"Count."`, `"message":"Guess."`) },
			"inline child 'NAME_c': the compiled workflow was edited at tasks[0].inputParameters.messages[0].message",
		},
		"child's version 2": {
			func(f fixture) { f.edit("NAME_c", `"version":1`, `"version":2`) },
			"inline child 'NAME_c': version 2 hides",
		},
		"child deleted": {
			func(f fixture) { f.server.Must(f, http.MethodDelete, f.named("/agent/NAME_c"), "") },
			"inline child 'NAME_c': it was deleted",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			record := f.create(text)
			c.edit(f)
			// Drift must outlast a refresh that is saved.
			for range 2 {
				seen := f.observe(text, record)
				if len(seen.Drift) == 0 || !strings.Contains(seen.Drift[0], f.named(c.want)) {
					t.Fatalf("drift is %q, want %q", seen.Drift, c.want)
				}
				record = seen.Record
			}
			f.update(text, record)
			if seen, err := f.deployer().Import(t.Context(), f.name); err != nil || len(seen.Drift) > 0 || seen.Record.Fingerprint != record.Fingerprint {
				t.Errorf("after the repair: %v, drift %q", err, seen.Drift)
			}
		})
	}
}

func TestARedeployOfTheSameAgentIsNoDrift(t *testing.T) {
	f := newFixture(t)
	const text = "{name: NAME, model: openai/m, temperature: 0, tools: [{name: t, inputSchema: {type: object, title: x}}]}"
	record := f.create(text)

	f.deployElsewhere(text)
	f.proxy.Forget()
	if seen := f.observe(text, record); len(seen.Drift) > 0 || f.proxy.Count("POST *") > 0 {
		t.Errorf("identical: drift %q after %d POSTs", seen.Drift, f.proxy.Count("POST *"))
	}
	f.server.Deploy(t, f.named(`{"tools":[{"inputSchema":{"title":"x","type":"object"},"name":"t","retryCount":2}],
		"temperature":0.0,"agents":[],"description":"","model":"openai/m","name":"NAME"}`))
	if seen := f.observe(text, record); len(seen.Drift) > 0 || seen.Record.Fingerprint != record.Fingerprint {
		t.Errorf("in other words: drift %q", seen.Drift)
	}
}

func TestAnImportedAgentThatTheServerRewritesHasNoDrift(t *testing.T) {
	f := newFixture(t)
	f.deployElsewhere("{name: NAME, model: o/m, agents: [{name: a, model: claude-code/x}, {name: b, strategy: swarm, model: o/m, " +
		"agents: [{name: c, model: claude-code/x}, " + parent("d", child("NAME_c", "Count.")) + "]}]}")
	if seen, err := f.deployer().Import(t.Context(), f.name); err != nil || len(seen.Drift) > 0 {
		t.Errorf("%v, drift %q", err, seen.Drift)
	}
}

func TestUnchangedAgentsCostOneReadOrShareOneList(t *testing.T) {
	f := newFixture(t)
	var records []agent.Record
	for i := range 15 {
		records = append(records, f.create(strings.Replace(simple, "NAME", fmt.Sprint("NAME_", i), 1)))
	}
	for _, c := range []struct{ agents, reads, lists int }{{5, 5, 0}, {15, 9, 1}} {
		f.proxy.Forget()
		deployer := f.deployer()
		for _, record := range records[:c.agents] {
			if seen, err := deployer.Observe(t.Context(), record); err != nil || seen.Live != nil {
				t.Fatalf("an untouched agent was looked at closely: %v", err)
			}
		}
		if reads, lists := f.proxy.Count("GET /api/agent/definitions/*"), f.proxy.Count("GET /api/agent/list"); reads != c.reads || lists != c.lists || f.proxy.Count("POST *") > 0 {
			t.Errorf("%d agents took %d reads and %d lists", c.agents, reads, lists)
		}
	}
}

func TestOnlyAProvenAbsenceIsGone(t *testing.T) {
	f := newFixture(t)
	record := f.create(simple)
	for name, fault := range map[string]testenv.Hook{
		"bare 404":      testenv.Respond(http.StatusNotFound, ""),
		"missing route": testenv.Respond(http.StatusNotFound, `{"message":"No static resource api/agent."}`),
		"web page":      testenv.HTMLPage(http.StatusOK),
		"empty reply":   testenv.Respond(http.StatusOK, ""),
		"other JSON":    testenv.Respond(http.StatusOK, "{}"),
	} {
		remove := f.proxy.Intercept("GET /api/agent/definitions/*", fault)
		if seen, err := f.deployer().Observe(t.Context(), record); err == nil || seen.Gone {
			t.Errorf("%s: gone = %t, error %v", name, seen.Gone, err)
		}
		remove()
	}
	f.plainWorkflow("NAME", 1)
	if !f.observe(simple, record).Gone {
		t.Error("an agent that a plain workflow has overwritten is not gone")
	}
	f.server.Must(t, http.MethodDelete, f.named("/agent/NAME"), "")
	if !f.observe(simple, record).Gone {
		t.Error("a deleted agent is not gone")
	}
}
