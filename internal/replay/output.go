package replay

import (
	"encoding/json"
	"fmt"
	"strings"

	"terraform-provider-agentplane/internal/chidori"
	"terraform-provider-agentplane/internal/document"
)

const (
	maxDifferences = 10
	maxValueRunes  = 120
	// contextRunes of what two long values share are shown before they part.
	contextRunes = 30
)

// compareOutputs lists where two JSON values differ, one place to a line.
func compareOutputs(expected, actual json.RawMessage) (string, error) {
	want, err := document.ParseJSON(expected)
	if err != nil {
		return "", fmt.Errorf("the expected output cannot be read: %w", err)
	}
	got, err := document.ParseJSON(actual)
	if err != nil {
		return "", fmt.Errorf("the replay's output cannot be read: %w", err)
	}
	changes := document.Diff(want, got)
	var lines []string
	for _, change := range changes[:min(len(changes), maxDifferences)] {
		before, after := excerpts(show(change.Before), show(change.After))
		lines = append(lines, fmt.Sprintf("  %s: expected %s, got %s", append(document.Path{}.Key("output"), change.Path...), before, after))
	}
	if more := len(changes) - len(lines); more > 0 {
		lines = append(lines, fmt.Sprintf("  and %d more", more))
	}
	return strings.Join(lines, "\n"), nil
}

func show(value *document.Value) []rune {
	if value == nil {
		return []rune("nothing")
	}
	// An agent that catches a divergence can return the server's message, which quotes prompts.
	return []rune(chidori.WithoutArguments(string(value.JSON())))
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
