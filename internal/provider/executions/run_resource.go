package executions

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework-jsontypes/jsontypes"
	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/objectplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-agentplane/internal/execution"
	"terraform-provider-agentplane/internal/provider/core"
)

type runResource struct{ core.Resource }

var _ resource.ResourceWithModifyPlan = (*runResource)(nil)

type runModel struct {
	requestModel
	Triggers types.Map      `tfsdk:"triggers"`
	Timeouts timeouts.Value `tfsdk:"timeouts"`

	ID         types.String `tfsdk:"id"`
	Status     types.String `tfsdk:"status"`
	Output     types.String `tfsdk:"output"`
	OutputText types.String `tfsdk:"output_text"`
	Usage      types.Object `tfsdk:"usage"`
}

func (r *runResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_run"
}

func (r *runResource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	json := jsontypes.NormalizedType{}
	result := func(description string) schema.StringAttribute {
		return schema.StringAttribute{
			Computed: true, MarkdownDescription: description, PlanModifiers: []planmodifier.String{stringplanmodifier.UseStateForUnknown()},
		}
	}
	usage := map[string]schema.Attribute{}
	for name, description := range tokenDescriptions {
		usage[name] = schema.Int64Attribute{Computed: true, MarkdownDescription: description}
	}
	resp.Schema = schema.Schema{
		MarkdownDescription: "Runs an agent once, waits for it and keeps the result. It runs again only when an argument or a trigger " +
			"changes: never on refresh, and not because the server has pruned the run.\n\n" +
			"A run that fails, is rejected or times out fails the apply and is not saved, so the next apply tries again. On a timeout or " +
			"Ctrl-C a Conductor run is cancelled; Chidori cannot stop running code, and the error says so. Destroying the resource only forgets the run.",
		Attributes: map[string]schema.Attribute{
			"agent":          schema.StringAttribute{Optional: true, Validators: notEmpty, MarkdownDescription: agentDescription},
			"prompt":         schema.StringAttribute{Optional: true, MarkdownDescription: promptDescription},
			"context":        schema.StringAttribute{Optional: true, CustomType: json, Validators: objectValidators, MarkdownDescription: contextDescription},
			"input":          schema.StringAttribute{Optional: true, CustomType: json, MarkdownDescription: inputDescription},
			"policy_profile": schema.StringAttribute{Optional: true, Validators: notEmpty, MarkdownDescription: profileDescription},
			"answers":        schema.ListAttribute{Optional: true, ElementType: types.StringType, Validators: noNulls, MarkdownDescription: answersDescription},
			"approvals":      schema.ListAttribute{Optional: true, ElementType: types.StringType, Validators: noNulls, MarkdownDescription: approvalsDescription},
			"triggers": schema.MapAttribute{
				Optional: true, ElementType: types.StringType,
				MarkdownDescription: "Values whose change runs the agent again, such as a deployment's `fingerprint`.",
			},
			"id":          result("Id of the execution."),
			"status":      result("Always `completed`, since no other run is saved."),
			"output":      result("The run's whole output, as JSON. If `context` is set, the key `context`, where Conductor copies it, is left out."),
			"output_text": result(outputTextDescription),
			"usage": schema.SingleNestedAttribute{
				Computed: true, Attributes: usage, PlanModifiers: []planmodifier.Object{objectplanmodifier.UseStateForUnknown()},
				MarkdownDescription: "Tokens that the run and its children used. Null, with a warning, if they could not be read in full.",
			},
		},
		Blocks: map[string]schema.Block{
			"signal": schema.ListNestedBlock{
				MarkdownDescription: signalDescription,
				NestedObject: schema.NestedBlockObject{Attributes: map[string]schema.Attribute{
					"name":    schema.StringAttribute{Required: true, Validators: notEmpty, MarkdownDescription: signalNameDescription},
					"payload": schema.StringAttribute{Optional: true, CustomType: json, MarkdownDescription: signalPayloadDescription},
					"from":    schema.StringAttribute{Optional: true, CustomType: json, MarkdownDescription: signalFromDescription},
				}},
			},
			"timeouts": timeouts.Block(ctx, timeouts.Opts{Create: true, CreateDescription: timeoutDescription}),
		},
	}
}

