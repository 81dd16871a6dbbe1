package agent

import (
	"slices"
	"sync"

	"terraform-provider-agentplane/internal/conductor"
)

// Deployer is the one lifecycle of an agent on a server: Check, Create, Observe, Update and Delete.
// It lasts for one Terraform command and is safe for concurrent use.
type Deployer struct {
	client *conductor.Client
	// plans holds the *Plan of each request body that passed Check, so that an apply compiles once.
	plans sync.Map
	// nameLocks holds a *sync.Mutex per name, since parents may share a child.
	nameLocks sync.Map
	// confirmed holds the Seen of each workflow as we last deployed it.
	confirmed sync.Map
	sweeper   sweeper
}

// NewDeployer sends nothing.
func NewDeployer(client *conductor.Client) *Deployer {
	return &Deployer{client: client}
}

// lock takes the names in order, so that two callers cannot wait for each other.
func (d *Deployer) lock(names []string) (unlock func()) {
	var held []*sync.Mutex
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		entry, _ := d.nameLocks.LoadOrStore(name, &sync.Mutex{})
		mutex, _ := entry.(*sync.Mutex)
		mutex.Lock()
		held = append(held, mutex)
	}
	return func() {
		for _, mutex := range held {
			mutex.Unlock()
		}
	}
}
