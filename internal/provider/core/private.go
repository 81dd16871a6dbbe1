package core

import (
	"context"
	"encoding/json"

	"github.com/hashicorp/terraform-plugin-framework/diag"
)

// Private is a resource's private state. The framework's own type for it is internal.
type Private interface {
	GetKey(ctx context.Context, key string) ([]byte, diag.Diagnostics)
	SetKey(ctx context.Context, key string, value []byte) diag.Diagnostics
}

// LoadPrivate gives the zero value for a key that is not there.
func LoadPrivate[T any](ctx context.Context, private Private, key string, diags *diag.Diagnostics) (value T) {
	data, problems := private.GetKey(ctx, key)
	if diags.Append(problems...); len(data) > 0 {
		Failed(diags, "Cannot read the resource's private state", json.Unmarshal(data, &value))
	}
	return value
}

// StorePrivate saves a value as JSON.
func StorePrivate[T any](ctx context.Context, private Private, key string, value T, diags *diag.Diagnostics) {
	if data, err := json.Marshal(value); !Failed(diags, "Cannot write the resource's private state", err) {
		diags.Append(private.SetKey(ctx, key, data)...)
	}
}

const generatedKey = "maybe_generated"

// NoteRefresh remembers that the configuration may have been generated from the state, from an import until a change on the server.
func NoteRefresh(ctx context.Context, private Private, importing, changed bool, diags *diag.Diagnostics) {
	if importing || changed {
		StorePrivate(ctx, private, generatedKey, importing, diags)
	}
}

// KeepGenerated lets the plan of an imported resource undo what generated configuration does to a text that holds JSON:
// Terraform writes it as a call of jsonencode, which loses its layout. That ends with the first update that has no need of it.
func KeepGenerated(ctx context.Context, private Private, restore func() (needed bool), diags *diag.Diagnostics) {
	if LoadPrivate[bool](ctx, private, generatedKey, diags) {
		StorePrivate(ctx, private, generatedKey, restore(), diags)
	}
}
