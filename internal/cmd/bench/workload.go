package main

import (
	"fmt"
	"strings"

	yaml "go.yaml.in/yaml/v4"

	"terraform-provider-agentplane/internal/testenv"
)

// workload is a number of agents of one shape, each with two schedules.
type workload struct {
	agents int
	// shape names what differs from an agent with a short prompt and three tools.
	shape                     string
	promptLines, tools, depth int
	sharedChild               bool
}

func ordinary(agents int) workload { return workload{agents: agents, promptLines: 10, tools: 3} }

func (w workload) String() string {
	return strings.TrimSpace(fmt.Sprintf("%d + %d %s", w.agents, 2*w.agents, w.shape))
}

type definition struct {
	Name         string       `yaml:"name"`
	Model        string       `yaml:"model"`
	Instructions string       `yaml:"instructions"`
	Tools        []tool       `yaml:"tools"`
	Agents       []definition `yaml:"agents,omitempty"`
}

type tool struct {
	Name        string      `yaml:"name"`
	Description string      `yaml:"description"`
	ToolType    string      `yaml:"toolType"`
	InputSchema jsonSchema  `yaml:"inputSchema"`
	Config      *toolConfig `yaml:"config,omitempty"`
}

type jsonSchema struct {
	Type       string                `yaml:"type"`
	Properties map[string]jsonSchema `yaml:"properties,omitempty"`
}

type toolConfig struct {
	URL         string            `yaml:"url,omitempty"`
	Method      string            `yaml:"method,omitempty"`
	Headers     map[string]string `yaml:"headers,omitempty"`
	AgentConfig *definition       `yaml:"agentConfig,omitempty"`
}

func agentName(i int) string { return fmt.Sprintf("agent_%04d", i) }

func scheduleName(agent, n int) string { return fmt.Sprintf("%s_job_%d", agentName(agent), n) }

// definition gives each level of depth a sub-agent and an inline child. No such agent is ever run.
func (w workload) definition(name string, depth int) definition {
	d := definition{Name: name, Model: "openai/bench"}
	var prompt strings.Builder
	for line := range w.promptLines {
		fmt.Fprintf(&prompt, "Rule %d of %s: answer briefly, and cite the ticket that you rely on.\n", line, name)
	}
	d.Instructions = prompt.String()
	arguments := jsonSchema{Type: "object", Properties: map[string]jsonSchema{"request": {Type: "string"}, "limit": {Type: "integer"}}}
	for i := range w.tools {
		t := tool{Name: fmt.Sprint("tool_", i), Description: "Looks something up for " + name, ToolType: "worker", InputSchema: arguments}
		if i%3 != 2 {
			t.ToolType = "http"
			t.Config = &toolConfig{URL: fmt.Sprint("https://tools.example.com/", i), Method: "POST", Headers: map[string]string{"Authorization": "Bearer ${TOOL_TOKEN}"}}
		}
		d.Tools = append(d.Tools, t)
	}
	if depth > 0 {
		d.Agents = []definition{w.definition(name+"_sub", depth-1)}
		d.Tools = append(d.Tools, childTool(name+"_child", arguments))
	}
	if w.sharedChild {
		d.Tools = append(d.Tools, childTool("shared_child", arguments))
	}
	return d
}

func childTool(name string, arguments jsonSchema) tool {
	child := &toolConfig{AgentConfig: new(ordinary(1).definition(name, 0))}
	return tool{Name: "ask_child", Description: "Asks for help", ToolType: "agent_tool", InputSchema: arguments, Config: child}
}

// write puts the files of the agents from first up to end in a workspace.
func (w workload) write(t testenv.T, ws *testenv.Workspace, first, end int) {
	schedules := map[string]map[string]string{}
	for i := first; i < end; i++ {
		ws.Write(agentFile(i), w.file(t, i))
		for n := range 2 {
			schedules[scheduleName(i, n)] = map[string]string{
				// On a leap day, so that none fires.
				"agent": agentName(i), "cron": fmt.Sprintf("0 %d %d 29 2 *", i%60, 6+n), "timezone": "Europe/Berlin",
				"prompt": fmt.Sprintf("Write report %d for tenant %d.", n, i), "correlation_id": fmt.Sprint("tenant_", i),
			}
		}
	}
	ws.Write("schedules.json", testenv.JSON(t, schedules))
}

func (w workload) file(t testenv.T, agent int) string {
	text, err := yaml.Marshal(w.definition(agentName(agent), w.depth))
	testenv.Check(t, err)
	return string(text)
}

func agentFile(i int) string { return "agents/" + agentName(i) + ".yaml" }
