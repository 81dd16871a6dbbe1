package provider_test

import (
	"testing"

	"terraform-provider-agentplane/internal/testenv"
)

// Accepted in silence, is_paused = true would leave a schedule firing that its owner takes for paused.
func TestAccReadOnlyAttributesCannotBeSet(t *testing.T) {
	t.Parallel()
	testenv.NewWorkspace(t, `
resource "agentplane_schedule" "a" {
  name      = "a"
  agent     = "a"
  cron      = "@yearly"
  is_paused = true
}
resource "agentplane_schedules_exclusive" "a" {
  agents         = []
  schedule_names = []
  strays         = ["a"]
}
resource "agentplane_deployment" "a" {
  name        = "a"
  fingerprint = "a"
}
resource "agentplane_deployment_manifest" "a" {
  definition = "name: a"
  name       = "other"
}
resource "agentplane_fleet" "a" {
  paused_schedules = { a = "incident" }
}`).Run("validate").ExpectError("is_paused is set by the provider", "strays is set by", "fingerprint is set by", "name is set by", "paused_schedules is set by")
}
