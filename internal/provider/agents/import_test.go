package agents_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"terraform-provider-agentplane/internal/testenv"
)

const (
	// sdkAgent is as an SDK writes it, with its defaults and its own keys.
	sdkAgent = `{name: NAME_sdk, model: openai/m, instructions: "Cafe\u0301 ${workflow.input.prompt}", maxTurns: 25, timeoutSeconds: 0,
		external: false, temperature: 0.7, tools: [{name: web, toolType: http, retryCount: 2, inputSchema: {type: object, properties: {}},
		config: {url: "http://127.0.0.1:1", method: GET, accept: [application/json], headers: {X-Api-Key: literal-marker}}}]}`
	expandingAgent = `{name: NAME_expanding, model: openai/m, instructions: "In ${REGION}.", tools: [{name: t}]}`
	deepAgent      = `{name: NAME_deep, strategy: sequential, agents: [{name: a, strategy: sequential, agents: [{name: b, model: o/m}]}],
		guardrails: [{name: g, guardrailType: regex, patterns: [x], position: input}]}`
	parentAgent = `{name: NAME_parent, model: o/m, tools: [{name: t, toolType: agent_tool, config: {agentConfig: {name: NAME_child, model: o/m}}}]}`
)

func (f fixture) deployUnmanaged() {
	for _, config := range []string{sdkAgent, expandingAgent, deepAgent, parentAgent} {
		f.deployElsewhere(config)
	}
	f.server.Must(f.t, http.MethodPost, "/agent/deploy", f.named(`{"framework":"langgraph","rawConfig":{"name":"NAME_graph","_worker_name":"w"}}`))
	f.server.Must(f.t, http.MethodPost, "/metadata/workflow",
		f.named(`{"name":"NAME_plain","version":1,"schemaVersion":2,"tasks":[{"name":"n","taskReferenceName":"n","type":"NOOP"}]}`))
}

// adopt applies import blocks, and proves that it changes nothing.
func (f fixture) adopt(imports int) {
	f.t.Helper()
	f.Apply().ExpectOutput(fmt.Sprintf("%d imported, 0 added, 0 changed, 0 destroyed", imports)).ExpectNoOutput("literal-marker")
	f.ExpectNoChanges()
	f.expectNoWrites()
}

func TestAccGeneratedConfigurationPlansNoChange(t *testing.T) {
	f := newFixture(t, ""+
		importBlock("agentplane_deployment.sdk", "NAME_sdk")+
		importBlock("agentplane_deployment.expanding", "NAME_expanding")+
		importBlock("agentplane_deployment.parent", "NAME_parent")+
		importBlock("agentplane_deployment_manifest.deep", "NAME_deep")+
		importBlock("agentplane_deployment_manifest.graph", "NAME_graph"))
	f.deployUnmanaged()
	f.Must("plan", "-generate-config-out=generated.tf").ExpectNoOutput("literal-marker")
	generated := f.Read("generated.tf")
	if !strings.Contains(generated, "definition = jsonencode({") || strings.Contains(generated, "literal-marker") {
		t.Errorf("generated:\n%s", generated)
	}
	f.adopt(5)

	f.ExpectNoChanges().ExpectNoOutput("Warning")
	f.redeploy("NAME_sdk", "literal-marker", "rotated-marker")
	f.ExpectNoChanges().ExpectOutput("A masked header was changed on the server").ExpectNoOutput("-marker")

	// The mask must never take the real credential's place.
	f.Write("generated.tf", strings.Replace(generated, "0.7", "0.8", 1))
	f.Run("apply", "-auto-approve").ExpectError("At tool[0].http.headers.X-Api-Key", "was masked")
	f.expectNoWrites()
}

func TestAccGeneratedConfigurationKeepsTheLayoutOfJSONText(t *testing.T) {
	f := newFixture(t, importBlock("agentplane_deployment.a", "NAME"))
	f.deployElsewhere(`{name: NAME, model: o/m, instructions: "[1, 2]", tools: [{name: t, description: '{ "b": "<", "a": 1 }'}]}`)
	f.Must("plan", "-generate-config-out=generated.tf")
	f.adopt(1)
	f.Write("generated.tf", strings.Replace(f.Read("generated.tf"), "o/m", "o/other", 1))
	f.Apply()
	f.ExpectNoChanges()
	f.expectDefinition("NAME", "o/other", "[1, 2]")

	f.redeploy("NAME", "[1, 2]", "[1,  2]")
	f.ExpectChanges()

	t.Log("once a text has been written here, its layout counts")
	for _, text := range []string{"[1, 3]", "[1,3]"} {
		f.Write("generated.tf", f.named(typed("a", "NAME", `instructions = "`+text+`"`)))
		f.Apply()
		f.expectDefinition("NAME", text)
	}
}

