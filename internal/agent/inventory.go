package agent

import (
	"context"
	"slices"
	"strings"

	"terraform-provider-agentplane/internal/conductor"
	"terraform-provider-agentplane/internal/finding"
)

// List returns the agents whose names have the prefix, by name. Inline children are not among them.
func (d *Deployer) List(ctx context.Context, prefix string) ([]conductor.AgentSummary, error) {
	agents, err := d.client.Agents(ctx)
	agents = slices.DeleteFunc(agents, func(a conductor.AgentSummary) bool { return a.Type == "" || !strings.HasPrefix(a.Name, prefix) })
	slices.SortFunc(agents, func(a, b conductor.AgentSummary) int { return strings.Compare(a.Name, b.Name) })
	return agents, err
}

// Lookup returns the definition that runs under a name, with its headers unmasked. It sends only a GET.
func (d *Deployer) Lookup(ctx context.Context, name string) (*Definition, error) {
	current, err := d.newLook().readOwn(ctx, name)
	switch {
	case err != nil:
		return nil, err
	case current == nil || !current.isAgent():
		return nil, finding.Errorf("", "No such agent", "The server has no agent named %q. Names are case-sensitive.", name)
	}
	return current.definition(), nil
}

// Import is Observe for an agent that we have no record of.
func (d *Deployer) Import(ctx context.Context, name string) (Observation, error) {
	look := d.newLook()
	if _, err := look.readOwn(ctx, name); err != nil {
		return Observation{}, err
	}
	return look.thorough(ctx, Record{Name: name})
}

// readOwn refuses a name that stands for something other than an agent of its own.
func (l *look) readOwn(ctx context.Context, name string) (*stored, error) {
	if err := CheckName(name); err != nil {
		return nil, err
	}
	current, err := l.read(ctx, name)
	if current != nil && current.version == deployedVersion && (current.isChild() || !current.isAgent()) {
		return nil, finding.Errorf("", "Not an agent of its own", "On the server %q is %s, not an agent that was deployed by itself.", name, current.kind())
	}
	return current, err
}
