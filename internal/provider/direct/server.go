// Package direct serves calls on the plugin protocol without the framework. The framework walks every value
// several times in each call, and looks each node up from the root, which for a large schema is most of a plan.
package direct

import (
	"context"
	"encoding/json"
	"errors"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-agentplane/internal/provider/core"
)

// Resource is a core.Named resource of the framework whose refresh and plan are served from here. The plan
// modifiers and defaults of its schema do not run, and any list of objects in it must be a block.
type Resource interface {
	resource.ResourceWithConfigure
	// Validate is what ValidateConfig calls. It must repeat any validator of the schema that looks at a value.
	Validate(config core.Object, diags *diag.Diagnostics)
	// Refresh returns the new state, or nil if the object is gone.
	Refresh(ctx context.Context, state core.Object, private core.Private, diags *diag.Diagnostics) core.Object
	// Plan turns a configuration into the planned state, in place. The first is nil for a destroy, and prior for
	// a create. A change of name is a replacement.
	Plan(ctx context.Context, planned, prior core.Object, private core.Private, diags *diag.Diagnostics)
}

const nameAttribute = "name"

var identityType = tftypes.Object{AttributeTypes: map[string]tftypes.Type{nameAttribute: tftypes.String}}

type server struct {
	Provider
	session func() *core.Session
	kinds   map[string]kind
}

type kind struct {
	create    func() resource.Resource
	valueType func() tftypes.Type
}

// Serve takes over from the provider for those of its resources that are a Resource. The function returns the
// session that the provider was last configured with.
func Serve(provider Provider, resources []func() resource.Resource, session func() *core.Session) Provider {
	s := &server{Provider: provider, session: session, kinds: map[string]kind{}}
	ctx := context.Background()
	for _, create := range resources {
		if r, ok := create().(Resource); ok {
			var metadata resource.MetadataResponse
			r.Metadata(ctx, resource.MetadataRequest{}, &metadata)
			s.kinds[metadata.TypeName] = kind{create: create, valueType: sync.OnceValue(func() tftypes.Type {
				var schema resource.SchemaResponse
				r.Schema(ctx, resource.SchemaRequest{}, &schema)
				return schema.Schema.Type().TerraformType(ctx)
			})}
		}
	}
	return s
}

func (s *server) configured(ctx context.Context, k kind) Resource {
	r, _ := k.create().(Resource)
	r.Configure(ctx, resource.ConfigureRequest{ProviderData: s.session()}, &resource.ConfigureResponse{})
	return r
}

// ValidateResourceConfig leaves each block to the framework once, before the provider is configured. Terraform
// then validates every instance again as it plans it.
func (s *server) ValidateResourceConfig(ctx context.Context, req *tfprotov6.ValidateResourceConfigRequest) (*tfprotov6.ValidateResourceConfigResponse, error) {
	k, ours := s.kinds[req.TypeName]
	if !ours || s.session() == nil {
		return s.Provider.ValidateResourceConfig(ctx, req)
	}
	config, err := Decode(req.Config, k.valueType())
	if err != nil {
		return nil, err
	}
	var diags diag.Diagnostics
	s.configured(ctx, k).Validate(config, &diags)
	return &tfprotov6.ValidateResourceConfigResponse{Diagnostics: Diagnostics(diags)}, nil
}

func (s *server) UpgradeResourceState(ctx context.Context, req *tfprotov6.UpgradeResourceStateRequest) (*tfprotov6.UpgradeResourceStateResponse, error) {
	k, ours := s.kinds[req.TypeName]
	if !ours {
		return s.Provider.UpgradeResourceState(ctx, req)
	}
	state, err := Upgrade(req.RawState, k.valueType())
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
	state, stateErr := Decode(req.CurrentState, k.valueType())
	private, privateErr := decodePrivate(req.Private)
	if err := errors.Join(stateErr, privateErr); err != nil {
		return nil, err
	}
	// OpenTofu wants an identity even for an object that is gone.
	identity, identityErr := Encode(core.Object{nameAttribute: state[nameAttribute]}, identityType)
	var diags diag.Diagnostics
	state = s.configured(ctx, k).Refresh(ctx, state, private, &diags)

	resp := &tfprotov6.ReadResourceResponse{NewIdentity: &tfprotov6.ResourceIdentityData{IdentityData: identity}, Diagnostics: Diagnostics(diags)}
	resp.NewState, stateErr = k.encode(state)
	resp.Private, privateErr = json.Marshal(private)
	return resp, errors.Join(identityErr, stateErr, privateErr)
}

func (s *server) PlanResourceChange(ctx context.Context, req *tfprotov6.PlanResourceChangeRequest) (*tfprotov6.PlanResourceChangeResponse, error) {
	k, ours := s.kinds[req.TypeName]
	if !ours {
		return s.Provider.PlanResourceChange(ctx, req)
	}
	planned, configErr := Decode(req.Config, k.valueType())
	prior, stateErr := Decode(req.PriorState, k.valueType())
	private, privateErr := decodePrivate(req.PriorPrivate)
	if err := errors.Join(configErr, stateErr, privateErr); err != nil {
		return nil, err
	}
	var diags diag.Diagnostics
	s.configured(ctx, k).Plan(ctx, planned, prior, private, &diags)

	resp := &tfprotov6.PlanResourceChangeResponse{Diagnostics: Diagnostics(diags)}
	if planned != nil && prior != nil {
		if resp.PlannedIdentity = req.PriorIdentity; !planned[nameAttribute].Equal(prior[nameAttribute]) {
			resp.RequiresReplace = []*tftypes.AttributePath{attributePath(path.Root(nameAttribute))}
		}
	}
	resp.PlannedState, stateErr = k.encode(planned)
	resp.PlannedPrivate, privateErr = json.Marshal(private)
	return resp, errors.Join(stateErr, privateErr)
}

func (k kind) encode(object core.Object) (*tfprotov6.DynamicValue, error) {
	fillBlocks(object)
	return Encode(object, k.valueType())
}

// fillBlocks makes each null list of blocks an empty one, as Terraform demands, and reports whether there was any.
func fillBlocks(object core.Object) (changed bool) {
	for name, value := range object {
		if filled, ok := withBlocksFilled(value); ok {
			object[name], changed = filled, true
		}
	}
	return changed
}

func withBlocksFilled(value tftypes.Value) (_ tftypes.Value, changed bool) {
	switch t := value.Type().(type) {
	case tftypes.Object:
		if object := core.Attributes(value); fillBlocks(object) {
			return object.Value(t), true
		}
	case tftypes.List:
		if _, ofBlocks := t.ElementType.(tftypes.Object); !ofBlocks {
			break
		}
		blocks := []tftypes.Value{}
		for _, block := range core.Plain[[]tftypes.Value](value) {
			filled, ok := withBlocksFilled(block)
			blocks, changed = append(blocks, filled), changed || ok
		}
		if changed || value.IsNull() {
			return tftypes.NewValue(t, blocks), true
		}
	}
	return value, false
}
