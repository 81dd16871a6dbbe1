// Package sample deploys small agents of each shape that runs differently, for tests of runs and usage.
package sample

import (
	"maps"
	"net/http"
	"net/url"

	"terraform-provider-agentplane/internal/testenv"
)

// Config is an agent's configuration, or a part of one.
type Config = map[string]any

// Agent returns the configuration of an agent with a unique name that makes one model call.
func Agent(script testenv.Script, more ...Config) Config {
	config := Config{"name": testenv.Name("agent"), "model": script.Model, "instructions": "Answer."}
	for _, part := range more {
		maps.Copy(config, part)
	}
	return config
}

// Tools gives an agent tools.
func Tools(tools ...Config) Config { return Config{"tools": tools} }

// Team gives an agent sub-agents.
func Team(strategy string, agents ...Config) Config {
	return Config{"strategy": strategy, "agents": agents}
}

// Tool is a tool of the given type that needs no settings, such as a worker or a human.
func Tool(name, toolType string) Config {
	return Config{"name": name, "description": "A tool.", "toolType": toolType, "inputSchema": Config{"type": "object", "properties": Config{}}}
}

// HTTPTool calls the server's own health check.
func HTTPTool(server testenv.Conductor, name string) Config {
	tool := Tool(name, "http")
	tool["config"] = Config{"url": server.URL + "/health"}
	return tool
}

// GuardedTool is an HTTPTool that needs approval.
func GuardedTool(server testenv.Conductor, name string) Config {
	tool := HTTPTool(server, name)
	tool["approvalRequired"] = true
	return tool
}

// AgentTool runs another agent.
func AgentTool(name string, agent Config) Config {
	tool := Tool(name, "agent_tool")
	tool["config"] = Config{"agentConfig": agent}
	return tool
}

// Deploy deploys an agent until the test ends, and returns its name.
func Deploy(t testenv.T, server testenv.Conductor, config Config) string {
	t.Helper()
	server.Deploy(t, testenv.JSON(t, config))
	name, _ := config["name"].(string)
	t.Cleanup(func() { server.Do(t, http.MethodDelete, "/agent/"+url.PathEscape(name), "") })
	return name
}

// Start starts a run, and cancels it when the test ends so that it does not keep the server busy.
func Start(t testenv.T, server testenv.Conductor, agent, prompt string) string {
	t.Helper()
	id := server.Start(t, agent, prompt)
	t.Cleanup(func() { server.Do(t, http.MethodDelete, "/agent/"+id+"/cancel", "") })
	return id
}

// Run runs an agent to its end, and returns the execution's id.
func Run(t testenv.T, server testenv.Conductor, agent, prompt string) string {
	t.Helper()
	id := server.Start(t, agent, prompt)
	server.Await(t, id)
	return id
}

// Status is the server's own status for an execution, such as RUNNING.
func Status(t testenv.T, server testenv.Conductor, id string) string {
	t.Helper()
	var reply struct {
		Status string `json:"status"`
	}
	server.Get(t, "/agent/"+id+"/status", &reply)
	return reply.Status
}

// AwaitCalls waits until the model has had so many calls.
func AwaitCalls(t testenv.T, script testenv.Script, calls int) {
	t.Helper()
	testenv.Eventually(t, "the model to be called", func() bool { return len(script.Requests(t)) >= calls })
}

// Blocking is a guardrail that fails a run at once if the answer holds the word.
func Blocking(word string) Config {
	return Config{"guardrails": []Config{{
		"name": "no_" + word, "guardrailType": "regex", "patterns": []string{word}, "onFail": "raise", "message": "The answer says " + word,
	}}}
}
