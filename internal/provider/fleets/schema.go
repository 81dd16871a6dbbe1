package fleets

import (
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-agentplane/internal/fleet"
	"terraform-provider-agentplane/internal/provider/core"
)

const (
	adoptAttribute       = "adopt_existing"
	expansionAttribute   = "allow_server_expansion"
	deploymentsAttribute = "deployments"
	pausedAttribute      = "paused_schedules"
	driftAttribute       = "drift"

	nameAttribute        = "name"
	fingerprintAttribute = "fingerprint"
	workersAttribute     = "required_workers"
)

var (
	stringMap      = tftypes.Map{ElementType: tftypes.String}
	schedulesType  = tftypes.Map{ElementType: stringMap}
	deploymentType = tftypes.Object{AttributeTypes: map[string]tftypes.Type{
		nameAttribute: tftypes.String, fingerprintAttribute: tftypes.String, workersAttribute: core.StringList,
	}}
	deploymentsType = tftypes.Map{ElementType: deploymentType}
	fleetType       = schema.ValueType()

	defaults = core.Object{
		adoptAttribute:        tftypes.NewValue(tftypes.Bool, false),
		expansionAttribute:    tftypes.NewValue(tftypes.Bool, false),
		fleet.ArgMaxDeletions: tftypes.NewValue(tftypes.Number, fleet.DefaultMaxDeletions),
	}
)

var schema = &tfprotov6.Schema{Block: &tfprotov6.SchemaBlock{
	DescriptionKind: tfprotov6.StringKindMarkdown,
	Description: "Deploys many agents and schedules to Conductor as one resource, with the checks, drift detection and pause rules of " +
		"the single resources. It writes only what changed, and its plan names what it will delete.",
	Attributes: markdown([]*tfprotov6.SchemaAttribute{
		{
			Name: fleet.ArgAgents, Type: stringMap, Optional: true,
			Description: "Agent definitions as YAML or JSON text, as `agentplane_deployment_manifest` takes them. A framework's agent is " +
				"written as `{framework, rawConfig}`. The keys are only labels: changing one changes nothing on the server.",
		},
		{
			Name: fleet.ArgSchedules, Type: schedulesType, Optional: true,
			Description: "Schedules by their name on the server. Each takes the arguments of `agentplane_schedule`: `agent`, `cron` and " +
				"`prompt`, and optionally `timezone`, `paused`, `catchup`, `start_at`, `end_at`, `description`, `correlation_id`, `input` and " +
				"`also_at`. Write the last two with `jsonencode`; `also_at` is a list of objects with `cron` and optionally `timezone`.",
		},
		{
			Name: adoptAttribute, Type: tftypes.Bool, Optional: true, Computed: true,
			Description: "Take over agents and schedules that the server already has, instead of refusing their names. One that is as " +
				"configured is not written, and the plan warns of each that is not. Defaults to `false`.",
		},
		{
			Name: expansionAttribute, Type: tftypes.Bool, Optional: true, Computed: true,
			Description: "Allow `${...}` in the text of every agent of the fleet. The server replaces it with a variable of its own " +
				"environment, API keys included, and sends the result to the model. Headers and `${workflow.input...}` need no permission. " +
				"Defaults to `false`.",
		},
		{
			Name: fleet.ArgMaxDeletions, Type: tftypes.Number, Optional: true, Computed: true,
			Description: "How many agents and schedules one update may delete. An update that deletes every agent fails whatever this " +
				"says, and destroying the fleet has no limit. Defaults to `10`.",
		},
		{
			Name: fleet.ArgRelease, Type: tftypes.Set{ElementType: tftypes.String}, Optional: true,
			Description: "Names of agents (not their labels) and of schedules that stay on the server when they leave the fleet or the " +
				"fleet is destroyed. A destroy follows the value that was last applied.",
		},
		{
			Name: deploymentsAttribute, Type: deploymentsType, Computed: true,
			Description: "By label, each agent's `name` on the server, its `fingerprint`, which changes only when the definition's " +
				"meaning does, and its `required_workers`, the task names that a worker must poll for.",
		},
		{
			Name: pausedAttribute, Type: stringMap, Computed: true,
			Description: "The schedules that are paused on the server, each with the reason, which can be empty.",
		},
		{
			Name: driftAttribute, Type: core.StringList, Computed: true,
			Description: "Changes to agents on the server, one per line, each with its label. A refresh fills it and an apply empties it.",
		},
	}),
}}

func markdown(attributes []*tfprotov6.SchemaAttribute) []*tfprotov6.SchemaAttribute {
	for _, attribute := range attributes {
		attribute.DescriptionKind = tfprotov6.StringKindMarkdown
	}
	return attributes
}
