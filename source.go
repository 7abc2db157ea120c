package miniclaw

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/miniclaw/miniclaw/internal/lib/pattern"
)

// listWait is how long listings wait for a source, counted from the first one.
// MCP clients give up after 10 seconds, and hear of slower tools when they come.
const listWait = 5 * time.Second

// retryTimeout limits a load that nobody waits for.
const retryTimeout = time.Minute

// A Source has tools that are known only after slow work, such as starting
// another server. A [Registry] loads it when its tools are first listed or
// called, so no caller has to. Several registries may share one.
type Source struct {
	prefix, category string
	load             func(context.Context) error

	catalog     catalog
	firstListed func() time.Time
	retrying    atomic.Bool
}

// NewSource returns a source of tools in that category, whose names begin with
// prefix. Load returns once it has called [Source.Set], or has failed, or its
// context is done. It is called, also concurrently, until Set has been.
func NewSource(prefix, category string, load func(context.Context) error) *Source {
	return &Source{prefix: prefix, category: category, load: load, firstListed: sync.OnceValue(time.Now)}
}

// Set replaces the source's tools or, if one of them is faulty, changes nothing.
func (s *Source) Set(tools ...Tool) error {
	for _, tool := range tools {
		if !strings.HasPrefix(tool.Name, s.prefix) {
			return fmt.Errorf("tool %q: its name must begin with its source's prefix, %s", tool.Name, s.prefix)
		}
	}
	return s.catalog.update(func(next *snapshot) error {
		next.tools = nil
		return next.add(tools)
	})
}

// Load returns the source's tools, after loading them unless they are known.
func (s *Source) Load(ctx context.Context) ([]Tool, error) {
	if err := s.await(ctx); err != nil {
		return nil, err
	}
	var tools []Tool
	for _, tool := range s.catalog.snapshot().tools {
		tools = append(tools, *tool)
	}
	return tools, nil
}

func (s *Source) isLoaded() bool { return s.catalog.current.Load() != nil }

func (s *Source) await(ctx context.Context) (err error) {
	if s.isLoaded() {
		return nil
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("loading the tools %s* crashed: %v", s.prefix, cause)
		}
	}()
	return s.load(ctx)
}

// awaitForListing only logs a failure, since the other tools are still worth listing.
func (s *Source) awaitForListing(ctx context.Context) {
	if _, hasDeadline := ctx.Deadline(); !hasDeadline {
		deadline := s.firstListed().Add(listWait)
		if !time.Now().Before(deadline) {
			s.retry(ctx)
			return
		}
		var cancel func()
		ctx, cancel = context.WithDeadline(ctx, deadline)
		defer cancel()
	}
	if err := s.await(ctx); err != nil {
		slog.Warn("some tools are left out", "cause", err)
	}
}

// retry loads a source that has failed or was slow, in the background and once at a time.
func (s *Source) retry(ctx context.Context) {
	if s.isLoaded() || !s.retrying.CompareAndSwap(false, true) {
		return
	}
	go func() {
		defer s.retrying.Store(false)
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), retryTimeout)
		defer cancel()
		s.awaitForListing(ctx)
	}()
}

// mayOffer reports whether caller's patterns leave room for a tool of s.
func (s *Source) mayOffer(caller Caller) bool {
	return caller.passes(func(patterns []string) bool {
		return slices.ContainsFunc(patterns, func(p string) bool { return pattern.MayMatch(p, s.prefix, s.category) })
	})
}
