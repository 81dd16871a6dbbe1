package conductor

import (
	"context"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"terraform-provider-agentplane/internal/transport"
)

const firingPageSize = 200

// Firing is a row of the scheduler's history. It tells whether a run was started, not how it went.
type Firing struct {
	Schedule      string `json:"scheduleName"`
	ScheduledTime int64  `json:"scheduledTime"`
	// ExecutionID is empty if no run was started, and Reason then says why.
	ExecutionID string `json:"workflowId"`
	Reason      string `json:"reason"`
}

// LatestFirings returns the newest firing of each named schedule that the history has one for.
func (c *Client) LatestFirings(ctx context.Context, names []string) (map[string]Firing, error) {
	latest := map[string]Firing{}
	for _, batch := range queryBatches(names) {
		if err := c.findLatestFirings(ctx, batch, latest); err != nil {
			return nil, err
		}
	}
	return latest, nil
}

// queryBatches splits names into lists that fit a query. Those that no query can hold come last, together.
func queryBatches(names []string) [][]string {
	var batches [][]string
	var awkward []string
	size := maxNameListBytes
	for _, name := range names {
		if !plainName.MatchString(name) {
			awkward = append(awkward, name)
			continue
		}
		if size += len(name) + len("%2C"); size > maxNameListBytes {
			batches, size = append(batches, nil), len(name)
		}
		batches[len(batches)-1] = append(batches[len(batches)-1], name)
	}
	if awkward != nil {
		batches = append(batches, awkward)
	}
	return batches
}

// findLatestFirings reads newest first. Each round asks only about the schedules not yet seen, so
// that one which fires every minute does not bury one which fires every month.
func (c *Client) findLatestFirings(ctx context.Context, pending []string, latest map[string]Firing) error {
	narrowed := plainName.MatchString(pending[0])
	for start := 0; len(pending) > 0; {
		request := get("scheduler", "search", "executions")
		request.Query = url.Values{"sort": {"scheduledTime:DESC"}, "start": {strconv.Itoa(start)}, "size": {strconv.Itoa(firingPageSize)}}
		if narrowed {
			request.Query.Set("query", "scheduleName IN ("+strings.Join(pending, ",")+")")
		}
		var page struct {
			Total   int      `json:"totalHits"`
			Results []Firing `json:"results"`
		}
		if err := c.send(ctx, request, transport.JSON(&page)); err != nil {
			return err
		}
		asked := len(pending)
		for _, firing := range page.Results {
			if i := slices.Index(pending, firing.Schedule); i >= 0 {
				latest[firing.Schedule], pending = firing, slices.Delete(pending, i, i+1)
			}
		}
		if start += firingPageSize; start >= page.Total {
			break
		}
		if narrowed && len(pending) < asked {
			start = 0
		}
	}
	return nil
}

// ExecutionSummaries returns those of the runs that the search index has.
func (c *Client) ExecutionSummaries(ctx context.Context, ids []string) ([]ExecutionSummary, error) {
	var summaries []ExecutionSummary
	for _, batch := range queryBatches(ids) {
		request := runSearchRequest("workflowId IN (" + strings.Join(batch, ",") + ")")
		request.Query.Set("size", strconv.Itoa(len(batch)))
		var page struct {
			Results []ExecutionSummary `json:"results"`
		}
		if err := c.send(ctx, request, transport.JSON(&page)); err != nil {
			return nil, err
		}
		summaries = append(summaries, page.Results...)
	}
	return summaries, nil
}
