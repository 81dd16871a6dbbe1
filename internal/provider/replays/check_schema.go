package replays

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework-validators/mapvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/setvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/mapplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/setplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-agentplane/internal/chidori"
	"terraform-provider-agentplane/internal/provider/core"
	"terraform-provider-agentplane/internal/replay"
)

type checkModel struct {
	CheckpointFile types.String   `tfsdk:"checkpoint_file"`
	ExecutionID    types.String   `tfsdk:"execution_id"`
	Agent          types.String   `tfsdk:"agent"`
	ExpectedOutput types.String   `tfsdk:"expected_output"`
	AcceptedHashes types.Set      `tfsdk:"accepted_source_hashes"`
	Triggers       types.Map      `tfsdk:"triggers"`
	Timeouts       timeouts.Value `tfsdk:"timeouts"`

	ID     types.String `tfsdk:"id"`
	Output types.String `tfsdk:"output"`
}

func (r *checkResource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	argument := func(description string, validators ...validator.String) schema.Attribute {
		return schema.StringAttribute{
			Optional: true, MarkdownDescription: description, Validators: validators,
			PlanModifiers: []planmodifier.String{stringplanmodifier.RequiresReplace()},
		}
	}
	kept := []planmodifier.String{stringplanmodifier.UseStateForUnknown()}

	resp.Schema = schema.Schema{
		MarkdownDescription: "Replays a recorded Chidori session against the code that the server has now, and fails the apply on any " +
			"difference in its calls, its output or its source. Recorded calls are answered from the recording, so no model is called.\n\n" +
			"It replays when it is created and whenever an argument changes, never on refresh. A check that fails is not saved, so every " +
			"later apply tries again. Destroying it changes nothing on the server.\n\n" +
			"~> Use a server that was started with `CHIDORI_REPLAY_STRICT=1` in a disposable folder. On any other, only the first 64 " +
			"unrecorded calls in a row are stopped before they are billed; and on every server, the agent's workspace writes really happen. " +
			"See the [replay gate guide](../guides/replay-gate.md).",
		Attributes: map[string]schema.Attribute{
			"checkpoint_file": argument("File saved by the `agentplane_save_checkpoint` action or by a Chidori SDK. "+
				"Set this or `execution_id`. The server takes a call log of up to 2 MiB.",
				validPath, stringvalidator.ExactlyOneOf(path.MatchRoot("execution_id"))),
			"execution_id": argument("Id of a completed session on the same server.", validSessionID),
			"agent": argument("File to run, beside the served one. Defaults to the file name that the recording ran.",
				core.Parses("agent name", chidori.AgentFile)),
			"expected_output": argument("The output that the replay must give, as JSON. Defaults to the recorded output; "+
				"the SDKs' files hold none, so they need this.", core.Parses("JSON", parseJSON)),
			"accepted_source_hashes": schema.SetAttribute{
				Optional: true, ElementType: types.StringType,
				Validators:    []validator.Set{setvalidator.NoNullValues(), setvalidator.ValueStringsAre(core.Parses("source hash", replay.ParseHash))},
				PlanModifiers: []planmodifier.Set{setplanmodifier.RequiresReplace()},
				MarkdownDescription: "Hashes of edited files that you have reviewed. A replay cannot see an edited system prompt, so the check " +
					"also fails when the agent's file or an import has changed, and prints the hashes to put here. They excuse no other difference.",
			},
			"triggers": schema.MapAttribute{
				Required: true, ElementType: types.StringType,
				Validators:    []validator.Map{mapvalidator.SizeAtLeast(1)},
				PlanModifiers: []planmodifier.Map{mapplanmodifier.RequiresReplace()},
				MarkdownDescription: "Values that change when the check must run again, such as hashes of the agent's files and of the " +
					"checkpoint. Chidori does not tell when its code changes, so nothing else repeats the check.",
			},
			"id": schema.StringAttribute{Computed: true, PlanModifiers: kept, MarkdownDescription: "Id of the replay's own session."},
			"output": schema.StringAttribute{
				Computed: true, Sensitive: true, PlanModifiers: kept, MarkdownDescription: "The replay's output, as JSON.",
			},
		},
		Blocks: map[string]schema.Block{
			"timeouts": timeouts.Block(ctx, timeouts.Opts{
				Create: true, CreateDescription: "How long the replay may take, such as `30s`. Defaults to `10m`.",
			}),
		},
	}
}

func parseJSON(text string) (json.RawMessage, error) {
	if !json.Valid([]byte(text)) {
		return nil, errors.New("this is not JSON. Write it with jsonencode(), also when it is a single string")
	}
	return json.RawMessage(text), nil
}
