// Package lease replaces a value while it is in use, and tells when the old one no longer is.
package lease

import "sync"

// A Holder holds the current value.
type Holder[T any] struct {
	mu    sync.RWMutex
	value T
	users *sync.WaitGroup // of that value
}

// New returns a holder of value.
func New[T any](value T) *Holder[T] { return &Holder[T]{value: value, users: new(sync.WaitGroup)} }

// Acquire returns the current value, whose user calls Done when they have finished with it.
func (h *Holder[T]) Acquire() (value T, lease interface{ Done() }) {
	h.mu.RLock()
	defer h.mu.RUnlock()
	h.users.Add(1)
	return h.value, h.users
}

// Replace makes next the current value. Wait returns when nobody uses the old one.
func (h *Holder[T]) Replace(next T) (old T, wait func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	old, wait = h.value, h.users.Wait
	h.value, h.users = next, new(sync.WaitGroup)
	return old, wait
}
