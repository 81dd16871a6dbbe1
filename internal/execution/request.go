package execution

import (
	"bytes"
	"encoding/json"
	"slices"

	"terraform-provider-agentplane/internal/document"
)

// Equal reports whether two requests ask for the same run, however their JSON is laid out.
func (r Request) Equal(other Request) bool {
	return r.Agent == other.Agent && r.Prompt == other.Prompt && r.PolicyProfile == other.PolicyProfile &&
		sameJSON(r.Context, other.Context) && sameJSON(r.Input, other.Input) &&
		slices.Equal(r.Answers, other.Answers) && slices.Equal(r.Approvals, other.Approvals) &&
		slices.EqualFunc(r.Signals, other.Signals, func(a, b Signal) bool {
			return a.Name == b.Name && sameJSON(a.Payload, b.Payload) && sameJSON(a.From, b.From)
		})
}

func sameJSON(a, b json.RawMessage) bool {
	first, firstErr := document.ParseJSON(a)
	second, secondErr := document.ParseJSON(b)
	return bytes.Equal(a, b) || firstErr == nil && secondErr == nil && document.Equal(first, second)
}
