package agents

import (
	"cmp"
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-agentplane/internal/agent"
	"terraform-provider-agentplane/internal/provider/core"
	"terraform-provider-agentplane/internal/provider/direct"
)

// The attributes that both formats have.
const (
	nameAttribute        = "name"
	expansionAttribute   = "allow_server_expansion"
	fingerprintAttribute = "fingerprint"
	workersAttribute     = "required_workers"
	driftAttribute       = "drift"
)

// deployment is the resource for one agent, in either format.
type deployment struct {
	direct.Base
	core.Named
	format format
}

var (
	_ resource.ResourceWithIdentity    = (*deployment)(nil)
	_ resource.ResourceWithImportState = (*deployment)(nil)
	_ direct.Resource                  = (*deployment)(nil)
	_ resource.ResourceWithMoveState   = (*deployment)(nil)
)

func (r *deployment) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = r.format.typeName()
}

func (r *deployment) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = r.format.schema()
	attributes := resp.Schema.Attributes
	attributes[expansionAttribute] = schema.BoolAttribute{
		Optional: true, Computed: true,
		MarkdownDescription: "Allow `${...}` in the agent's text. The server replaces it with a variable of its own environment, API keys " +
			"included, and sends the result to the model. Headers and `${workflow.input...}` need no permission. Defaults to `false`.",
	}
	attributes[fingerprintAttribute] = schema.StringAttribute{
		Computed:            true,
		MarkdownDescription: "A hash that changes only when the definition's meaning does. Use it in `triggers`.",
	}
	attributes[workersAttribute] = schema.ListAttribute{
		Computed: true, ElementType: types.StringType,
		MarkdownDescription: "The task names that a worker must poll for, sorted, those of inline children included. A run that reaches one with no worker waits for ever.",
	}
	attributes[driftAttribute] = schema.ListAttribute{
		Computed: true, ElementType: types.StringType,
		MarkdownDescription: "Changes on the server that no argument shows, one per line. A refresh fills it and an apply empties it.",
	}
}

const recordKey = "record"

// loadRecord gives a record with just the name for a state that has none yet.
func loadRecord(ctx context.Context, private core.Private, state core.Object, diags *diag.Diagnostics) agent.Record {
	record := core.LoadPrivate[agent.Record](ctx, private, recordKey, diags)
	record.Name = cmp.Or(record.Name, core.Plain[string](state[nameAttribute]))
	return record
}

func saveRecord(ctx context.Context, private core.Private, record agent.Record, diags *diag.Diagnostics) {
	core.StorePrivate(ctx, private, recordKey, record, diags)
}

// setComputed makes the computed attributes describe a record.
func setComputed(state core.Object, record agent.Record, drift []string) {
	state[nameAttribute] = core.String(record.Name)
	state[fingerprintAttribute] = core.String(record.Fingerprint)
	state[workersAttribute] = core.Strings(record.Workers)
	state[driftAttribute] = core.Strings(drift)
}

func hasDrift(state core.Object) bool {
	return len(core.Plain[[]tftypes.Value](state[driftAttribute])) > 0
}

func (r *deployment) failed(diags *diag.Diagnostics, summary string, err error) bool {
	return core.FailedAt(diags, summary, err, r.format.locate)
}
