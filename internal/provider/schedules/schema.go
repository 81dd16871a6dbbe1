package schedules

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
)

func (*scheduleResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Runs an agent on a cron schedule, on Conductor. The cron expression and its zone are checked without a server, " +
			"and a pause made by an operator survives every apply unless `paused` is set. " +
			"See the guide [Cron, time zones and pausing](../guides/schedules.md).",
		Attributes: map[string]schema.Attribute{
			"name": schema.StringAttribute{
				MarkdownDescription: "The name on the server, unique among all its schedules. Orkes allows only letters, digits and `_`. " +
					"Changing it replaces the schedule.",
				Required: true,
			},
			"agent": schema.StringAttribute{
				MarkdownDescription: "The name of the agent to run. It must exist at apply.",
				Required:            true,
			},
			"cron": schema.StringAttribute{
				MarkdownDescription: "When to fire: the five fields of Unix cron (`0 9 * * MON-FRI`), the server's six with seconds first " +
					"(`0 0 9 * * MON-FRI`), or a macro such as `@daily`.",
				Required: true,
			},
			"timezone": schema.StringAttribute{
				MarkdownDescription: "The zone that `cron` is read in: an IANA name such as `Europe/Berlin`, or an offset such as `+02:00`. Defaults to `UTC`.",
				Optional:            true,
				Computed:            true,
			},
			"prompt": schema.StringAttribute{
				MarkdownDescription: "What the agent is asked at each firing. Required, unless the schedule was imported without one.",
				Optional:            true,
			},
			"input": schema.StringAttribute{
				MarkdownDescription: "Further keys of the run's input, as a JSON object of up to 100 levels and, with `prompt`, 5 MiB. An agent with tools shows " +
					"`context` to the model; other keys reach it only through `${workflow.input.<key>}` in its definition.",
				Optional: true,
			},
			"description": schema.StringAttribute{
				MarkdownDescription: "A note for people. It reaches neither the run nor the model.",
				Optional:            true,
			},
			"correlation_id": schema.StringAttribute{
				MarkdownDescription: "A label that every run of this schedule carries, by which token usage can be grouped.",
				Optional:            true,
			},
			"catchup": schema.BoolAttribute{
				MarkdownDescription: "After the server was down, start one run for every missed firing rather than one in all. " +
					"Conflicts with `start_at` and `end_at`, which the server would ignore. Defaults to `false`.",
				Optional: true,
				Computed: true,
			},
			"start_at": schema.StringAttribute{
				MarkdownDescription: "The earliest time to fire, inclusive, in RFC 3339 (`2030-01-31T09:00:00+01:00`).",
				Optional:            true,
			},
			"end_at": schema.StringAttribute{
				MarkdownDescription: "The latest time to fire, inclusive, in RFC 3339.",
				Optional:            true,
			},
			"paused": schema.BoolAttribute{
				MarkdownDescription: "Leave this out to let operators pause and resume the schedule. `true` or `false` is enforced, and a " +
					"different state on the server is drift. Removing `paused = true` resumes only a pause that Terraform made.",
				Optional: true,
				// Lets a paused schedule import without a change, whether or not its configuration says paused = true.
				Computed: true,
			},
			"is_paused": schema.BoolAttribute{
				MarkdownDescription: "Whether the schedule is paused on the server, by anyone.",
				Computed:            true,
			},
			"paused_reason": schema.StringAttribute{
				MarkdownDescription: "The reason given for the pause, if any.",
				Computed:            true,
			},
		},
		Blocks: map[string]schema.Block{
			"also_at": schema.ListNestedBlock{
				MarkdownDescription: "A further time to fire, up to 100. Two expressions that match the same moment start two runs.",
				NestedObject: schema.NestedBlockObject{Attributes: map[string]schema.Attribute{
					"cron": schema.StringAttribute{
						MarkdownDescription: "A cron expression, in any form that the schedule's `cron` takes.",
						Required:            true,
					},
					"timezone": schema.StringAttribute{
						MarkdownDescription: "The zone that this expression is read in. Defaults to the schedule's `timezone`.",
						Optional:            true,
						Computed:            true,
					},
				}},
			},
		},
	}
}
