package agents_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/terraform"
	"github.com/hashicorp/terraform-plugin-testing/tfjsonpath"

	"terraform-provider-agentplane/internal/provider/acctest"
	"terraform-provider-agentplane/internal/testenv"
)

func TestAccLifecycle(t *testing.T) {
	for resourceType, config := range map[string]func(name, instructions string) string{
		"agentplane_deployment": func(name, instructions string) string {
			return typed("a", name, fmt.Sprintf("instructions = %q\ntool { name = \"lookup\" }", instructions))
		},
		"agentplane_deployment_manifest": func(name, instructions string) string {
			return manifest("a", fmt.Sprintf("{name: %s, model: openai/m, instructions: %q, tools: [{name: lookup}]}", name, instructions))
		},
	} {
		t.Run(resourceType, func(t *testing.T) {
			t.Parallel()
			f := fixture{t: t, server: testenv.SharedConductor(t), name: testenv.Name("agent")}
			address := resourceType + ".a"
			step := func(name, instructions string, action plancheck.ResourceActionType, before func()) resource.TestStep {
				return resource.TestStep{
					PreConfig: before,
					Config:    testenv.ProviderBlock(f.server.URL) + f.named(config(name, instructions)),
					ConfigPlanChecks: resource.ConfigPlanChecks{PreApply: []plancheck.PlanCheck{
						plancheck.ExpectResourceAction(address, action),
						plancheck.ExpectKnownValue(address, tfjsonpath.New("required_workers"), knownvalue.ListExact([]knownvalue.Check{knownvalue.StringExact("lookup")})),
					}},
					PostApplyFunc: func() { f.expectDefinition(name, instructions) },
				}
			}
			acctest.Test(t, resource.TestCase{
				Steps: []resource.TestStep{
					step("NAME", "One.", plancheck.ResourceActionCreate, nil),
					{
						ResourceName: address, ImportState: true, ImportStateId: f.name, ImportStateVerify: true,
						ImportStateVerifyIdentifierAttribute: "name", ImportStateVerifyIgnore: []string{"definition"},
					},
					step("NAME", "Two.", plancheck.ResourceActionUpdate, nil),
					step("NAME", "Two.", plancheck.ResourceActionCreate, func() { f.server.Must(t, http.MethodDelete, "/agent/"+f.name, "") }),
					step("NAME_2", "Two.", plancheck.ResourceActionDestroyBeforeCreate, nil),
				},
				CheckDestroy: func(*terraform.State) error {
					if left := f.definition("NAME") + f.definition("NAME_2"); left != "" {
						return fmt.Errorf("still on the server: %s", left)
					}
					return nil
				},
			})
		})
	}
}

func TestAccEveryToolTypeAndStrategy(t *testing.T) {
	f := newFixture(t, testdata(t, "kinds.tf"))
	f.Apply().ExpectOutput("Termination needs a worker")
	f.ExpectNoChanges().ExpectNoOutput("Warning")
	f.expectDefinition("NAME_tools", `"instructions":{"_worker_ref":"kinds_prompt"}`, `"maxTurns":25`, `"onFail":"raise"`,
		`"config":{"server_url":"http://127.0.0.1:1/mcp","max_tools":64}`, `"config":{"workflowName":"NAME_swarm"}`,
		`"required":["question"]`, `"allowedCommands":["ls"]`, `"speed":1.1`, `"aspectRatio":"1:1"`, `"pageSize":"A4"`,
		`"responseFormat":"wav"`, `"baseFontSize":9`,
		`"chunkSize":100,"vectorDB":"pg"`, `"batchSize":2`, `"guardrailType":"external"`, `{"type":"token_usage","maxTotalTokens":1000}`)
	f.expectDefinition("NAME_sequential", `"gate":{"type":"text_contains","text":"STOP"}`)
	f.expectDefinition("NAME_random", `"allowedTransitions":{"a":["b"],"b":[]}`)
	f.expectDefinition("NAME_router", `"router":{"name":"chooser"`)
	f.expectDefinition("NAME_worker_routed", `"router":{"taskName":"kinds_router"}`)
	f.expectDefinition("NAME_plan_execute", `"planSource":{"tool":"kinds_step"}`, `"Authorization":"Bearer ${RULES}"`, `"fallbackMaxTurns":4`)
	if workers := fmt.Sprint(f.Resources()["agentplane_deployment.planned"].AttributeValues["required_workers"]); workers != "[kinds_fallback kinds_step]" {
		t.Errorf("required_workers = %s", workers)
	}

	// The same arguments come back from an import.
	var imports strings.Builder
	for address, r := range f.Resources() {
		imports.WriteString(importBlock(address, fmt.Sprint(r.AttributeValues["name"])))
	}
	f.another(testdata(t, "kinds.tf") + imports.String()).Must("plan").ExpectOutput("11 to import, 0 to add, 0 to change")
	f.Destroy()
}

