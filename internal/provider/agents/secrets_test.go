package agents_test

import (
	"slices"
	"strings"
	"testing"
)

func TestAccHeadersFromTheServerAreMasked(t *testing.T) {
	const ours, theirs = "our-secret-marker", "their-secret-marker"
	f := newFixture(t, typed("a", "NAME_a", `tool {
		  name = "t"
		  http {
		    url               = "http://127.0.0.1:1"
		    headers           = { Authorization = "Bearer $${TOKEN}" }
		    sensitive_headers = { X-Own = "`+ours+`" }
		  }
		}`)+manifest("b", `{name: NAME_b, model: o/m, tools: [{name: t, toolType: http, config: {headers: {Authorization: "Bearer $${TOKEN}"}}}]}`))
	f.Apply().ExpectNoOutput(ours)
	f.redeploy("NAME_a", "${TOKEN}", theirs)
	f.redeploy("NAME_b", "${TOKEN}", theirs)
	f.redeploy("NAME_a", `"tools":[`, `"tools":[{"name":"copy","toolType":"http","config":{"url":"u","headers":{"X-Own":"`+ours+`","X-Copy":"`+ours+`"}}},`)

	f.ExpectChanges().ExpectOutput(`the server has (sensitive value) instead of 'Bearer ${TOKEN}'`).ExpectNoOutput(ours, theirs)
	f.Apply("-refresh-only").ExpectNoOutput(ours, theirs)
	if strings.Contains(f.Read("terraform.tfstate"), theirs) {
		t.Error("another's secret reached the state")
	}
	f.Apply().ExpectNoOutput(ours, theirs)
	f.ExpectNoChanges()
	f.expectDefinition("NAME_a", `"headers":{"Authorization":"Bearer ${TOKEN}","X-Own":"`+ours+`"}`)
}

func TestAccDriftKeepsTheSecretsOfASensitiveDefinition(t *testing.T) {
	const key, password = "k3Y9marker0fTheUrl7Q", "marker-of-the-prompt"
	f := newFixture(t, `variable "key" { sensitive = true }
		variable "password" { sensitive = true }
		`+manifest("a", `{name: NAME, model: o/m, instructions: "Help.\nLog in with password=${var.password} first.\n",
		tools: [{name: t, toolType: http, config: {url: "http://127.0.0.1:1/hook/${var.key}"}}]}`))
	f.Setenv("TF_VAR_key", key)
	f.Setenv("TF_VAR_password", password)
	f.Apply()
	f.redeploy("NAME", "127.0.0.1:1", "127.0.0.1:2")
	f.redeploy("NAME", "first.", "last.")
	f.ExpectChanges().ExpectNoOutput(key, password).ExpectOutput(
		"tools[0].config.url: the server has 'http://127.0.0.1:2/hook/(sensitive value)'",
		"instructions, line 2: the server has 'Log in with password=(sensitive value) last.'")
	f.Apply().ExpectNoOutput(key, password)
	f.ExpectNoChanges()
}

func TestAccShiftedBlocksKeepSensitiveValuesHidden(t *testing.T) {
	f := newFixture(t, typed("a", "NAME", `
		instructions = sensitive("marker of the prompt")
		tool { name = "first" }
		tool {
		  name        = "second"
		  description = sensitive("marker one")
		  http {
		    url     = sensitive("http://127.0.0.1:1/?key=marker2")
		    headers = { X-Pin = sensitive("marker3") }
		  }
		}`))
	f.Apply()
	for _, edit := range []struct {
		at          int
		tool, shown string
	}{
		{0, "{name: inserted}", "tools[0]: only the server has this"},
		{2, "{name: copy, toolType: http, config: {url: 'http://127.0.0.1:1/?key=marker2'}}", "tools[2]: only the server has this"},
		{2, "{name: added, toolType: http, config: {url: u, headers: {X-Pin: marker3}}}", `"added" -> null`},
	} {
		stored := parse(t, f.definition("NAME"))
		stored.Get("tools").Items = slices.Insert(stored.Get("tools").Items, edit.at, parse(t, edit.tool))
		stored.Get("instructions").Text += ", edited"
		f.server.Deploy(t, string(stored.JSON()))
		f.Apply().ExpectOutput(edit.shown).ExpectNoOutput("marker")
		f.ExpectNoChanges()
	}
}

func TestAccIgnoreChangesCoversAMaskedHeader(t *testing.T) {
	config := typed("a", "NAME", httpTool("t", `headers = { X-Region = "eu" }`)+"lifecycle { ignore_changes = [tool[0].http.headers] }")
	f := newFixture(t, config)
	f.Apply()
	f.redeploy("NAME", `"eu"`, `"us"`)
	f.ExpectNoChanges()
	f.Apply("-refresh-only")
	f.ExpectNoChanges()

	f.configure(strings.Replace(config, "tool[0].http.headers", "", 1))
	f.Apply().ExpectOutput(`"(sensitive value)" -> "eu"`)
	f.expectDefinition("NAME", `"X-Region":"eu"`)
}
