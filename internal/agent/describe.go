package agent

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"terraform-provider-agentplane/internal/document"
)

// Enough to show an edit, while a rewritten agent does not flood the plan or the state.
const (
	maxDriftLines = 40
	maxShownRunes = 160
)

const secretDiffers = "the server has another value, which is not shown"

// Differences says, one line each, how the server's definition differs from the wanted one. No literal
// header value appears in it, and nothing else that looks like a credential.
func Differences(wanted, server *Definition) []string {
	if wanted.Framework != server.Framework {
		return []string{fmt.Sprintf("framework: the server has %q instead of %q", server.Framework, wanted.Framework)}
	}
	return describeChanges(wanted, server, func(c document.Change) []string { return describeChange(c, wanted.Framework == "") })
}

// DifferingPaths is Differences without any value.
func DifferingPaths(wanted, server *Definition) []string {
	return describeChanges(wanted, server, func(c document.Change) []string {
		text := secretDiffers
		switch {
		case c.Reordered:
			text = "the server has another order"
		case c.After == nil:
			text = "the server lacks this"
		case c.Before == nil:
			text = "only the server has this"
		}
		return []string{c.Path.String() + ": " + text}
	})
}

// describeChanges blames a header that is masked in the wanted definition only if nothing else differs, since it cannot be compared.
func describeChanges(wanted, server *Definition, describe func(document.Change) []string) []string {
	var lines, masked []string
	for _, change := range document.Diff(wanted.normal, server.normal) {
		if change.Before.Str() == Masked && change.After != nil {
			masked = append(masked, describe(change)...)
		} else {
			lines = append(lines, describe(change)...)
		}
	}
	if lines == nil {
		lines = masked
	}
	return shortened(lines)
}

func shortened(lines []string) []string {
	if hidden := len(lines) - maxDriftLines; hidden > 1 {
		return append(lines[:maxDriftLines], fmt.Sprintf("and %d more differences", hidden))
	}
	return lines
}

func describeChange(c document.Change, native bool) []string {
	at := c.Path.String()
	wanted, server := c.Before, c.After
	if fallback := defaultAt(c.Path); native && fallback != nil {
		wanted, server = orDefault(wanted, fallback), orDefault(server, fallback)
	}
	wantedSecret, serverSecret := holdsSecret(c.Path, wanted), holdsSecret(c.Path, server)
	show := func(value *document.Value) string {
		if holdsSecret(c.Path, value) {
			return Masked
		}
		return sketch(value)
	}
	switch {
	case c.Reordered:
		return []string{fmt.Sprintf("%s: the server has the order %s instead of %s", at, clip(string(server.JSON())), clip(string(wanted.JSON())))}
	case server == nil:
		return []string{fmt.Sprintf("%s: the server lacks %s", at, show(wanted))}
	case wanted == nil:
		return []string{fmt.Sprintf("%s: the server also has %s", at, show(server))}
	case wantedSecret && serverSecret:
		return []string{at + ": " + secretDiffers}
	case !wantedSecret && !serverSecret && wanted.Is(document.String) && server.Is(document.String):
		return describeText(at, wanted.Text, server.Text)
	}
	return []string{fmt.Sprintf("%s: the server has %s instead of %s", at, show(server), show(wanted))}
}

func orDefault(value, fallback *document.Value) *document.Value {
	if value == nil {
		return fallback
	}
	return value
}

// defaultAt returns the server's default for the key at the end of a path, if it has one.
func defaultAt(path document.Path) *document.Value {
	k := one(agentShape)
	for _, step := range path {
		if k.shape == nil {
			return nil
		}
		if !step.IsIndex {
			k = k.shape.keys[step.Key]
		}
	}
	return k.fallback
}

// describeText shows only the lines that differ, numbered as in the wanted text.
func describeText(at, wanted, server string) []string {
	if !strings.Contains(wanted+server, "\n") {
		return []string{at + ": " + describeLine(wanted, server)}
	}
	var lines []string
	line, counted := 1, 0
	for _, edit := range joinAdjacent(udiff.Lines(wanted, server)) {
		line, counted = line+strings.Count(wanted[counted:edit.Start], "\n"), edit.Start
		ours, theirs := slices.Collect(strings.Lines(wanted[edit.Start:edit.End])), slices.Collect(strings.Lines(edit.New))
		for i := range max(len(ours), len(theirs)) {
			var text string
			switch {
			case i >= len(theirs):
				text = "the server lacks " + quote(withoutSecrets(strings.TrimSuffix(ours[i], "\n")))
			case i >= len(ours):
				text = "the server also has " + quote(withoutSecrets(strings.TrimSuffix(theirs[i], "\n")))
			default:
				text = describeLine(ours[i], theirs[i])
			}
			lines = append(lines, fmt.Sprintf("%s, line %d: %s", at, line+min(i, len(ours)), text))
		}
	}
	return lines
}

// joinAdjacent makes one edit of a deletion and the insertion that follows it.
func joinAdjacent(edits []udiff.Edit) []udiff.Edit {
	var joined []udiff.Edit
	for _, edit := range edits {
		if last := len(joined) - 1; last >= 0 && joined[last].End == edit.Start {
			joined[last].End, joined[last].New = edit.End, joined[last].New+edit.New
		} else {
			joined = append(joined, edit)
		}
	}
	return joined
}

// describeLine starts near the first difference, so that the clipping of a long line cannot hide it.
func describeLine(wanted, server string) string {
	if strings.HasSuffix(wanted, "\n") && strings.HasSuffix(server, "\n") {
		wanted, server = strings.TrimSuffix(wanted, "\n"), strings.TrimSuffix(server, "\n")
	}
	if wanted, server = withoutSecrets(wanted), withoutSecrets(server); wanted == server {
		return secretDiffers
	}
	ours, theirs := []rune(wanted), []rune(server)
	same := 0
	for same < min(len(ours), len(theirs)) && ours[same] == theirs[same] {
		same++
	}
	if skip := same - maxShownRunes/4; same > maxShownRunes/2 {
		wanted, server = "..."+string(ours[skip:]), "..."+string(theirs[skip:])
	}
	return fmt.Sprintf("the server has %s instead of %s", quote(server), quote(wanted))
}

// sketch shows a scalar, and only names anything larger, which could hold a header.
func sketch(value *document.Value) string {
	switch {
	case value.Is(document.String):
		return quote(withoutSecrets(value.Text))
	case value.Get("name").Str() != "":
		return "an object named " + quote(value.Get("name").Str())
	case value.Is(document.Object) && !value.IsEmpty():
		var keys []string
		for _, m := range value.Members {
			keys = append(keys, m.Key)
		}
		return "an object with " + clip(strings.Join(keys, ", "))
	case value.Is(document.List) && !value.IsEmpty():
		var items []string
		for _, item := range value.Items {
			items = append(items, sketch(item))
		}
		return "[" + clip(strings.Join(items, ", ")) + "]"
	}
	return clip(string(value.JSON()))
}

// quote uses single quotes, which a plan prints without backslashes.
func quote(text string) string {
	escaped := strconv.Quote(clip(text))
	return "'" + strings.ReplaceAll(escaped[1:len(escaped)-1], `\"`, `"`) + "'"
}

func clip(text string) string {
	if runes := []rune(text); len(runes) > maxShownRunes {
		return string(runes[:maxShownRunes]) + "..."
	}
	return text
}
