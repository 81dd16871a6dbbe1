package agent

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
