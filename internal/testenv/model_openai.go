package testenv

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// openAIRequest reads a request to either API: Responses, which Conductor calls, or Chat Completions, which Chidori calls.
type openAIRequest struct {
	Model        string          `json:"model"`
	Stream       bool            `json:"stream"`
	Instructions string          `json:"instructions"`
	Input        []openAIMessage `json:"input"`
	Messages     []openAIMessage `json:"messages"`
	Tools        []struct {
		Name     string `json:"name"`
		Function struct {
			Name string `json:"name"`
		} `json:"function"`
	} `json:"tools"`
}

type openAIMessage struct {
	Type      string            `json:"type"`
	Role      string            `json:"role"`
	Content   openAIText        `json:"content"`
	Output    openAIText        `json:"output"`
	ToolCalls []json.RawMessage `json:"tool_calls"`
}

// openAIText is sent as a string or as a list of parts.
type openAIText string

func (t *openAIText) UnmarshalJSON(data []byte) error {
	var parts []struct {
		Text openAIText `json:"text"`
	}
	if json.Unmarshal(data, &parts) != nil {
		return json.Unmarshal(data, (*string)(t))
	}
	for _, part := range parts {
		*t += part.Text
	}
	return nil
}

// summarize also counts the texts and tool calls that the model has contributed to the conversation.
func (r openAIRequest) summarize() (summary ModelRequest, spoken int) {
	summary.Instructions = r.Instructions
	var prompts []string
	for _, message := range slices.Concat(r.Input, r.Messages) {
		switch cmp.Or(message.Role, message.Type) {
		case "system", "developer":
			summary.Instructions += string(message.Content)
		case "user":
			prompts = append(prompts, string(message.Content))
		case "assistant", "function_call":
			spoken += max(1, len(message.ToolCalls))
		case "tool", "function_call_output":
			summary.ToolResults = append(summary.ToolResults, string(message.Content+message.Output))
		}
	}
	summary.Prompt = strings.Join(prompts, "\n")
	for _, tool := range r.Tools {
		summary.Tools = append(summary.Tools, cmp.Or(tool.Name, tool.Function.Name))
	}
	return summary, spoken
}

type object = map[string]any

func writeResponse(w http.ResponseWriter, request openAIRequest, reply Reply) {
	var output []object
	for _, call := range reply.ToolCalls {
		output = append(output, object{
			"type": "function_call", "call_id": Name("call"), "name": call.Name, "arguments": cmp.Or(call.Arguments, "{}"),
		})
	}
	if output == nil {
		output = []object{{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": reply.Text}}}}
	}
	writeJSON(w, http.StatusOK, object{
		"id": Name("resp"), "model": request.Model, "status": "completed", "output": output,
		"usage": reply.Usage.named("input_tokens", "output_tokens"),
	})
}

func writeChatCompletion(w http.ResponseWriter, request openAIRequest, reply Reply) {
	message, finish := object{"role": "assistant", "content": reply.Text}, "stop"
	var calls []object
	for i, call := range reply.ToolCalls {
		calls = append(calls, object{
			"index": i, "id": Name("call"), "type": "function",
			"function": object{"name": call.Name, "arguments": cmp.Or(call.Arguments, "{}")},
		})
		message["tool_calls"], finish = calls, "tool_calls"
	}
	usage := reply.Usage.named("prompt_tokens", "completion_tokens")

	if !request.Stream {
		writeJSON(w, http.StatusOK, object{
			"id": Name("chat"), "model": request.Model, "usage": usage,
			"choices": []object{{"index": 0, "message": message, "finish_reason": finish}},
		})
		return
	}

	var frames []object
	for word := range strings.SplitAfterSeq(reply.Text, " ") {
		frames = append(frames, object{"choices": []object{{"index": 0, "delta": object{"content": word}}}})
	}
	delete(message, "content")
	frames = append(frames,
		object{"choices": []object{{"index": 0, "delta": message, "finish_reason": finish}}},
		object{"choices": []object{}, "usage": usage},
	)
	w.Header().Set("Content-Type", "text/event-stream")
	for _, frame := range frames {
		data, _ := json.Marshal(frame)
		fmt.Fprintf(w, "data: %s\n\n", data)
	}
	fmt.Fprint(w, "data: [DONE]\n\n")
}

// named returns the usage under the field names of one of the two APIs.
func (u Usage) named(input, output string) object {
	return object{
		input: u.Input, output: u.Output, "total_tokens": u.Input + u.Output,
		input + "_details": object{"cached_tokens": u.Cached},
	}
}

func writeOpenAIError(w http.ResponseWriter, status int, message string) {
	writeJSON(w, status, object{"error": object{"message": message}})
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value)
}
