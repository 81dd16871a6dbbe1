package provider_test

import (
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"terraform-provider-agentplane/internal/testenv"
)

const (
	headerMarker  = "marker-of-the-providers-header"
	toolMarker    = "marker-of-the-tools-header"
	rotatedMarker = "marker-of-a-header-set-by-hand"
	inputMarker   = "marker-of-someone-elses-input"
)

const secretsConfig = `
variable "secret" { ephemeral = true }
variable "header" { ephemeral = true }
variable "tool_header" {}
variable "foreign_run" {}
variable "instructions" { default = "Help." }

resource "agentplane_deployment" "it" {
  name         = "PREFIX_agent"
  model        = "MODEL"
  instructions = var.instructions
  tool {
    name        = "lookup"
    description = "Look up an order."
    http {
      url               = "http://127.0.0.1:1/orders"
      sensitive_headers = { X-Shop = "Bearer ${var.tool_header}" }
    }
  }
}
data "agentplane_execution" "foreign" { id = var.foreign_run }
data "agentplane_executions" "all" { agents = ["PREFIX_base"] }
data "agentplane_token_usage" "all" { execution_ids = [var.foreign_run] }

# A plan prints every attribute of a value that it is given, unless that is sensitive.
resource "terraform_data" "shown" {
  triggers_replace = [data.agentplane_execution.foreign, data.agentplane_executions.all, data.agentplane_token_usage.all]
}
`

// echo refuses a request and quotes all of it, and whatever else the server knows.
func echo(t *testing.T, status int, known string) testenv.Hook {
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		body, _ := io.ReadAll(r.Body)
		message := fmt.Sprintf("ECHO %s %v %s", known, r.Header, body)
		testenv.Respond(status, testenv.JSON(t, map[string]string{"message": message}))(w, r, server)
	}
}

func TestAccSecretsAreNeverShown(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	foreignRun := s.server.Start(t, s.deployBase(), inputMarker)
	s.server.Await(t, foreignRun)
	proxy := s.proxy()
	gate := proxy.RequireToken()
	ws := s.workspace(providerBlock(proxy.URL, "auth_secret = var.secret", "max_retries = 1\nheaders = { X-Gateway = var.header }") + secretsConfig)
	for name, value := range map[string]string{
		"CONDUCTOR_AUTH_KEY": gate.Key, "TF_VAR_secret": gate.Secret, "TF_VAR_header": headerMarker, "TF_VAR_tool_header": toolMarker,
		"TF_VAR_foreign_run": foreignRun, "TF_LOG": "trace", "TF_LOG_PATH": filepath.Join(ws.Dir, "trace.log"),
	} {
		ws.Setenv(name, value)
	}
	credentials := func() []string { return append(gate.Tokens(), gate.Key, gate.Secret, headerMarker) }
	markers := func() []string { return append(credentials(), toolMarker, rotatedMarker, inputMarker) }
	run := func(args ...string) testenv.Result { return ws.Run(args...).ExpectNoOutput(markers()...) }
	runEchoed := func(pattern string, hook testenv.Hook, args ...string) {
		defer proxy.Intercept(pattern, hook)()
		run(args...).ExpectError("ECHO", "(sensitive value)")
	}

	runEchoed("POST /api/agent/compile", echo(t, 400, gate.Secret), "plan")
	runEchoed("POST /api/agent/deploy", echo(t, 500, gate.Secret), "apply", "-auto-approve")
	run("apply", "-auto-approve").ExpectExit(0)
	runEchoed("/api/*", echo(t, 503, toolMarker), "plan", "-target=agentplane_deployment.it")
	runEchoed("/api/*", echo(t, 403, toolMarker), "destroy", "-auto-approve", "-refresh=false", "-target=agentplane_deployment.it")

	// A gateway sends half of someone else's run as its error page.
	remove := proxy.Intercept("GET /api/workflow/*", func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		body := testenv.Record(r, server).Body.String()
		testenv.Respond(500, `{"input":"`+inputMarker+`",`+body[1:len(body)/2])(w, r, server)
	})
	run("plan").ExpectError("500 Internal Server Error")
	remove()

	stored := s.server.Must(t, http.MethodGet, s.fill("/agent/PREFIX_agent"), "").Body
	s.server.Deploy(t, strings.Replace(stored, toolMarker, rotatedMarker, 1))
	run("apply", "-auto-approve").ExpectExit(0).ExpectOutput("1 changed")

	expectNone(t, "state", ws.Read("terraform.tfstate")+ws.Read("terraform.tfstate.backup"), credentials())
	// Terraform itself logs what terraform_data holds.
	log := regexp.MustCompile(`.*\] UpgradeResourceState: ignoring dynamic block.*`).ReplaceAllString(ws.Read("trace.log"), "")
	expectNone(t, "the trace log", log, markers())
	for _, field := range []string{"method=POST", "path=/api/agent/deploy", "status=503", "duration_ms=", "attempt=2"} {
		if !regexp.MustCompile(`\[DEBUG\].* HTTP request:.* ` + field).MatchString(log) {
			t.Errorf("no request in the debug log has %s", field)
		}
	}
}

func expectNone(t *testing.T, place, text string, markers []string) {
	t.Helper()
	for line := range strings.Lines(text) {
		for _, marker := range markers {
			if strings.Contains(line, marker) {
				t.Fatalf("%s holds %s: %s", place, marker, line)
			}
		}
	}
}
