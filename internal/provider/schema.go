package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework-validators/objectvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-agentplane/internal/provider/core"
	"terraform-provider-agentplane/internal/transport"
)

type providerModel struct {
	Conductor      *conductorModel    `tfsdk:"conductor"`
	Chidori        *chidoriModel      `tfsdk:"chidori"`
	Headers        map[string]*string `tfsdk:"headers"`
	RequestTimeout types.String       `tfsdk:"request_timeout"`
	MaxRetries     types.Int64        `tfsdk:"max_retries"`
	RetryDelay     types.String       `tfsdk:"retry_delay"`
	CACertPEM      types.String       `tfsdk:"ca_cert_pem"`
	ClientCertPEM  types.String       `tfsdk:"client_cert_pem"`
	ClientKeyPEM   types.String       `tfsdk:"client_key_pem"`
}

type conductorModel struct {
	ServerURL  types.String `tfsdk:"server_url"`
	AuthKey    types.String `tfsdk:"auth_key"`
	AuthSecret types.String `tfsdk:"auth_secret"`
	AuthToken  types.String `tfsdk:"auth_token"`
}

type chidoriModel struct {
	ServerURL types.String `tfsdk:"server_url"`
	APIKey    types.String `tfsdk:"api_key"`
}

func (p *agentplane) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	duration := core.Parses("duration", parseDuration)
	serverURL := core.Parses("server URL", transport.ParseBaseURL)

	resp.Schema = schema.Schema{
		MarkdownDescription: "Puts AI agents under plan and apply: deployments and cron schedules on Conductor, and runs, " +
			"token usage and replay checks on Conductor and Chidori.",
		Attributes: map[string]schema.Attribute{
			"headers": schema.MapAttribute{
				ElementType: types.StringType, Optional: true, Sensitive: true,
				MarkdownDescription: "Extra headers for every request, such as a gateway's key. They win over the provider's own.",
			},
			"request_timeout": text("Limit on each attempt at a request, such as `90s`; `0` for none. "+
				"Defaults to `60s` for Conductor and `300s` for Chidori.", duration),
			"max_retries": schema.Int64Attribute{
				Optional: true, Validators: []validator.Int64{int64validator.Between(0, 100)},
				MarkdownDescription: "How often a request that is safe to repeat is sent again after a lost connection, " +
					"a timeout (twice at most), 429, 502, 503 or 504. Defaults to `8`.",
			},
			"retry_delay": text("Wait before the first retry, doubling up to 10 seconds. A server's `Retry-After` wins, up to a minute. "+
				"Defaults to `50ms`.", duration),
			"ca_cert_pem": text("PEM certificates of a private CA, trusted beside the system's."),
			"client_cert_pem": text("PEM client certificate, for a server that asks for one.",
				stringvalidator.AlsoRequires(path.MatchRoot("client_key_pem"))),
			"client_key_pem": secret("PEM private key of `client_cert_pem`.",
				stringvalidator.AlsoRequires(path.MatchRoot("client_cert_pem"))),
		},
		Blocks: map[string]schema.Block{
			"conductor": schema.SingleNestedBlock{
				MarkdownDescription: "Use a Conductor server. This is the default when neither block is given.",
				Attributes: map[string]schema.Attribute{
					"server_url":  text("The server's URL, with or without `/api`. Defaults to `CONDUCTOR_SERVER_URL`.", serverURL),
					"auth_key":    secret("Id of the key to mint a token with. Defaults to `CONDUCTOR_AUTH_KEY`."),
					"auth_secret": secret("Secret of that key. Defaults to `CONDUCTOR_AUTH_SECRET`."),
					"auth_token":  secret("A token to use as it is, in place of a key and secret. Defaults to `CONDUCTOR_AUTH_TOKEN`."),
				},
			},
			"chidori": schema.SingleNestedBlock{
				MarkdownDescription: "Use a Chidori server. For both servers, configure the provider twice, with an `alias`.",
				Validators:          []validator.Object{objectvalidator.ConflictsWith(path.MatchRoot("conductor"))},
				Attributes: map[string]schema.Attribute{
					"server_url": text("The server's URL. Defaults to `CHIDORI_SERVER_URL`.", serverURL),
					"api_key":    secret("The server's bearer key. Defaults to `CHIDORI_API_KEY`."),
				},
			},
		},
	}
}

func text(description string, validators ...validator.String) schema.StringAttribute {
	return schema.StringAttribute{Optional: true, MarkdownDescription: description, Validators: validators}
}

func secret(description string, validators ...validator.String) schema.StringAttribute {
	attribute := text(description, validators...)
	attribute.Sensitive = true
	return attribute
}
