// Package agents holds the Terraform types that deploy and list agents.
package agents

import "terraform-provider-agentplane/internal/provider/core"

// Types lists them for the provider.
func Types() core.Types {
	return core.Types{}
}
