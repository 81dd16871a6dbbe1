package agents

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/list/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-agentplane/internal/agent"
	"terraform-provider-agentplane/internal/conductor"
	"terraform-provider-agentplane/internal/finding"
	"terraform-provider-agentplane/internal/parallel"
	"terraform-provider-agentplane/internal/provider/core"
)

const namePrefixDescription = "Only agents whose name starts with this text."

var _ list.ListResourceWithConfigure = (*deployment)(nil)

func (r *deployment) ListResourceConfigSchema(_ context.Context, _ list.ListResourceSchemaRequest, resp *list.ListResourceSchemaResponse) {
	description := "Lists the server's agents for `terraform query`, by name. Inline children and plain workflows are left out."
	if !r.format.holdsAll() {
		description += " So is, with a warning, each agent that only `agentplane_deployment_manifest` can hold whole."
	}
	resp.Schema = schema.Schema{MarkdownDescription: description, Attributes: map[string]schema.Attribute{
		"name_prefix": schema.StringAttribute{Optional: true, MarkdownDescription: namePrefixDescription},
	}}
}

func (r *deployment) List(ctx context.Context, req list.ListRequest, stream *list.ListResultsStream) {
	var prefix types.String
	diags := req.Config.GetAttribute(ctx, path.Root("name_prefix"), &prefix)
	if r.Session.NeedConductor(&diags) == nil || diags.HasError() {
		stream.Results = list.ListResultsStreamDiagnostics(diags)
		return
	}
	agents, err := r.Session.Agents.List(ctx, prefix.ValueString())
	if core.Failed(&diags, "Cannot list the agents", err) {
		stream.Results = list.ListResultsStreamDiagnostics(diags)
		return
	}
	stream.Results = core.WarnOfLimit(req, core.Agent, len(agents), func(yield func(list.ListResult) bool) {
		for batch := range slices.Chunk(agents, parallel.Limit) {
			// Each result carries its own error, so only a cancellation leaves one out.
			results, _ := parallel.Map(ctx, batch, func(ctx context.Context, a conductor.AgentSummary) (*list.ListResult, error) {
				return r.listResult(ctx, req, a.Name), nil
			})
			for _, result := range results {
				if result != nil && !yield(*result) {
					return
				}
			}
		}
	})
}

// listResult is nil for an agent that has just been deleted, and holds only a warning for one that is left out.
func (r *deployment) listResult(ctx context.Context, req list.ListRequest, name string) *list.ListResult {
	result := req.NewListResult(ctx)
	result.DisplayName = name
	result.Diagnostics.Append(core.SetIdentity(ctx, result.Identity, name)...)
	if !req.IncludeResource && r.format.holdsAll() {
		return &result
	}
	objectType, _ := result.Resource.Raw.Type().(tftypes.Object)
	state := core.Object{}
	for attribute, attributeType := range objectType.AttributeTypes {
		state[attribute] = tftypes.NewValue(attributeType, nil)
	}
	state[nameAttribute] = core.String(name)

	seen, err := r.adopt(ctx, state, name, (*agent.Definition).WithoutCredentials)
	if unfit, ok := errors.AsType[finding.List](err); ok {
		return &list.ListResult{Diagnostics: diag.Diagnostics{diag.NewWarningDiagnostic(unfit[0].Summary, unfit[0].Detail)}}
	}
	if core.Failed(&result.Diagnostics, fmt.Sprintf("Cannot read the agent %q", name), err) {
		return &result
	}
	if seen.Gone {
		return nil
	}
	setComputed(state, seen.Record, seen.Drift)
	result.Resource.Raw = state.Value(objectType)
	return &result
}
