package provider_test

import (
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"terraform-provider-agentplane/internal/testenv"
)

func TestAccAThousandResourcesShareOneWaitForADeadServer(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.deployBase()
	proxy := s.proxy()
	ws := s.workspace(providerBlock(proxy.URL, "", `retry_delay = "2ms"`) + `
variable "schedules" { default = 1 }
resource "agentplane_schedule" "many" {
  count  = var.schedules
  name   = "PREFIX_${count.index}"
  agent  = "PREFIX_base"
  cron   = "0 0 29 2 *"
  prompt = "Report."
}`)
	ws.Apply()
	const schedules, parallelism, attempts = 1000, 10, 9
	ws.Write("terraform.tfstate", multiplied(t, ws.Read("terraform.tfstate"), s.prefix+"_", schedules))

	proxy.Forget()
	proxy.Intercept("/api/*", testenv.HTMLPage(http.StatusBadGateway))
	errors := errorsOf(t, ws.Run("plan", "-json", "-var=schedules="+strconv.Itoa(schedules)))
	expectCount(t, "resources that failed", len(errors), schedules)
	for _, text := range errors {
		if !containsAll(text, proxy.URL, "502 Bad Gateway", tryLater) {
			t.Fatalf("one error is: %s", text)
		}
	}
	// One round of retries, and room for a few more on a machine so slow that the outage is forgotten meanwhile.
	if sent := proxy.Count("/api/*"); sent > 5*parallelism*attempts {
		t.Errorf("%d requests went to the dead server", sent)
	}
}

// multiplied copies the one instance in a state, whose name is the prefix and 0.
func multiplied(t *testing.T, state, prefix string, count int) string {
	t.Helper()
	var parsed struct {
		Resources []struct{ Instances []json.RawMessage }
	}
	testenv.Check(t, json.Unmarshal([]byte(state), &parsed))
	first, copies := string(parsed.Resources[0].Instances[0]), make([]string, count)
	for i := range copies {
		index := strconv.Itoa(i)
		copies[i] = strings.NewReplacer(prefix+"0", prefix+index, `"index_key": 0`, `"index_key": `+index,
			`"index_key":0`, `"index_key":`+index).Replace(first)
	}
	return strings.Replace(state, first, strings.Join(copies, ","), 1)
}

// No request has a timeout here, so a command that missed Ctrl-C would never end.
func TestAccCtrlCStopsAndLosesNothing(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	base := s.deployBase()
	proxy := s.proxy()
	ws := s.workspace(providerBlock(proxy.URL, "", "request_timeout = 0") + faultyModule)
	ws.Setenv("TF_VAR_name", s.prefix)
	ws.Setenv("TF_VAR_text", "One.")

	// interrupt lets the server act on a request of each resource, and then answers nothing more.
	interrupt := func(patterns []string, args ...string) {
		t.Helper()
		var hung atomic.Int32
		for _, pattern := range patterns {
			defer proxy.Intercept(pattern, testenv.AfterServer(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
				hung.Add(1)
				testenv.Hang()(w, r, server)
			}))()
		}
		command := ws.Start(args...)
		testenv.Eventually(t, "requests to hang", func() bool { return hung.Load() >= writers })
		defer proxy.Intercept("*", testenv.Hang())()
		command.Interrupt()
		command.Wait().ExpectError("Interrupt received")
	}

	interrupt(writes, "apply", "-auto-approve")
	ws.Apply()
	interrupt([]string{"/api/*"}, "plan")
	ws.ExpectNoChanges()
	interrupt(writes, "destroy", "-auto-approve")
	ws.Destroy()
	s.expectOnly(base)
}
