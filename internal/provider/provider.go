// Package provider assembles the Terraform provider from its subjects' packages.
package provider

import (
	"context"
	"sync/atomic"

	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"terraform-provider-agentplane/internal/provider/agents"
	"terraform-provider-agentplane/internal/provider/core"
	"terraform-provider-agentplane/internal/provider/direct"
	"terraform-provider-agentplane/internal/provider/executions"
	"terraform-provider-agentplane/internal/provider/fleets"
	"terraform-provider-agentplane/internal/provider/replays"
	"terraform-provider-agentplane/internal/provider/schedules"
)

// Address is the provider's source address.
const Address = "terraform.local/local/agentplane"

// Server returns a factory for the provider's protocol server.
func Server(version string) func() tfprotov6.ProviderServer {
	p := &agentplane{version: version}
	for _, subject := range []core.Types{agents.Types(), schedules.Types(), executions.Types(), replays.Types()} {
		p.types.Resources = append(p.types.Resources, subject.Resources...)
		p.types.DataSources = append(p.types.DataSources, subject.DataSources...)
		p.types.ListResources = append(p.types.ListResources, subject.ListResources...)
		p.types.Actions = append(p.types.Actions, subject.Actions...)
		p.types.Functions = append(p.types.Functions, subject.Functions...)
	}
	return func() tfprotov6.ProviderServer {
		shared := &sessionSharer{agentplane: p}
		framework, _ := providerserver.NewProtocol6(shared)().(direct.Provider)
		session := shared.session.Load
		return direct.Deferring(fleets.AddTo(direct.Serve(framework, p.types.Resources, session), session), session)
	}
}

// sessionSharer keeps the session for what is served outside the framework.
type sessionSharer struct {
	*agentplane
	session atomic.Pointer[core.Session]
}

func (s *sessionSharer) Configure(ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	s.agentplane.Configure(ctx, req, resp)
	session, _ := resp.ResourceData.(*core.Session)
	s.session.Store(session)
}

type agentplane struct {
	version string
	types   core.Types
}

var (
	_ provider.ProviderWithActions       = (*agentplane)(nil)
	_ provider.ProviderWithFunctions     = (*agentplane)(nil)
	_ provider.ProviderWithListResources = (*agentplane)(nil)
)

func (p *agentplane) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName, resp.Version = core.ProviderName, p.version
}

func (p *agentplane) Resources(context.Context) []func() resource.Resource {
	return p.types.Resources
}

func (p *agentplane) DataSources(context.Context) []func() datasource.DataSource {
	return p.types.DataSources
}

func (p *agentplane) ListResources(context.Context) []func() list.ListResource {
	return p.types.ListResources
}

func (p *agentplane) Actions(context.Context) []func() action.Action {
	return p.types.Actions
}

func (p *agentplane) Functions(context.Context) []func() function.Function {
	return p.types.Functions
}
