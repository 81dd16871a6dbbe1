// Package fleets serves agentplane_fleet. It speaks the plugin protocol directly, because the framework's time
// grows with the square of a value's size: 10,000 schedules would take it a minute to plan.
package fleets

import (
	"context"
	"sync/atomic"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"terraform-provider-agentplane/internal/provider/core"
	"terraform-provider-agentplane/internal/provider/direct"
)

const typeName = "agentplane_fleet"

// server answers the calls about fleets, and passes on all others.
type server struct {
	direct.Provider
	session  func() *core.Session
	resource atomic.Pointer[resource]
}

// AddTo adds the fleet to a provider. The function returns the session that the provider was last configured with.
func AddTo(provider direct.Provider, session func() *core.Session) direct.Provider {
	s := &server{Provider: provider, session: session}
	s.resource.Store(&resource{})
	return s
}

func (s *server) ConfigureProvider(ctx context.Context, req *tfprotov6.ConfigureProviderRequest) (*tfprotov6.ConfigureProviderResponse, error) {
	resp, err := s.Provider.ConfigureProvider(ctx, req)
	s.resource.Store(&resource{session: s.session()})
	return resp, err
}

func (s *server) GetMetadata(ctx context.Context, req *tfprotov6.GetMetadataRequest) (*tfprotov6.GetMetadataResponse, error) {
	resp, err := s.Provider.GetMetadata(ctx, req)
	if err == nil {
		resp.Resources = append(resp.Resources, tfprotov6.ResourceMetadata{TypeName: typeName})
	}
	return resp, err
}

func (s *server) GetProviderSchema(ctx context.Context, req *tfprotov6.GetProviderSchemaRequest) (*tfprotov6.GetProviderSchemaResponse, error) {
	resp, err := s.Provider.GetProviderSchema(ctx, req)
	if err == nil && resp.ResourceSchemas != nil {
		resp.ResourceSchemas[typeName] = schema
	}
	return resp, err
}

func (s *server) ValidateResourceConfig(ctx context.Context, req *tfprotov6.ValidateResourceConfigRequest) (*tfprotov6.ValidateResourceConfigResponse, error) {
	if req.TypeName != typeName {
		return s.Provider.ValidateResourceConfig(ctx, req)
	}
	return s.resource.Load().validate(ctx, req)
}

func (s *server) UpgradeResourceState(ctx context.Context, req *tfprotov6.UpgradeResourceStateRequest) (*tfprotov6.UpgradeResourceStateResponse, error) {
	if req.TypeName != typeName {
		return s.Provider.UpgradeResourceState(ctx, req)
	}
	state, err := direct.Upgrade(req.RawState, fleetType)
	if err != nil {
		return nil, err
	}
	encoded, err := direct.Encode(state, fleetType)
	return &tfprotov6.UpgradeResourceStateResponse{UpgradedState: encoded}, err
}

func (s *server) ReadResource(ctx context.Context, req *tfprotov6.ReadResourceRequest) (*tfprotov6.ReadResourceResponse, error) {
	if req.TypeName != typeName {
		return s.Provider.ReadResource(ctx, req)
	}
	return s.resource.Load().read(ctx, req)
}

func (s *server) PlanResourceChange(ctx context.Context, req *tfprotov6.PlanResourceChangeRequest) (*tfprotov6.PlanResourceChangeResponse, error) {
	if req.TypeName != typeName {
		return s.Provider.PlanResourceChange(ctx, req)
	}
	return s.resource.Load().plan(ctx, req)
}

func (s *server) ApplyResourceChange(ctx context.Context, req *tfprotov6.ApplyResourceChangeRequest) (*tfprotov6.ApplyResourceChangeResponse, error) {
	if req.TypeName != typeName {
		return s.Provider.ApplyResourceChange(ctx, req)
	}
	return s.resource.Load().apply(ctx, req)
}

func (s *server) ImportResourceState(ctx context.Context, req *tfprotov6.ImportResourceStateRequest) (*tfprotov6.ImportResourceStateResponse, error) {
	if req.TypeName != typeName {
		return s.Provider.ImportResourceState(ctx, req)
	}
	var diags diagnostics
	diags.AddError("A fleet adopts instead of importing", "List the agents and schedules in the fleet, set adopt_existing = true and apply. "+
		"Those that the server already has as configured are not written.")
	return &tfprotov6.ImportResourceStateResponse{Diagnostics: diags.proto()}, nil
}

func (s *server) MoveResourceState(ctx context.Context, req *tfprotov6.MoveResourceStateRequest) (*tfprotov6.MoveResourceStateResponse, error) {
	if req.TargetTypeName != typeName {
		return s.Provider.MoveResourceState(ctx, req)
	}
	var diags diagnostics
	diags.AddError("A resource cannot be moved into a fleet", "Let go of it with a removed block that has destroy = false, "+
		"add it to the fleet, and set adopt_existing = true there.")
	return &tfprotov6.MoveResourceStateResponse{Diagnostics: diags.proto()}, nil
}
