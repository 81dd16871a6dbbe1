package core

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
)

// Named is embedded by resources that the server knows by their name attribute. It gives them an
// identity, and import by name or by identity.
type Named struct{}

// IdentitySchema implements resource.ResourceWithIdentity.
func (Named) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema = identityschema.Schema{Attributes: map[string]identityschema.Attribute{
		"name": identityschema.StringAttribute{RequiredForImport: true, Description: "The name on the server."},
	}}
}

// ImportState implements resource.ResourceWithImportState. Read fills in the rest.
func (Named) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	resource.ImportStatePassthroughWithIdentity(ctx, path.Root("name"), path.Root("name"), req, resp)
}

// SetIdentity must come before any return from Read, or OpenTofu turns a deleted object into an error.
func SetIdentity(ctx context.Context, identity *tfsdk.ResourceIdentity, name string) diag.Diagnostics {
	return identity.SetAttribute(ctx, path.Root("name"), name)
}
