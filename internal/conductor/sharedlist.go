package conductor

import (
	"context"
	"sync"
	"time"
)

const (
	// singleReads is how many objects are read one by one before the whole list is worth its size.
	singleReads = 10
	// listLifetime bounds how long a change by someone else can go unseen in a very long plan.
	listLifetime = time.Minute
)

// sharedList serves many refreshes from one list call. Its zero value is ready for use.
//
// It is for refreshes only. A read that decides a write must ask the server.
type sharedList[T any] struct {
	mu       sync.Mutex
	demand   int
	items    map[string]T
	failure  error
	loadedAt time.Time
	written  sync.Map
}

// expect announces reads to come, so that a large batch goes straight to the list.
func (s *sharedList[T]) expect(reads int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if reads > singleReads {
		s.demand += reads
	}
}

// forget must be called before each write, so that no later lookup returns what stood before it.
func (s *sharedList[T]) forget(name string) {
	s.written.Store(name, true)
}

// lookup returns the listed object. If there is none, the caller reads it alone: few objects have
// been asked for so far, or we wrote this one, or it is not listed, which is no proof of absence.
func (s *sharedList[T]) lookup(ctx context.Context, name string, load func(context.Context) (map[string]T, error)) (item T, listed bool, err error) {
	if _, written := s.written.Load(name); written {
		return item, false, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.demand++; s.demand <= singleReads {
		return item, false, nil
	}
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
