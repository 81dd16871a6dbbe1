package direct

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-agentplane/internal/provider/core"
)

const nameAttribute = "name"

var identityType = tftypes.Object{AttributeTypes: map[string]tftypes.Type{nameAttribute: tftypes.String}}

type server struct {
	Provider
	session func() *core.Session
	kinds   map[string]kind
}

type kind struct {
	create func() resource.Resource
	named  bool
	layout func() layout
}

// layout is what the schema says. It is built only for the types that are in use.
type layout struct {
	valueType tftypes.Type
	readOnly  []string
}

func layoutOf(ctx context.Context, r Resource) layout {
	var resp resource.SchemaResponse
	r.Schema(ctx, resource.SchemaRequest{}, &resp)
	l := layout{valueType: resp.Schema.Type().TerraformType(ctx)}
	for name, attribute := range resp.Schema.Attributes {
		if attribute.IsComputed() && !attribute.IsOptional() {
			l.readOnly = append(l.readOnly, name)
		}
	}
	return l
}

// Serve takes over from the provider for those of its resources that are a Resource. The function returns the
// session that the provider was last configured with.
func Serve(provider Provider, resources []func() resource.Resource, session func() *core.Session) Provider {
	s := &server{Provider: provider, session: session, kinds: map[string]kind{}}
	ctx := context.Background()
	for _, create := range resources {
		if r, ok := create().(Resource); ok {
			var metadata resource.MetadataResponse
			r.Metadata(ctx, resource.MetadataRequest{ProviderTypeName: core.ProviderName}, &metadata)
			_, named := r.(resource.ResourceWithIdentity)
			s.kinds[metadata.TypeName] = kind{create: create, named: named, layout: sync.OnceValue(func() layout { return layoutOf(ctx, r) })}
		}
	}
	return s
}

func (s *server) configured(ctx context.Context, k kind) Resource {
	r, _ := k.create().(Resource)
	r.Configure(ctx, resource.ConfigureRequest{ProviderData: s.session()}, &resource.ConfigureResponse{})
	return r
}

func (s *server) ValidateResourceConfig(ctx context.Context, req *tfprotov6.ValidateResourceConfigRequest) (*tfprotov6.ValidateResourceConfigResponse, error) {
	k, ours := s.kinds[req.TypeName]
	if !ours {
		return s.Provider.ValidateResourceConfig(ctx, req)
	}
	config, err := Decode(req.Config, k.layout().valueType)
	if err != nil {
		return nil, err
	}
	var diags diag.Diagnostics
	for _, name := range k.layout().readOnly {
		RefuseReadOnly(config, name, &diags)
	}
	s.configured(ctx, k).Validate(ctx, config, &diags)
	return &tfprotov6.ValidateResourceConfigResponse{Diagnostics: Diagnostics(diags)}, nil
}

func (s *server) UpgradeResourceState(ctx context.Context, req *tfprotov6.UpgradeResourceStateRequest) (*tfprotov6.UpgradeResourceStateResponse, error) {
	k, ours := s.kinds[req.TypeName]
	if !ours {
		return s.Provider.UpgradeResourceState(ctx, req)
	}
	state, err := Upgrade(req.RawState, k.layout().valueType)
	if err != nil {
		return nil, err
	}
	encoded, err := k.encode(state)
	return &tfprotov6.UpgradeResourceStateResponse{UpgradedState: encoded}, err
}

func (s *server) ReadResource(ctx context.Context, req *tfprotov6.ReadResourceRequest) (*tfprotov6.ReadResourceResponse, error) {
	k, ours := s.kinds[req.TypeName]
	if !ours {
		return s.Provider.ReadResource(ctx, req)
	}
	state, stateErr := Decode(req.CurrentState, k.layout().valueType)
	private, privateErr := decodePrivate(req.Private)
	if err := errors.Join(stateErr, privateErr); err != nil {
		return nil, err
	}
	resp := &tfprotov6.ReadResourceResponse{NewState: req.CurrentState}
	var identityErr error
	if k.named {
		// OpenTofu wants an identity even for an object that is gone.
		resp.NewIdentity = &tfprotov6.ResourceIdentityData{}
		resp.NewIdentity.IdentityData, identityErr = Encode(core.Object{nameAttribute: state[nameAttribute]}, identityType)
	}
	var diags diag.Diagnostics
	if refreshed := s.configured(ctx, k).Refresh(ctx, maps.Clone(state), private, &diags); !isCopy(refreshed, state) {
		resp.NewState, stateErr = k.encode(refreshed)
	}
	resp.Diagnostics = Diagnostics(diags)
	resp.Private, privateErr = json.Marshal(private)
	return resp, errors.Join(identityErr, stateErr, privateErr)
}

func (s *server) PlanResourceChange(ctx context.Context, req *tfprotov6.PlanResourceChangeRequest) (*tfprotov6.PlanResourceChangeResponse, error) {
	k, ours := s.kinds[req.TypeName]
	if !ours {
		return s.Provider.PlanResourceChange(ctx, req)
	}
	planned, configErr := Decode(req.Config, k.layout().valueType)
	prior, stateErr := Decode(req.PriorState, k.layout().valueType)
	private, privateErr := decodePrivate(req.PriorPrivate)
	if err := errors.Join(configErr, stateErr, privateErr); err != nil {
		return nil, err
	}
	var diags diag.Diagnostics
	s.configured(ctx, k).Plan(ctx, planned, prior, private, &diags)

	resp := &tfprotov6.PlanResourceChangeResponse{PlannedState: req.PriorState, Diagnostics: Diagnostics(diags)}
	if k.named && planned != nil && prior != nil {
		if resp.PlannedIdentity = req.PriorIdentity; !planned[nameAttribute].Equal(prior[nameAttribute]) {
			resp.RequiresReplace = []*tftypes.AttributePath{attributePath(path.Root(nameAttribute))}
		}
	}
	if !isCopy(planned, prior) {
		resp.PlannedState, stateErr = k.encode(planned)
	}
	resp.PlannedPrivate, privateErr = json.Marshal(private)
	return resp, errors.Join(stateErr, privateErr)
}

// isCopy spares the encoding of a state that has not changed. Unlike Value.Equal, it does not look into what the two share.
func isCopy(a, b core.Object) bool { return reflect.DeepEqual(a, b) }

func (k kind) encode(object core.Object) (*tfprotov6.DynamicValue, error) {
	fillBlocks(object)
	return Encode(object, k.layout().valueType)
}
