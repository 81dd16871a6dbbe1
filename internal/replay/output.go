package replay

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"terraform-provider-agentplane/internal/chidori"
)

const (
	maxDifferences = 10
	maxValueRunes  = 120
	// contextRunes of what two long values share are shown before they part.
	contextRunes = 30
)

// missing stands for a key or an element that one side lacks.
type missing struct{}

// compareOutputs lists where two JSON values differ, one place to a line. Numbers are JavaScript's, so 1 equals 1.0.
func compareOutputs(expected, actual json.RawMessage) (string, error) {
	var want, got any
	if err := json.Unmarshal(expected, &want); err != nil {
		return "", fmt.Errorf("the expected output cannot be read: %w", err)
	}
	if err := json.Unmarshal(actual, &got); err != nil {
		return "", fmt.Errorf("the replay's output cannot be read: %w", err)
	}
	lines := differences("output", want, got)
	if more := len(lines) - maxDifferences; more > 0 {
		lines = append(lines[:maxDifferences], fmt.Sprintf("  and %d more", more))
	}
	return strings.Join(lines, "\n"), nil
}

func differences(path string, want, got any) []string {
	wantParts, wantKeys := parts(want)
	gotParts, gotKeys := parts(got)
	if wantParts == nil || reflect.TypeOf(want) != reflect.TypeOf(got) {
		if reflect.DeepEqual(want, got) {
			return nil
		}
		before, after := excerpts(show(want), show(got))
		return []string{fmt.Sprintf("  %s: expected %s, got %s", path, before, after)}
	}
	var lines []string
	for _, key := range wantKeys {
		other, ok := gotParts[key]
		if !ok {
			other = missing{}
		}
		lines = append(lines, differences(path+key, wantParts[key], other)...)
	}
	for _, key := range gotKeys {
		if _, ok := wantParts[key]; !ok {
			lines = append(lines, differences(path+key, missing{}, gotParts[key])...)
		}
	}
	return lines
}

// parts gives the members of an object or array by the step that leads to each, and nil for any other value.
func parts(value any) (members map[string]any, order []string) {
	members = map[string]any{}
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			members["."+key] = member
		}
		return members, slices.Sorted(maps.Keys(members))
	case []any:
		for i, member := range value {
			order = append(order, fmt.Sprintf("[%d]", i))
			members[order[i]] = member
		}
		return members, order
	}
	return nil, nil
}

func show(value any) []rune {
	if _, absent := value.(missing); absent {
		return []rune("nothing")
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // It was decoded from JSON.
	// An agent that catches a divergence can return the server's message, which quotes prompts.
	return []rune(chidori.WithoutArguments(strings.TrimSpace(text.String())))
}

// excerpts shortens two values to the part where they begin to differ.
func excerpts(a, b []rune) (string, string) {
	shared := 0
	for shared < min(len(a), len(b)) && a[shared] == b[shared] {
		shared++
	}
	from := 0
	if max(len(a), len(b)) > maxValueRunes {
		from = max(0, shared-contextRunes)
	}
	cut := func(value []rune) string {
		text := string(value[from:min(len(value), from+maxValueRunes)])
		if from > 0 {
			text = "..." + text
		}
		if len(value) > from+maxValueRunes {
			text += "..."
		}
		return text
	}
	return cut(a), cut(b)
}
