// Package direct serves calls on the plugin protocol without the framework. The framework walks every value
// several times in each call, and looks each node up from the root, which is most of a plan's time.
package direct

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"terraform-provider-agentplane/internal/provider/core"
)

// Resource is a resource of the framework whose validation, refresh and plan are served from here. The validators,
// defaults and plan modifiers of its schema would not run, and any list of objects in it must be a block.
// If it has an identity, that is the one of core.Named, and a change of name replaces it.
type Resource interface {
	resource.ResourceWithConfigure
	// Validate makes the checks that need no server. A required argument may be null.
	Validate(ctx context.Context, config core.Object, diags *diag.Diagnostics)
	// Refresh returns the new state, or nil if the object is gone.
	Refresh(ctx context.Context, state core.Object, private core.Private, diags *diag.Diagnostics) core.Object
	// Plan turns a configuration into the planned state, in place. The first is nil for a destroy, and prior for
	// a create.
	Plan(ctx context.Context, planned, prior core.Object, private core.Private, diags *diag.Diagnostics)
}

// Base is embedded by a Resource.
type Base struct{ core.Resource }

// Read is here for the framework's interface. Terraform's calls go to Refresh.
func (Base) Read(_ context.Context, _ resource.ReadRequest, resp *resource.ReadResponse) {
	resp.Diagnostics.AddError("Cannot read the resource", "The provider was started without its direct server. This is a bug in the provider.")
}
