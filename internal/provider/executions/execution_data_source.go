package executions

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-agentplane/internal/execution"
	"terraform-provider-agentplane/internal/provider/core"
)

type executionDataSource struct{ core.DataSource }

type executionModel struct {
	summaryModel
	AllowIncomplete types.Bool `tfsdk:"allow_incomplete"`

	FailureReason types.String `tfsdk:"failure_reason"`
	Input         types.String `tfsdk:"input"`
	Output        types.String `tfsdk:"output"`
	OutputText    types.String `tfsdk:"output_text"`
	WaitingFor    []waitModel  `tfsdk:"waiting_for"`
	Steps         []stepModel  `tfsdk:"steps"`
	Usage         *tokensModel `tfsdk:"usage"`
	Complete      types.Bool   `tfsdk:"complete"`
}

type waitModel struct {
	Kind        string       `tfsdk:"kind"`
	ExecutionID string       `tfsdk:"execution_id"`
	Names       []string     `tfsdk:"names"`
	Details     types.String `tfsdk:"details"`
}

type stepModel struct {
	Name    string       `tfsdk:"name"`
	Type    string       `tfsdk:"type"`
	Status  string       `tfsdk:"status"`
	ChildID types.String `tfsdk:"child_id"`
}

func (d *executionDataSource) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_execution"
}

func (d *executionDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	private := func(description string) schema.StringAttribute {
		return schema.StringAttribute{Computed: true, Sensitive: true, MarkdownDescription: description}
	}
	resp.Schema = schema.Schema{
		MarkdownDescription: "Reads one run: where it stands, what it waits for, its steps and its token usage. Whatever can hold the run's " +
			"content is sensitive, so a plan does not show it, but it is saved in state.",
		Attributes: merged(summaryAttributes(), attributes{
			"id": schema.StringAttribute{Required: true, Validators: idValidators, MarkdownDescription: "Id of the execution."},
			"allow_incomplete": schema.BoolAttribute{
				Optional: true, MarkdownDescription: "Give `usage` even if it could not be read in full. Defaults to `false`.",
			},
			"failure_reason": private("Why the run failed, was rejected or was cancelled. It is sensitive because it can quote the run's input."),
			"input":          private("The run's input, as JSON."),
			"output":         private("The run's whole output, as JSON. Null until it ends."),
			"output_text":    private(outputTextDescription + " Null if there is none."),
			"waiting_for": schema.ListNestedAttribute{
				Computed: true, MarkdownDescription: "What holds up the run or any of its children.",
				NestedObject: schema.NestedAttributeObject{Attributes: attributes{
					"kind":         computedText("`approval`, `input`, `signal`, or `worker` for a task that no worker has taken yet."),
					"execution_id": computedText("The execution that waits: this one, or a child."),
					"names":        schema.ListAttribute{Computed: true, ElementType: types.StringType, MarkdownDescription: "The tools, signals or worker tasks in question."},
					"details":      private("The question, or the calls that an approval would allow, as JSON."),
				}},
			},
			"steps": schema.ListNestedAttribute{
				Computed: true, MarkdownDescription: "The run's own steps, in order: Conductor's tasks, or Chidori's host calls.",
				NestedObject: schema.NestedAttributeObject{Attributes: attributes{
					"name":     computedText("Name of the step."),
					"type":     computedText("The server's type for it, such as `LLM_CHAT_COMPLETE` or `prompt`."),
					"status":   computedText("The server's status for it in lower case, such as `completed` or `in_progress`."),
					"child_id": computedText("The execution that the step started, if any."),
				}},
			},
			"usage": schema.SingleNestedAttribute{
				Computed: true, Attributes: tokenAttributes(),
				MarkdownDescription: "Tokens that the run and all its children have used so far. Null, with a warning, if they could not be read in full.",
			},
			"complete": schema.BoolAttribute{Computed: true, MarkdownDescription: "Whether the usage could be read in full."},
		}),
	}
}

func (d *executionDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var config executionModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	backend := backendOf(d.Session, &resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	detail, err := backend.Get(ctx, idOf(config.ID))
	if core.Failed(&resp.Diagnostics, "Could not read the execution", err) {
		return
	}
	model := executionOf(detail)
	model.ID, model.AllowIncomplete = config.ID, config.AllowIncomplete
	// The rest is still worth having, as when a failed run has lost its log.
	if !model.Complete.ValueBool() && !config.AllowIncomplete.ValueBool() {
		model.Usage = nil
		resp.Diagnostics.AddWarning("The run's usage is incomplete",
			describeGaps("Its usage is null. To get what could be read, set allow_incomplete = true.", detail.Usage.Gaps()))
	}
	resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
}

func executionOf(detail execution.Detail) executionModel {
	model := executionModel{
		summaryModel:  summaryOf(detail.Summary),
		FailureReason: core.OptionalString(detail.Reason),
		Input:         core.OptionalString(string(detail.Input)),
		Output:        core.OptionalString(string(detail.Output)),
		OutputText:    core.OptionalString(detail.OutputText),
		WaitingFor:    []waitModel{},
		Steps:         []stepModel{},
		Usage:         new(tokensOf(detail.Usage.Tokens())),
		Complete:      types.BoolValue(len(detail.Usage.Gaps()) == 0),
	}
	for _, wait := range detail.Waits {
		model.WaitingFor = append(model.WaitingFor, waitModel{
			Kind: string(wait.Kind), ExecutionID: wait.ExecutionID, Names: append([]string{}, wait.Names...), Details: core.OptionalString(string(wait.Details)),
		})
	}
	for _, step := range detail.Steps {
		model.Steps = append(model.Steps, stepModel{Name: step.Name, Type: step.Type, Status: step.Status, ChildID: core.OptionalString(step.ChildID)})
	}
	return model
}
