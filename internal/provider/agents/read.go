package agents

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-agentplane/internal/agent"
	"terraform-provider-agentplane/internal/provider/core"
)

// Refresh implements direct.Resource.
func (r *deployment) Refresh(ctx context.Context, state core.Object, private core.Private, diags *diag.Diagnostics) core.Object {
	deployed := loadRecord(ctx, private, state, diags)
	importing := state[fingerprintAttribute].IsNull()
	if diags.HasError() || !importing && r.Session.SkipRefresh(diags) || r.Session.NeedConductor(diags) == nil {
		return state
	}
	var seen agent.Observation
	var err error
	if importing {
		mask := (*agent.Definition).WithoutCredentials
		if core.LoadPrivate[bool](ctx, private, movedKey, diags) {
			mask = (*agent.Definition).WithoutHeaders
		}
		seen, err = r.adopt(ctx, state, deployed.Name, mask)
	} else {
		seen, err = r.refresh(ctx, state, deployed)
	}
	core.NoteRefresh(ctx, private, importing, seen.Changed(), diags)
	core.Report(diags, seen.Warnings, r.format.locate)
	switch {
	case r.failed(diags, fmt.Sprintf("Cannot read the agent %q", deployed.Name), err):
	case seen.Gone:
		return nil
	default:
		setComputed(state, seen.Record, seen.Drift)
		saveRecord(ctx, private, seen.Record, diags)
	}
	return state
}

func (r *deployment) refresh(ctx context.Context, state core.Object, deployed agent.Record) (agent.Observation, error) {
	r.hideHeaders(state)
	seen, err := r.Session.Agents.Observe(ctx, deployed)
	if err != nil || seen.Live == nil {
		return seen, err
	}
	// The server's agent need not be a valid one, and neither need a state that was imported from it.
	if held, err := r.format.definition(state); err == nil {
		r.format.showChanges(state, held, &seen)
	}
	return seen, nil
}

// hideHeaders is for the secrets that the server holds from an earlier apply.
func (r *deployment) hideHeaders(state core.Object) {
	held := maps.Clone(state)
	r.Session.Agents.HideHeaders(func() (*agent.Definition, error) { return r.format.definition(held) })
}

// adopt fills a state that has only a name from the server.
func (r *deployment) adopt(ctx context.Context, state core.Object, name string, mask func(*agent.Definition) *agent.Definition) (agent.Observation, error) {
	seen, err := r.Session.Agents.Import(ctx, name)
	if err != nil || seen.Gone {
		return seen, err
	}
	state[expansionAttribute] = tftypes.NewValue(tftypes.Bool, len(seen.Live.CheckExpansion()) > 0)
	return seen, r.format.adopt(state, mask(seen.Live))
}

// movedKey has the import after a move mask every header, since the old format may have kept any of them sensitive.
const movedKey = "moved"

// MoveState lets a moved block change an agent's format. The refresh that follows imports it.
func (r *deployment) MoveState(context.Context) []resource.StateMover {
	return []resource.StateMover{{StateMover: func(ctx context.Context, req resource.MoveStateRequest, resp *resource.MoveStateResponse) {
		if !slices.Contains([]string{typedFormat{}.typeName(), manifestFormat{}.typeName()}, req.SourceTypeName) {
			return
		}
		var source struct {
			Name string `json:"name"`
		}
		if core.Failed(&resp.Diagnostics, "Cannot move the agent", json.Unmarshal(req.SourceRawState.JSON, &source)) {
			return
		}
		resp.Diagnostics.Append(resp.TargetState.SetAttribute(ctx, path.Root(nameAttribute), source.Name)...)
		resp.Diagnostics.Append(core.SetIdentity(ctx, resp.TargetIdentity, source.Name)...)
		core.StorePrivate(ctx, resp.TargetPrivate, movedKey, true, &resp.Diagnostics)
	}}}
}
