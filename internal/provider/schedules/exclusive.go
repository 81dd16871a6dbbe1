package schedules

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-agentplane/internal/provider/core"
	"terraform-provider-agentplane/internal/provider/direct"
	"terraform-provider-agentplane/internal/schedule"
)

const (
	agentsAttribute = "agents"
	namesAttribute  = "schedule_names"
	straysAttribute = "strays"

	cannotList = "Cannot list schedules"
	// strayAgentsKey holds each stray's agent in private state, for a plan that changes the agents.
	strayAgentsKey = "stray_agents"
)

type exclusiveResource struct{ direct.Base }

var _ direct.Resource = (*exclusiveResource)(nil)

func ruleOf(attributes core.Object) schedule.Exclusive {
	return schedule.NewExclusive(core.Texts(attributes[agentsAttribute]), core.Texts(attributes[namesAttribute]))
}

func (*exclusiveResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_schedules_exclusive"
}

func (*exclusiveResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	names := func(description string) schema.SetAttribute {
		return schema.SetAttribute{MarkdownDescription: description, ElementType: types.StringType, Required: true}
	}
	resp.Schema = schema.Schema{
		MarkdownDescription: "Makes sure that some agents have the named schedules and no others, on Conductor. Any other schedule of theirs " +
			"is a stray: the plan shows it by name, and the apply deletes it. An apply never deletes a schedule that its plan did not " +
			"show, so creating this resource deletes nothing, and names the strays for the next apply. Destroying it deletes nothing. " +
			"One resource covers any number of agents in one request; list each agent in only one.",
		Attributes: map[string]schema.Attribute{
			agentsAttribute: names("The names of the agents whose schedules are kept exact."),
			namesAttribute:  names("The names of the schedules that these agents may have. An empty set allows none."),
			straysAttribute: schema.ListAttribute{
				MarkdownDescription: "The other schedules of these agents, by name. A refresh fills the list and a plan empties it.",
				ElementType:         types.StringType,
				Computed:            true,
			},
		},
	}
}

// Validate implements direct.Resource.
func (*exclusiveResource) Validate(_ context.Context, config core.Object, diags *diag.Diagnostics) {
	for _, name := range []string{agentsAttribute, namesAttribute} {
		if config[name].IsNull() || slices.ContainsFunc(core.Plain[[]tftypes.Value](config[name]), tftypes.Value.IsNull) {
			diags.AddAttributeError(path.Root(name), "Null is not a name", name+" must be a set of names, with no null in it.")
		}
	}
}

// Plan implements direct.Resource.
func (r *exclusiveResource) Plan(ctx context.Context, planned, prior core.Object, private core.Private, diags *diag.Diagnostics) {
	if planned == nil || !r.Session.Pending() && r.Session.NeedConductor(diags) == nil {
		return
	}
	if prior == nil {
		planned[straysAttribute] = core.Unknown(core.StringList)
		return
	}
	planned[straysAttribute] = core.Strings(nil)
	strays := core.LoadPrivate[map[string]string](ctx, private, strayAgentsKey, diags)

	// What is not known yet may still name any stray's agent, or allow the stray.
	rule, verb := ruleOf(planned), "deletes"
	if planned.Known() {
		maps.DeleteFunc(strays, func(name, agent string) bool { return !rule.IsStray(name, agent) })
	} else {
		verb = "may delete"
	}
	doomed := slices.Sorted(maps.Keys(strays))
	if len(doomed) == 0 {
		return
	}
	diags.AddWarning("Stray schedules", fmt.Sprintf("This plan %s %s. To keep a schedule, add it to schedule_names.", verb, quoted(doomed)))
	if r.Session != nil && planned.Known() {
		r.Session.Claims.RecordPlan(ctx, private, core.Intent{Kind: core.Schedule, Had: doomed}, diags)
	}
}

func (r *exclusiveResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	state := core.Attributes(req.Plan.Raw)
	if strays := r.findStrays(ctx, state, resp.Private, &resp.Diagnostics); !resp.Diagnostics.HasError() {
		warnOfNewStrays(strays, &resp.Diagnostics)
		resp.State.Raw = state.Value(req.Plan.Raw.Type())
	}
}

// Refresh implements direct.Resource.
func (r *exclusiveResource) Refresh(ctx context.Context, state core.Object, private core.Private, diags *diag.Diagnostics) core.Object {
	if !r.Session.SkipRefresh(diags) {
		r.findStrays(ctx, state, private, diags)
	}
	return state
}

// findStrays records the strays that the server has now, and returns their names.
func (r *exclusiveResource) findStrays(ctx context.Context, state core.Object, private core.Private, diags *diag.Diagnostics) []string {
	client := r.Session.NeedConductor(diags)
	if diags.HasError() {
		return nil
	}
	strays, err := ruleOf(state).Strays(ctx, client)
	if core.Failed(diags, cannotList, err) {
		return nil
	}
	names := slices.Sorted(maps.Keys(strays))
	state[straysAttribute] = core.Strings(names)
	core.StorePrivate(ctx, private, strayAgentsKey, strays, diags)
	return names
}

func (r *exclusiveResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	client := r.Session.NeedConductor(&resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	// The prior state's strays are exactly those that the plan showed.
	rule, shown := ruleOf(core.Attributes(req.Plan.Raw)), core.Texts(core.Attributes(req.State.Raw)[straysAttribute])
	if core.Failed(&resp.Diagnostics, "Cannot delete a stray schedule", rule.Remove(ctx, client, shown)) {
		return
	}
	core.StorePrivate(ctx, resp.Private, strayAgentsKey, map[string]string{}, &resp.Diagnostics)
	resp.State.Raw = req.Plan.Raw
	if strays, err := rule.Strays(ctx, client); !core.Failed(&resp.Diagnostics, cannotList, err) {
		warnOfNewStrays(slices.Sorted(maps.Keys(strays)), &resp.Diagnostics)
	}
}

// Delete leaves every schedule where it is.
func (*exclusiveResource) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {}

func warnOfNewStrays(names []string, diags *diag.Diagnostics) {
	if len(names) > 0 {
		diags.AddWarning("Stray schedules remain", fmt.Sprintf("No plan has shown %s yet, so this apply left them alone. "+
			"The next apply will delete them. To keep a schedule, add it to schedule_names.", quoted(names)))
	}
}

func quoted(names []string) string {
	quotes := make([]string, len(names))
	for i, name := range names {
		quotes[i] = fmt.Sprintf("%q", name)
	}
	return strings.Join(quotes, ", ")
}