// ModifyPlan replaces the resource only for a change that the agent could notice, since a run costs money.
func (r *runResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	var wanted, had runModel
	known := readRequest(ctx, r.Session, req.Config, &wanted, &resp.Diagnostics)
	if known {
		core.RunTimeout(ctx, wanted.Timeouts.Create, &resp.Diagnostics)
	}
	if req.State.Raw.IsNull() {
		return
	}
	resp.Diagnostics.Append(req.State.Get(ctx, &had)...)
	if !known || !wanted.request().Equal(had.request()) {
		for _, name := range requestArguments {
			resp.RequiresReplace.Append(path.Root(name))
		}
	}
	if !known || isTriggered(wanted.Triggers, had.Triggers) {
		resp.RequiresReplace.Append(path.Root("triggers"))
	}
}

func isTriggered(wanted, had types.Map) bool {
	return wanted.IsUnknown() || len(wanted.Elements())+len(had.Elements()) > 0 && !wanted.Equal(had)
}

func (r *runResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var model runModel
	backend := backendOf(r.Session, &resp.Diagnostics)
	if backend == nil || !readRequest(ctx, r.Session, req.Config, &model, &resp.Diagnostics) {
		return
	}
	waiter := execution.Waiter{Backend: backend, Timeout: core.RunTimeout(ctx, model.Timeouts.Create, &resp.Diagnostics)}
	if resp.Diagnostics.HasError() {
		return
	}
	run, err := waiter.Run(ctx, model.request())
	if core.Failed(&resp.Diagnostics, "Could not run the agent", err) {
		return
	}
	warnIfCutShort(run, &resp.Diagnostics)
	model.ID, model.Status = types.StringValue(run.ID), types.StringValue(string(run.Status))
	model.Output, model.OutputText = core.OptionalString(string(run.Output)), types.StringValue(run.OutputText)
	model.Usage = usageOfRun(ctx, backend, run.ID, &resp.Diagnostics)
	resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
}

// warnIfCutShort only warns, since an agent can be built to end on a tool call.
func warnIfCutShort(run execution.Execution, diags *diag.Diagnostics) {
	if run.CutShort != "" {
		diags.AddWarning("The run completed without a whole answer", "In execution "+run.ID+" the agent "+run.CutShort+". "+
			"To fail on that, give an agentplane_run resource a postcondition on output_text.")
	}
}

// usageOfRun only warns: an error would have the next apply pay for the run again.
func usageOfRun(ctx context.Context, backend execution.Backend, id string, diags *diag.Diagnostics) types.Object {
	attributes := map[string]attr.Type{}
	for name := range tokenDescriptions {
		attributes[name] = types.Int64Type
	}
	ledger, err := backend.UsageOf(ctx, []string{id})
	if err != nil {
		ledger.AddGap("%s", core.Sentence(err))
	}
	if gaps := ledger.Gaps(); len(gaps) > 0 {
		diags.AddWarning("The run's usage is not known", describeGaps("Execution "+id+" completed and is saved, but its usage is null.", gaps))
		return types.ObjectNull(attributes)
	}
	usage, problems := types.ObjectValueFrom(ctx, attributes, tokensOf(ledger.Tokens()))
	diags.Append(problems...)
	return usage
}

// Read asks nothing: the result is a record, and a pruned run must not run again.
func (r *runResource) Read(context.Context, resource.ReadRequest, *resource.ReadResponse) {}

// Update is reached only by changes that do not affect the run, such as a new timeout.
func (r *runResource) Update(_ context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	resp.State.Raw = req.Plan.Raw
}

// Delete leaves the run in the server's history.
func (r *runResource) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {}
