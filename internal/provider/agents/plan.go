package agents

import (
	"context"
	"errors"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-agentplane/internal/agent"
	"terraform-provider-agentplane/internal/provider/core"
)

// Validate implements direct.Resource.
func (r *deployment) Validate(_ context.Context, arguments core.Object, diags *diag.Diagnostics) {
	definition := r.read(arguments, diags)
	if allowed := arguments[expansionAttribute]; definition != nil && allowed.IsKnown() && !core.Plain[bool](allowed) {
		core.Report(diags, definition.CheckExpansion(), r.format.locate)
	}
}

// read fills in a configuration's defaults and returns its definition, or nil if it is invalid or not yet known.
func (r *deployment) read(arguments core.Object, diags *diag.Diagnostics) *agent.Definition {
	if arguments[expansionAttribute].IsNull() {
		arguments[expansionAttribute] = tftypes.NewValue(tftypes.Bool, false)
	}
	definition, err := r.format.read(arguments)
	r.failed(diags, "Invalid agent", err)
	return definition
}

// Plan implements direct.Resource.
func (r *deployment) Plan(ctx context.Context, planned, prior core.Object, private core.Private, diags *diag.Diagnostics) {
	if !r.Session.Pending() && r.Session.NeedConductor(diags) == nil {
		return
	}
	var deployed agent.Record
	intent := core.Intent{Kind: core.Agent}
	if prior != nil {
		deployed = loadRecord(ctx, private, prior, diags)
		intent.Had = []string{deployed.Name}
	}
	if planned != nil {
		if prior != nil {
			core.KeepGenerated(ctx, private, func() bool { return r.format.keepReencoded(planned, prior) || !planned.Known() }, diags)
		}
		record := r.plan(ctx, planned, prior, deployed, diags)
		if diags.HasError() {
			return
		}
		if name := planned[nameAttribute]; name.IsKnown() {
			intent.Wants, intent.Children = []string{core.Plain[string](name)}, record.Children()
		} else {
			intent.Had = nil
		}
	}
	if r.Session != nil {
		r.Session.Claims.RecordPlan(ctx, private, intent, diags)
	}
}

// plan turns a configuration into the planned attributes, and returns as much of the next record as is known.
func (r *deployment) plan(ctx context.Context, planned, prior core.Object, deployed agent.Record, diags *diag.Diagnostics) agent.Record {
	definition := r.read(planned, diags)
	r.format.keepSpelling(planned, prior)
	if definition != nil && r.isDeployed(definition, prior, deployed) {
		setComputed(planned, deployed, nil)
		if !hasDrift(prior) && planned[expansionAttribute].IsKnown() && r.format.mayKeep(planned, prior) {
			maps.Copy(planned, prior)
		}
		return deployed
	}
	if plan := r.check(ctx, definition, diags); plan != nil {
		setComputed(planned, plan.Record, nil)
		return plan.Record
	}
	planned[driftAttribute], planned[workersAttribute] = core.Strings(nil), core.Unknown(core.StringList)
	planned[fingerprintAttribute] = core.Unknown(tftypes.String)
	if definition != nil {
		planned[fingerprintAttribute] = core.String(definition.Fingerprint())
	}
	if planned[nameAttribute].IsNull() {
		planned[nameAttribute] = likelyName(definition, deployed)
	}
	return agent.Record{}
}

// isDeployed reports a definition that needs no check, because it is the one that was deployed. One that
// was imported with masked headers matches the state and not the record.
func (r *deployment) isDeployed(definition *agent.Definition, prior core.Object, deployed agent.Record) bool {
	fingerprint := definition.Fingerprint()
	if deployed.Fingerprint == "" || fingerprint == deployed.Fingerprint {
		return deployed.Fingerprint != ""
	}
	held, err := r.format.definition(prior)
	return err == nil && !hasDrift(prior) && held.Fingerprint() == fingerprint
}

// check returns nil if the definition is wrong, or if asking the server has to wait until apply.
func (r *deployment) check(ctx context.Context, definition *agent.Definition, diags *diag.Diagnostics) *agent.Plan {
	if definition == nil {
		return nil
	}
	if core.Report(diags, r.format.lint(definition), r.format.locate); r.Session.Pending() {
		return nil
	}
	plan, err := r.Session.Agents.Check(ctx, definition)
	if errors.Is(err, agent.ErrForbidden) {
		diags.AddWarning("The agent was not checked on the server",
			"These credentials may not call /agent/compile, so the server's checks are put off until apply.")
		return nil
	}
	if !r.failed(diags, "Cannot check the agent on the server", err) {
		core.Report(diags, plan.Warnings, r.format.locate)
	}
	return plan
}

// likelyName is a manifest's name before the server has said. An existing agent is taken to keep its
// name, since the other guess would replace it on every apply whose definition is not known at plan.
func likelyName(definition *agent.Definition, deployed agent.Record) tftypes.Value {
	switch {
	case definition != nil && definition.Framework == "":
		return core.String(definition.Name())
	case deployed.Name != "":
		return core.String(deployed.Name)
	}
	return core.Unknown(tftypes.String)
}
