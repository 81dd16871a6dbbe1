package schedule

import (
	"context"

	"terraform-provider-agentplane/internal/conductor"
)

// CheckAgent refuses a name that no agent on the server has, as Create and Update do before they write.
func CheckAgent(ctx context.Context, client *conductor.Client, name string) error {
	return checkAgent(ctx, client, name)
}
