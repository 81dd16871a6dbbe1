package agent

import (
	"context"
	"slices"
)

// storedChildren names the inline children of a stored agent, as deploy noted them.
func storedChildren(agent *stored) []string {
	if agent == nil {
		return nil
	}
	var names []string
	agent.native().root().eachDeep(func(n node) {
		if _, ok := n.inlineChild(); ok && n.Get("config", "workflowName").Str() != "" {
			names = append(names, n.Get("config", "workflowName").Str())
		}
	})
	return names
}

// references names the workflows that a definition calls without deploying them.
func (d *Definition) references() []string {
	names := d.Externals()
	if d.Framework != "" {
		return names
	}
	d.root().eachDeep(func(n node) {
		if _, inline := n.inlineChild(); n.shape == toolShape && !inline {
			names = append(names, n.Get("config", "workflowName").Str())
		}
	})
	return slices.DeleteFunc(names, func(name string) bool { return CheckName(name) != nil })
}

// borrowedChildren names the inline children that a stored agent only calls by name, apart from those that it will go on
// calling. It may be all that keeps them on the server.
func (d *Deployer) borrowedChildren(ctx context.Context, agent *stored, staying []string) (names []string) {
	if agent == nil {
		return nil
	}
	// One that cannot be read stays, which harms nothing.
	called, _ := d.readEach(ctx, slices.DeleteFunc(agent.native().references(), func(name string) bool { return slices.Contains(staying, name) }))
	for name, workflow := range called {
		if workflow != nil && workflow.isChild() {
			names = append(names, name)
		}
	}
	return names
}

// deployedChildren lists the inline children that a deploy writes as workflows of their own. It reaches
// those of sub-agents, but not those of a planner, fallback or router.
func deployedChildren(agent node) []node {
	var children []node
	for i, tool := range agent.Get("tools").Elements() {
		if child, ok := (node{tool, agent.path.Key("tools").Index(i), toolShape}).inlineChild(); ok {
			children = append(children, child)
		}
	}
	for i, sub := range agent.Get("agents").Elements() {
		if !sub.Get("external").IsTrue() {
			children = append(children, deployedChildren(node{sub, agent.path.Key("agents").Index(i), agentShape})...)
		}
	}
	return children
}
