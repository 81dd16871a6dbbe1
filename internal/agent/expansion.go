package agent

import (
	"regexp"
	"strings"

	"terraform-provider-agentplane/internal/document"
	"terraform-provider-agentplane/internal/finding"
)

var (
	runInput = regexp.MustCompile(`^\$\{workflow\.input[.\[}]`)
	// shownReference is as much of a reference as a message repeats.
	shownReference = regexp.MustCompile(`^\$\{[^}\n]{0,40}\}?`)
)

// CheckExpansion refuses ${...} outside headers. The server replaces it with a variable of its own
// environment, its API keys included, and sends the result to the model.
func (d *Definition) CheckExpansion() finding.List {
	var findings finding.List
	d.config.Walk(func(path document.Path, value *document.Value) {
		if isHeader(path) {
			return
		}
		for _, text := range []string{path.KeyFromEnd(0), value.Str()} {
			if reference, found := firstExpansion(text); found {
				d.errorf(&findings, path, "The server would expand ${...}",
					"the server replaces %[1]s with a value of its own, which can be one of its API keys, or else with null. "+
						"For the literal text write $%[1]s (inside an HCL string, $$%[1]s). If you mean the server to expand it, "+
						"set allow_server_expansion = true.", reference)
			}
		}
	})
	return findings
}

func firstExpansion(text string) (reference string, found bool) {
	for from := 0; ; from += len("${") {
		offset := strings.Index(text[from:], "${")
		if offset < 0 {
			return "", false
		}
		from += offset
		if escaped := from > 0 && text[from-1] == '$'; !escaped && !runInput.MatchString(text[from:]) {
			return shownReference.FindString(text[from:]), true
		}
	}
}
