package conductor

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"terraform-provider-agentplane/internal/transport"
)

// AgentSummary is a row of the agent list: the newest version of one name.
type AgentSummary struct {
	Name    string `json:"name"`
	Version int    `json:"version"`
	// Type is "conductor" or a framework, and empty for an inline child.
	Type string `json:"type"`
	// Checksum moves on every write, even one that changes nothing.
	Checksum string `json:"checksum"`
}

// Agents lists every agent and inline child, in no order.
func (c *Client) Agents(ctx context.Context) ([]AgentSummary, error) {
	var agents []AgentSummary
	err := c.send(ctx, get("agent", "list"), transport.JSON(&agents))
	return agents, err
}

// ExpectAgentReads announces a batch of ListedAgent calls, so that a large one goes straight to the list.
func (c *Client) ExpectAgentReads(count int) { c.agents.expect(count) }

// CountAgentRefresh counts an agent once towards the shared list, however many inline children it has. Terraform
// comes to schedules after their agents, so their list is fetched meanwhile.
func (c *Client) CountAgentRefresh(ctx context.Context) {
	if c.agents.count() {
		go c.schedules.preload(context.WithoutCancel(ctx), c.schedulesByName)
	}
}

// ListedAgent serves a refresh from one shared list. If the agent is not listed, read it with Workflow.
func (c *Client) ListedAgent(ctx context.Context, name string) (agent AgentSummary, listed bool, err error) {
	return c.agents.lookup(ctx, name, func(ctx context.Context) (map[string]AgentSummary, error) {
		agents, err := c.Agents(ctx)
		byName := make(map[string]AgentSummary, len(agents))
		for _, a := range agents {
			byName[a.Name] = a
		}
		return byName, err
	})
}

// Compiled is what a deploy of the same request would store.
type Compiled struct {
	Workflow        json.RawMessage `json:"workflowDef"`
	RequiredWorkers []string        `json:"requiredWorkers"`
}

// Compile writes nothing. The body is {agentConfig} or {framework, rawConfig}.
func (c *Client) Compile(ctx context.Context, body []byte) (Compiled, error) {
	var compiled Compiled
	err := c.send(ctx, repeatablePost(body, "agent", "compile"), func(reply transport.Reply) error {
		if err := transport.JSON(&compiled)(reply); err != nil || compiled.Workflow != nil {
			return err
		}
		return errors.New("it holds no compiled workflow")
	})
	return compiled, err
}

// ValidateWorkflow runs the checks that a deploy makes after compiling, and writes nothing.
func (c *Client) ValidateWorkflow(ctx context.Context, workflow json.RawMessage) error {
	return c.send(ctx, repeatablePost(workflow, "metadata", "workflow", "validate"), transport.Discard)
}

// Deploy overwrites version 1 of every name in writes, whatever holds it: the agent and its inline children.
func (c *Client) Deploy(ctx context.Context, body []byte, writes []string) error {
	for _, name := range writes {
		c.agents.forget(name)
	}
	request := repeatablePost(body, "agent", "deploy")
	// Two first writes of one name race inside the server, and the second try is an update.
	request.RetryIf = func(reply *transport.StatusError) bool { return reply.Says("already exists") }
	var deployed struct{}
	return c.send(ctx, request, transport.JSON(&deployed))
}

func repeatablePost(body []byte, path ...string) transport.Request {
	return transport.Request{Method: http.MethodPost, Path: path, Body: body, Idempotent: true}
}

// Refusal returns the server's reason for refusing a definition. It answers 400 or 500 for those.
func Refusal(err error) (reason string, refused bool) {
	reply, ok := errors.AsType[*transport.StatusError](err)
	if !ok || reply.Status != http.StatusBadRequest && reply.Status != http.StatusInternalServerError || reply.Transient() || !json.Valid(reply.Body) {
		return "", false
	}
	return reply.Message, true
}

// IsForbidden reports valid credentials that may not make the call, such as read-only ones.
func IsForbidden(err error) bool {
	_, forbidden := transport.AsStatus(err, http.StatusForbidden)
	return forbidden && !isExpiredToken(err)
}
