// Package replays holds the Terraform types that work with Chidori's checkpoints.
package replays

import "terraform-provider-agentplane/internal/provider/core"

// Types lists them for the provider.
func Types() core.Types {
	return core.Types{}
}
