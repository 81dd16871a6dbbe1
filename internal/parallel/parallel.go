// Package parallel makes one request per item, many at a time.
package parallel

import (
	"context"

	"golang.org/x/sync/errgroup"
)

// Limit is how many items are under way at once.
const Limit = 64

// Map returns the results in the items' order. It stops at the first error, since what fails for one
// object usually fails for a thousand.
func Map[Item, Result any](ctx context.Context, items []Item, read func(context.Context, Item) (Result, error)) ([]Result, error) {
	results := make([]Result, len(items))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(Limit)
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

// Keyed is Map with the results by their items.
func Keyed[Item comparable, Result any](ctx context.Context, items []Item, read func(context.Context, Item) (Result, error)) (map[Item]Result, error) {
	results, err := Map(ctx, items, read)
	keyed := make(map[Item]Result, len(items))
	for i, item := range items {
		keyed[item] = results[i]
	}
	return keyed, err
}
