package conductor

// AgentSummary is a row of the agent list.
type AgentSummary struct {
	Name    string `json:"name"`
	Version int    `json:"version"`
	// Type is "conductor" or a framework, and empty for an inline child.
	Type string `json:"type"`
	// Checksum moves on every write, even one that changes nothing.
	Checksum string `json:"checksum"`
}
