package typed

import (
	"slices"

	"terraform-provider-agentplane/internal/agent"
	"terraform-provider-agentplane/internal/document"
)

var (
	nameField = str("name", "name", "The agent's name. Letters, digits, `_` and `-` work with every SDK.").needed()
	model     = str("model", "model", "The model as `provider/model`, such as `openai/gpt-4o`. Every agent that calls a model needs its own.")
	prompt    = str("instructions", "instructions", "The system prompt.")
	maxTurns  = whole("max_turns", "maxTurns", "The most model calls in one run.").orSDK(document.NewInt(25), document.NewInt(100))
)

// common is what any agent has, at the top or below it.
var common = []field{
	nameField, model, prompt, maxTurns,
	str("description", "description", "What the agent is for. A parent uses it to choose among its sub-agents."),
	str("instructions_worker", "instructions._worker_ref", "A worker task that supplies the system prompt, in place of `instructions`."),
	str("base_url", "baseUrl", "Another URL for the model's provider. The server sends its own API key there."),
	whole("timeout_seconds", "timeoutSeconds", "Ends a run that takes longer; `0` for no limit. The server enforces it only for an "+
		"agent with tools, sub-agents or guardrails, and it is refused elsewhere.").or(document.NewInt(0)),
	whole("max_tokens", "maxTokens", "The most tokens in one reply. The server's default is 16384."),
	decimal("temperature", "temperature", "The sampling temperature."),
	str("reasoning_effort", "reasoningEffort", "For reasoning models: `minimal`, `low`, `medium` or `high`."),
	flag("enable_planning", "enablePlanning", false, "Ask the model to plan before it acts."),
	strs("required_tools", "requiredTools", "Tools that must have been called before a run may end."),
	strs("credentials", "credentials", "Names of the server's secrets that this agent's workers receive."),
	strs("masked_fields", "maskedFields", "Fields that the workflow asks the server to mask in its history. Open-source Conductor masks nothing."),
	str("stop_when", "stopWhen.taskName", "A worker task that decides after each turn whether to stop."),
	json("metadata", "metadata", "A JSON object that is stored with the agent and never reaches the model."),
	tools,
	guardrails("A check on the agent's answers; in a swarm, only the parent can have one.", nil),
	one("thinking", "thinkingConfig", "Turns on extended thinking.",
		whole("budget_tokens", "budgetTokens", "Tokens to think with. The server's default is 8192."),
	).enabling(),
	one("output_type", "outputType", "Asks for a structured answer.",
		json("schema", "schema", "The answer's JSON schema.").needed(),
		str("class_name", "className", "The name by which an SDK knows the type."),
	),
	one("memory", "memory", "What every conversation starts with.",
		many("message", "messages", "One seed message.",
			str("role", "role", "Who said it, such as `user` or `assistant`.").needed(),
			str("content", "message", "What was said.").needed(),
		),
	),
	one("termination", "termination", "Ends the loop early. A worker evaluates it, so every run waits for ever without one.",
		append(conditionFields("and", "or"),
			many("condition", "conditions", "One operand of `and` or `or`.", conditionFields()...))...),
	many("callback", "callbacks", "A worker task that runs at a fixed point.",
		str("position", "position", "When it runs.").needed().
			among("before_agent", "after_agent", "before_model", "after_model", "before_tool", "after_tool"),
		workerTask.needed(),
	),
	many("prefill_tool", "prefillTools", "A tool call that a worker makes before the first turn.",
		str("tool_name", "toolName", "The tool to call.").needed(),
		json("arguments", "arguments", "Its arguments, as a JSON object.").needed(),
	),
	one("code_execution", "codeExecution", "Tells the model that it may run code. A worker tool must do the running.",
		strs("allowed_languages", "allowedLanguages", "Languages that the prompt names."),
		allowedCommands,
		whole("timeout_seconds", "timeout", "The limit that an SDK's worker applies."),
	).enabling(),
	one("cli_commands", "cliConfig", "Tells the model that it may run commands. A worker tool must do the running.",
		allowedCommands,
		flag("allow_shell", "allowShell", false, "Whether the prompt allows a shell."),
		whole("timeout_seconds", "timeout", "The limit that an SDK's worker applies."),
	).enabling(),
}

var (
	workerTask      = str("task_name", "taskName", "The worker task's name.")
	allowedCommands = strs("allowed_commands", "allowedCommands", "The commands that may be run.")
)

func conditionFields(combiners ...string) []field {
	return []field{
		str("type", "type", "The kind of condition.").needed().
			among(append([]string{"text_mention", "stop_message", "max_message", "token_usage"}, combiners...)...),
		str("text", "text", "For `text_mention`: the text to look for."),
		newField(boolean, "case_sensitive", "caseSensitive", "For `text_mention`: whether case matters."),
		str("stop_message", "stopMessage", "For `stop_message`: the whole message that stops the run."),
		whole("max_messages", "maxMessages", "For `max_message`: the number of messages."),
		whole("max_total_tokens", "maxTotalTokens", "For `token_usage`: the limit on all tokens."),
		whole("max_prompt_tokens", "maxPromptTokens", "For `token_usage`: the limit on prompt tokens."),
		whole("max_completion_tokens", "maxCompletionTokens", "For `token_usage`: the limit on completion tokens."),
	}
}

