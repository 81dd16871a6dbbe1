package provider_test

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"

	"terraform-provider-agentplane/internal/testenv"
)

// seedsVariable names the environment variable that says how many seeds to run.
const seedsVariable = "AGENTPLANE_FAULT_SEEDS"

const (
	estateAgents, estateSchedules, estateRuns = 50, 100, 3
	// turnover is how many agents a new revision removes and adds, each with two schedules.
	turnover = 5
)

// estate gives every tenth agent an inline child, and a worker whose task definition their deploys race to write.
var estate = fmt.Sprintf(`
variable "revision" { default = 0 }
locals {
  first  = var.revision * %d
  agents = { for i in range(local.first, local.first + %d) : "PREFIX_a${i}" => {
    name = "PREFIX_a${i}", model = "MODEL", instructions = "Revision ${var.revision}."
    tools = [for tool in [
      { name = "ask", description = "Ask.", toolType = "agent_tool", config = { agentConfig = { name = "PREFIX_child${i}", model = "MODEL" } } },
      { name = "PREFIX_work", description = "Work." },
    ] : tool if i %% 10 == 0]
  } }
  schedules = { for i in range(2 * local.first, 2 * local.first + %d) : "PREFIX_s${i}" => {
    agent = "PREFIX_a${floor(i / 2)}", cron = "0 0 29 2 *", prompt = "Revision ${var.revision}."
  } }
}
resource "agentplane_run" "smoke" {
  count  = %d
  agent  = "PREFIX_base"
  prompt = "Run ${count.index} of revision ${var.revision}."
}
`, turnover, estateAgents, estateSchedules, estateRuns)

var shapes = map[string]string{
	"single": `
resource "agentplane_deployment" "each" {
  for_each     = { for name, agent in local.agents : name => agent if can(regex("[13579]$", name)) }
  name         = each.key
  model        = each.value.model
  instructions = each.value.instructions
}
resource "agentplane_deployment_manifest" "each" {
  for_each   = { for name, agent in local.agents : name => agent if can(regex("[02468]$", name)) }
  definition = jsonencode(each.value)
}
resource "agentplane_schedule" "each" {
  for_each   = local.schedules
  name       = each.key
  agent      = each.value.agent
  cron       = each.value.cron
  prompt     = each.value.prompt
  depends_on = [agentplane_deployment.each, agentplane_deployment_manifest.each]
}`,
	"fleet": `
resource "agentplane_fleet" "all" {
  agents    = { for name, agent in local.agents : name => jsonencode(agent) }
  schedules = local.schedules

  max_deletions = 15
}`,
}

// weather fails a fifth of all requests, half of them after the server has acted. What befalls a request depends on
// the seed, on the request and on how often it has been sent, and not on the order of parallel calls.
type weather struct {
	seed  int
	scene *scene

	mu            sync.Mutex
	sent          map[string]int
	total, failed int
}

func (w *weather) hook(reply http.ResponseWriter, r *http.Request, server http.Handler) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	request := strings.NewReplacer(w.scene.prefix, "", w.scene.model.Name, "").Replace(r.Method + r.RequestURI + string(body))
	if fault := w.draw(request); fault != nil {
		fault(reply, r, server)
	} else {
		server.ServeHTTP(reply, r)
	}
}

func (w *weather) draw(request string) testenv.Hook {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.sent[request]++
	random := rand.New(rand.NewChaCha8(sha256.Sum256(fmt.Appendln(nil, w.seed, w.sent[request], request))))
	if w.total++; random.IntN(5) > 0 {
		return nil
	}
	w.failed++
	kinds := []string{"reset", "truncated", "s429", "s502", "s503", "s504"}
	kind := kinds[random.IntN(len(kinds))]
	// Each hang costs a whole timeout.
	if random.IntN(200) == 0 {
		kind = "hang"
	}
	if random.IntN(2) == 0 {
		return testenv.AfterServer(faults[kind].hook)
	}
	return faults[kind].hook
}

func TestAccSeededFaults(t *testing.T) {
	t.Parallel()
	usual := "3"
	if testenv.IsOpenTofu() || testenv.IsCluster() {
		usual = "1"
	}
	seeds, err := strconv.Atoi(cmp.Or(os.Getenv(seedsVariable), usual))
	testenv.Check(t, err)
	for seed := 1; seed <= seeds; seed++ {
		for shape, resources := range shapes {
			t.Run(fmt.Sprintf("%s/%d", shape, seed), func(t *testing.T) {
				t.Parallel()
				weatherAnEstate(newScene(t), seed, resources)
			})
		}
	}
}

func weatherAnEstate(s *scene, seed int, resources string) {
	t, base, proxy := s.t, s.deployBase(), s.proxy()
	w := &weather{seed: seed, scene: s, sent: map[string]int{}}
	proxy.Intercept("*", w.hook)
	ws := s.workspace(providerBlock(proxy.URL, "", "max_retries = 12\nretry_delay = \"5ms\"\nrequest_timeout = \"10s\"") + estate + resources)

	ws.Apply()
	expectEstate(s, 0, nil)

	// An operator pauses some schedules before the plan, and some between the plan and the apply.
	paused := map[string]bool{}
	pauseTenFrom := func(first int) {
		for i := range 10 {
			name := fmt.Sprintf("%s_s%d", s.prefix, first+i)
			s.pause(name)
			paused[name] = true
		}
	}
	ws.Setenv("TF_VAR_revision", "1")
	pauseTenFrom(20)
	ws.Must("plan", "-out=tfplan")
	pauseTenFrom(30)
	ws.Apply("tfplan")
	expectEstate(s, 1, paused)
	ws.ExpectNoChanges()

	ws.Destroy()
	s.expectOnly(base)
	expectCount(t, "resources left in state", len(ws.Resources()), 0)
	expectCount(t, "runs", len(s.model.Requests(t)), 2*estateRuns)

	w.mu.Lock()
	defer w.mu.Unlock()
	if t.Logf("%d of %d requests failed", w.failed, w.total); w.failed < w.total/7 {
		t.Error("that is too few to prove anything")
	}
}

// expectEstate compares the server with the configuration, without the provider's help.
func expectEstate(s *scene, revision int, paused map[string]bool) {
	s.t.Helper()
	first, text := revision*turnover, fmt.Sprintf("Revision %d.", revision)
	agents := []string{s.prefix + "_base"}
	for i := first; i < first+estateAgents; i++ {
		name := fmt.Sprintf("%s_a%d", s.prefix, i)
		if agents = append(agents, name); i%10 == 0 {
			agents = append(agents, fmt.Sprintf("%s_child%d", s.prefix, i))
		}
		var stored struct{ Instructions string }
		if s.server.Get(s.t, "/agent/"+name, &stored); stored.Instructions != text {
			s.t.Errorf("%s has the instructions %q, want %q", name, stored.Instructions, text)
		}
	}
	expectSame(s.t, "agents", agents, s.agents())

	var want, got []string
	for i := 2 * first; i < 2*first+estateSchedules; i++ {
		name, reason := fmt.Sprintf("%s_s%d", s.prefix, i), ""
		if paused[name] {
			reason = "incident"
		}
		want = append(want, fmt.Sprintln(name, fmt.Sprintf("%s_a%d", s.prefix, i/2), text, paused[name], reason))
	}
	for name, stored := range s.schedules() {
		run := stored.StartWorkflowRequest
		got = append(got, fmt.Sprintln(name, run.Name, run.Input.Prompt, stored.Paused, stored.PausedReason))
	}
	expectSame(s.t, "schedules", want, got)
}
