package provider_test

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"terraform-provider-agentplane/internal/testenv"
)

// fault is one way in which a request can fail, and what the error must then say.
type fault struct {
	hook        testenv.Hook
	cause, next string
}

const (
	checkURL         = "Check server_url"
	checkServer      = "Check that the server is running"
	checkCredentials = "Set auth_key and auth_secret"
	tryLater         = "Try again later"
)

var faults = map[string]fault{
	"reset":     {testenv.ResetConnection(), "failed", checkServer},
	"hang":      {testenv.Hang(), "within the timeout", "raise request_timeout"},
	"truncated": {testenv.TruncateBody(), "closed before the reply was complete", checkServer},
	"s429":      {testenv.Respond(429, "", "Retry-After", "0"), "429 Too Many Requests", tryLater},
	"s502":      {testenv.HTMLPage(502), "502 Bad Gateway", tryLater},
	"s503":      {testenv.Respond(503, "no healthy upstream"), "503 Service Unavailable", tryLater},
	"s504":      {testenv.Respond(504, ""), "504 Gateway Timeout", tryLater},
	"page200":   {testenv.HTMLPage(200), "web page", checkURL},
	"page404":   {testenv.HTMLPage(404), "404 Not Found", checkURL},
	"s401":      {testenv.Respond(401, ""), "401 Unauthorized", checkCredentials},
	"s403":      {testenv.Respond(403, `{"message":"Denied"}`), "403 Forbidden", checkCredentials},
	"endless":   {testenv.EndlessBody(), "larger than the limit", checkURL},
}

// writes are the requests that change the server.
var writes = []string{"POST /api/agent/deploy", "POST /api/scheduler/schedules", "DELETE *"}

// faultyModule has one of each resource that Conductor serves, none waiting for another.
const faultyModule = `
variable "name" {}
variable "text" {}

resource "agentplane_deployment" "it" {
  name         = "${var.name}_typed"
  model        = "MODEL"
  instructions = var.text
}
resource "agentplane_deployment_manifest" "it" {
  definition = jsonencode({ name = "${var.name}_manifest", model = "MODEL", instructions = var.text })
}
resource "agentplane_schedule" "it" {
  name   = "${var.name}_schedule"
  agent  = "PREFIX_base"
  cron   = "0 0 29 2 *"
  prompt = var.text
}
resource "agentplane_fleet" "it" {
  agents    = { one = jsonencode({ name = "${var.name}_fleet", model = "MODEL", instructions = var.text }) }
  schedules = { "${var.name}_fleets" = { agent = "PREFIX_base", cron = "0 0 29 2 *", prompt = var.text } }
}
resource "agentplane_run" "it" {
  count  = var.text == "Run." ? 1 : 0
  agent  = "PREFIX_base"
  prompt = var.text
}
resource "agentplane_schedules_exclusive" "it" {
  agents         = ["${var.name}_none"]
  schedule_names = []
}
`

// writers counts the resources of faultyModule that keep an object on the server.
const writers = 4

// faultMatrix gives each fault a proxy, a provider and a module, so that one command tries them all.
type faultMatrix struct {
	*scene
	ws      *testenv.Workspace
	faults  map[string]fault
	proxies map[string]*testenv.Proxy
}

func newFaultMatrix(s *scene, faults map[string]fault) faultMatrix {
	s.t.Helper()
	s.deployBase()
	m := faultMatrix{scene: s, ws: s.workspace(""), faults: faults, proxies: map[string]*testenv.Proxy{}}
	var config strings.Builder
	config.WriteString("variable \"text\" { default = \"One.\" }\nvariable \"hang_timeout\" { default = \"60s\" }\n")
	for name := range faults {
		m.proxies[name] = s.proxy()
		arguments := fmt.Sprintf("alias = %q\nmax_retries = 1\nretry_delay = \"1ms\"\n", name)
		if name == "hang" {
			arguments += "request_timeout = var.hang_timeout"
		}
		config.WriteString(providerBlock(m.proxies[name].URL, "", arguments))
		fmt.Fprintf(&config, `module %[1]q {
  source    = "./faulty"
  providers = { agentplane = agentplane.%[1]s }
  name      = "PREFIX_%[1]s"
  text      = var.text
}
`, name)
	}
	m.ws.Write("faulty/main.tf", testenv.RequiredProviders+s.fill(faultyModule))
	m.ws.Config(s.fill(config.String()))
	m.ws.Must("get")
	return m
}

