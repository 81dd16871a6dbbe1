package typed

import (
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-agentplane/internal/document"
	"terraform-provider-agentplane/internal/finding"
	"terraform-provider-agentplane/internal/provider/core"
)

// The server keeps a planner and a fallback under keys of their own. Here they are sub-agents with a role, because
// each further copy of an agent's blocks in the schema slows every plan.
const (
	roleName    = "role"
	membersName = "sub_agent"
	membersKey  = "agents"
)

var roles = []string{"planner", "fallback"}

// withRolesLifted turns the config that the table builds into the server's.
func withRolesLifted(config *document.Value) *document.Value {
	lifted, plain := config.Without(), &document.Value{Kind: document.List}
	for _, member := range config.Get(membersKey).Elements() {
		if role := member.Get(roleName).Str(); role != "" {
			lifted.Set(role, member.Without(roleName))
		} else {
			plain.Items = append(plain.Items, member)
		}
	}
	if plain.IsEmpty() {
		return lifted.Without(membersKey)
	}
	lifted.Set(membersKey, plain)
	return lifted
}

// withRolesListed is the reverse of withRolesLifted.
func withRolesListed(config *document.Value) *document.Value {
	members := &document.Value{Kind: document.List, Items: slices.Clone(config.Get(membersKey).Elements())}
	for _, role := range roles {
		if member := config.Get(role).Without(); member.Is(document.Object) {
			member.Set(roleName, document.NewString(role))
			members.Items = append(members.Items, member)
		}
	}
	listed := config.Without(roles...)
	listed.Set(membersKey, members)
	return listed
}

// listedPath translates a path in the server's config into one in the table's.
func listedPath(listed *document.Value, path document.Path) document.Path {
	if len(path) == 0 || !slices.Contains(roles, path[0].Key) {
		return path
	}
	members := document.Path{}.Key(membersKey)
	for i, member := range listed.Get(membersKey).Elements() {
		if member.Get(roleName).Str() == path[0].Key {
			return slices.Concat(members.Index(i), path[1:])
		}
	}
	return members
}

// validateRoles demands the order in which an import lists the sub-agents, so that it plans no change.
func validateRoles(config core.Object, findings *finding.List) {
	const planExecute = "plan_execute"
	members, latest, hasPlanner := core.Plain[[]tftypes.Value](config[membersName]), -1, false
	for i, member := range members {
		role := core.Attributes(member)[roleName]
		if !member.IsKnown() || !role.IsKnown() {
			return
		}
		rank, at := slices.Index(roles, core.Plain[string](role)), document.Path{}.Key(membersName).Index(i)
		if latest >= 0 && rank <= latest {
			findings.Errorf(at.String(), invalidArguments, "At %s: give one planner and then at most one fallback, after any sub-agents without a role.", at)
		}
		latest, hasPlanner = rank, hasPlanner || rank == 0
	}
	if len(members) > 0 && !hasPlanner && core.Plain[string](config["strategy"]) == planExecute {
		findings.Errorf(membersName, invalidArguments, `At %s: %s needs a sub-agent with role = "planner".`, membersName, planExecute)
	}
}
