package schedules

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-agentplane/internal/provider/core"
	"terraform-provider-agentplane/internal/schedule"
)

type schedulesDataSource struct{ core.DataSource }

var _ datasource.DataSourceWithConfigure = (*schedulesDataSource)(nil)

type inventoryModel struct {
	filterModel
	IncludeArguments types.Bool `tfsdk:"include_arguments"`
	Names            []string   `tfsdk:"names"`
	Schedules        []rowModel `tfsdk:"schedules"`
}

type rowModel struct {
	Name          string            `tfsdk:"name"`
	Agent         string            `tfsdk:"agent"`
	AgentExists   bool              `tfsdk:"agent_exists"`
	Cron          string            `tfsdk:"cron"`
	Timezone      string            `tfsdk:"timezone"`
	AlsoAt        types.List        `tfsdk:"also_at"`
	CronValid     bool              `tfsdk:"cron_valid"`
	CronError     types.String      `tfsdk:"cron_error"`
	HasPrompt     bool              `tfsdk:"has_prompt"`
	Description   types.String      `tfsdk:"description"`
	CorrelationID types.String      `tfsdk:"correlation_id"`
	Catchup       bool              `tfsdk:"catchup"`
	StartAt       types.String      `tfsdk:"start_at"`
	EndAt         types.String      `tfsdk:"end_at"`
	Paused        bool              `tfsdk:"paused"`
	PausedReason  types.String      `tfsdk:"paused_reason"`
	LastFiring    *firingModel      `tfsdk:"last_firing"`
	Arguments     map[string]string `tfsdk:"arguments"`
}

type firingModel struct {
	Time        string       `tfsdk:"time"`
	Status      types.String `tfsdk:"status"`
	ExecutionID types.String `tfsdk:"execution_id"`
	Error       types.String `tfsdk:"error"`
}

func (*schedulesDataSource) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_schedules"
}

func (*schedulesDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	text := func(description string) schema.Attribute {
		return schema.StringAttribute{MarkdownDescription: description, Computed: true}
	}
	flag := func(description string) schema.Attribute {
		return schema.BoolAttribute{MarkdownDescription: description, Computed: true}
	}
	objects := func(description string, attributes map[string]schema.Attribute) schema.Attribute {
		return schema.ListNestedAttribute{MarkdownDescription: description, Computed: true, NestedObject: schema.NestedAttributeObject{Attributes: attributes}}
	}
	cron, zone := text("The cron expression, as the server has it."), text("The zone that the expression is read in.")
	resp.Schema = schema.Schema{
		MarkdownDescription: "Lists the schedules on a Conductor server, managed or not, with what it takes to tell a dead one. " +
			"Schedules of plain workflows are left out.",
		Attributes: map[string]schema.Attribute{
			"name_prefix": schema.StringAttribute{MarkdownDescription: namePrefixDescription, Optional: true},
			"agent":       schema.StringAttribute{MarkdownDescription: agentDescription, Optional: true},
			"include_arguments": schema.BoolAttribute{
				MarkdownDescription: "Fill each schedule's `arguments`. They hold its prompt and input, which then reach the state.",
				Optional:            true,
			},
			"names": schema.ListAttribute{MarkdownDescription: "The schedules' names, sorted.", ElementType: types.StringType, Computed: true},
			"schedules": objects("The schedules, sorted by name.", map[string]schema.Attribute{
				"name":           text("The name on the server."),
				"agent":          text("The name of the agent that it runs."),
				"agent_exists":   flag("Whether that agent is on the server. If not, every firing fails."),
				"cron":           cron,
				"timezone":       zone,
				"also_at":        objects("Further times to fire.", map[string]schema.Attribute{"cron": cron, "timezone": zone}),
				"cron_valid":     flag("False if any of its expressions is invalid, never fires, or can make the server run away."),
				"cron_error":     text("Why `cron_valid` is false."),
				"has_prompt":     flag("Whether its runs get a prompt. Without one they fail, or bill for nonsense."),
				"description":    text("Its note for people."),
				"correlation_id": text("The label that its runs carry."),
				"catchup":        flag("Whether every firing missed during downtime is made up."),
				"start_at":       text("The earliest time to fire, in RFC 3339."),
				"end_at":         text("The latest time to fire, in RFC 3339."),
				"paused":         flag("Whether it is paused."),
				"paused_reason":  text("The reason given for the pause."),
				"arguments": schema.MapAttribute{
					MarkdownDescription: "With `include_arguments`, the schedule as an entry of a fleet's `schedules`, without `paused`.",
					ElementType:         types.StringType,
					Computed:            true,
				},
				"last_firing": schema.SingleNestedAttribute{
					MarkdownDescription: "The latest firing in the scheduler's history, or null. It changes by itself, so an output that holds it dirties a drift check.",
					Computed:            true,
					Attributes: map[string]schema.Attribute{
						"time": text("When it was due, in RFC 3339."),
						"status": text("The run's status, as in `agentplane_execution`, except that a run which waits counts as `running`. " +
							"It is `failed` if no run could be started, and null if the server's search no longer has the run."),
						"execution_id": text("The run's id, if one was started."),
						"error":        text("Why no run could be started."),
					},
				},
			}),
		},
	}
}

func (d *schedulesDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var model inventoryModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &model)...)
	schedules := listSchedules(ctx, d.Session, model.filterModel, &resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	firings, err := schedule.LatestFirings(ctx, d.Session.Conductor, schedules)
	if core.Failed(&resp.Diagnostics, "Cannot read the scheduler's history", err) {
		return
	}
	model.Names, model.Schedules = make([]string, len(schedules)), make([]rowModel, len(schedules))
	for i, listed := range schedules {
		model.Names[i], model.Schedules[i] = listed.Spec.Name, newRow(listed, firings)
		if model.IncludeArguments.ValueBool() {
			spec := listed.Import()
			spec.Paused = nil
			model.Schedules[i].Arguments = spec.Arguments()
		}
	}
	resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
}

// newRow leaves out the prompt and input, which may be someone else's private data.
func newRow(listed schedule.Listed, firings map[string]schedule.Firing) rowModel {
	spec, timings := listed.Spec, listed.StoredTimings()
	row := rowModel{
		Name: spec.Name, Agent: spec.Agent, AgentExists: listed.AgentExists,
		Cron: timings[0].Cron, Timezone: timings[0].Zone, AlsoAt: alsoAtList(timings[1:]), CronValid: true,
		HasPrompt: spec.Prompt != "", Description: core.OptionalString(spec.Description), CorrelationID: core.OptionalString(spec.CorrelationID),
		Catchup: spec.Catchup, StartAt: core.OptionalString(spec.StartAt), EndAt: core.OptionalString(spec.EndAt),
		Paused: listed.Paused, PausedReason: core.OptionalString(listed.PausedReason),
	}
	if err := listed.CronError(); err != nil {
		row.CronValid, row.CronError = false, types.StringValue(core.Sentence(err))
	}
	if firing, ok := firings[spec.Name]; ok {
		row.LastFiring = &firingModel{
			Time: firing.Time.Format(time.RFC3339), Status: core.OptionalString(string(firing.Status)),
			ExecutionID: core.OptionalString(firing.ExecutionID), Error: core.OptionalString(firing.Error),
		}
	}
	return row
}
