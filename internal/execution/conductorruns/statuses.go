package conductorruns

import (
	"context"

	"terraform-provider-agentplane/internal/conductor"
	"terraform-provider-agentplane/internal/execution"
)

// Statuses returns the status of each run that the server's search still has, by id.
func Statuses(ctx context.Context, client *conductor.Client, ids []string) (map[string]execution.Status, error) {
	summaries, err := client.ExecutionSummaries(ctx, ids)
	statuses := make(map[string]execution.Status, len(summaries))
	for _, summary := range summaries {
		statuses[summary.ID] = statusOf(summary.Status, bool(summary.HasReason))
	}
	return statuses, err
}
