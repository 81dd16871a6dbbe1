package testenv_test

import (
	"testing"

	"terraform-provider-agentplane/internal/testenv"
)

func TestAccWorkspaceRunsTheBuiltProvider(t *testing.T) {
	t.Parallel()
	ws := testenv.NewWorkspace(t, testenv.ProviderBlock(testenv.SharedConductor(t).URL)+`
		resource "terraform_data" "note" { input = "hello" }
		output "note" { value = terraform_data.note.output }`)

	ws.Must("providers", "schema", "-json").ExpectOutput(testenv.ProviderAddress, "server_url")
	if changes := ws.Plan().ResourceChanges; len(changes) != 1 || !changes[0].Change.Actions.Create() {
		t.Errorf("planned %+v", changes)
	}
	ws.Apply().ExpectOutput("1 added").ExpectNoOutput("Warning", "\x1b")
	ws.ExpectNoChanges()
	if ws.Output("note") != "hello" || ws.Resources()["terraform_data.note"].AttributeValues["input"] != "hello" {
		t.Errorf("the state is %s", ws.Read("terraform.tfstate"))
	}

	ws.Config(`
		resource "terraform_data" "slow" {
		  provisioner "local-exec" { command = "echo sleeping$((1 + 1)); sleep 600" }
		}`)
	apply := ws.Start("apply", "-auto-approve")
	apply.AwaitOutput("sleeping2")
	apply.Interrupt()
	apply.Wait().ExpectError("Interrupt received")
}
