package schedules

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-validators/setvalidator"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-agentplane/internal/provider/core"
	"terraform-provider-agentplane/internal/schedule"
)

const (
	cannotList = "Cannot list schedules"
	// strayAgentsKey holds each stray's agent in private state, for a plan that changes the agents.
	strayAgentsKey = "stray_agents"
)

type exclusiveResource struct{ core.Resource }

var (
	_ resource.ResourceWithConfigure  = (*exclusiveResource)(nil)
	_ resource.ResourceWithModifyPlan = (*exclusiveResource)(nil)
)

type exclusiveModel struct {
	Agents        types.Set  `tfsdk:"agents"`
	ScheduleNames types.Set  `tfsdk:"schedule_names"`
	Strays        types.List `tfsdk:"strays"`
}

func (m *exclusiveModel) rule() schedule.Exclusive {
	return schedule.NewExclusive(knownStrings(m.Agents.Elements()), knownStrings(m.ScheduleNames.Elements()))
}

func knownStrings(elements []attr.Value) []string {
	var texts []string
	for _, element := range elements {
		if text, ok := element.(types.String); ok && !text.IsUnknown() {
			texts = append(texts, text.ValueString())
		}
	}
	return texts
}

func stringList(texts []string) types.List {
	elements := make([]attr.Value, len(texts))
	for i, text := range texts {
		elements[i] = types.StringValue(text)
	}
	return types.ListValueMust(types.StringType, elements)
}

func (*exclusiveResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_schedules_exclusive"
}

func (*exclusiveResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	names := func(description string) schema.SetAttribute {
		return schema.SetAttribute{
			MarkdownDescription: description, ElementType: types.StringType, Required: true,
			Validators: []validator.Set{setvalidator.NoNullValues()},
		}
	}
	resp.Schema = schema.Schema{
		MarkdownDescription: "Makes sure that some agents have the named schedules and no others, on Conductor. Any other schedule of theirs " +
			"is a stray: the plan shows it by name, and the apply deletes it. An apply never deletes a schedule that its plan did not " +
			"show, so creating this resource deletes nothing, and names the strays for the next apply. Destroying it deletes nothing. " +
			"One resource covers any number of agents in one request; list each agent in only one.",
		Attributes: map[string]schema.Attribute{
			"agents":         names("The names of the agents whose schedules are kept exact."),
			"schedule_names": names("The names of the schedules that these agents may have. An empty set allows none."),
			"strays": schema.ListAttribute{
				MarkdownDescription: "The other schedules of these agents, by name. A refresh fills the list and a plan empties it.",
				ElementType:         types.StringType,
				Computed:            true,
			},
		},
	}
}

func (r *exclusiveResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() || !r.Session.Pending() && r.Session.NeedConductor(&resp.Diagnostics) == nil || req.State.Raw.IsNull() {
		return
	}
	var plan exclusiveModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	resp.Diagnostics.Append(resp.Plan.SetAttribute(ctx, path.Root("strays"), stringList(nil))...)
	strays := loadPrivate[map[string]string](ctx, req.Private, strayAgentsKey, &resp.Diagnostics)

	// What is not known yet may still name any stray's agent, or allow the stray.
	rule, verb := plan.rule(), "deletes"
	if req.Config.Raw.IsFullyKnown() {
		maps.DeleteFunc(strays, func(name, agent string) bool { return !rule.IsStray(name, agent) })
	} else {
		verb = "may delete"
	}
	doomed := slices.Sorted(maps.Keys(strays))
	if len(doomed) == 0 {
		return
	}
	resp.Diagnostics.AddWarning("Stray schedules", fmt.Sprintf("This plan %s %s. To keep a schedule, add it to schedule_names.", verb, quoted(doomed)))
	if r.Session != nil && req.Config.Raw.IsFullyKnown() {
		r.Session.Claims.RecordPlan(ctx, resp.Private, core.Intent{Kind: core.Schedule, Had: doomed}, &resp.Diagnostics)
	}
}

func (r *exclusiveResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var plan exclusiveModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	if strays := r.refresh(ctx, &plan, resp.Private, &resp.Diagnostics); !resp.Diagnostics.HasError() {
		warnOfNewStrays(strays, &resp.Diagnostics)
		resp.Diagnostics.Append(resp.State.Set(ctx, plan)...)
	}
}

func (r *exclusiveResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	if r.Session.SkipRefresh(&resp.Diagnostics) {
		return
	}
	var state exclusiveModel
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	if r.refresh(ctx, &state, resp.Private, &resp.Diagnostics); !resp.Diagnostics.HasError() {
		resp.Diagnostics.Append(resp.State.Set(ctx, state)...)
	}
}

// refresh records the strays that the server has now, and returns their names.
func (r *exclusiveResource) refresh(ctx context.Context, model *exclusiveModel, private core.Private, diags *diag.Diagnostics) []string {
	client := r.Session.NeedConductor(diags)
	if diags.HasError() {
		return nil
	}
	strays, err := model.rule().Strays(ctx, client)
	if core.Failed(diags, cannotList, err) {
		return nil
	}
	names := slices.Sorted(maps.Keys(strays))
	model.Strays = stringList(names)
	storePrivate(ctx, private, strayAgentsKey, strays, diags)
	return names
}

func (r *exclusiveResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	var plan, state exclusiveModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	client := r.Session.NeedConductor(&resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	// The prior state's strays are exactly those that the plan showed.
	rule := plan.rule()
	if core.Failed(&resp.Diagnostics, "Cannot delete a stray schedule", rule.Remove(ctx, client, knownStrings(state.Strays.Elements()))) {
		return
	}
	storePrivate(ctx, resp.Private, strayAgentsKey, map[string]string{}, &resp.Diagnostics)
	resp.Diagnostics.Append(resp.State.Set(ctx, plan)...)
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
