package provider_test

import (
	"net/http"
	"strconv"
	"testing"

	"terraform-provider-agentplane/internal/testenv"
)

const orkesConfig = `
variable "paused" { default = null }
variable "prompt" { default = "Report." }
variable "suffix" { default = "_daily" }

resource "agentplane_deployment" "it" {
  name  = "PREFIX_agent"
  model = "MODEL"
}
resource "agentplane_schedule" "it" {
  name   = "PREFIX${var.suffix}"
  agent  = agentplane_deployment.it.name
  cron   = "0 0 29 2 *"
  prompt = var.prompt
  paused = var.paused
}
`

func orkesWorkspace(s *scene, config string) (*testenv.Workspace, *testenv.Proxy) {
	s.t.Helper()
	proxy := s.proxy()
	gate := proxy.RequireToken()
	proxy.ActAsOrkes()
	return s.workspace(providerBlock(proxy.URL, keyAndSecret(gate.Key, gate.Secret), "") + config), proxy
}

func TestAccOrkesLifecycle(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	ws, proxy := orkesWorkspace(s, orkesConfig)
	name := s.prefix + "_daily"
	expectPaused := func(want bool) {
		t.Helper()
		if stored, found := s.schedules()[name]; !found || stored.Paused != want {
			t.Fatalf("the server has %+v, want paused = %t", stored, want)
		}
	}

	ws.Run("apply", "-auto-approve", "-var=suffix=-daily").ExpectError("Invalid schedule name", "Orkes")
	ws.Apply()
	ws.Apply("-var=paused=true")
	expectPaused(true)
	// The pause is Terraform's own, although the server has kept no reason to tell it by.
	ws.Apply()
	expectPaused(false)
	expectCount(t, "pauses by GET", proxy.Count("GET */pause"), 1)
	expectCount(t, "resumes by GET", proxy.Count("GET */resume"), 1)

	s.pause(name)
	ws.Apply("-var=prompt=Changed.")
	expectPaused(true)

	s.server.Must(t, http.MethodDelete, "/scheduler/schedules/"+name, "")
	s.server.Must(t, http.MethodDelete, s.fill("/agent/PREFIX_agent"), "")
	ws.Apply().ExpectOutput("2 added, 0 changed, 0 destroyed")
	ws.ExpectNoChanges()
	ws.Destroy()
	s.expectOnly()
}

func TestAccOrkesUsageWithoutTaskSearch(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	agent := s.deployBase()
	// Fewer runs than this are read one by one on any server.
	const runs = 17
	var ids []string
	for range runs {
		ids = append(ids, s.server.Start(t, agent, "Hello."))
	}
	for _, id := range ids {
		s.server.Await(t, id)
	}
	ws, proxy := orkesWorkspace(s, `
data "agentplane_token_usage" "it" {
  agents = ["PREFIX_base"]
  window = "1h"
}
output "tokens" { value = data.agentplane_token_usage.it.total_tokens }`)
	ws.Apply()
	want := strconv.Itoa(runs * (testenv.DefaultInputTokens + testenv.DefaultOutputTokens))
	if got := ws.Output("tokens"); got != want || proxy.Count("/api/tasks/search*") == 0 {
		t.Errorf("got %s tokens after %d task searches, want %s after some", got, proxy.Count("/api/tasks/search*"), want)
	}
}
