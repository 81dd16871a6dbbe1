package agent

import (
	"maps"
	"strings"

	"terraform-provider-agentplane/internal/document"
)

// shape is one of the objects that the server parses into a class. Below any other key the content is
// the user's own, such as a JSON schema, and is stored as sent.
//
// The table serves comparison without a server. It never refuses a key: only the server knows those.
type shape struct {
	keys map[string]key
	// harmless keys are sent by the SDKs for their own use and dropped by the server.
	harmless []string
}

type key struct {
	holds holding
	// shape is that of the object, or of the list's items.
	shape *shape
	// fallback is what the server uses when the key is absent.
	fallback *document.Value
}

type holding uint8

const (
	anything holding = iota
	text
	integer
	decimal
	boolean
	object
	list
	texts
)

func (h holding) String() string {
	return [...]string{"anything", "text", "a whole number", "a number", "true or false", "an object", "a list", "a list of texts"}[h]
}

var (
	aText     = key{holds: text}
	anInt     = key{holds: integer}
	aBool     = key{holds: boolean}
	anObject  = key{holds: object}
	aList     = key{holds: list}
	someTexts = key{holds: texts}
)

func textOr(fallback string) key { return key{holds: text, fallback: document.NewString(fallback)} }
func intOr(fallback int) key     { return key{holds: integer, fallback: document.NewInt(fallback)} }
func boolOr(fallback bool) key   { return key{holds: boolean, fallback: document.NewBool(fallback)} }
func one(s *shape) key           { return key{holds: object, shape: s} }
func many(s *shape) key          { return key{holds: list, shape: s} }

func shaped(keys map[string]key, harmless ...string) *shape {
	return &shape{keys: keys, harmless: harmless}
}

var agentShape, toolShape = newShapes()

func newShapes() (agent, tool *shape) {
	guardrail := shaped(map[string]key{
		"name": aText, "guardrailType": aText, "position": textOr("output"), "onFail": textOr("retry"), "maxRetries": intOr(3),
		"patterns": someTexts, "mode": textOr("block"), "message": aText, "model": aText, "policy": aText, "maxTokens": anInt, "taskName": aText,
	})
	tool = shaped(map[string]key{
		"name": aText, "description": aText, "inputSchema": anObject, "outputSchema": anObject, "toolType": textOr("worker"),
		"approvalRequired": boolOr(false), "stateful": boolOr(false), "timeoutSeconds": anInt, "maxCalls": anInt,
		"guardrails": many(guardrail), "config": anObject,
	}, "retryCount", "retryDelaySeconds", "retryPolicy")
	termination := shaped(map[string]key{
		"type": aText, "text": aText, "caseSensitive": aBool, "stopMessage": aText, "maxMessages": anInt,
		"maxTotalTokens": anInt, "maxPromptTokens": anInt, "maxCompletionTokens": anInt,
	})
	termination.keys["conditions"] = many(termination)

	agent, router := shaped(nil, "stateful"), shaped(nil)
	agent.keys = map[string]key{
		"name": aText, "description": aText, "model": aText, "baseUrl": aText, "instructions": {},
		"tools": many(tool), "guardrails": many(guardrail), "agents": many(agent),
		"strategy": textOr("handoff"), "maxTurns": intOr(100), "timeoutSeconds": intOr(0), "external": boolOr(false),
		"maxTokens": anInt, "contextWindowBudget": anInt, "temperature": {holds: decimal}, "reasoningEffort": aText,
		"router": {shape: router}, "planner": one(agent), "fallback": one(agent), "fallbackMaxTurns": anInt,
		"planSource": anObject, "plannerContext": aList, "allowedTransitions": anObject, "gate": anObject,
		"termination": one(termination), "requiredTools": someTexts, "credentials": someTexts, "maskedFields": someTexts,
		"synthesize": boolOr(true), "enablePlanning": boolOr(false), "introduction": aText, "includeContents": aText, "metadata": anObject,
		"thinkingConfig": one(shaped(map[string]key{"enabled": boolOr(false), "budgetTokens": anInt})),
		"outputType":     one(shaped(map[string]key{"schema": anObject, "className": aText})),
		"memory":         one(shaped(map[string]key{"messages": aList, "maxMessages": anInt})),
		"stopWhen":       one(shaped(map[string]key{"taskName": aText})),
		"callbacks":      many(shaped(map[string]key{"position": aText, "taskName": aText})),
		"prefillTools":   many(shaped(map[string]key{"toolName": aText, "arguments": anObject})),
		"handoffs": many(shaped(map[string]key{
			"type": aText, "target": aText, "toolName": aText, "resultContains": aText, "text": aText, "taskName": aText,
		})),
		"codeExecution": one(shaped(map[string]key{
			"enabled": boolOr(false), "allowedLanguages": someTexts, "allowedCommands": someTexts, "timeout": anInt,
		})),
		"cliConfig": one(shaped(map[string]key{
			"enabled": boolOr(false), "allowedCommands": someTexts, "timeout": anInt, "allowShell": boolOr(false),
		}, "workingDir")),
	}
	router.keys = maps.Clone(agent.keys)
	router.keys["taskName"] = aText
	return agent, tool
}

