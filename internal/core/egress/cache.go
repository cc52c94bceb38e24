package egress

import (
	"sync"
	"time"
)

// A cache remembers results, and failures too, for [cacheLife]. Callers that
// ask for one key at the same time share one fetch.
type cache[K comparable, V any] struct {
	mu      sync.Mutex
	entries map[K]cached[V]
}

type cached[V any] struct {
	made  time.Time
	value func() (V, error)
}

func (c *cache[K, V]) get(key K, fetch func() (V, error)) (V, error) {
	c.mu.Lock()
	entry, ok := c.entries[key]
	if !ok || time.Since(entry.made) > cacheLife {
		if c.entries == nil || len(c.entries) >= maxCached {
			c.entries = map[K]cached[V]{}
		}
		entry = cached[V]{time.Now(), sync.OnceValues(fetch)}
		c.entries[key] = entry
	}
	c.mu.Unlock()
	return entry.value()
}

func (c *cache[K, V]) forget(key K) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.entries, key)
}