// memberOnly is what makes sense only below a parent.
var memberOnly = []field{
	str(roleName, roleName, "For `plan_execute`: the `planner` writes the plan, and the `fallback`, which comes after it, takes over when "+
		"the plan fails.").among(roles...),
	flag("external", "external", false, "Call the deployed agent of this name, in place of defining one here. This is how to build deeper trees. "+
		"A swarm cannot call one."),
	str("introduction", "introduction", "How the agent introduces itself to the others in a conversation."),
	one("gate", "gate", "In a `sequential` parent, decides whether the later stages run. Give `text` or `task_name`.",
		str("text", "text", "The pipeline stops if this stage's answer contains it.").ofType("text_contains"),
		newField(boolean, "case_sensitive", "caseSensitive", "Whether case matters. The server's default is true."),
		workerTask,
	),
}

// parentOnly is how the top agent runs others.
var parentOnly = []field{
	str("strategy", "strategy", "How the sub-agents are run.").among(agent.Strategies...).or(document.NewString("handoff")),
	flag("synthesize", "synthesize", true, "Whether the parent sums up its sub-agents' answers in a last model call."),
	newField(textLists, "allowed_transitions", "allowedTransitions", "For `swarm`, `round_robin` and `random`: who may speak after whom."),
	str("router_worker", "router.taskName", "For `router`: a worker task that picks the sub-agent, in place of the `router` block."),
	whole("fallback_max_turns", "fallbackMaxTurns", "For `plan_execute`: the fallback's turns."),
	many(membersName, membersKey, "An agent below this one. The order counts. It also takes the top agent's arguments and blocks, such as `model`, "+
		"`instructions`, `tool` and `guardrail`, apart from `strategy`, `synthesize`, `sub_agent` and those that are for one strategy.",
		slices.Concat(common, memberOnly)...),
	one("router", "router", "For `router`: the agent that picks the sub-agent. Without it the parent's model picks.",
		nameField, model.needed(), prompt, maxTurns),
	one("plan_source", "planSource", "For `plan_execute`: a tool that supplies the plan when the planner's answer holds none.",
		str("tool", "tool", "One of this agent's tools.").needed(),
		json("args", "args", "Its arguments, as a JSON object."),
	),
	many("planner_context", "plannerContext", "For `plan_execute`: something for the planner to read. Give `text` or `url`.",
		str("text", "text", "The text itself."),
		str("url", "url", "Where to fetch it from."),
		plainHeaders, secretHeaders,
		newField(boolean, "required", "required", "Whether a failed fetch fails the run. The server's default is true."),
		whole("max_bytes", "maxBytes", "How much of the reply to keep."),
	),
	many("handoff", "handoffs", "For `swarm`: a rule that passes the turn to another agent.",
		str("type", "type", "What sets it off.").needed().among("on_tool_result", "on_text_mention", "on_condition"),
		str("target", "target", "The agent that takes over.").needed(),
		str("tool_name", "toolName", "For `on_tool_result`: the tool."),
		str("result_contains", "resultContains", "For `on_tool_result`: text that its result must contain."),
		str("text", "text", "For `on_text_mention`: the text to look for."),
		str("task_name", "taskName", "For `on_condition`: the worker task that decides."),
	),
}

var root = slices.Concat(common, parentOnly)

func guardrails(doc string, extra []field) field {
	kind := func(name, doc string, fields ...field) field {
		f := one(name, "", doc, fields...)
		f.tagKey = "guardrailType"
		return f
	}
	return many("guardrail", "guardrails", doc+" Give it one of the blocks `regex`, `llm`, `custom` and `external`.", append(extra,
		str("name", "name", "The guardrail's name.").needed(),
		str("on_fail", "onFail", "What happens when the check fails.").among("raise", "retry", "fix", "human").
			orSDK(document.NewString("raise"), document.NewString("retry")),
		whole("max_retries", "maxRetries", "For `retry`: how often the model may try again.").or(document.NewInt(3)),
		kind("regex", "Matches patterns on the server.",
			strs("patterns", "patterns", "Regular expressions, in JavaScript's syntax.").needed(),
			str("mode", "mode", "Whether a match fails the check, or the lack of one.").among("block", "allow").or(document.NewString("block")),
			str("message", "message", "The reason given for a failure."),
		),
		kind("llm", "Asks a model.",
			str("model", "model", "The judging model, as `provider/model`.").needed(),
			str("policy", "policy", "The rule to judge by.").needed(),
			whole("max_tokens", "maxTokens", "The most tokens in the verdict. The server's default is 256."),
		),
		kind("custom", "Asks a worker.", workerTask.needed()),
		kind("external", "Asks the worker that has the guardrail's name.", workerTask),
	)...)
}
