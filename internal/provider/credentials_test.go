package provider_test

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
)

const mint = "POST /api/token"

func keyAndSecret(key, secret string) string {
	return fmt.Sprintf("auth_key = %q\nauth_secret = %q", key, secret)
}

func TestAccOneRenewalServesAllResources(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.deployBase()
	proxy := s.proxy()
	gate := proxy.RequireToken()
	var saves atomic.Int32
	proxy.Intercept("POST /api/scheduler/schedules", func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if saves.Add(1) == 100 {
			gate.Expire()
		}
		server.ServeHTTP(w, r)
	})
	ws := s.workspace(providerBlock(proxy.URL, keyAndSecret(gate.Key, gate.Secret), "") + `
resource "agentplane_schedule" "many" {
  count  = 200
  name   = "PREFIX_${count.index}"
  agent  = "PREFIX_base"
  cron   = "0 0 29 2 *"
  prompt = "Report."
}`)
	ws.Must("plan", "-out=tfplan")
	proxy.Forget()
	ws.Apply("tfplan")

	expectCount(t, "mints", proxy.Count(mint), 2)
	expectCount(t, "saves that reached the server", int(saves.Load()), 200)
	expectCount(t, "schedules", len(s.schedules()), 200)
}

func TestAccWhereCredentialsComeFrom(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	proxy := s.proxy()
	gate := proxy.RequireToken()
	const url, key, secret, token = "CONDUCTOR_SERVER_URL", "CONDUCTOR_AUTH_KEY", "CONDUCTOR_AUTH_SECRET", "CONDUCTOR_AUTH_TOKEN"
	decoy := s.proxy()
	block := func(arguments string) string { return providerBlock(proxy.URL, arguments, "") }
	type env = map[string]string

	ws := s.workspace("")
	for name, test := range map[string]struct {
		config    string
		env       env
		wantError string
	}{
		"the environment alone": {env: env{url: proxy.URL + "/\n", key: gate.Key, secret: "\uFEFF" + gate.Secret + "\r\n"}},
		"the block beats the environment": {
			config: block(keyAndSecret(gate.Key, gate.Secret)), env: env{url: decoy.URL, key: "wrong", secret: "wrong", token: "wrong"},
		},
		"a token beats a key":       {config: block(""), env: env{token: gate.Mint(), key: "wrong", secret: "wrong"}},
		"a token among the headers": {config: providerBlock(proxy.URL, "", `headers = { X-Authorization = "wrong" }`), wantError: "came from X-Authorization in the provider's headers"},
		"a wrong secret": {
			config: block(`auth_key = "` + gate.Key + `"`), env: env{secret: "wrong"},
			wantError: "came from auth_key in the conductor block and the environment variable " + secret,
		},
		"an empty token beside a key": {config: block(keyAndSecret(gate.Key, gate.Secret) + "\nauth_token = \"\"")},
		"an empty key beside a token": {config: block(keyAndSecret("", "") + "\nauth_token = \"" + gate.Mint() + "\"")},
		"a key and a token":           {config: block(keyAndSecret(gate.Key, gate.Secret) + "\nauth_token = \"t\""), wantError: "Give only one kind"},
		"a wrong token in the block":  {config: block(`auth_token = "wrong"`), env: env{token: gate.Mint()}, wantError: "came from auth_token in the conductor block"},
		"a token on two lines":        {config: block(""), env: env{token: "a\nb"}, wantError: token + " has a line break"},
		"no credentials":              {config: block(""), wantError: "No credentials are set"},
		"no secret":                   {config: block(""), env: env{key: gate.Key}, wantError: "but no secret. Set auth_secret in the conductor block, or the environment variable " + secret},
		"no server":                   {wantError: "Set server_url in the conductor block, or the environment variable " + url},
		"no scheme":                   {env: env{url: "localhost:8080"}, wantError: url + " cannot be used: it must be a URL that starts with http://"},
		"a duration without a unit":   {config: providerBlock(proxy.URL, "", "request_timeout = 30"), wantError: `"30" is not a length of time with a unit`},
	} {
		t.Log(name)
		for _, variable := range []string{url, key, secret, token} {
			ws.Setenv(variable, test.env[variable])
		}
		ws.Config(test.config + s.fill(oneRead))
		if result := ws.Run("plan"); test.wantError == "" {
			result.ExpectExit(0)
		} else {
			result.ExpectError(test.wantError)
		}
	}
	expectCount(t, "requests to the environment's server", decoy.Count("*"), 0)
}

// everyType has one of each resource that a Conductor server serves.
const everyType = `
resource "agentplane_deployment" "it" {
  name  = "PREFIX_typed"
  model = "MODEL"
}
resource "agentplane_deployment_manifest" "it" {
  definition = "{name: PREFIX_manifest, model: MODEL}"
}
resource "agentplane_schedule" "it" {
  name   = "PREFIX_schedule"
  agent  = agentplane_deployment.it.name
  cron   = "0 0 29 2 *"
  prompt = "Report."
}
resource "agentplane_schedules_exclusive" "it" {
  agents         = [agentplane_deployment.it.name]
  schedule_names = [agentplane_schedule.it.name]
}
resource "agentplane_fleet" "it" {
  agents    = { one = "{name: PREFIX_fleet, model: MODEL}" }
  schedules = { PREFIX_fleets = { agent = "PREFIX_fleet", cron = "0 0 29 2 *", prompt = "Report." } }
}
resource "agentplane_run" "it" {
  agent    = agentplane_deployment_manifest.it.name
  prompt   = "Hello."
  triggers = { deployed = agentplane_deployment_manifest.it.fingerprint }
}
`

func TestAccProviderConfigurationUnknownAtPlan(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	decoy := s.proxy()
	config := `
variable "generation" { default = 1 }
resource "terraform_data" "server" {
  input            = "` + s.server.URL + `"
  triggers_replace = var.generation
}
provider "agentplane" {
  conductor { server_url = terraform_data.server.output }
}` + everyType
	ws := s.workspace(config + oneRead)
	ws.Setenv("CONDUCTOR_SERVER_URL", decoy.URL)
	ws.Run("plan").ExpectError("Provider configuration is not known yet", "depends_on")

	ws.Config(s.fill(config))
	ws.Apply()
	ws.ExpectNoChanges()

	// Only terraform_data is replaced, although no resource can be read.
	ws.Apply("-var=generation=2").ExpectOutput("Drift was not checked", "1 added, 0 changed, 1 destroyed")
	ws.Must("destroy", "-auto-approve", "-var=generation=2")
	s.expectOnly()
	expectCount(t, "runs", len(s.model.Requests(t)), 1)
	expectCount(t, "requests to the environment's server", decoy.Count("*"), 0)
}
