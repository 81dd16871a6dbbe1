package agents_test

import (
	"fmt"
	"testing"
)

func TestAccUnknownValuesPutTheChecksOff(t *testing.T) {
	config := func(model string) string {
		return fmt.Sprintf(`
			resource "terraform_data" "model" { input = %q }
			resource "agentplane_deployment" "a" {
			  name  = "NAME_a"
			  model = terraform_data.model.output
			  dynamic "tool" {
			    for_each = [terraform_data.model.output][*]
			    content { name = "t" }
			  }
			  dynamic "sub_agent" {
			    for_each = split(",", terraform_data.model.output)
			    content {
			      name  = "s"
			      model = sub_agent.value
			    }
			  }
			}
			resource "agentplane_deployment_manifest" "b" {
			  definition = jsonencode({ name = "NAME_b", model = terraform_data.model.output })
			}`, model)
	}
	f := newFixture(t, config("openai/one"))
	if f.ExpectChanges(); f.proxy.Count("POST *") > 0 {
		t.Error("an unknown definition was compiled")
	}
	f.Apply()
	f.configure(config("openai/two"))
	f.Apply().ExpectOutput("0 added, 3 changed, 0 destroyed")
	f.configure(config("broken"))
	f.Run("apply", "-auto-approve").ExpectError("At model", "Invalid model format")
	f.expectDefinition("NAME_a", "openai/two")
	f.expectDefinition("NAME_b", "openai/two")
}

func TestAccARespelledArgumentBesideAnUnknownOneApplies(t *testing.T) {
	config := func(release, schema, credentials string) string {
		return "resource \"terraform_data\" \"later\" {\n input = { text = \"Hi.\", release = " + release + " }\n}\n" +
			typed("a", "NAME", "instructions = terraform_data.later.output.text\ncredentials = "+credentials+"\ntool {\n name = \"t\"\n input_schema = \""+schema+"\"\n}")
	}
	f := newFixture(t, config("1", "{type: object}", `["A"]`))
	f.Apply()
	f.proxy.Forget()
	f.configure(config("2", "type: object", `["A", null]`))
	f.Apply()
	f.ExpectNoChanges()
	f.expectNoWrites()
}

func TestAccDynamicBlocksChooseAType(t *testing.T) {
	f := newFixture(t, `variable "kind" { default = "http" }
		`+typed("a", "NAME", `
		tool {
		  name = "t"
		  dynamic "http" {
		    for_each = var.kind == "http" ? [1] : []
		    content { url = "http://127.0.0.1:1/api" }
		  }
		  dynamic "mcp" {
		    for_each = var.kind == "mcp" ? [1] : []
		    content { server_url = "http://127.0.0.1:1/mcp" }
		  }
		  dynamic "human" {
		    for_each = var.kind == "human" || var.kind == "mcp" ? [1] : []
		    content {}
		  }
		}`))
	f.Apply()
	f.expectDefinition("NAME", `"toolType":"http"`)
	f.Apply("-var=kind=human")
	f.expectDefinition("NAME", `"toolType":"human"`, "question")
	f.Run("plan", "-var=kind=mcp").ExpectError("give only one of mcp and human")
}
