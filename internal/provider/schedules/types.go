// Package schedules holds the Terraform types that schedule agents.
package schedules

import "terraform-provider-agentplane/internal/provider/core"

// Types lists them for the provider.
func Types() core.Types {
	return core.Types{}
}
