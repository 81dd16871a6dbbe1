package conductor

import (
	"context"
	"encoding/json"
	"sync"
)

// Target is what holds the name that a schedule starts.
type Target int

// The kinds of target.
const (
	TargetMissing Target = iota
	TargetAgent
	TargetPlainWorkflow
)

type agentProof struct {
	mu     sync.Mutex
	proven bool
}

// ScheduleTarget says what a schedule for this name would start. An agent, once seen, is remembered,
// so that its schedules share one read; an absence is not, since the agent may be on its way.
func (c *Client) ScheduleTarget(ctx context.Context, name string) (Target, error) {
	entry, _ := c.schedules.agents.LoadOrStore(name, &agentProof{})
	proof, _ := entry.(*agentProof)
	proof.mu.Lock()
	defer proof.mu.Unlock()
	if proof.proven {
		return TargetAgent, nil
	}
	workflow, err := c.Workflow(ctx, name, Newest)
	if workflow == nil {
		return TargetMissing, err
	}
	var definition struct {
		Metadata struct {
			AgentDef json.RawMessage `json:"agentDef"`
		} `json:"metadata"`
	}
	if err := json.Unmarshal(workflow.JSON, &definition); err != nil || definition.Metadata.AgentDef == nil {
		return TargetPlainWorkflow, err
	}
	proof.proven = true
	return TargetAgent, nil
}

// ExpectScheduleTargets announces calls of ScheduleTarget, so that many share one list of the agents.
func (c *Client) ExpectScheduleTargets(ctx context.Context, count int) error {
	if count <= singleReads {
		return nil
	}
	agents, err := c.Agents(ctx)
	for _, agent := range agents {
		c.schedules.agents.Store(agent.Name, &agentProof{proven: true})
	}
	return err
}
