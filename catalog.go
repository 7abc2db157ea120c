package miniclaw

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
)

// A catalog holds the tools of a [Registry] or a [Source]. The zero value is empty.
type catalog struct {
	current atomic.Pointer[snapshot]

	mu       sync.Mutex // orders changes, and guards watchers
	watchers []*func()
}

// A snapshot never changes, so a call reads it without a lock.
type snapshot struct {
	tools   []*Tool
	byName  map[string]*Tool
	sources []*Source
}

var emptySnapshot snapshot

func (c *catalog) snapshot() *snapshot {
	if current := c.current.Load(); current != nil {
		return current
	}
	return &emptySnapshot
}

// update lets change edit a copy of the snapshot. Unless change fails, the copy
// then becomes current and the watchers are told.
func (c *catalog) update(change func(*snapshot) error) error {
	c.mu.Lock()
	next := *c.snapshot()
	err := change(&next)
	if err == nil {
		c.current.Store(&next)
	}
	c.mu.Unlock()

	if err == nil {
		c.notify()
	}
	return err
}

// add appends tools to s, and leaves the slice and the map that s had as they were.
func (s *snapshot) add(tools []Tool) error {
	s.tools = slices.Grow(slices.Clip(s.tools), len(tools))
	s.byName = make(map[string]*Tool, len(s.tools)+len(tools))
	for _, tool := range s.tools {
		s.byName[tool.Name] = tool
	}
	for _, given := range tools {
		tool, err := given.prepared()
		if s.byName[given.Name] != nil {
			err = errors.New("another tool has that name")
		}
		if err != nil {
			return fmt.Errorf("tool %q: %w", given.Name, err)
		}
		s.tools = append(s.tools, tool)
		s.byName[tool.Name] = tool
	}
	return nil
}

// watch has watcher called after each change to the catalog, or to one of its sources. A source
// refers only to the watchers, and not to the registries that share it, so it keeps none of them alive.
func (c *catalog) watch(watcher *func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.watchers = append(slices.Clip(c.watchers), watcher)
	for _, source := range c.snapshot().sources {
		source.catalog.watch(watcher)
	}
}

func (c *catalog) unwatch(watcher *func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.watchers = slices.DeleteFunc(slices.Clone(c.watchers), func(w *func()) bool { return w == watcher })
	for _, source := range c.snapshot().sources {
		source.catalog.unwatch(watcher)
	}
}

func (c *catalog) addSource(source *Source) {
	_ = c.update(func(next *snapshot) error { // the change cannot fail
		next.sources = append(slices.Clip(next.sources), source)
		for _, watcher := range c.watchers {
			source.catalog.watch(watcher)
		}
		return nil
	})
}

func (c *catalog) notify() {
	c.mu.Lock()
	watchers := c.watchers
	c.mu.Unlock()
	for _, watcher := range watchers {
		(*watcher)()
	}
}
