package execution

import (
	"context"

	"golang.org/x/sync/errgroup"
)

// parallelReads limits the requests in flight when each run needs one of its own.
const parallelReads = 32

// ReadEach reads something for each item, in parallel, and keeps the order. It stops at the first error.
func ReadEach[Item, Result any](ctx context.Context, items []Item, read func(context.Context, Item) (Result, error)) ([]Result, error) {
	results := make([]Result, len(items))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelReads)
	for i, item := range items {
		group.Go(func() (err error) {
			results[i], err = read(ctx, item)
			return err
		})
	}
	return results, group.Wait()
}
