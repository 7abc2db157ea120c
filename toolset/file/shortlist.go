package file

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/miniclaw/miniclaw/toolset/internal/page"
)

const (
	minItemSize = 20      // fewer characters than any item takes in a result
	maxOffset   = 1 << 29 // keeps the sums below from overflowing
)

// A shortlist keeps the first few, in order, of any number of items that arrive
// in no order, so that memory follows the page and not the tree.
type shortlist[T any] struct {
	size    int
	compare func(a, b T) int
	last    atomic.Pointer[T] // of those kept, once there are enough

	mu    sync.Mutex
	items []T
}

// shortlistFor keeps the items up to the end of the requested page, and one more to show that it is not the last.
func shortlistFor[T any](ctx context.Context, req page.Request, compare func(a, b T) int) *shortlist[T] {
	inPage := req.Room(ctx) / minItemSize
	if req.Limit > 0 {
		inPage = min(inPage, req.Limit)
	}
	return &shortlist[T]{size: min(req.Offset, maxOffset) + inPage + 1, compare: compare}
}

// wants reports whether item could still be among the first.
func (s *shortlist[T]) wants(item T) bool {
	last := s.last.Load()
	return last == nil || s.compare(item, *last) < 0
}

// isFull reports whether wants can be false. Asking first saves building an item to compare.
func (s *shortlist[T]) isFull() bool { return s.last.Load() != nil }

func (s *shortlist[T]) add(items ...T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.items = append(s.items, items...)
	if len(s.items) >= 2*s.size {
		last := s.sorted()[s.size-1]
		s.last.Store(&last)
	}
}

// sorted drops the items that are not among the first, and returns the rest.
func (s *shortlist[T]) sorted() []T {
	slices.SortFunc(s.items, s.compare)
	s.items = s.items[:min(len(s.items), s.size)]
	return s.items
}

func (s *shortlist[T]) page(ctx context.Context, req page.Request) ([]T, page.Next, error) {
	items := s.sorted()
	return page.Fill(ctx, req, func(yield func(T, error) bool) {
		for _, item := range items[min(req.Offset, len(items)):] {
			if !yield(item, nil) {
				return
			}
		}
	})
}