// run runs a command while each proxy has its fault on the matching requests, and returns the errors.
func (m faultMatrix) run(patterns []string, when func(testenv.Hook) testenv.Hook, args ...string) []string {
	m.t.Helper()
	for name, proxy := range m.proxies {
		for _, pattern := range patterns {
			defer proxy.Intercept(pattern, when(m.faults[name].hook))()
		}
	}
	return errorsOf(m.t, m.ws.Run(append(args, "-json", "-auto-approve", "-parallelism=30", "-var=hang_timeout=2s")...))
}

func beforeServer(hook testenv.Hook) testenv.Hook { return hook }

// expectExplained wants so many errors under each fault, all with the URL, the cause and the next step.
func (m faultMatrix) expectExplained(errors []string, atLeast int) {
	m.t.Helper()
	for name, fault := range m.faults {
		explained := 0
		for _, text := range errors {
			if !strings.Contains(text, m.proxies[name].URL+"/") {
				continue
			}
			if explained++; !containsAll(text, fault.cause, fault.next) {
				m.t.Errorf("under %s an error lacks %q or %q: %s", name, fault.cause, fault.next, text)
			}
		}
		if explained < atLeast {
			m.t.Errorf("under %s %d errors name the URL, want %d", name, explained, atLeast)
		}
	}
}

func (m faultMatrix) addresses() []string {
	m.t.Helper()
	return strings.Fields(m.ws.Must("state", "list").Stdout)
}

func TestAccLastingFaultsDropNothingFromState(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	elsewhere := func(server testenv.Conductor, base string) testenv.Hook {
		proxy := testenv.NewProxy(t, server.URL)
		return func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
			r.URL.Path = base + r.URL.Path
			proxy.ServeHTTP(w, r)
		}
	}
	bare := testenv.StartConductor(t, testenv.ConductorOptions{Properties: map[string]string{
		"conductor.integrations.ai.enabled": "false", "conductor.scheduler.enabled": "false",
	}})
	lasting := maps.Clone(faults)
	// The server would act on a delete before its answer is cut short.
	lasting["truncated"] = fault{testenv.Respond(200, "[", "Content-Length", "2"), faults["truncated"].cause, checkServer}
	lasting["wrong_path"] = fault{elsewhere(s.server, "/wrong"), "no such route", "Check the path in server_url"}
	lasting["features_off"] = fault{elsewhere(bare, ""), "no such route", "conductor.scheduler.enabled"}
	m := newFaultMatrix(s, lasting)
	m.ws.Apply()
	before, all := m.addresses(), []string{"/api/*"}

	m.expectExplained(m.run(all, beforeServer, "apply", "-refresh-only"), writers+1)
	expectSame(t, "state after a failed refresh", before, m.addresses())

	m.expectExplained(m.run(append(writes, "/api/agent/start"), beforeServer, "apply", "-var=text=Run."), writers+1)
	m.ws.ExpectNoChanges()

	m.expectExplained(m.run(all, beforeServer, "destroy", "-refresh=false"), writers)
	// Destroying this one asks the server nothing.
	before = slices.DeleteFunc(before, func(address string) bool { return strings.Contains(address, "agentplane_schedules_exclusive") })
	expectSame(t, "state after a failed destroy", before, m.addresses())
}

func TestAccTheNextApplyMendsWhatALostReplyLeft(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	m := newFaultMatrix(s, faults)
	m.run(writes, testenv.AfterServer, "apply")
	m.ws.Apply()
	m.ws.ExpectNoChanges()

	m.run(writes, testenv.AfterServer, "apply", "-var=text=Two.")
	m.ws.Apply()
	for name, schedule := range s.schedules() {
		if prompt := schedule.StartWorkflowRequest.Input.Prompt; prompt != "One." {
			t.Errorf("%s has the prompt %q after the change was taken back", name, prompt)
		}
	}
	for _, name := range s.agents() {
		if stored := s.server.Must(t, http.MethodGet, "/agent/"+name, "").Body; strings.Contains(stored, "Two.") {
			t.Errorf("after the change was taken back, the server has %s", stored)
		}
	}

	m.run(writes, testenv.AfterServer, "destroy")
	m.ws.Destroy()
	s.expectOnly(s.prefix + "_base")
}
