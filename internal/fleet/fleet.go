// Package fleet keeps many agents and schedules as one unit. It decides what to do and in which order, and
// leaves each object to the lifecycles in packages agent and schedule.
package fleet

import (
	"maps"
	"slices"

	"terraform-provider-agentplane/internal/agent"
	"terraform-provider-agentplane/internal/conductor"
	"terraform-provider-agentplane/internal/schedule"
)

// The arguments that findings can be about.
const (
	ArgAgents       = "agents"
	ArgSchedules    = "schedules"
	ArgMaxDeletions = "max_deletions"
	ArgRelease      = "release"
)

// DefaultMaxDeletions is how many objects an update may delete unless the user says otherwise.
const DefaultMaxDeletions = 10

// Server is where a fleet lives. The zero value stands for a server that is not known yet, and can only plan.
type Server struct {
	Client *conductor.Client
	Agents *agent.Deployer
}

// Config is a fleet as the user wants it.
type Config struct {
	// Agents has definition texts by label, and Schedules has arguments by name.
	Agents    map[string]string
	Schedules map[string]schedule.Arguments

	Adopt          bool
	AllowExpansion bool
	MaxDeletions   int
	// Release names agents and schedules that are not deleted when they leave.
	Release []string

	Unknown Unknown
}

// Unknown says which parts of a Config are not known until apply.
type Unknown struct {
	// AllAgents and AllSchedules mean that not even the keys are known.
	AllAgents, AllSchedules bool
	// Agents and Schedules mark keys of the Config's maps whose value is missing.
	Agents, Schedules map[string]bool
	// Arguments lists, by schedule, the single arguments that are missing.
	Arguments map[string][]string
	Release   bool
}

// State is what a fleet has on the server.
type State struct {
	// Agents is by label, and Schedules by name.
	Agents    map[string]Agent
	Schedules map[string]Schedule
	// AllowExpansion means that some text may not have been checked for ${...}.
	AllowExpansion bool
}

// Agent is one deployed agent.
type Agent struct {
	Text   string
	Record agent.Record
	// Drift has a line for each thing that the next apply puts right.
	Drift []string
}

// Schedule is one saved schedule.
type Schedule struct {
	Arguments schedule.Arguments
	// Pause is nil unless the schedule was paused when it was last seen.
	Pause *Pause
}

// Pause is a schedule's pause, whoever made it.
type Pause struct {
	Reason string
	// Unmarked is as in schedule.PauseRecord.
	Unmarked bool
}

// Names are objects on the server, each list sorted.
type Names struct{ Agents, Schedules []string }

func (n Names) count() int { return len(n.Agents) + len(n.Schedules) }

// Names lists all that the fleet has.
func (s State) Names() Names {
	return Names{Agents: sortedKeys(s.agentsByName()), Schedules: sortedKeys(s.Schedules)}
}

// Without returns the state less some objects.
func (s State) Without(names Names) State {
	agents, schedules := setOf(names.Agents), setOf(names.Schedules)
	s.Agents, s.Schedules = maps.Clone(s.Agents), maps.Clone(s.Schedules)
	maps.DeleteFunc(s.Agents, func(_ string, a Agent) bool { return agents[a.Record.Name] })
	maps.DeleteFunc(s.Schedules, func(name string, _ Schedule) bool { return schedules[name] })
	return s
}

// Drift has the drift of all agents, each line with its label.
func (s State) Drift() []string {
	var lines []string
	for _, label := range sortedKeys(s.Agents) {
		for _, line := range s.Agents[label].Drift {
			lines = append(lines, label+": "+line)
		}
	}
	return lines
}

func (s State) agentsByName() map[string]Agent {
	byName := make(map[string]Agent, len(s.Agents))
	for _, a := range s.Agents {
		byName[a.Record.Name] = a
	}
	return byName
}

func (s Schedule) pauseRecord() schedule.PauseRecord {
	return schedule.PauseRecord{Enforced: s.Arguments[schedule.ArgPaused] == "true", Unmarked: s.Pause != nil && s.Pause.Unmarked}
}

// lastSeen is the schedule as of the last refresh or apply.
func (s Schedule) lastSeen(name string) *schedule.Observed {
	spec, _ := s.Arguments.Spec(name) // State holds only what passed at plan, or what the server has.
	observed := &schedule.Observed{Spec: spec}
	if s.Pause != nil {
		observed.Paused, observed.PausedReason = true, s.Pause.Reason
	}
	return observed
}

func pauseOf(observed *schedule.Observed, record schedule.PauseRecord) *Pause {
	if observed == nil || !observed.Paused {
		return nil
	}
	return &Pause{Reason: observed.PausedReason, Unmarked: record.Unmarked}
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}
