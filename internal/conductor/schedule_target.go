package conductor

import (
	"context"
	"encoding/json"
	"io"
	"sync"

	"terraform-provider-agentplane/internal/transport"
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
	var definition struct {
		Name     string `json:"name"`
		Metadata struct {
			AgentDef json.RawMessage `json:"agentDef"`
		} `json:"metadata"`
	}
	err := c.send(ctx, get("agent", "definitions", name), func(reply transport.Reply) error {
		body, err := io.ReadAll(reply.Body)
		if err != nil || len(body) == 0 {
			return err
		}
		return json.Unmarshal(body, &definition)
	})
	switch {
	case isNotFound(err, "Definition not found"), err == nil && definition.Name == "":
		return TargetMissing, nil
	case err != nil:
		return TargetMissing, err
	case definition.Metadata.AgentDef == nil:
		return TargetPlainWorkflow, nil
	}
	proof.proven = true
	return TargetAgent, nil
}

// ExpectScheduleTargets announces calls of ScheduleTarget, so that many share one list of the agents.
func (c *Client) ExpectScheduleTargets(ctx context.Context, count int) error {
	if count <= singleReads {
		return nil
	}
	var agents []AgentSummary
	err := c.send(ctx, get("agent", "list"), transport.JSON(&agents))
	for _, agent := range agents {
		c.schedules.agents.Store(agent.Name, &agentProof{proven: true})
	}
	return err
}
