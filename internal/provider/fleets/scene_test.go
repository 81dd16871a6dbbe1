package fleets_test

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-agentplane/internal/testenv"
	"terraform-provider-agentplane/internal/testenv/fleettest"
)

const (
	address = "agentplane_fleet.test"
	deploy  = "POST /api/agent/deploy"
)

// scene is a workspace whose fleet is built from the files in agents/ and schedules/.
type scene struct {
	*fleettest.Scene
	ws *testenv.Workspace
	t  *testing.T
}

func newScene(t *testing.T) *scene {
	t.Helper()
	t.Parallel()
	s := &scene{Scene: fleettest.New(t), t: t}
	s.ws = testenv.NewWorkspace(t, "")
	s.ws.Write("provider.tf", testenv.ProviderBlock(s.Proxy.URL))
	s.settings("")
	return s
}

func (s *scene) settings(lines string) {
	s.ws.Config(fmt.Sprintf(`
resource "agentplane_fleet" "test" {
  agents    = { for f in fileset("agents", "*") : f => file("agents/${f}") }
  schedules = { for f in fileset("schedules", "*") : f => jsondecode(file("schedules/${f}")) }
  %s
}`, lines))
}

// agent writes the file of an agent, under its short name as the label.
func (s *scene) agent(short, instructions string, children ...string) {
	s.ws.Write("agents/"+short, s.Definition(short, instructions, children...))
}

func (s *scene) schedule(short, agent string, more ...string) {
	s.ws.Write("schedules/"+s.Name(short), testenv.JSON(s.t, s.Schedule(agent, more...)))
}

func (s *scene) removeSchedule(short string) { s.ws.Remove("schedules/" + s.Name(short)) }

func (s *scene) tryApply(args ...string) testenv.Result {
	return s.ws.Run(append([]string{"apply", "-auto-approve"}, args...)...)
}

// expectState is ExpectServer for the state.
func (s *scene) expectState(agents, schedules string) {
	s.t.Helper()
	var agentNames, scheduleNames []string
	if fleet := s.ws.Resources()[address]; fleet != nil {
		for _, deployment := range object(fleet.AttributeValues["deployments"]) {
			agentNames = append(agentNames, fmt.Sprint(object(deployment)["name"]))
		}
		for name := range object(fleet.AttributeValues["schedules"]) {
			scheduleNames = append(scheduleNames, name)
		}
	}
	if a, b := strings.Join(s.Short(agentNames), " "), strings.Join(s.Short(scheduleNames), " "); a != agents || b != schedules {
		s.t.Fatalf("state has the agents %q and the schedules %q, want %q and %q", a, b, agents, schedules)
	}
}

func object(value any) map[string]any {
	members, _ := value.(map[string]any)
	return members
}
