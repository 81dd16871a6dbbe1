package fleet

import (
	"context"

	"golang.org/x/sync/errgroup"
)

// How many requests are in flight at once. Writes wait for each other inside the server, so more do not help.
const (
	parallelReads  = 32
	parallelWrites = 16
)

// readAll calls read for each key in parallel, and returns the results in the keys' order. It stops at the
// first error, since what fails for one object usually fails for a thousand.
func readAll[T any](ctx context.Context, keys []string, read func(context.Context, string) (T, error)) ([]T, error) {
	results := make([]T, len(keys))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelReads)
	for i, key := range keys {
		group.Go(func() (err error) {
			if err = ctx.Err(); err == nil {
				results[i], err = read(ctx, key)
			}
			return err
		})
	}
	return results, group.Wait()
}
