package schedule

import (
	"context"
	"fmt"
	"strings"

	"terraform-provider-agentplane/internal/conductor"
	"terraform-provider-agentplane/internal/parallel"
)

// Exclusive says that some agents have the named schedules and no others.
type Exclusive struct {
	agents, allowed map[string]bool
}

// NewExclusive takes the agents and the names of the schedules that they may have.
func NewExclusive(agents, allowed []string) Exclusive {
	return Exclusive{agents: toSet(agents), allowed: toSet(allowed)}
}

func toSet(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

// IsStray reports whether the schedule of this name, for this agent, breaks the rule.
func (e Exclusive) IsStray(name, agent string) bool { return e.agents[agent] && !e.allowed[name] }

// Strays returns the agent of each schedule that breaks the rule, by the schedule's name, in one read.
func (e Exclusive) Strays(ctx context.Context, client *conductor.Client) (map[string]string, error) {
	schedules, err := client.ListSchedules(ctx, "")
	strays := map[string]string{}
	for _, stored := range schedules {
		if e.IsStray(stored.Name, stored.Run.Workflow) {
			strays[stored.Name] = stored.Run.Workflow
		}
	}
	return strays, err
}

// Remove deletes those of the named schedules that are strays at this moment, and no other.
func (e Exclusive) Remove(ctx context.Context, client *conductor.Client, names []string) error {
	_, err := parallel.Map(ctx, names, func(ctx context.Context, name string) (none struct{}, err error) {
		if strings.ContainsAny(name, `/\`) {
			return none, fmt.Errorf("the server has no way to read or delete the schedule %q, whose name has a slash. Add it to schedule_names", name)
		}
		current, err := ObserveNow(ctx, client, name)
		if current != nil && e.IsStray(name, current.Spec.Agent) {
			err = Delete(ctx, client, name)
		}
		if err != nil {
			return none, fmt.Errorf("schedule %q: %w", name, err)
		}
		return none, nil
	})
	return err
}
