package agent

import (
	"maps"
	"slices"
	"sync"
)

// nameLocks keeps writes to one name apart, since parents may share a child. Its zero value is ready for use.
type nameLocks struct{ locks sync.Map }

type nameLock struct {
	changed *sync.Cond
	holders int
	// meaning is what the holders write, and empty for one that shares with none.
	meaning string
	// written is the meaning that the last write left, and empty if that is in doubt.
	written string
}

// acquire takes the names in order, so that two callers cannot wait for each other. Each comes with the meaning
// that it is to get, or "" to have it alone. Once a name has its meaning, those who repeat it need not take turns.
func (n *nameLocks) acquire(meanings map[string]string) (release func(written bool)) {
	var held []*nameLock
	for _, name := range slices.Sorted(maps.Keys(meanings)) {
		entry, _ := n.locks.LoadOrStore(name, &nameLock{changed: sync.NewCond(&sync.Mutex{})})
		lock, _ := entry.(*nameLock)
		lock.acquire(meanings[name])
		held = append(held, lock)
	}
	return func(written bool) {
		for _, lock := range held {
			lock.release(written)
		}
	}
}

func (l *nameLock) acquire(meaning string) {
	l.changed.L.Lock()
	defer l.changed.L.Unlock()
	for l.holders > 0 && (meaning == "" || meaning != l.meaning || meaning != l.written) {
		l.changed.Wait()
	}
	l.holders, l.meaning = l.holders+1, meaning
}

func (l *nameLock) release(written bool) {
	l.changed.L.Lock()
	defer l.changed.L.Unlock()
	if l.holders, l.written = l.holders-1, ""; written {
		l.written = l.meaning
	}
	l.changed.Broadcast()
}
