package provider_test

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-agentplane/internal/provider"
	"terraform-provider-agentplane/internal/provider/core"
	"terraform-provider-agentplane/internal/provider/direct"
	"terraform-provider-agentplane/internal/testenv"
)

// Released CLIs never allow a deferral, so this test speaks the protocol.
func TestAnUnknownConfigurationDefersEveryResource(t *testing.T) {
	t.Parallel()
	server := provider.Server("test")()
	schemas, err := server.GetProviderSchema(t.Context(), &tfprotov6.GetProviderSchemaRequest{})
	testenv.Check(t, err)
	unknown := func(schema *tfprotov6.Schema) *tfprotov6.DynamicValue {
		object := core.Object{}
		objectType, _ := schema.ValueType().(tftypes.Object)
		for name, attributeType := range objectType.AttributeTypes {
			object[name] = core.Unknown(attributeType)
		}
		encoded, err := direct.Encode(object, objectType)
		testenv.Check(t, err)
		return encoded
	}
	_, err = server.ConfigureProvider(t.Context(), &tfprotov6.ConfigureProviderRequest{
		Config: unknown(schemas.Provider), ClientCapabilities: &tfprotov6.ConfigureProviderClientCapabilities{DeferralAllowed: true},
	})
	testenv.Check(t, err)

	for name, schema := range schemas.ResourceSchemas {
		absent, err := direct.Encode(nil, schema.ValueType())
		testenv.Check(t, err)
		read, err := server.ReadResource(t.Context(), &tfprotov6.ReadResourceRequest{TypeName: name, CurrentState: absent})
		testenv.Check(t, err)
		plan, err := server.PlanResourceChange(t.Context(), &tfprotov6.PlanResourceChangeRequest{
			TypeName: name, PriorState: absent, Config: unknown(schema), ProposedNewState: unknown(schema),
		})
		if testenv.Check(t, err); read.Deferred == nil || plan.Deferred == nil {
			t.Errorf("%s: the refresh is deferred for %v, and the plan for %v", name, read.Deferred, plan.Deferred)
		}
	}
}
