package testenv

import (
	"net/http"
	"net/http/httptest"
	"os"
	"sync"
	"time"
)

// ModelVariable names the environment variable through which a test run shares one scripted model.
const ModelVariable = "AGENTPLANE_TEST_MODEL_URL"

// What the model answers when it has no script, and the usage of a reply that sets none.
const (
	DefaultText         = "Hello from the scripted model."
	DefaultInputTokens  = 11
	DefaultOutputTokens = 7
)

// Model is a stand-in for OpenAI that serves /responses and /chat/completions. Its URL ends in /v1.
type Model struct {
	API
}

var ownModel = sync.OnceValue(func() Model {
	return Model{API{URL: httptest.NewServer(newModelServer()).URL + "/v1"}}
})

// SharedModel returns the model of this test run, or starts one for this process if the run has none.
func SharedModel() Model {
	if url := os.Getenv(ModelVariable); url != "" {
		return Model{API{URL: url}}
	}
	return ownModel()
}

// UseOwnModel makes this process ignore a shared model, which a shell may still name after it has stopped.
func UseOwnModel(t T) {
	t.Helper()
	Check(t, os.Unsetenv(ModelVariable))
}

// Reply is one turn of the model.
type Reply struct {
	// Text is the answer, unless there are ToolCalls.
	Text      string
	ToolCalls []ToolCall
	// Usage is the default usage when it is all zero.
	Usage Usage
	// When keeps this reply for conversations whose prompt contains the text. Those use no other replies.
	When string
	// Delay postpones the reply.
	Delay time.Duration
	// Hold keeps the reply back until [Script.Release] is called or the test ends.
	Hold bool
	// Status, if set, fails the call with that HTTP status and Text as the error's message.
	Status int
}

// ToolCall asks for a tool to be run. Arguments is JSON text, and {} when empty.
type ToolCall struct {
	Name      string
	Arguments string
}

// Usage counts a reply's tokens. Cached is the part of Input that was read from a cache.
type Usage struct {
	Input, Output, Cached int
}

// Say returns a reply that answers with text.
func Say(text string) Reply {
	return Reply{Text: text}
}

// CallTool returns a reply that calls one tool with arguments in JSON.
func CallTool(name, arguments string) Reply {
	return Reply{ToolCalls: []ToolCall{{Name: name, Arguments: arguments}}}
}

// ModelRequest is a call that the model received.
type ModelRequest struct {
	// Instructions is the system prompt.
	Instructions string
	// Prompt is the text of the user's messages, one to a line.
	Prompt string
	// Tools names the tools on offer.
	Tools []string
	// ToolResults holds the results of the tool calls so far.
	ToolResults []string
	// Body is the whole request.
	Body string
}

// Script is a model name with replies of its own.
type Script struct {
	// Name is what Chidori calls the model.
	Name string
	// Model is what a Conductor agent calls it: openai/<Name>.
	Model string

	control API
}

// NewScript registers replies under a unique model name until the test ends. The turn of the conversation chooses
// the reply, so every run follows the script from its start; the last reply repeats.
func NewScript(t T, replies ...Reply) Script {
	t.Helper()
	return NewNamedScript(t, Name("model"), replies...)
}

// NewNamedScript is [NewScript] for a configuration whose model name is fixed.
func NewNamedScript(t T, name string, replies ...Reply) Script {
	t.Helper()
	script := Script{Name: name, Model: "openai/" + name, control: API{URL: SharedModel().URL + "/scripts/" + name}}
	script.Replace(t, replies...)
	t.Cleanup(func() { script.control.Must(t, http.MethodDelete, "", "") })
	return script
}

// Replace changes the replies, and keeps the record of requests.
func (s Script) Replace(t T, replies ...Reply) {
	t.Helper()
	s.control.Must(t, http.MethodPut, "", JSON(t, replies))
}

// Release lets held replies go, now and from now on.
func (s Script) Release(t T) {
	t.Helper()
	s.control.Must(t, http.MethodPost, "/release", "")
}

// Requests returns the calls so far, oldest first, including those that are still held or delayed.
func (s Script) Requests(t T) []ModelRequest {
	t.Helper()
	var requests []ModelRequest
	s.control.Get(t, "/requests", &requests)
	return requests
}
