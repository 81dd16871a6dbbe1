package replays

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-agentplane/internal/chidori"
	"terraform-provider-agentplane/internal/provider/core"
)

type manifestDataSource struct{ core.DataSource }

type manifestModel struct {
	ExecutionID  types.String      `tfsdk:"execution_id"`
	RunID        *string           `tfsdk:"run_id"`
	Agent        *string           `tfsdk:"agent"`
	Kind         *string           `tfsdk:"kind"`
	ABI          *abiModel         `tfsdk:"abi"`
	Policy       map[string]string `tfsdk:"policy"`
	Entry        *sourceModel      `tfsdk:"entry"`
	Modules      []sourceModel     `tfsdk:"modules"`
	Pending      *pendingModel     `tfsdk:"pending"`
	DefaultModel *string           `tfsdk:"default_model"`
	CallCount    *int              `tfsdk:"call_count"`
	CreatedAt    *string           `tfsdk:"created_at"`
}

type abiModel struct {
	TypeScriptRuntime int64  `tfsdk:"typescript_runtime"`
	QuickJSSnapshot   int64  `tfsdk:"quickjs_snapshot"`
	EngineFork        string `tfsdk:"engine_fork"`
}

type sourceModel struct {
	Path string `tfsdk:"path"`
	Hash string `tfsdk:"hash"`
}

type pendingModel struct {
	Step      uint64 `tfsdk:"step"`
	Kind      string `tfsdk:"kind"`
	Function  string `tfsdk:"function"`
	CreatedAt string `tfsdk:"created_at"`
}

func (d *manifestDataSource) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_snapshot_manifest"
}

func (d *manifestDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	text := func(description string) schema.Attribute {
		return schema.StringAttribute{Computed: true, MarkdownDescription: description}
	}
	number := func(description string) schema.Attribute {
		return schema.Int64Attribute{Computed: true, MarkdownDescription: description}
	}
	object := func(description string, attributes map[string]schema.Attribute) schema.Attribute {
		return schema.SingleNestedAttribute{Computed: true, MarkdownDescription: description, Attributes: attributes}
	}
	source := map[string]schema.Attribute{
		"path": text("The file's path on the server."),
		"hash": text("`fnv1a64:` and the 64-bit FNV-1a hash of the file's bytes, in hex."),
	}
	resp.Schema = schema.Schema{
		MarkdownDescription: "The runtime, policy and source that a Chidori session ran with, and the operation that it waits at. " +
			"The manifest's prompts, answers and file contents are left out, so they never reach state.",
		Attributes: map[string]schema.Attribute{
			"execution_id": schema.StringAttribute{
				Required: true, Validators: []validator.String{validSessionID},
				MarkdownDescription: "Id of the session.",
			},
			"run_id": text("Id of the session's run, which the `chidori` command takes."),
			"agent":  text("Name of the file that ran."),
			"kind":   text("The kind of snapshot."),
			"abi": object("Versions that a server must match to continue the session.", map[string]schema.Attribute{
				"typescript_runtime": number("Version of the TypeScript runtime."),
				"quickjs_snapshot":   number("Version of the snapshot format."),
				"engine_fork":        text("Name of the JavaScript engine."),
			}),
			"policy": schema.MapAttribute{
				Computed: true, ElementType: types.StringType,
				MarkdownDescription: "How the run was made repeatable, by subject: `date`, `random`, `fs`, `timers` and others.",
			},
			"entry": object("The agent's own file.", source),
			"modules": schema.ListNestedAttribute{
				Computed: true, NestedObject: schema.NestedAttributeObject{Attributes: source},
				MarkdownDescription: "The files that it imports. Those of sub-agents, branches and actors are not among them.",
			},
			"pending": object("The operation that the run waits at, or null. A wait for approval is not one.", map[string]schema.Attribute{
				"step":       number("Its place in the call log."),
				"kind":       text("Its kind, such as `input` or `signal`."),
				"function":   text("The function that the agent called."),
				"created_at": text("When it began, in RFC 3339 form."),
			}),
			"default_model": text("The model of prompts that name none."),
			"call_count":    number("How many calls the run has made."),
			"created_at":    text("When the server last wrote the manifest, in RFC 3339 form."),
		},
	}
}

func (d *manifestDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var model manifestModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &model)...)
	client := d.Session.NeedChidori(&resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	manifest, err := client.Manifest(ctx, trimmed(model.ExecutionID))
	if core.Failed(&resp.Diagnostics, "Cannot read the snapshot manifest", err) {
		return
	}
	model.fill(manifest)
	resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
}

func (m *manifestModel) fill(manifest *chidori.Manifest) {
	m.RunID, m.Agent, m.Kind = &manifest.RunID, new(manifest.Agent()), &manifest.Kind
	m.ABI, m.Policy = new(abiModel(manifest.ABI)), manifest.Policy
	m.DefaultModel, m.CallCount, m.CreatedAt = &manifest.DefaultModel, &manifest.CallLogLength, new(manifest.CreatedAt.Format(time.RFC3339))
	m.Entry, m.Modules = new(sourceModel(manifest.Entry)), []sourceModel{}
	for _, module := range manifest.Modules {
		m.Modules = append(m.Modules, sourceModel(module))
	}
	if pending := manifest.Pending; pending != nil {
		m.Pending = &pendingModel{Step: pending.Seq, Kind: pending.Kind, Function: pending.Function, CreatedAt: pending.CreatedAt.Format(time.RFC3339)}
	}
}
