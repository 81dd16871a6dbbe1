// Package parallel makes one read per item, many at a time.
package parallel

import (
	"context"

	"golang.org/x/sync/errgroup"
)

// inFlight limits the requests that are under way at once.
const inFlight = 32

// Map returns the results in the items' order. It stops at the first error, since what fails for one
// object usually fails for a thousand.
func Map[Item, Result any](ctx context.Context, items []Item, read func(context.Context, Item) (Result, error)) ([]Result, error) {
	results := make([]Result, len(items))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(inFlight)
	for i, item := range items {
		group.Go(func() (err error) {
			if err = ctx.Err(); err == nil {
				results[i], err = read(ctx, item)
			}
			return err
		})
	}
	return results, group.Wait()
}
