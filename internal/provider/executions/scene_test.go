package executions_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"terraform-provider-agentplane/internal/testenv"
	"terraform-provider-agentplane/internal/testenv/sample"
)

// private stands for what someone else's run holds.
const private = "private-4111"

// scene is a workspace whose provider reaches the real Conductor through a proxy.
type scene struct {
	*testenv.Workspace
	t      *testing.T
	server testenv.Conductor
	proxy  *testenv.Proxy
}

func startScene(t *testing.T) scene {
	t.Helper()
	return startSceneOn(t, testenv.SharedConductor)
}

func startSceneOn(t *testing.T, conductor func(testenv.T) testenv.Conductor) scene {
	t.Helper()
	t.Parallel()
	server := conductor(t)
	s := scene{Workspace: testenv.NewWorkspace(t, ""), t: t, server: server, proxy: testenv.NewProxy(t, server.URL)}
	s.Setenv("CONDUCTOR_SERVER_URL", s.proxy.URL)
	return s
}

func (s scene) configure(format string, args ...any) {
	s.t.Helper()
	s.Config(fmt.Sprintf(format, args...))
}

func (s scene) deploy(script testenv.Script, more ...sample.Config) string {
	s.t.Helper()
	return sample.Deploy(s.t, s.server, sample.Agent(script, more...))
}

// deployGuarded deploys an agent that waits for approval to call refund.
func (s scene) deployGuarded(arguments string) (string, testenv.Script) {
	s.t.Helper()
	script := testenv.NewScript(s.t, testenv.CallTool("refund", arguments), testenv.Say("Refunded."))
	return s.deploy(script, sample.Tools(sample.GuardedTool(s.server, "refund"))), script
}

func (s scene) startWaiting(agent string) string {
	s.t.Helper()
	id := sample.Start(s.t, s.server, agent, private)
	testenv.Eventually(s.t, "the run to wait", func() bool {
		var status struct{ IsWaiting bool }
		s.server.Get(s.t, "/agent/"+id+"/status", &status)
		return status.IsWaiting
	})
	return id
}

type listedRun struct{ ExecutionID, Status string }

func (s scene) runsOf(agent string) []listedRun {
	s.t.Helper()
	var found struct{ Results []listedRun }
	s.server.Get(s.t, "/agent/executions?agentName="+agent, &found)
	return found.Results
}

func (s scene) applyThatFails(texts ...string) testenv.Result {
	s.t.Helper()
	return s.Run("apply", "-auto-approve").ExpectError(texts...)
}

func expectEqual[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}
