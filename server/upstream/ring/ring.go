// Package ring keeps the latest few of an endless run of values.
package ring

import (
	"slices"
	"sync"
)

// A Ring is safe for concurrent use, and grows to its size only as it fills.
type Ring[T any] struct {
	size int

	mu     sync.Mutex
	values []T
	oldest int
}

// New returns a Ring that keeps size values.
func New[T any](size int) *Ring[T] { return &Ring[T]{size: size} }

// Add keeps v, in place of the oldest value if the ring is full.
func (r *Ring[T]) Add(v T) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.values) < r.size {
		r.values = append(r.values, v)
		return
	}
	r.values[r.oldest] = v
	r.oldest = (r.oldest + 1) % r.size
}

// All returns a copy of the values, oldest first.
func (r *Ring[T]) All() []T {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Concat(r.values[r.oldest:], r.values[:r.oldest])
}
