package fleets

import (
	"context"
	"strings"
	"sync"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"terraform-provider-agentplane/internal/finding"
	"terraform-provider-agentplane/internal/fleet"
	"terraform-provider-agentplane/internal/provider/core"
	"terraform-provider-agentplane/internal/provider/direct"
)

// resource serves all fleets of one provider configuration, during one plan or one apply.
type resource struct {
	// session is nil while Terraform only validates.
	session *core.Session

	mu sync.Mutex
	// refreshed tells a plan from the second one that Terraform makes during apply, which follows no refresh.
	refreshed bool
	// paused has the paused schedules that were seen, since the plan of a replacement is not shown the old fleet.
	paused map[string]fleet.Schedule
	// created is what new fleets have taken. Under create_before_destroy the old fleet must leave it alone.
	created fleet.Names
}

// server is the zero Server while the provider's configuration is not known.
func (r *resource) server(diags *diagnostics) (server fleet.Server, ok bool) {
	if r.session.Pending() {
		return server, true
	}
	server = fleet.Server{Client: r.session.NeedConductor(&diags.Diagnostics), Agents: r.session.Agents}
	return server, server.Client != nil
}

// validate only warns of agents and schedules. An error would end a plan before the server has been asked, and the user
// would learn of the other agents' errors in a second round. Once the provider is configured, the plan is about to say it all.
func (r *resource) validate(ctx context.Context, req *tfprotov6.ValidateResourceConfigRequest) (*tfprotov6.ValidateResourceConfigResponse, error) {
	if r.session != nil {
		return &tfprotov6.ValidateResourceConfigResponse{}, nil
	}
	arguments, err := direct.Decode(req.Config, fleetType)
	if err != nil {
		return nil, err
	}
	var diags diagnostics
	for _, attribute := range schema.Block.Attributes {
		if !attribute.Optional {
			direct.RefuseReadOnly(arguments, attribute.Name, &diags.Diagnostics)
		}
	}
	config, findings := readConfig(arguments)
	if findings = append(findings, config.Check(ctx)...); findings.Err() != nil {
		diags.AddWarning("This fleet will fail at plan", summarise(findings))
	}
	return &tfprotov6.ValidateResourceConfigResponse{Diagnostics: diags.proto()}, nil
}

func summarise(findings finding.List) string {
	details := make([]string, len(findings))
	for i, f := range findings {
		details[i] = f.Detail
	}
	return strings.Join(details, "\n")
}

func (r *resource) read(ctx context.Context, req *tfprotov6.ReadResourceRequest) (*tfprotov6.ReadResourceResponse, error) {
	var diags diagnostics
	resp := &tfprotov6.ReadResourceResponse{NewState: req.CurrentState, Private: req.Private}
	defer func() { resp.Diagnostics = diags.proto() }()

	server, ok := r.server(&diags)
	if !ok || r.session.SkipRefresh(&diags.Diagnostics) {
		return resp, nil
	}
	prior, err := load(req.CurrentState, req.Private)
	if err != nil {
		return nil, err
	}
	state, warnings, err := server.Refresh(ctx, prior.state)
	if diags.report(warnings); diags.failed("Cannot read the fleet", err) {
		return resp, nil
	}
	r.noteSeen(state, true)
	resp.NewState, resp.Private, err = store(state, prior.attributes)
	return resp, err
}

func (r *resource) noteSeen(state fleet.State, refreshed bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.refreshed = r.refreshed || refreshed; r.paused == nil {
		r.paused = map[string]fleet.Schedule{}
	}
	for name, held := range state.Schedules {
		if held.Pause != nil {
			r.paused[name] = held
		}
	}
}
