package conductor

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// singleReads is how many objects are read one by one before the whole list is worth its size. Terraform
	// refreshes ten at a time, so the list of a large workspace is asked for beside its first reads, not after them.
	singleReads = 9
	// listLifetime bounds how long a change by someone else can go unseen in a very long plan.
	listLifetime = time.Minute
)

// sharedList serves many refreshes from one list call. Its zero value is ready for use.
//
// It is for refreshes only. A read that decides a write must ask the server.
type sharedList[T any] struct {
	demand   atomic.Int64
	mu       sync.Mutex
	items    map[string]T
	failure  error
	loadedAt time.Time
	written  sync.Map
}

// count notes the refresh of one object, which may take several lookups. It reports the one that calls for the list.
func (s *sharedList[T]) count() (tipped bool) { return s.demand.Add(1) == singleReads+1 }

// preload gets the list before anything has called for it, so a failure is nobody's concern.
func (s *sharedList[T]) preload(ctx context.Context, load func(context.Context) (map[string]T, error)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.loadedAt.IsZero() {
		return
	}
	if items, err := load(ctx); err == nil {
		s.items, s.loadedAt = items, time.Now()
		s.expect(singleReads + 1)
	}
}

// expect announces reads to come, so that a large batch goes straight to the list.
func (s *sharedList[T]) expect(reads int) {
	if reads > singleReads {
		s.demand.Add(int64(reads))
	}
}

// forget must be called before each write, so that no later lookup returns what stood before it.
func (s *sharedList[T]) forget(name string) {
	s.written.Store(name, true)
}

// lookup returns the listed object. If there is none, the caller reads it alone: few objects have
// been asked for so far, or we wrote this one, or it is not listed, which is no proof of absence.
func (s *sharedList[T]) lookup(ctx context.Context, name string, load func(context.Context) (map[string]T, error)) (item T, listed bool, err error) {
	if _, written := s.written.Load(name); written || s.demand.Load() <= singleReads {
		return item, false, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.loadedAt) > listLifetime {
		items, err := load(ctx)
		if ctx.Err() != nil {
			return item, false, ctx.Err()
		}
		s.items, s.failure, s.loadedAt = items, err, time.Now()
	}
	item, listed = s.items[name]
	return item, listed, s.failure
}
