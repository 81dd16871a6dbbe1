package schedules

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/list/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-agentplane/internal/provider/core"
	"terraform-provider-agentplane/internal/schedule"
)

const (
	namePrefixDescription = "Only schedules whose name starts with this text."
	agentDescription      = "Only schedules of the agent with this name."
)

type filterModel struct {
	NamePrefix types.String `tfsdk:"name_prefix"`
	Agent      types.String `tfsdk:"agent"`
}

func (m filterModel) filter() schedule.Filter {
	return schedule.Filter{NamePrefix: m.NamePrefix.ValueString(), Agent: m.Agent.ValueString()}
}

type scheduleList struct{ core.Resource }

var _ list.ListResourceWithConfigure = (*scheduleList)(nil)

func (*scheduleList) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + scheduleTypeSuffix
}

func (*scheduleList) ListResourceConfigSchema(_ context.Context, _ list.ListResourceSchemaRequest, resp *list.ListResourceSchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Finds the schedules on a Conductor server for `terraform query`, which can write their configuration and " +
			"import blocks. Schedules of plain workflows are left out. A warning names each schedule whose configuration needs " +
			"mending, such as one with an invalid cron expression.",
		Attributes: map[string]schema.Attribute{
			"name_prefix": schema.StringAttribute{MarkdownDescription: namePrefixDescription, Optional: true},
			"agent":       schema.StringAttribute{MarkdownDescription: agentDescription, Optional: true},
		},
	}
}

func (l *scheduleList) List(ctx context.Context, req list.ListRequest, stream *list.ListResultsStream) {
	var config filterModel
	diags := req.Config.Get(ctx, &config)
	schedules := listSchedules(ctx, l.Session, config, &diags)
	if diags.HasError() {
		stream.Results = list.ListResultsStreamDiagnostics(diags)
		return
	}
	stream.Results = core.WarnOfLimit(req, core.Schedule, len(schedules), func(yield func(list.ListResult) bool) {
		for _, listed := range schedules {
			if !yield(listResult(ctx, req, listed)) {
				return
			}
		}
	})
}

func listSchedules(ctx context.Context, session *core.Session, config filterModel, diags *diag.Diagnostics) []schedule.Listed {
	client := session.NeedConductor(diags)
	if diags.HasError() {
		return nil
	}
	schedules, err := schedule.List(ctx, client, config.filter())
	core.Failed(diags, cannotList, err)
	return schedules
}

func listResult(ctx context.Context, req list.ListRequest, listed schedule.Listed) list.ListResult {
	spec := listed.Import()
	result := req.NewListResult(ctx)
	result.DisplayName = fmt.Sprintf("%s (runs %s)", spec.Name, spec.Agent)
	result.Diagnostics.Append(core.SetIdentity(ctx, result.Identity, spec.Name)...)
	if err := spec.Check().Err(); err != nil {
		result.Diagnostics.AddWarning(fmt.Sprintf("Schedule %q needs mending", spec.Name),
			"Its configuration will not validate as the server has it.\n\n"+err.Error())
	}
	if req.IncludeResource {
		var model scheduleModel
		model.setSpec(spec)
		model.setPause(listed.Observed)
		result.Diagnostics.Append(result.Resource.Set(ctx, model)...)
	}
	return result
}
