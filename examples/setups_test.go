package examples_test

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"strings"
	"testing"

	"terraform-provider-agentplane/internal/testenv"
)

// setup is a copy of some examples, on the real server, in which the shop's agents have names of the test's own.
type setup struct {
	*testenv.Workspace
	server testenv.Conductor
	proxy  *testenv.Proxy
	shop   string
}

func newSetup(t *testing.T, folders ...string) setup {
	t.Parallel()
	s := setup{Workspace: testenv.NewBareWorkspace(t), server: testenv.SharedConductor(t), shop: testenv.Name("shop")}
	s.proxy = testenv.NewProxy(t, s.server.URL)
	s.UseMirror(testenv.ProviderMirror(t))
	s.Setenv("CONDUCTOR_SERVER_URL", s.proxy.URL)
	own := strings.NewReplacer("shop_support", s.shop+"_support", "shop_stock", s.shop+"_stock", "example.com", "invalid")
	for _, folder := range folders {
		testenv.Check(t, fs.WalkDir(os.DirFS("."), folder, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || strings.Contains(path, ".terraform") || strings.Contains(path, ".tfstate") {
				return err
			}
			content, err := os.ReadFile(path)
			s.Write(path, own.Replace(string(content)))
			return err
		}))
	}
	return s
}

func (s setup) in(folder string, args ...string) testenv.Result {
	return s.Run(append([]string{"-chdir=" + folder}, args...)...)
}

func (s setup) get(t *testing.T, path string) string {
	return s.server.Must(t, http.MethodGet, strings.ReplaceAll(path, "SHOP", s.shop), "").Body
}

func (s setup) saveSchedule(t *testing.T, name, agent, fields string) {
	s.server.Must(t, http.MethodPost, "/scheduler/schedules", fmt.Sprintf(
		`{"name":"%s_%s","startWorkflowRequest":{"name":"%[1]s_%[3]s","input":{"prompt":"Go.","channel":"ops"}},%s}`, s.shop, name, agent, fields))
}

func expectIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s is missing from %s", part, text)
		}
	}
}

func TestAccPromotionAndTheNightlyReport(t *testing.T) {
	s := newSetup(t, "promotion", "nightly", "budget-gate")
	s.in("promotion", "init").ExpectExit(0)
	s.in("promotion", "apply", "-auto-approve", "-var-file=dev.tfvars").ExpectExit(0)
	expectIn(t, s.get(t, "/agent/SHOP_support"), "openai/gpt-4o-mini", "https://shop.dev.invalid/api/orders", "Bearer ${SHOP_TOKEN}")
	expectIn(t, s.get(t, "/scheduler/schedules/SHOP_stock_report"), `"paused":true`)

	// The cron is moved out of reach, since the schedule now runs.
	s.Write("promotion/main.tf", strings.Replace(s.Read("promotion/main.tf"), "30 6 * * MON-FRI", "30 6 29 2 *", 1))
	s.in("promotion", "apply", "-auto-approve", "-var-file=prod.tfvars").ExpectExit(0)
	expectIn(t, s.get(t, "/agent/SHOP_support"), `"openai/gpt-4o"`, "https://shop.invalid/api/orders")
	expectIn(t, s.get(t, "/scheduler/schedules/SHOP_stock_report"), `"paused":false`)

	s.Setenv("TF_VAR_agents", `["`+s.shop+`_support"]`)
	report := func() testenv.Result {
		return s.Bash("nightly/report.sh", "promotion", "budget-gate", "-var-file=prod.tfvars")
	}
	s.server.Must(t, http.MethodPut, "/scheduler/schedules/"+s.shop+"_stock_report/pause?reason=incident", "")
	s.server.Deploy(t, `{"name":"`+s.shop+`_stray","model":"openai/m"}`)
	s.saveSchedule(t, "orphan", "gone", `"cronExpression":"not a cron"`)
	s.proxy.Forget()
	report().ExpectExit(0).ExpectNoOutput(s.shop+"_support", s.shop+"_stock").
		ExpectOutput("## Drift None.", s.shop+"_stray", s.shop+"_orphan: its agent is gone, its cron is invalid", "within the budget")
	if gets, all := s.proxy.Count("GET *"), s.proxy.Count("*"); gets != all {
		t.Errorf("a clean report sent %d requests that are not GETs", all-gets)
	}

	s.server.Deploy(t, strings.Replace(s.get(t, "/agent/SHOP_support"), "Look an order up", "Guess", 1))
	report().ExpectExit(2).ExpectOutput("instructions, line 2: the server has 'Guess before")
	s.Setenv("TF_VAR_budget", "0")
	report().ExpectExit(1).ExpectOutput("the budget is 0.00")
	s.proxy.Intercept("*", testenv.Respond(http.StatusUnauthorized, `{"message":"no"}`))
	report().ExpectExit(1).ExpectOutput("401", "Unknown, because the plan failed.")
}

func TestAccAdoptAServerIntoAFleet(t *testing.T) {
	s := newSetup(t, "adopt")
	deploy := func(body string) {
		s.server.Must(t, http.MethodPost, "/agent/deploy", strings.ReplaceAll(body, "SHOP", s.shop))
	}
	deploy(`{"agentConfig":{"name":"SHOP_a","model":"openai/m","instructions":"One.\nTwo: 😀\n","maxTurns":25,"tools":[
		{"name":"web","toolType":"http","config":{"url":"http://127.0.0.1:1","headers":{"X-Api-Key":"literal-marker"}}},
		{"name":"ask","toolType":"agent_tool","config":{"agentConfig":{"name":"SHOP_child","model":"openai/m"}}}]}}`)
	deploy(`{"framework":"openai","rawConfig":{"name":"SHOP_b","model":"m","instructions":"Hi."}}`)
	const rarely = `"cronExpression":"0 0 4 29 2 *"`
	s.saveSchedule(t, "a-minimal", "a", rarely)
	s.saveSchedule(t, "paused", "a", rarely+`,"paused":true,"pausedReason":"incident","zoneId":"Asia/Tokyo"`)
	s.saveSchedule(t, "several", "b", `"cronSchedules":[{`+rarely+`},{"cronExpression":"0 0 5 29 2 *","zoneId":"Europe/Paris"}]`)
	s.saveSchedule(t, "dead", "gone", rarely)

	export := func() testenv.Result { return s.Bash("adopt/export.sh", "-var", "name_prefix="+s.shop) }
	export().ExpectExit(0).ExpectOutput("Left out the schedule "+s.shop+"_dead", s.shop+"_a has a masked credential").ExpectNoOutput("_child")
	expectIn(t, s.Read("adopt/agents/"+s.shop+"_a.yaml"), "instructions: |\n  One.\n  Two: 😀\n", "X-Api-Key: (sensitive value)")
	export().ExpectExit(1).ExpectOutput("cannot overwrite")

	s.in("adopt", "init").ExpectExit(0)
	s.in("adopt", "apply", "-auto-approve").ExpectExit(0).ExpectOutput("_several", "_paused", "_a-minimal").ExpectNoOutput("literal-marker")
	s.Write("adopt/main.tf", strings.Replace(s.Read("adopt/main.tf"), "adopt_existing = true", "", 1))
	s.in("adopt", "apply", "-auto-approve").ExpectExit(0)
	s.in("adopt", "plan", "-detailed-exitcode").ExpectExit(0)
	if writes := s.proxy.Count("POST /api/agent/deploy") + s.proxy.Count("POST /api/scheduler/*") + s.proxy.Count("PUT *") + s.proxy.Count("DELETE *"); writes > 0 {
		t.Errorf("adopting sent %d writes", writes)
	}
}
