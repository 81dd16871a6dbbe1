// Package executions holds the Terraform types that start, steer and read runs on either server.
package executions

import "terraform-provider-agentplane/internal/provider/core"

// Types lists them for the provider.
func Types() core.Types {
	return core.Types{}
}