// toolDefaults has every tool type, with what the server assumes for the keys of its config.
var toolDefaults = map[string]map[string]*document.Value{
	"worker": nil, "cli": nil, "human": nil, "agent_tool": nil,
	"http": {
		"method": document.NewString("GET"),
		"accept": document.NewString("application/json"), "contentType": document.NewString("application/json"),
	},
	"mcp":                    {"max_tools": document.NewInt(32)},
	"api":                    {"max_tools": document.NewInt(32)},
	"generate_image":         taskType("generate_image"),
	"generate_audio":         taskType("generate_audio"),
	"generate_video":         taskType("generate_video"),
	"generate_pdf":           taskType("generate_pdf"),
	"rag_index":              taskType("llm_index_text"),
	"rag_search":             taskType("llm_search_index"),
	"pull_workflow_messages": {"batchSize": document.NewInt(1)},
}

func taskType(name string) map[string]*document.Value {
	return map[string]*document.Value{"taskType": document.NewString(strings.ToUpper(name))}
}

// node is an object of a known shape, and where it stands.
type node struct {
	*document.Value
	path  document.Path
	shape *shape
}

// each visits the node and the shaped objects below it, parents first. It stops at inline children,
// which the server compiles on their own.
func (n node) each(visit func(node)) {
	if !n.Is(document.Object) {
		return
	}
	visit(n)
	for _, m := range n.Members {
		k := n.shape.keys[m.Key]
		if k.shape == nil {
			continue
		}
		if k.holds != list {
			node{m.Value, n.path.Key(m.Key), k.shape}.each(visit)
			continue
		}
		for i, item := range m.Value.Items {
			node{item, n.path.Key(m.Key).Index(i), k.shape}.each(visit)
		}
	}
}

// inlineChild returns the agent that a tool carries in its config, if it does.
func (n node) inlineChild() (node, bool) {
	child := n.Get("config", "agentConfig")
	isChild := n.shape == toolShape && n.Get("toolType").Str() == "agent_tool" && child.Is(document.Object)
	return node{child, n.path.Key("config", "agentConfig"), agentShape}, isChild
}

// childFramework returns the framework whose raw config an inline child is, or "" for a native one.
func childFramework(child *document.Value) string {
	if framework := child.Get("_framework").Str(); framework != "" {
		return framework
	}
	return child.Get("framework").Str()
}

// eachDeep is each, and goes on into native inline children.
func (n node) eachDeep(visit func(node)) {
	n.each(func(n node) {
		visit(n)
		if child, ok := n.inlineChild(); ok && childFramework(child.Value) == "" {
			child.eachDeep(visit)
		}
	})
}
