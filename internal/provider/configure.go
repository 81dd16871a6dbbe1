package provider

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"golang.org/x/net/http/httpguts"

	"terraform-provider-agentplane/internal/agent"
	"terraform-provider-agentplane/internal/chidori"
	"terraform-provider-agentplane/internal/conductor"
	"terraform-provider-agentplane/internal/provider/core"
	"terraform-provider-agentplane/internal/transport"
)

const (
	defaultConductorTimeout = time.Minute
	defaultChidoriTimeout   = 5 * time.Minute
	defaultMaxRetries       = 8
	defaultRetryDelay       = 50 * time.Millisecond
)

func (p *agentplane) Configure(ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	session := &core.Session{}
	resp.ResourceData, resp.DataSourceData, resp.ActionData, resp.ListResourceData = session, session, session, session

	// The environment must not stand in for an unknown value: the plan would be made against another server.
	if !req.Config.Raw.IsFullyKnown() {
		if session.Deferred = req.ClientCapabilities.DeferralAllowed; session.Deferred {
			resp.Deferred = &provider.Deferred{Reason: provider.DeferredReasonProviderConfigUnknown}
		}
		return
	}
	var model providerModel
	if resp.Diagnostics.Append(req.Config.Get(ctx, &model)...); resp.Diagnostics.HasError() {
		return
	}
	userAgent := fmt.Sprintf("terraform-provider-agentplane/%s Terraform/%s", p.version, req.TerraformVersion)
	var err error
	if model.Chidori != nil {
		session.Chidori, err = model.chidoriClient(userAgent)
	} else {
		session.Conductor, err = model.conductorClient(userAgent)
		session.Agents = agent.NewDeployer(session.Conductor)
	}
	core.Failed(&resp.Diagnostics, "Invalid provider configuration", err)
}

func (m providerModel) conductorClient(userAgent string) (*conductor.Client, error) {
	var block conductorModel
	if m.Conductor != nil {
		block = *m.Conductor
	}
	serverURL := resolve(block.ServerURL, "conductor", "server_url", "CONDUCTOR_SERVER_URL")
	config, err := m.transport(serverURL, defaultConductorTimeout, userAgent)
	if err != nil {
		return nil, err
	}
	credentials, err := block.credentials()
	if err != nil {
		return nil, err
	}
	return conductor.New(config, credentials)
}

// credentials prefers a token, as the Conductor CLI does, unless only the environment has it and the
// block names a key.
func (m conductorModel) credentials() (conductor.Credentials, error) {
	token := resolve(m.AuthToken, "conductor", "auth_token", "CONDUCTOR_AUTH_TOKEN")
	key := resolve(m.AuthKey, "conductor", "auth_key", "CONDUCTOR_AUTH_KEY")
	secret := resolve(m.AuthSecret, "conductor", "auth_secret", "CONDUCTOR_AUTH_SECRET")
	blockHasKey := key.isInBlock() || secret.isInBlock()
	switch {
	case token.isInBlock() && blockHasKey:
		return conductor.Credentials{}, errors.New("the conductor block has both auth_token and a key or secret. Give only one kind")
	case token.value != "" && !blockHasKey:
		return conductor.Credentials{Token: token.value, Source: token.source}, token.checkOneLine()
	case key.value == "" && secret.value == "":
		return conductor.Credentials{}, nil
	case key.value == "":
		return conductor.Credentials{}, fmt.Errorf("a secret is set in %s, but no key. Set %s", secret.source, key.places)
	case secret.value == "":
		return conductor.Credentials{}, fmt.Errorf("a key is set in %s, but no secret. Set %s", key.source, secret.places)
	}
	return conductor.Credentials{Key: key.value, Secret: secret.value, Source: key.source + " and " + secret.source}, nil
}

func (m providerModel) chidoriClient(userAgent string) (*chidori.Client, error) {
	serverURL := resolve(m.Chidori.ServerURL, "chidori", "server_url", "CHIDORI_SERVER_URL")
	config, err := m.transport(serverURL, defaultChidoriTimeout, userAgent)
	if err != nil {
		return nil, err
	}
	key := resolve(m.Chidori.APIKey, "chidori", "api_key", "CHIDORI_API_KEY")
	if err := key.checkOneLine(); err != nil {
		return nil, err
	}
	return chidori.New(config, chidori.Credentials{APIKey: key.value, Source: key.source})
}

func (m providerModel) transport(serverURL setting, timeout time.Duration, userAgent string) (config transport.Config, err error) {
	config = transport.Config{
		UserAgent:     userAgent,
		Headers:       map[string]string{},
		MaxRetries:    defaultMaxRetries,
		CACertPEM:     trim(m.CACertPEM.ValueString()),
		ClientCertPEM: trim(m.ClientCertPEM.ValueString()),
		ClientKeyPEM:  trim(m.ClientKeyPEM.ValueString()),
	}
	for name, value := range m.Headers {
		if value != nil {
			config.Headers[name] = trim(*value)
		}
	}
	if !m.MaxRetries.IsNull() {
		config.MaxRetries = int(m.MaxRetries.ValueInt64())
	}
	if serverURL.value == "" {
		return config, fmt.Errorf("no server is named. Set %s", serverURL.places)
	}
	if config.BaseURL, err = transport.ParseBaseURL(serverURL.value); err != nil {
		return config, fmt.Errorf("the server URL from %s cannot be used: %w", serverURL.source, err)
	}
	if config.Timeout, err = durationOr(m.RequestTimeout, timeout); err != nil {
		return config, err
	}
	config.RetryDelay, err = durationOr(m.RetryDelay, defaultRetryDelay)
	return config, err
}

// setting is a value that the provider block or the environment can give.
type setting struct {
	value string
	// source is where the value came from, and empty if there is none; places is where it can be set.
	source, places string
	configured     bool
}

// isInBlock passes over "", which is what a module's unset variable often holds.
func (s setting) isInBlock() bool { return s.configured && s.value != "" }

// resolve lets the block beat the environment.
func resolve(configured types.String, block, argument, variable string) setting {
	inBlock, inEnvironment := argument+" in the "+block+" block", "the environment variable "+variable
	s := setting{value: configured.ValueString(), source: inBlock, places: inBlock + ", or " + inEnvironment, configured: !configured.IsNull()}
	if configured.IsNull() {
		s.value, s.source = os.Getenv(variable), inEnvironment
	}
	if s.value = trim(s.value); s.value == "" {
		s.source = ""
	}
	return s
}

// trim drops what file() leaves around a value: a byte order mark, and the end of the line.
func trim(text string) string {
	return strings.TrimSpace(strings.TrimPrefix(text, "\uFEFF"))
}

// checkOneLine is for a value that is sent as a header.
func (s setting) checkOneLine() error {
	if !httpguts.ValidHeaderFieldValue(s.value) {
		return fmt.Errorf("the value of %s has a line break or another control character in it. Give it on one line", s.source)
	}
	return nil
}

func durationOr(configured types.String, fallback time.Duration) (time.Duration, error) {
	if configured.IsNull() {
		return fallback, nil
	}
	return parseDuration(configured.ValueString())
}

func parseDuration(text string) (time.Duration, error) {
	duration, err := time.ParseDuration(strings.TrimSpace(text))
	if err != nil || duration < 0 {
		return 0, fmt.Errorf(`%q is not a length of time with a unit, such as "500ms", "30s" or "5m"`, text)
	}
	return duration, nil
}
