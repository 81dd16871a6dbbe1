package conductor

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"
)

// countedList lists the one name "a".
type countedList struct {
	sharedList[int]
	loads   int
	failure error
}

func (l *countedList) find(ctx context.Context, name string) (bool, error) {
	l.count()
	_, listed, err := l.lookup(ctx, name, l.load)
	return listed, err
}

func (l *countedList) load(context.Context) (map[string]int, error) {
	if l.loads++; l.failure != nil {
		return nil, l.failure
	}
	return map[string]int{"a": 1}, nil
}

func (l *countedList) check(t *testing.T, name string, wantListed bool, wantErr error, wantLoads int) {
	t.Helper()
	if listed, err := l.find(t.Context(), name); listed != wantListed || !errors.Is(err, wantErr) || l.loads != wantLoads {
		t.Fatalf("got %t, %v after %d loads; want %t, %v after %d", listed, err, l.loads, wantListed, wantErr, wantLoads)
	}
}

func TestSharedListServesManyReadsButNoStaleOnes(t *testing.T) {
	t.Parallel()
	var list countedList
	for range singleReads {
		list.check(t, "a", false, nil, 0)
	}
	var reads sync.WaitGroup
	for range 100 {
		reads.Go(func() { _, _ = list.find(t.Context(), "a") })
	}
	reads.Wait()
	list.check(t, "a", true, nil, 1)
	list.check(t, "b", false, nil, 1)

	list.loadedAt = list.loadedAt.Add(-listLifetime - time.Second)
	list.check(t, "a", true, nil, 2)
	list.forget("a")
	list.check(t, "a", false, nil, 2)
}

func TestAPreloadedListServesTheFirstReadAndItsFailureNone(t *testing.T) {
	t.Parallel()
	list := countedList{failure: errors.New("forbidden")}
	list.preload(t.Context(), list.load)
	list.check(t, "a", false, nil, 1)

	list.failure = nil
	list.preload(t.Context(), list.load)
	list.preload(t.Context(), list.load)
	list.check(t, "a", true, nil, 2)
	list.forget("a")
	list.check(t, "a", false, nil, 2)
}

func TestSharedListSharesAFailureButNotACancellation(t *testing.T) {
	t.Parallel()
	list := countedList{failure: errors.New("down")}
	list.expect(singleReads + 1)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := list.find(cancelled, "a"); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v, want a cancellation", err)
	}
	list.check(t, "a", false, list.failure, 2)
	list.check(t, "a", false, list.failure, 2)
}
