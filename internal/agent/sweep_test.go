package agent_test

import (
	"net/http"
	"strings"
	"testing"

	"terraform-provider-agentplane/internal/testenv"
)

func TestAParentChangesAndDropsItsOwnChild(t *testing.T) {
	f := newFixture(t)
	record := f.update(parent("NAME", child("NAME_c", "New.")), f.create(parent("NAME", child("NAME_c", "Old."))))
	if !strings.Contains(f.stored("NAME_c").Body, "New.") {
		t.Error("the child was not changed")
	}
	f.update(parent("NAME", child("NAME_d", "New.")), record)
	f.expectExists(false, "NAME_c")
	f.expectExists(true, "NAME_d")
}

func TestDeleteKeepsAChildThatIsUsedByName(t *testing.T) {
	for name, use := range map[string]string{
		"tool":      "{name: NAME_user, model: o/m, tools: [{name: t, toolType: agent_tool, config: {workflowName: NAME_c}}]}",
		"sub-agent": "{name: NAME_user, strategy: sequential, agents: [{name: NAME_c, external: true}]}",
		"promoted":  child("NAME_c", "Count."),
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			record := f.create(parent("NAME", child("NAME_c", "Count.")))
			f.deployElsewhere(use)
			f.delete(record)
			f.expectExists(false, "NAME")
			f.expectExists(true, "NAME_c")
		})
	}
}

func TestAChildThatIsOnlyCalledByNameOutlivesItsCaller(t *testing.T) {
	const caller = "{name: NAME, model: o/m, tools: [{name: t, toolType: agent_tool, config: {workflowName: NAME_c}}]}"
	f := newFixture(t)
	// The delete may be half of a replacement, which could not bring the child back.
	f.delete(f.update(caller, f.create(parent("NAME", child("NAME_c", "Count.")))))
	f.expectExists(true, "NAME_c")
}

func TestAChildIsNoOrphanUnlessThatIsProved(t *testing.T) {
	f := newFixture(t)
	record := f.create(parent("NAME", child("NAME_c", "Old.")))
	mend := f.proxy.Intercept("GET /api/scheduler/schedules", testenv.Respond(http.StatusForbidden, `{"message":"not yours"}`))
	if warnings := f.delete(record); !strings.Contains(warnings, "may still be on the server") {
		t.Errorf("warnings: %s", warnings)
	}
	_, err := f.tryCreate(child("NAME_c", "New."))
	expectError(t, err, "not yours")

	mend()
	f.server.Must(t, http.MethodPut, "/metadata/workflow", f.named(`[{"name":"NAME_plain","version":1,"schemaVersion":2,"tasks":[
		{"name":"s","taskReferenceName":"s","type":"START_WORKFLOW","inputParameters":{"startWorkflow":{"name":"NAME_c"}}}]}]`))
	_, err = f.tryCreate(child("NAME_c", "New."))
	expectError(t, err, "already an inline child")
}

func TestAChildWithoutAParentGivesUpItsName(t *testing.T) {
	for name, text := range map[string]string{
		"to a child":  parent("NAME", parent("NAME_c", child("NAME_d", "New."))),
		"to an agent": parent("NAME_c", child("NAME_d", "New.")),
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.create(parent("NAME", parent("NAME_c", child("NAME_d", "Old."))))
			f.server.Must(t, http.MethodDelete, f.named("/metadata/workflow/NAME/1"), "")
			f.create(text)
			if !strings.Contains(f.stored("NAME_d").Body, "New.") {
				t.Error("the child was not replaced")
			}
		})
	}
}

func TestAChildThatAScheduleStartsIsNeitherDeletedNorReplaced(t *testing.T) {
	f := newFixture(t)
	record := f.create(parent("NAME", child("NAME_c", "Old.")))
	f.server.Must(t, http.MethodPost, "/scheduler/schedules",
		f.named(`{"name":"NAME_nightly","paused":true,"cronExpression":"0 0 0 * * *","startWorkflowRequest":{"name":"NAME_c"}}`))
	if warnings := f.delete(record); !strings.Contains(warnings, f.named("NAME_c (by NAME_nightly)")) {
		t.Errorf("warnings: %s", warnings)
	}
	_, err := f.tryCreate(parent("NAME", child("NAME_c", "New.")))
	expectError(t, err, "with another definition")
}
