package document

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Path leads from the root of a document to a value.
type Path []Step

// Step is a key of an object or an index of a list.
type Step struct {
	Key     string
	Index   int
	IsIndex bool
}

// Key returns a longer path.
func (p Path) Key(keys ...string) Path {
	p = slices.Clip(p)
	for _, key := range keys {
		p = append(p, Step{Key: key})
	}
	return p
}

// Index returns a longer path.
func (p Path) Index(i int) Path {
	return append(slices.Clip(p), Step{Index: i, IsIndex: true})
}

// KeyFromEnd returns the key that many steps before the last one, and "" for an index or no step.
func (p Path) KeyFromEnd(steps int) string {
	if steps >= len(p) {
		return ""
	}
	return p[len(p)-1-steps].Key
}

var plainKey = regexp.MustCompile(`^[\w$-]+$`)

// String writes the path as in tools[0].config.url.
func (p Path) String() string {
	var text strings.Builder
	for _, step := range p {
		switch {
		case step.IsIndex:
			fmt.Fprintf(&text, "[%d]", step.Index)
		case plainKey.MatchString(step.Key):
			text.WriteString("." + step.Key)
		default:
			fmt.Fprintf(&text, "[%q]", step.Key)
		}
	}
	return strings.TrimPrefix(text.String(), ".")
}
