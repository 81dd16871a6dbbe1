package direct

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-agentplane/internal/provider/core"
)

// Provider is all of the protocol that this provider serves.
type Provider interface {
	tfprotov6.ProviderServer
	tfprotov6.ListResourceServer
	tfprotov6.ActionServer
}

// Decode returns nil for an object that does not exist.
func Decode(encoded *tfprotov6.DynamicValue, t tftypes.Type) (core.Object, error) {
	value, err := encoded.Unmarshal(t)
	if err != nil || value.IsNull() {
		return nil, err
	}
	return core.Attributes(value), nil
}

// Encode is the reverse of Decode.
func Encode(object core.Object, t tftypes.Type) (*tfprotov6.DynamicValue, error) {
	value := tftypes.NewValue(t, nil)
	if object != nil {
		value = object.Value(t)
	}
	encoded, err := tfprotov6.NewDynamicValue(t, value)
	return &encoded, err
}

// Upgrade reads a state of the current schema version. Attributes that were added since are null.
func Upgrade(raw *tfprotov6.RawState, t tftypes.Type) (core.Object, error) {
	value, err := raw.UnmarshalWithOpts(t, tfprotov6.UnmarshalOpts{ValueFromJSONOpts: tftypes.ValueFromJSONOpts{IgnoreUndefinedAttributes: true}})
	if err != nil {
		return nil, fmt.Errorf("reading the saved state: %w", err)
	}
	return core.Attributes(value), nil
}

// RefuseReadOnly adds an error if a configuration sets the named attribute. Terraform leaves that to the provider.
func RefuseReadOnly(config core.Object, name string, diags *diag.Diagnostics) {
	if !config[name].IsNull() {
		diags.AddAttributeError(path.Root(name), "Read-only attribute", name+" is set by the provider, and a value here would have no effect. Remove it.")
	}
}

// Diagnostics converts the framework's diagnostics.
func Diagnostics(diags diag.Diagnostics) []*tfprotov6.Diagnostic {
	converted := make([]*tfprotov6.Diagnostic, len(diags))
	for i, d := range diags {
		converted[i] = &tfprotov6.Diagnostic{Severity: tfprotov6.DiagnosticSeverityError, Summary: d.Summary(), Detail: d.Detail()}
		if d.Severity() == diag.SeverityWarning {
			converted[i].Severity = tfprotov6.DiagnosticSeverityWarning
		}
		if located, ok := d.(diag.DiagnosticWithPath); ok {
			converted[i].Attribute = attributePath(located.Path())
		}
	}
	return converted
}

func attributePath(p path.Path) *tftypes.AttributePath {
	converted := tftypes.NewAttributePath()
	for _, step := range p.Steps() {
		switch step := step.(type) {
		case path.PathStepAttributeName:
			converted = converted.WithAttributeName(string(step))
		case path.PathStepElementKeyInt:
			converted = converted.WithElementKeyInt(int(step))
		case path.PathStepElementKeyString:
			converted = converted.WithElementKeyString(string(step))
		}
	}
	return converted
}

// private is private state in the framework's encoding, since the framework serves the same resources' applies.
type private map[string][]byte

func decodePrivate(encoded []byte) (private, error) {
	p := private{}
	if len(encoded) == 0 {
		return p, nil
	}
	return p, json.Unmarshal(encoded, &p)
}

func (p private) GetKey(_ context.Context, key string) ([]byte, diag.Diagnostics) { return p[key], nil }

func (p private) SetKey(_ context.Context, key string, value []byte) diag.Diagnostics {
	p[key] = value
	return nil
}
