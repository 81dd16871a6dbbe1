package fleet

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"terraform-provider-agentplane/internal/finding"
)

// maxListed is how many names or objects a message shows where it need not show all.
const maxListed = 20

const namesInSummary = 2

// Field names one element of an argument, as in agents["support.yaml"].
func Field(argument, key string) string { return argument + "[" + strconv.Quote(key) + "]" }

// SplitField is the reverse of Field. For a whole argument, isElement is false.
func SplitField(field string) (argument, key string, isElement bool) {
	argument, quoted, _ := strings.Cut(field, "[")
	key, err := strconv.Unquote(strings.TrimSuffix(quoted, "]"))
	return argument, key, err == nil
}

// About turns the findings of one agent or schedule into the fleet's. The key goes in the text as well,
// because Terraform cannot point at an element of a for expression.
func About(argument, key string, findings finding.List) finding.List {
	var labelled finding.List
	for _, f := range findings {
		place := Field(argument, key)
		if argument == ArgSchedules && f.Field != "" {
			place += "." + f.Field
		}
		f.Field, f.Detail = Field(argument, key), place+": "+f.Detail
		labelled = append(labelled, f)
	}
	return labelled
}

// sift separates what is wrong with the user's input from a failure to ask the server.
func sift(err error) (finding.List, error) {
	if findings, ok := errors.AsType[finding.List](err); ok {
		return findings, nil
	}
	return nil, err
}

// describe lists names by kind, at most limit of each.
func (n Names) describe(limit int) string {
	var parts []string
	add := func(kind string, names []string) {
		if len(names) > 0 {
			parts = append(parts, plural(len(names), kind)+": "+strings.Join(clipped(names, limit), ", "))
		}
	}
	add("agent", n.Agents)
	add("schedule", n.Schedules)
	return strings.Join(parts, "\n")
}

func clipped(items []string, limit int) []string {
	if len(items) <= limit {
		return items
	}
	return append(items[:limit:limit], fmt.Sprintf("and %d more", len(items)-limit))
}

func plural(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return strconv.Itoa(count) + " " + noun
}
