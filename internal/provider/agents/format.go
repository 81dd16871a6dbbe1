package agents

import (
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"

	"terraform-provider-agentplane/internal/agent"
	"terraform-provider-agentplane/internal/finding"
	"terraform-provider-agentplane/internal/provider/core"
)

// format is one way to write a definition in Terraform. It is all that the two resources do not share.
type format interface {
	typeName() string
	// schema has the format's own arguments.
	schema() schema.Schema
	// read checks what is known of a configuration and fills in its defaults. The definition is nil until all is known.
	read(config core.Object) (*agent.Definition, error)
	// definition is for a plan or a state, which has its defaults.
	definition(arguments core.Object) (*agent.Definition, error)
	// lint has the findings about a definition that is about to be deployed.
	lint(definition *agent.Definition) finding.List
	// keepSpelling gives each known argument its prior value, where the two mean the same.
	keepSpelling(planned, prior core.Object)
	// keepReencoded undoes what generated configuration does to a text that holds JSON, and reports whether it had to.
	keepReencoded(planned, prior core.Object) bool
	// mayKeep reports whether the prior arguments can stand as the plan for these.
	mayKeep(planned, prior core.Object) bool
	// holdsAll reports that adopt never fails.
	holdsAll() bool
	// adopt sets the arguments to a definition from the server, or says why they cannot hold it.
	adopt(arguments core.Object, live *agent.Definition) error
	// showChanges puts what has become of the held definition into the arguments where it can, and the rest into the drift.
	showChanges(arguments core.Object, held *agent.Definition, seen *agent.Observation)
	// locate finds the attribute that a finding is about.
	locate(field string) path.Path
}
