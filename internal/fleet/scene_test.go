package fleet_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"terraform-provider-agentplane/internal/agent"
	"terraform-provider-agentplane/internal/conductor"
	"terraform-provider-agentplane/internal/finding"
	"terraform-provider-agentplane/internal/fleet"
	"terraform-provider-agentplane/internal/schedule"
	"terraform-provider-agentplane/internal/testenv"
	"terraform-provider-agentplane/internal/testenv/fleettest"
	"terraform-provider-agentplane/internal/transport"
)

const (
	deploy       = "POST /api/agent/deploy"
	saveSchedule = "POST /api/scheduler/schedules"
)

// scene holds a configuration and a state, and takes them through commands as Terraform would.
type scene struct {
	*fleettest.Scene
	config fleet.Config
	state  fleet.State
	t      *testing.T
}

func newScene(t *testing.T) *scene {
	t.Helper()
	t.Parallel()
	return &scene{Scene: fleettest.New(t), t: t, config: fleet.Config{
		Agents: map[string]string{}, Schedules: map[string]schedule.Arguments{}, MaxDeletions: fleet.DefaultMaxDeletions,
	}}
}

// server is new for each command.
func (s *scene) server() fleet.Server {
	base, err := transport.ParseBaseURL(s.Proxy.URL)
	testenv.Check(s.t, err)
	client, err := conductor.New(transport.Config{BaseURL: base, MaxRetries: 1, RetryDelay: time.Millisecond}, conductor.Credentials{})
	testenv.Check(s.t, err)
	return fleet.Server{Client: client, Agents: agent.NewDeployer(client)}
}

// agent labels a definition with its short name.
func (s *scene) agent(short, instructions string, children ...string) {
	s.config.Agents[short] = s.Definition(short, instructions, children...)
}

func (s *scene) schedule(short, agent string, more ...string) {
	s.config.Schedules[s.Name(short)] = s.Schedule(agent, more...)
}

func (s *scene) plan() *fleet.Plan {
	s.t.Helper()
	server := s.server()
	var err error
	s.state, _, err = server.Refresh(s.t.Context(), s.state)
	testenv.Check(s.t, err)
	plan, err := server.Plan(s.t.Context(), s.state, s.config)
	testenv.Check(s.t, err)
	return plan
}

// tryApply applies without a refresh.
func (s *scene) tryApply(ctx context.Context) (fleet.Result, error) {
	result, err := s.server().Apply(ctx, s.state, s.config)
	s.state = result.State
	return result, err
}

func (s *scene) apply() {
	s.t.Helper()
	testenv.Check(s.t, s.plan().Findings.Err())
	result, err := s.tryApply(s.t.Context())
	if testenv.Check(s.t, err); !result.Done {
		s.t.Fatalf("the apply failed: %v %v", result.Findings, result.Failures)
	}
}

func (s *scene) applyInPart() {
	s.t.Helper()
	result, err := s.tryApply(s.t.Context())
	if testenv.Check(s.t, err); result.Done {
		s.t.Fatal("the apply did not fail")
	}
}

func (s *scene) expectSettled() {
	s.t.Helper()
	if plan := s.plan(); !plan.Idle() || len(plan.Findings) > 0 {
		s.t.Fatalf("the plan is not empty: drift %q, findings %+v", s.state.Drift(), plan.Findings)
	}
}

func (s *scene) expectState(agents, schedules string) {
	s.t.Helper()
	names := s.state.Names()
	if a, b := strings.Join(s.Short(names.Agents), " "), strings.Join(s.Short(names.Schedules), " "); a != agents || b != schedules {
		s.t.Fatalf("state has the agents %q and the schedules %q, want %q and %q", a, b, agents, schedules)
	}
}

func (s *scene) expectCount(pattern string, want int) {
	s.t.Helper()
	if got := s.Proxy.Count(pattern); got != want {
		s.t.Errorf("got %d of %s, want %d", got, pattern, want)
	}
}

func expectWarning(t *testing.T, findings finding.List, texts ...string) {
	t.Helper()
	testenv.Check(t, findings.Err())
	for _, text := range texts {
		if !slices.ContainsFunc(findings, func(f finding.Finding) bool { return strings.Contains(f.Summary+": "+f.Detail, text) }) {
			t.Errorf("no warning has %q: %+v", text, findings)
		}
	}
}
