// Package core holds what every Terraform type of this provider shares.
package core

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"terraform-provider-agentplane/internal/agent"
	"terraform-provider-agentplane/internal/chidori"
	"terraform-provider-agentplane/internal/conductor"
)

// ProviderName begins the name of every type.
const ProviderName = "agentplane"

// Session is one configuration of the provider during one plan or apply. At most one client is set.
type Session struct {
	Conductor *conductor.Client
	Chidori   *chidori.Client
	// Agents is set together with Conductor.
	Agents *agent.Deployer
	Claims Claims
	// Deferred means that the configuration is not known yet, and that Terraform can plan again once it is.
	Deferred bool
}

// Pending reports that there is no server to ask yet, because Terraform is only validating or the
// provider's configuration is not known until apply. A plan then puts its server checks off.
func (s *Session) Pending() bool {
	return s == nil || s.Conductor == nil && s.Chidori == nil
}

// SkipRefresh reports whether Read must leave the state as it is, and if so tells the user.
func (s *Session) SkipRefresh(diags *diag.Diagnostics) bool {
	if s.Pending() {
		diags.AddWarning("Drift was not checked",
			"The provider's configuration is not known until apply, so this plan rests on the saved state. Plan again after the apply.")
	}
	return s.Pending()
}

// Ready reports whether there is a server to ask, and adds an error if not.
func (s *Session) Ready(diags *diag.Diagnostics) bool {
	if s.Pending() {
		diags.AddError("Provider configuration is not known yet",
			"This needs the server during the plan, but the provider's configuration depends on a value that is known only after apply. "+
				"Apply what it depends on first, with -target, or give a data source a depends_on so that it is read during apply.")
	}
	return !s.Pending()
}

// NeedConductor returns the Conductor client, or adds an error and returns nil.
func (s *Session) NeedConductor(diags *diag.Diagnostics) *conductor.Client {
	if !s.Ready(diags) {
		return nil
	}
	if s.Conductor == nil {
		diags.AddError("This type needs a Conductor server",
			"Chidori keeps its agents and schedules in files on its own disk and has no API for them, "+
				"so use a provider configuration with a conductor block.")
	}
	return s.Conductor
}

// NeedChidori returns the Chidori client, or adds an error and returns nil.
func (s *Session) NeedChidori(diags *diag.Diagnostics) *chidori.Client {
	if !s.Ready(diags) {
		return nil
	}
	if s.Chidori == nil {
		diags.AddError("This type needs a Chidori server",
			"Conductor keeps no checkpoints or snapshots to replay, so use a provider configuration with a chidori block.")
	}
	return s.Chidori
}

// Resource is embedded by resources and list resources to receive the session.
type Resource struct{ Session *Session }

// Configure implements resource.ResourceWithConfigure.
func (r *Resource) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	r.Session, _ = req.ProviderData.(*Session)
}

// DataSource is embedded by data sources to receive the session.
type DataSource struct{ Session *Session }

// Configure implements datasource.DataSourceWithConfigure.
func (d *DataSource) Configure(_ context.Context, req datasource.ConfigureRequest, _ *datasource.ConfigureResponse) {
	d.Session, _ = req.ProviderData.(*Session)
}

// Action is embedded by actions to receive the session.
type Action struct{ Session *Session }

// Configure implements action.ActionWithConfigure.
func (a *Action) Configure(_ context.Context, req action.ConfigureRequest, _ *action.ConfigureResponse) {
	a.Session, _ = req.ProviderData.(*Session)
}
