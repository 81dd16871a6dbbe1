package provider_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	tfjson "github.com/hashicorp/terraform-json"

	"terraform-provider-agentplane/internal/testenv"
)

// scene is one test's part of the shared server: the objects whose names have its prefix.
type scene struct {
	t      *testing.T
	server testenv.Conductor
	prefix string
	model  testenv.Script
}

func newScene(t *testing.T) *scene {
	t.Helper()
	s := &scene{t: t, server: testenv.SharedConductor(t), prefix: testenv.Name("p"), model: testenv.NewScript(t, testenv.Say("Done."))}
	t.Cleanup(func() {
		for name := range s.schedules() {
			s.server.Must(t, http.MethodDelete, "/scheduler/schedules/"+name, "")
		}
		for _, name := range s.agents() {
			s.server.Must(t, http.MethodDelete, "/agent/"+name, "")
		}
	})
	return s
}

// fill puts the scene's names in place of PREFIX and MODEL.
func (s *scene) fill(text string) string {
	return strings.NewReplacer("PREFIX", s.prefix, "MODEL", s.model.Model).Replace(text)
}

func (s *scene) proxy() *testenv.Proxy { return testenv.NewProxy(s.t, s.server.URL) }

func (s *scene) workspace(config string) *testenv.Workspace {
	s.t.Helper()
	return testenv.NewWorkspace(s.t, s.fill(config))
}

// deployBase deploys the agent PREFIX_base, outside Terraform.
func (s *scene) deployBase() string {
	s.t.Helper()
	s.server.Deploy(s.t, s.fill(`{"name": "PREFIX_base", "model": "MODEL", "instructions": "Help."}`))
	return s.prefix + "_base"
}

// agents names the scene's agents and inline children.
func (s *scene) agents() []string {
	s.t.Helper()
	var names []string
	s.server.Get(s.t, "/metadata/workflow/names", &names)
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, s.prefix) })
}

type storedSchedule struct {
	Name, CronExpression, PausedReason string
	Paused                             bool
	StartWorkflowRequest               struct {
		Name  string
		Input struct{ Prompt string }
	}
}

func (s *scene) schedules() map[string]storedSchedule {
	s.t.Helper()
	var all []storedSchedule
	s.server.Get(s.t, "/scheduler/schedules", &all)
	own := map[string]storedSchedule{}
	for _, schedule := range all {
		if strings.HasPrefix(schedule.Name, s.prefix) {
			own[schedule.Name] = schedule
		}
	}
	return own
}

func (s *scene) pause(schedule string) {
	s.t.Helper()
	s.server.Must(s.t, http.MethodPut, "/scheduler/schedules/"+schedule+"/pause?reason=incident", "")
}

// expectOnly checks that the server holds these agents of the scene's, and nothing else of it.
func (s *scene) expectOnly(agents ...string) {
	s.t.Helper()
	expectSame(s.t, "the objects left on the server", agents, slices.AppendSeq(s.agents(), maps.Keys(s.schedules())))
}

func expectSame(t *testing.T, what string, want, got []string) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.SortSlices(strings.Compare)); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func expectCount(t *testing.T, what string, got, want int) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %d, want %d", what, got, want)
	}
}

// providerBlock takes arguments for the conductor block and for the provider itself.
func providerBlock(url, inConductor, beside string) string {
	return fmt.Sprintf("provider \"agentplane\" {\n conductor {\n server_url = %q\n%s\n}\n%s\n}\n", url, inConductor, beside)
}

// oneRead makes a plan ask the server, and leaves nothing there.
const oneRead = `
data "agentplane_executions" "none" {
  agents = ["PREFIX_none"]
}
`

// errorsOf reads the output of a command that was run with -json and has failed.
func errorsOf(t *testing.T, result testenv.Result) []string {
	t.Helper()
	var found []string
	for line := range strings.Lines(result.ExpectExit(1).Stdout) {
		var message struct{ Diagnostic tfjson.Diagnostic }
		testenv.Check(t, json.Unmarshal([]byte(line), &message))
		if d := message.Diagnostic; d.Severity == tfjson.DiagnosticSeverityError {
			found = append(found, d.Summary+": "+d.Detail)
		}
	}
	return found
}

func containsAll(text string, parts ...string) bool {
	return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) })
}
