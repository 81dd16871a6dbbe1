package direct

import (
	"context"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"terraform-provider-agentplane/internal/provider/core"
)

type deferring struct {
	Provider
	session func() *core.Session
}

// Deferring puts off every refresh and plan while the session says so, as the framework does for those that it serves.
func Deferring(provider Provider, session func() *core.Session) Provider {
	return deferring{provider, session}
}

func (d deferring) deferral() *tfprotov6.Deferred {
	if session := d.session(); session == nil || !session.Deferred {
		return nil
	}
	return &tfprotov6.Deferred{Reason: tfprotov6.DeferredReasonProviderConfigUnknown}
}

func (d deferring) ReadResource(ctx context.Context, req *tfprotov6.ReadResourceRequest) (*tfprotov6.ReadResourceResponse, error) {
	if deferred := d.deferral(); deferred != nil {
		return &tfprotov6.ReadResourceResponse{NewState: req.CurrentState, NewIdentity: req.CurrentIdentity, Private: req.Private, Deferred: deferred}, nil
	}
	return d.Provider.ReadResource(ctx, req)
}

func (d deferring) PlanResourceChange(ctx context.Context, req *tfprotov6.PlanResourceChangeRequest) (*tfprotov6.PlanResourceChangeResponse, error) {
	resp, err := d.Provider.PlanResourceChange(ctx, req)
	if deferred := d.deferral(); deferred != nil && err == nil {
		resp.Deferred = deferred
	}
	return resp, err
}
