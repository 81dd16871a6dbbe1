package executions

import (
	"github.com/hashicorp/terraform-plugin-framework/diag"

	"terraform-provider-agentplane/internal/execution"
	"terraform-provider-agentplane/internal/execution/conductorruns"
	"terraform-provider-agentplane/internal/provider/core"
)

// backendOf returns the configured server, or adds an error and returns nil.
func backendOf(session *core.Session, diags *diag.Diagnostics) execution.Backend {
	client := session.NeedConductor(diags)
	if client == nil {
		return nil
	}
	return conductorruns.New(client)
}

// checkRequest finds what the configured server would refuse in a run, without asking it.
func checkRequest(_ *core.Session, request execution.Request) error {
	return conductorruns.CheckRequest(request)
}
