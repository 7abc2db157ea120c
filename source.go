package miniclaw

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/miniclaw/miniclaw/internal/lib/clip"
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
//
// Set its fields before adding it to a registry.
type Source struct {
	// Name is what the description of search_tools calls it; its category unless changed.
	Name string
	// Listed says whether [Registry.List] gives its tools. If it is nil, they are listed
	// if they fit. If it is false, a listing does not load the source.
	Listed *bool
	// Confirm, if false, lets call_tool run its irreversible tools without a person's yes.
	Confirm *bool
	// Refresh, if not nil, runs before the gate judges a call, and brings the tools up to date.
	// A source can thus list the tools that it remembers, and no call rests on that memory.
	Refresh func(context.Context) error

	prefix, category string
	about            atomic.Pointer[string]
	load             func(context.Context) error

	catalog     catalog
	firstListed func() time.Time
	retrying    atomic.Bool
}

// NewSource returns a source of tools in that category, whose names begin with
// prefix. Load returns once it has called [Source.Set], or has failed, or its
// context is done. It is called, also concurrently, until Set has been.
func NewSource(prefix, category string, load func(context.Context) error) *Source {
	return &Source{
		Name: category, prefix: prefix, category: category, load: load, firstListed: sync.OnceValue(time.Now),
	}
}

// Prefix returns what the names of the source's tools begin with.
func (s *Source) Prefix() string { return s.prefix }

// SetAbout gives the description of search_tools a few words on what the source's
// tools are for. Call it before [Source.Set].
func (s *Source) SetAbout(words string) { s.about.Store(&words) }

// label returns the source's name, and what it is about.
func (s *Source) label() string {
	const maxAbout = 160
	if about := s.about.Load(); about != nil && *about != "" {
		return s.Name + " (" + clip.Text(*about, maxAbout) + ")"
	}
	return s.Name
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
		if err := next.add(tools); err != nil {
			return err
		}
		for _, tool := range next.tools {
			tool.skipsConfirm = isFalse(s.Confirm)
		}
		return nil
	})
}

// Load returns the source's tools, after loading them unless they are known.
func (s *Source) Load(ctx context.Context) ([]Tool, error) {
	if err := s.await(ctx); err != nil {
		return nil, err
	}
	return wholeTools([]group{{s, s.catalog.snapshot().tools}}), nil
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

// MayMatch reports, without loading the source, whether patterns could choose one of its tools.
func (s *Source) MayMatch(patterns []string) bool {
	return pattern.MaySelect(patterns, s.prefix, s.category)
}

// mayOffer reports whether caller's patterns leave room for a tool of s.
func (s *Source) mayOffer(caller Caller) bool { return caller.passes(s.MayMatch) }
