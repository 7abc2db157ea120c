package file

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/miniclaw/miniclaw/internal/page"
	"github.com/miniclaw/miniclaw/roots"
)

// coverage is the part of a result that says how much of a folder was seen.
type coverage struct {
	Folder            string `json:"folder" description:"What the paths start from"`
	UnreadableFolders int    `json:"unreadable_folders,omitempty"`
	Stopped           bool   `json:"partial,omitempty" description:"Time ran out before every folder was seen; try a smaller one"`
	page.Next
}

func (c coverage) Partial() bool { return c.Stopped || c.Next.Partial() }

// beforeDeadline ends a walk early enough to return what it has found.
func beforeDeadline(ctx context.Context) (context.Context, func()) {
	deadline, ok := ctx.Deadline()
	if !ok {
		return ctx, func() {}
	}
	return context.WithTimeout(ctx, time.Until(deadline)*4/5)
}

// walk visits what lies under name. It also returns the folder that the
// entries' paths start from.
func (t *toolset) walk(ctx context.Context, name string, options roots.WalkOptions, visit func(context.Context, roots.Entry)) (roots.Path, coverage, error) {
	p, err := t.roots.Resolve(ctx, name, roots.Read)
	if err != nil {
		return p, coverage{}, err
	}
	ctx, cancel := beforeDeadline(ctx)
	defer cancel()
	walked, err := p.Walk(ctx, options, func(e roots.Entry) { visit(ctx, e) })
	c := coverage{Folder: p.String(), UnreadableFolders: walked.Unreadable, Stopped: walked.Stopped}
	if !p.IsDir() {
		c.Folder = filepath.Dir(c.Folder)
	}
	return p, c, err
}

func isGit(e roots.Entry) bool { return e.Name == ".git" }

// firsts keeps the first few, in order, of any number of items that arrive in
// no order, so that memory follows the page and not the tree.
type firsts[T any] struct {
	keep    int
	compare func(a, b T) int
	last    atomic.Pointer[T] // of those kept, once there are enough

	mu    sync.Mutex
	items []T
}

// firstsFor keeps more than the requested page can hold.
func firstsFor[T any](req page.Request, compare func(a, b T) int) *firsts[T] {
	return &firsts[T]{keep: min(req.Offset, 1<<29) + min(cmp.Or(req.Limit, 500), 2000) + 1, compare: compare}
}

// wants reports whether item could still be among the first.
func (f *firsts[T]) wants(item T) bool {
	last := f.last.Load()
	return last == nil || f.compare(item, *last) < 0
}

func (f *firsts[T]) add(items ...T) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.items = append(f.items, items...); len(f.items) >= 2*f.keep {
		f.last.Store(new(f.sorted()[f.keep-1]))
	}
}

func (f *firsts[T]) sorted() []T {
	slices.SortFunc(f.items, f.compare)
	f.items = f.items[:min(len(f.items), f.keep)]
	return f.items
}

func (f *firsts[T]) page(ctx context.Context, req page.Request) ([]T, page.Next, error) {
	items := f.sorted()
	return page.Fill(ctx, req, func(yield func(T, error) bool) {
		for _, item := range items[min(req.Offset, len(items)):] {
			if !yield(item, nil) {
				return
			}
		}
	})
}
