package agent

import (
	"sync"

	"terraform-provider-agentplane/internal/conductor"
)

// Deployer is the one lifecycle of an agent on a server: Check, Create, Observe, Update and Delete.
// It lasts for one Terraform command and is safe for concurrent use.
type Deployer struct {
	client *conductor.Client
	// plans holds the *Plan of each request body that passed Check, so that an apply compiles once.
	plans     sync.Map
	locks     nameLocks
	checksums checksums
	sweeper   sweeper
}

// NewDeployer sends nothing.
func NewDeployer(client *conductor.Client) *Deployer {
	return &Deployer{client: client, checksums: checksums{confirmed: map[string]confirmation{}}}
}
