package agent

import (
	"maps"
	"slices"
)

// Record is what must be remembered about a deployed agent between commands. It is saved as JSON in
// private state, so its keys must stay readable. It holds no text of the definition.
type Record struct {
	Name        string   `json:"name"`
	Fingerprint string   `json:"fingerprint"`
	Workers     []string `json:"workers,omitempty"`
	// Workflows has the agent and each of its inline children, by name.
	Workflows map[string]Seen `json:"workflows"`
}

// Seen is one workflow as it stood when it was last known to be right.
type Seen struct {
	// Meaning is the fingerprint of the definition as the server keeps it.
	Meaning string `json:"meaning"`
	// Checksum and Content let a refresh stop early. They are empty while the workflow needs a full look.
	Checksum string `json:"checksum,omitempty"`
	Content  string `json:"content,omitempty"`
	// Hiding lists the higher versions that the plan has shown, and that an update may therefore delete.
	Hiding []int `json:"hiding,omitempty"`
}

// Children maps the names of the inline children to what they must mean.
func (r Record) Children() map[string]string {
	children := map[string]string{}
	for name, seen := range r.Workflows {
		if name != r.Name {
			children[name] = seen.Meaning
		}
	}
	return children
}

func (r Record) childNames() []string { return slices.Sorted(maps.Keys(r.Children())) }

// names has the agent's name and then its children's.
func (r Record) names() []string { return append([]string{r.Name}, r.childNames()...) }

// settled reports that the last look found every workflow right.
func (r Record) settled() bool {
	for _, seen := range r.Workflows {
		if seen.Checksum == "" {
			return false
		}
	}
	return len(r.Workflows) > 0
}

func meaning(d *Definition) string { return digest(d.Fingerprint()) }

func (s *stored) seenAs(meaning string) Seen {
	return Seen{Meaning: meaning, Checksum: digest(s.checksum), Content: s.content()}
}
