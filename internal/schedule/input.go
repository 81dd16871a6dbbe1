package schedule

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"

	"terraform-provider-agentplane/internal/document"
)

const (
	// maxInputBytes bounds the prompt and the input together. By default the server moves a larger
	// input to external storage, which few have.
	maxInputBytes = 5 << 20
	maxInputDepth = 100

	promptKey = "prompt"
)

// defaultInput is what the server adds when it starts an agent directly. The scheduler does not.
var defaultInput = object{"media": []byte(`[]`), "context": []byte(`{}`), "session_id": []byte(`""`), "cwd": []byte(`"."`)}

type object map[string]json.RawMessage

// parseInput reads the input argument, without the keys that only repeat a default.
func parseInput(text string) (object, error) {
	input := object{}
	if text = strings.TrimPrefix(text, "\ufeff"); text == "" {
		return input, nil
	}
	if err := json.Unmarshal([]byte(text), &input); err != nil || input == nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, fmt.Errorf("it is not valid JSON (%w, at byte %d)", syntax, syntax.Offset)
		}
		return nil, errors.New("it is not a JSON object")
	}
	for key, raw := range input {
		var err error
		if input[key], err = canonicalJSON(raw); err != nil {
			return nil, err
		}
		if bytes.Equal(input[key], defaultInput[key]) {
			delete(input, key)
		}
	}
	return input, nil
}

func canonicalInput(text string) (string, error) {
	input, err := parseInput(text)
	return input.text(), err
}

func (o object) text() string {
	if len(o) == 0 {
		return ""
	}
	data, _ := json.Marshal(o) // its values are valid JSON
	return string(data)
}

// prompt returns the input's prompt, if it has one that an agent can use.
func (o object) prompt() (string, bool) {
	var prompt string
	ok := json.Unmarshal(o[promptKey], &prompt) == nil && strings.TrimSpace(prompt) != ""
	return prompt, ok
}

// joinInput builds the input of a scheduled run.
func joinInput(prompt, further string) (json.RawMessage, error) {
	input, err := parseInput(further)
	if err != nil {
		return nil, err
	}
	whole := maps.Clone(defaultInput)
	maps.Copy(whole, input)
	if prompt != "" {
		if whole[promptKey], err = json.Marshal(prompt); err != nil {
			return nil, err
		}
	}
	return json.Marshal(whole)
}

// splitInput is the reverse of joinInput. What cannot be split stays whole, and shows as drift.
func splitInput(stored json.RawMessage) (prompt, further string) {
	input, err := parseInput(string(stored))
	if err != nil {
		return "", string(stored)
	}
	prompt, ok := input.prompt()
	if !ok {
		return "", input.text()
	}
	delete(input, promptKey)
	return prompt, input.text()
}

// canonicalJSON spells a value one way, which is also how jsonencode spells it.
func canonicalJSON(raw json.RawMessage) (json.RawMessage, error) {
	root, err := document.ParseJSON(raw)
	root.Walk(func(path document.Path, value *document.Value) {
		if len(path) >= maxInputDepth {
			err = fmt.Errorf("it is nested deeper than the limit of %d levels", maxInputDepth)
		} else if _, overflow := strconv.ParseFloat(value.Text, 64); value.Is(document.Number) && overflow != nil {
			err = fmt.Errorf("the number %.30s is too large for the server", value.Text)
		}
	})
	if err != nil {
		return nil, err
	}
	return root.Reencoded()
}
