package executions

import (
	"github.com/hashicorp/terraform-plugin-framework/diag"

	"terraform-provider-agentplane/internal/execution"
	"terraform-provider-agentplane/internal/execution/chidoriruns"
	"terraform-provider-agentplane/internal/execution/conductorruns"
	"terraform-provider-agentplane/internal/provider/core"
)

// backendOf returns the configured server, or adds an error and returns nil.
func backendOf(session *core.Session, diags *diag.Diagnostics) execution.Backend {
	switch {
	case !session.Ready(diags):
		return nil
	case session.Chidori != nil:
		return chidoriruns.New(session.Chidori)
	}
	return conductorruns.New(session.Conductor)
}

// checkRequest finds what the configured server would refuse in a run, without asking it.
func checkRequest(session *core.Session, request execution.Request) error {
	if session.Chidori != nil {
		return chidoriruns.CheckRequest(request)
	}
	return conductorruns.CheckRequest(request)
}
