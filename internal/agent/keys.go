package agent

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agext/levenshtein"

	"terraform-provider-agentplane/internal/document"
	"terraform-provider-agentplane/internal/finding"
)

// checkKeys refuses the keys of a native agent that are missing from what the server would store. If
// the server refused the agent there is no such copy, and the keys that we do not know are likely causes.
func (d *Definition) checkKeys(agent node, stored *document.Value, findings *finding.List) {
	agent.each(func(n node) {
		twin := stored.At(n.path[len(agent.path):])
		for _, m := range n.Members {
			_, known := n.shape.keys[m.Key]
			kept := twin.Get(m.Key) != nil || twin == nil && known
			if !kept && !slices.Contains(n.shape.harmless, m.Key) && len(*findings) < maxFindings {
				d.errorf(findings, n.path.Key(m.Key), "The server would drop a key", "the server does not know %q here, and would deploy "+
					"the agent without it.%s", m.Key, droppedKeyAdvice(n, m.Key))
			}
		}
	})
}

func droppedKeyAdvice(n node, dropped string) string {
	if n.shape != agentShape || childFramework(n.Value) == "" && n.Get("skillMd") == nil && n.Get("_worker_name") == nil {
		return suggestion(dropped, slices.Collect(maps.Keys(n.shape.keys)))
	}
	if len(n.path) == 0 {
		return " This looks like a framework's raw config: set framework, or write it as {framework, rawConfig}."
	}
	return " A skill or a framework's config cannot be a sub-agent: make it the agentConfig of an agent_tool, or deploy it on its own."
}

// suggestion names the valid word nearest to a wrong one.
func suggestion(wrong string, valid []string) string {
	fold := func(word string) string { return strings.ToLower(strings.NewReplacer("_", "", "-", "").Replace(word)) }
	nearness := func(word string) float64 {
		score := levenshtein.Similarity(fold(wrong), fold(word), nil)
		if strings.HasSuffix(fold(word), fold(wrong)) || strings.HasPrefix(fold(word), fold(wrong)) {
			score++
		}
		return score
	}
	slices.Sort(valid)
	best := valid[0]
	for _, word := range valid {
		if nearness(word) > nearness(best) {
			best = word
		}
	}
	return fmt.Sprintf(" The nearest valid one is %q.", best)
}
