package typed

import (
	"fmt"

	"terraform-provider-agentplane/internal/document"
)

const inputSchemaName = "input_schema"

var (
	plainHeaders = newField(headers, "headers", "headers",
		"HTTP headers. `$${NAME}` in a value stands for the secret NAME that the server holds, which keeps it out of state.")
	secretHeaders = newField(sensitiveHeaders, "sensitive_headers", "headers",
		"Headers with literal secrets, hidden in plans. They are in state, and the server stores and returns them in clear.")
	maxTools = whole("max_tools", "max_tools", "Above this many tools, a model first picks the relevant ones.").
			orSDK(document.NewInt(64), document.NewInt(32))

	mediaProvider = str("llm_provider", "llmProvider", "The provider, such as `openai`.")
	mediaModel    = str("model", "model", "The provider's model.")
	mediaStyle    = str("style", "style", "The default style.")
)

var vectorStore = []field{
	str("vector_db", "vectorDB", "The vector database, as the server names it.").needed(),
	str("index", "index", "The index or collection.").needed(),
	str("namespace", "namespace", "The namespace within it."),
	str("embedding_model_provider", "embeddingModelProvider", "The provider of embeddings.").needed(),
	str("embedding_model", "embeddingModel", "The embedding model.").needed(),
	whole("dimensions", "dimensions", "The length of a vector."),
}

var tools = many("tool", "tools", "Something that the model may call. One block inside gives its type; with none, a worker does the work. The order counts.",
	str("name", "name", "The name that the model calls it by, and a worker's task name.").needed(),
	str("description", "description", "Tells the model when to call it."),
	json(inputSchemaName, "inputSchema", "The JSON schema of its arguments. Tool types that the server runs by itself default to "+
		"the arguments that they need; the others to an object with no properties."),
	json("output_schema", "outputSchema", "The JSON schema of its result."),
	flag("approval_required", "approvalRequired", false, "Wait for a person's approval before each call. The server does not "+
		"for `mcp` and `api` tools or under `plan_execute`, so it is refused there."),
	flag("stateful", "stateful", false, "Send all of a run's calls to one worker, in runs that an SDK starts with a run id."),
	strs("credentials", "config.credentials", "Names of the server's secrets that the tool needs."),
	guardrails("A check on tool calls. The server applies it to the calls of all of this agent's tools.", []field{
		str("position", "position", "As the SDKs record it; the server checks a call before it is made either way.").
			among("input", "output").or(document.NewString("output")),
	}),

	toolType("http", "The server makes an HTTP request, with a limit of 30 seconds.",
		str("url", "url", "Where to send it.").needed(),
		str("method", "method", "The HTTP method.").or(document.NewString("GET")),
		plainHeaders, secretHeaders,
		str("accept", "accept", "The media type to ask for.").or(document.NewString("application/json")),
		str("content_type", "contentType", "The media type of the body.").or(document.NewString("application/json")),
		str("path_template", "pathTemplate", "Added to the URL, with the model's arguments in its `{slots}`."),
		strs("query_params", "queryParams", "The arguments that go in the query string."),
	),
	toolType("mcp", "Offers every tool of an MCP server.",
		str("server_url", "server_url", "The MCP server's URL.").needed(), plainHeaders, secretHeaders, maxTools),
	toolType("api", "Offers every operation of an OpenAPI document.",
		str("url", "url", "The document's URL.").needed(), plainHeaders, secretHeaders, maxTools),
	toolType("agent_tool", "Calls another agent. Give `workflow_name` or `definition`.",
		str("workflow_name", "workflowName", "The name of an agent that is deployed on its own."),
		newField(childDefinition, "definition", "agentConfig", "An inline child, as YAML or JSON. The server stores it under its own name."),
		whole("retry_count", "retryCount", "How often a failed call is repeated."),
		whole("retry_delay_seconds", "retryDelaySeconds", "The wait between those tries."),
		newField(boolean, "optional", "optional", "Whether the run goes on when the call fails."),
	).taking("request", "The request to send to the agent."),
	toolType("human", "Pauses the run until a person answers.").taking("question", "The question to ask."),
	toolType("cli", "A worker runs a command.", allowedCommands),
	toolType("generate_image", "Makes an image.", mediaProvider.needed(), mediaModel.needed(), mediaStyle,
		str("size", "size", "The default size, such as `1024x1024`."),
	).taking("prompt", "What the image should show."),
	toolType("generate_audio", "Speaks a text.", mediaProvider.needed(), mediaModel.needed(),
		str("voice", "voice", "The default voice."),
		decimal("speed", "speed", "The default speed."),
		str("format", "responseFormat", "The default file format."),
	).taking("text", "The text to speak."),
	toolType("generate_video", "Makes a video.", mediaProvider.needed(), mediaModel.needed(), mediaStyle,
		whole("duration", "duration", "The default length in seconds."),
		str("resolution", "resolution", "The default resolution."),
		whole("fps", "fps", "The default frame rate."),
		str("aspect_ratio", "aspectRatio", "The default aspect ratio."),
	).taking("prompt", "What the video should show."),
	toolType("generate_pdf", "Makes a PDF from Markdown.",
		str("page_size", "pageSize", "The default page size."),
		str("theme", "theme", "The default theme."),
		decimal("font_size", "baseFontSize", "The default font size."),
	).taking("markdown", "The document, in Markdown."),
	toolType("rag_index", "Adds a text to a vector database.", append([]field{
		whole("chunk_size", "chunkSize", "The size of a chunk."),
		whole("chunk_overlap", "chunkOverlap", "How much chunks overlap."),
	}, vectorStore...)...).taking("text", "The text to index.", "docId", "An id for the document."),
	toolType("rag_search", "Searches a vector database.", append([]field{
		whole("max_results", "maxResults", "The most results to return."),
	}, vectorStore...)...).taking("query", "What to search for."),
	toolType("pull_workflow_messages", "Waits for messages sent to the run. The server's message queue must be turned on.",
		whole("batch_size", "batchSize", "The most messages to take at once.").or(document.NewInt(1))),
)

const noArguments = `{"properties":{},"type":"object"}`

func toolType(name, doc string, fields ...field) field {
	f := one(name, "config", doc, fields...)
	f.tagKey = "toolType"
	return f
}

// taking sets the default input schema from pairs of an argument's name and description.
func (f field) taking(pairs ...string) field {
	properties, required := document.NewObject(), &document.Value{Kind: document.List}
	for i := 0; i < len(pairs); i += 2 {
		properties.Set(pairs[i], document.NewObject(
			document.Member{Key: "description", Value: document.NewString(pairs[i+1])},
			document.Member{Key: "type", Value: document.NewString("string")}))
		required.Items = append(required.Items, document.NewString(pairs[i]))
	}
	f.inputSchema = fmt.Sprintf(`{"properties":%s,"required":%s,"type":"object"}`, properties.JSON(), required.JSON())
	return f
}
