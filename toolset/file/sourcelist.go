package file

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/roots"
	"github.com/miniclaw/miniclaw/toolset/internal/page"
)

const (
	maxListedSources = 2000 // past the offset, for a model: more than an index or a page holds
	indexBytes       = 10_000

	maxPendingLists = 16
	maxListAge      = time.Minute
)

// A sourceList is the files that a call of read_algo names, in order.
type sourceList struct {
	coverage
	paths     []string // the first of them, at least to the end of the requested page
	total     int
	unmatched []string // terms of the pattern
	made      time.Time
}

func listSources(ctx context.Context, start roots.Path, names pattern, offset int) (*sourceList, error) {
	found := shortlistFor(ctx, page.Request{Offset: offset}, strings.Compare)
	found.size = max(found.size, min(offset, maxOffset)+maxListedSources)
	var total atomic.Int64
	matched := make([]atomic.Bool, len(names))

	seen, err := walk(ctx, start, roots.WalkOptions{Skip: isGit}, func(_ context.Context, e roots.Entry) {
		if e.Type.IsDir() {
			return
		}
		name := folded(e.Name)
		selected := false
		for i, term := range names {
			if term.matches(e, name) {
				matched[i].Store(true)
				selected = true
			}
		}
		if selected {
			total.Add(1)
			found.add(e.Path())
		}
	})
	if err != nil {
		return nil, err
	}

	list := &sourceList{coverage: seen, paths: found.sorted(), total: int(total.Load()), made: time.Now()}
	for i, term := range names {
		if !matched[i].Load() {
			list.unmatched = append(list.unmatched, term.typed)
		}
	}
	return list, nil
}

// index returns a line that names as many of the files as fit in indexBytes.
func (l *sourceList) index() string {
	size, n := 0, 0
	for n < len(l.paths) && size+len(l.paths[n]) < indexBytes {
		size += len(l.paths[n]) + len(", ")
		n++
	}
	index := "Index: " + strings.Join(l.paths[:n], ", ")
	if n < l.total {
		index += fmt.Sprintf(" and %d more, which list_files can show", l.total-n)
	}
	return index + "\n"
}

// A pageKey names the call that asks for one page of a list.
type pageKey struct {
	owner, start, pattern string
	offset                int
}

// pendingLists hands a list from one page of read_algo to the next. The folder is
// then walked once, and a file that appears meanwhile does not shift the pages.
// Only names are kept: each page reads its files afresh.
type pendingLists struct {
	mu    sync.Mutex
	lists map[pageKey]*sourceList
}

// put keeps a list for the call that key names, if it can serve that.
func (p *pendingLists) put(ctx context.Context, key pageKey, list *sourceList) {
	if miniclaw.WantsWhole(ctx) || list.Stopped || key.offset >= len(list.paths) {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.lists == nil || len(p.lists) >= maxPendingLists {
		p.lists = map[pageKey]*sourceList{}
	}
	p.lists[key] = list
}

// take removes and returns the list that was kept for key. It returns nil if there is no recent one.
func (p *pendingLists) take(ctx context.Context, key pageKey) *sourceList {
	p.mu.Lock()
	defer p.mu.Unlock()
	list := p.lists[key]
	delete(p.lists, key)
	if list == nil || miniclaw.WantsWhole(ctx) || time.Since(list.made) > maxListAge {
		return nil
	}
	return list
}
