// Package replay is the replay gate: it runs today's code against a recorded Chidori session, without
// calling a model, and reports any difference.
package replay

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"

	"terraform-provider-agentplane/internal/chidori"
)

// Fixture is a recorded session. Its JSON is the checkpoint that Chidori's SDKs save, plus the output.
type Fixture struct {
	SessionID string          `json:"session_id"`
	Input     json.RawMessage `json:"input"`
	// Output is nil in a file that an SDK saved.
	Output json.RawMessage `json:"output,omitempty"`
	chidori.Checkpoint
}

// Record takes a fixture from a completed session.
func Record(ctx context.Context, client *chidori.Client, id string) (Fixture, error) {
	session, err := client.Session(ctx, id)
	if err != nil {
		return Fixture{}, err
	}
	if session.Status != chidori.Completed {
		return Fixture{}, fmt.Errorf("session %q has the status %s. Only a completed session has a whole call log and an output to compare with",
			id, session.Status)
	}
	checkpoint, err := client.Checkpoint(ctx, id)
	return Fixture{SessionID: id, Input: session.Input, Output: session.Output, Checkpoint: checkpoint}, err
}

// Parse reads a fixture. Its errors never quote the text, which holds prompts.
func Parse(text []byte) (Fixture, error) {
	var fixture Fixture
	err := json.Unmarshal(bytes.TrimPrefix(text, []byte("\uFEFF")), &fixture)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return Fixture{}, fmt.Errorf("it is not valid JSON in UTF-8, from line %d", 1+bytes.Count(text[:syntax.Offset], []byte("\n")))
	}
	mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case ok && mistyped.Field != "":
		return Fixture{}, fmt.Errorf("its %s has the wrong type", mistyped.Field)
	case ok, err == nil && fixture.CallLog == nil:
		return Fixture{}, errors.New("it is not an object with a call_log")
	case err != nil:
		return Fixture{}, errors.New("it has a time that is not in RFC 3339 form")
	case fixture.Input == nil:
		return Fixture{}, errors.New("it has no input, like the reply of the server's checkpoint route")
	}
	for i, record := range fixture.CallLog {
		if record.Seq == 0 || record.Function == "" || record.Args == nil || record.Timestamp.IsZero() {
			return Fixture{}, fmt.Errorf("entry %d of its call_log lacks seq, function, args or timestamp", i+1)
		}
		if record.Function == "prompt" {
			fixture.CallLog[i].Args = withDecimalTemperature(record.Args)
		}
	}
	return fixture, nil
}

var wholeNumber = regexp.MustCompile(`^\d+$`)

// withDecimalTemperature undoes what JavaScript, and so the TypeScript SDK, does to a checkpoint: it
// writes a temperature of 0.0 as 0, which the server takes for a changed argument.
func withDecimalTemperature(args json.RawMessage) json.RawMessage {
	var fields map[string]json.RawMessage
	if json.Unmarshal(args, &fields) != nil || !wholeNumber.Match(fields["temperature"]) {
		return args
	}
	fields["temperature"] = json.RawMessage(string(fields["temperature"]) + ".0")
	mended, _ := json.Marshal(fields) // It was all decoded from JSON.
	return mended
}