func TestAccImportIntoHandWrittenConfiguration(t *testing.T) {
	f := newFixture(t, ""+
		importBlock("agentplane_deployment.sdk", "NAME_sdk")+typed("sdk", "NAME_sdk", `
			instructions = "Café $${workflow.input.prompt}"
			temperature  = 0.7
			tool {
			  name = "web"
			  http {
			    url               = "http://127.0.0.1:1"
			    sensitive_headers = { X-Api-Key = "literal-marker" }
			  }
			}`)+
		importBlock("agentplane_deployment_manifest.deep", "NAME_deep")+manifest("deep", "# Ours.\n"+deepAgent)+
		importBlock("agentplane_deployment_manifest.graph", "NAME_graph")+manifest("graph", "{framework: langgraph, rawConfig: {_worker_name: w, name: NAME_graph}}"))
	f.deployUnmanaged()
	f.adopt(3)
}

func TestAccImportRefusesWhatItWouldLoseOrDoesNotOwn(t *testing.T) {
	f := newFixture(t, "")
	f.deployUnmanaged()
	for name, want := range map[string][]string{
		"NAME_deep":    {"needs agentplane_deployment_manifest", "agents[0].agents", "guardrails[0].position"},
		"NAME_graph":   {"needs agentplane_deployment_manifest", "framework langgraph"},
		"NAME_child":   {"an inline child of another agent"},
		"NAME_plain":   {"a plain workflow"},
		"NAME_missing": {"Cannot import non-existent remote object"},
	} {
		f.configure(typed("a", name, ""))
		f.Run("import", "agentplane_deployment.a", f.named(name)).ExpectError(want...)
	}
}

func TestAccQueryGeneratesConfiguration(t *testing.T) {
	testenv.TerraformOnly(t, "query")
	for resourceType, want := range map[string]int{"agentplane_deployment": 3, "agentplane_deployment_manifest": 5} {
		t.Run(resourceType, func(t *testing.T) {
			f := newFixture(t, "")
			f.deployUnmanaged()
			f.Write("all.tfquery.hcl", f.named(`list "`+resourceType+`" "all" {
				provider = agentplane
				config { name_prefix = "NAME" }
			}`))
			listed := f.Must("query", "-generate-config-out=generated.tf").ExpectNoOutput(f.named("NAME_child"), f.named("NAME_plain"), "literal-marker")
			if want < 5 {
				listed.ExpectOutput("Warning: This agent needs agentplane_deployment_manifest")
			}
			f.adopt(want)
			listed.ExpectNoOutput("Not all agents")
			f.Write("all.tfquery.hcl", strings.Replace(f.Read("all.tfquery.hcl"), "config {", "limit = 2\nconfig {", 1))
			f.Must("query").ExpectOutput("5 agents match, and the limit is 2")
		})
	}
}

func TestAccDataSources(t *testing.T) {
	f := newFixture(t, `
		data "agentplane_deployments" "all" { name_prefix = "NAME" }
		data "agentplane_deployment" "each" {
		  for_each = toset(data.agentplane_deployments.all.names)
		  name     = each.key
		}
		output "listed" { value = [for a in data.agentplane_deployments.all.deployments : "${a.name} ${coalesce(a.framework, "-")} ${a.version}"] }
		output "expanding" { value = join(",", [for a in data.agentplane_deployment.each : a.name if a.needs_server_expansion]) }
		output "graph" { value = data.agentplane_deployment.each["NAME_graph"].definition_yaml }
		output "sdk" { value = data.agentplane_deployment.each["NAME_sdk"] }`)
	f.deployUnmanaged()
	f.Apply().ExpectNoOutput("literal-marker").ExpectOutput(`"model" = "openai/m"`)
	var got []string
	f.OutputJSON("listed", &got)
	got = append(got, f.Output("expanding"), f.Output("graph"))
	want := strings.Split(f.named("NAME_deep - 1|NAME_expanding - 1|NAME_graph langgraph 1|NAME_parent - 1|NAME_sdk - 1|NAME_expanding|"+
		"framework: langgraph\nrawConfig:\n  name: NAME_graph\n  _worker_name: w\n"), "|")
	if diff := cmp.Diff(want, got); diff != "" || f.proxy.Count("POST *") > 0 {
		t.Errorf("after %d POSTs: %s", f.proxy.Count("POST *"), diff)
	}
	f.configure(`data "agentplane_deployment" "a" { name = "NAME_missing" }`)
	f.Run("plan").ExpectError("The server has no agent named")
}