func TestAccADeployedAgentAnswersWithItsOwnText(t *testing.T) {
	expert := testenv.NewScript(t, testenv.Say("42"))
	front := testenv.NewScript(t, testenv.CallTool("ask", `{"request":"What is it?"}`), testenv.Say("It is 42."))
	f := newFixture(t, fmt.Sprintf(`
		resource "agentplane_deployment" "a" {
		  name         = "NAME"
		  model        = %q
		  instructions = "Write $$${PRICE} as it is."
		  tool {
		    name = "ask"
		    agent_tool { definition = jsonencode({ name = "NAME_expert", model = %q }) }
		  }
		}`, front.Model, expert.Model))
	f.Apply()
	if status := f.server.Await(t, f.server.Start(t, f.name, "go")); status != "COMPLETED" {
		t.Fatalf("the run ended %s", status)
	}
	if told := front.Requests(t)[0].Instructions; !strings.HasPrefix(told, "Write ${PRICE} as it is.") {
		t.Errorf("the model was told %q", told)
	}
	if asked := expert.Requests(t); len(asked) != 1 || !strings.Contains(asked[0].Prompt, "What is it?") {
		t.Errorf("the child was asked %v", asked)
	}
	if f.Destroy(); f.definition("NAME_expert") != "" {
		t.Error("the child was left behind")
	}
}

func TestAccRespellingPlansNothing(t *testing.T) {
	const tool = "tool {\n name = \"t\"\n input_schema = %q\n}\n"
	f := newFixture(t, manifest("a", "name: NAME\nmodel: openai/m\ntemperature: 0")+
		typed("b", "NAME_b", fmt.Sprintf(tool, `{"type":"object","title":"x"}`)))
	f.Apply()
	f.Write("a.json", f.named("\ufeff{\r\n\"agentConfig\": {\"temperature\": 0.0, \"tools\": [], \"maxTurns\": 100, \"model\": \"openai/m\", \"name\": \"NAME\"}}\r\n"))
	f.configure(`resource "agentplane_deployment_manifest" "a" { definition = file("a.json") }` + "\n" +
		typed("b", "NAME_b", "credentials = []\nmax_turns = 25\n"+fmt.Sprintf(tool, "title: x\ntype: object")))
	f.proxy.Forget()
	f.ExpectNoChanges()
	if reads, all := f.proxy.Count("GET /api/agent/definitions/*"), f.proxy.Count("* /api/*"); reads != 2 || all != 2 {
		t.Errorf("two unchanged agents took %d reads in %d requests", reads, all)
	}
}

func TestAccMovedChangesTheFormatWithoutADeploy(t *testing.T) {
	f := newFixture(t, typed("a", "NAME", ""))
	f.Apply()
	f.proxy.Forget()
	f.configure(manifest("a", "{name: NAME, model: openai/m, maxTurns: 25}") +
		"moved {\n from = agentplane_deployment.a\n to = agentplane_deployment_manifest.a\n}")
	f.Apply().ExpectOutput("0 added, 0 changed, 0 destroyed")
	f.ExpectNoChanges()
	f.expectNoWrites()
}

func TestAccMovedShowsNoHeader(t *testing.T) {
	f := newFixture(t, `resource "agentplane_deployment_manifest" "a" {
	  definition = sensitive("{name: NAME, model: openai/m, maxTurns: 25, tools: [{name: t, toolType: http, inputSchema: {type: object, properties: {}}, config: {url: u, headers: {X-Pin: hunter2}}}]}")
	}`)
	f.Apply()
	f.configure(typed("a", "NAME", httpTool("t", `sensitive_headers = { X-Pin = "hunter2" }`)) +
		"moved {\n from = agentplane_deployment_manifest.a\n to = agentplane_deployment.a\n}")
	f.Apply().ExpectNoOutput("hunter2")
	f.ExpectNoChanges()
	f.expectDefinition("NAME", "hunter2")
}
