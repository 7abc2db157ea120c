package miniclaw

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"github.com/miniclaw/miniclaw/internal/lib/clip"
	"github.com/miniclaw/miniclaw/internal/lib/pattern"
	"github.com/miniclaw/miniclaw/internal/lib/suggest"
)

// Options configure a [Registry]. The zero value works.
type Options struct {
	// Name is the server's own name: the pattern mcp__<Name>__<tool> matches
	// this registry's tools. It is "miniclaw" if empty.
	Name string
	// Hooks see every call, in this order.
	Hooks []Hook
	// Ask holds the patterns of the tools that need a person's yes.
	Ask []string
	// Approvals keeps the questions to people; they are in memory if it is nil.
	Approvals Approvals
	// Secrets are masked in results, errors and [Call.Excerpt].
	Secrets *Secrets
}

// A Registry holds tools, and is the gate to them. It is safe for concurrent use.
type Registry struct {
	options Options
	catalog catalog
	doors   func() []*Tool // see doors.go
}

// NewRegistry returns a registry with no tools.
func NewRegistry(options Options) *Registry {
	options.Name = cmp.Or(options.Name, "miniclaw")
	if options.Approvals == nil {
		options.Approvals = &memoryApprovals{byFingerprint: map[string]Approval{}}
	}
	r := &Registry{options: options}
	r.doors = sync.OnceValue(r.newDoors)
	return r
}

// Name returns the server's own name.
func (r *Registry) Name() string { return r.options.Name }

// Add adds all of the tools or, if one of them has a bad or duplicate name or
// a type with no schema, none.
func (r *Registry) Add(tools ...Tool) error {
	return r.catalog.update(func(next *snapshot) error { return next.add(tools) })
}

// AddSource adds the tools that source has, now or later. It loads nothing.
func (r *Registry) AddSource(source *Source) { r.catalog.addSource(source) }

// OnChange calls notify after every change to the tools, until stop is called.
func (r *Registry) OnChange(notify func()) (stop func()) {
	r.catalog.watch(&notify)
	return func() { r.catalog.unwatch(&notify) }
}

// ErrUnknownTool matches the error for a name that no tool has.
var ErrUnknownTool = errors.New("unknown tool")

// Get returns the named tool, listed or not, or why caller may not use it. For
// a tool of a [Source] that is not yet loaded, it waits.
func (r *Registry) Get(ctx context.Context, caller Caller, name string) (Tool, error) {
	tool, err := r.find(ctx, caller, name)
	if err != nil {
		return Tool{}, err
	}
	if err := r.checkRights(caller, tool); err != nil {
		return Tool{}, err
	}
	return *tool, nil
}

func (r *Registry) find(ctx context.Context, caller Caller, name string) (*Tool, error) {
	current := r.catalog.snapshot()
	if tool := current.byName[name]; tool != nil {
		return tool.whole()
	}
	if door := r.door(name); door != nil {
		return door, nil
	}
	for _, source := range current.sources {
		if !strings.HasPrefix(name, source.prefix) {
			continue
		}
		if source.mayOffer(caller) { // a caller with no right to it cannot make it start
			if err := source.await(ctx); err != nil {
				return nil, callError{r.options.Secrets.Mask(err.Error()), err}
			}
		}
		if tool := source.catalog.snapshot().byName[name]; tool != nil {
			return tool.whole()
		}
	}

	var names []string
	for _, g := range r.groups(caller) {
		for _, tool := range g.tools {
			names = append(names, tool.Name)
		}
	}
	return nil, fmt.Errorf("%w %q%s", ErrUnknownTool, r.safeName(name), suggest.Hint(name, names))
}

// findCurrent is find for a call, which needs the tool as its source has it now.
func (r *Registry) findCurrent(ctx context.Context, caller Caller, name string) (*Tool, error) {
	tool, err := r.find(ctx, caller, name)
	if err != nil && !errors.Is(err, ErrUnknownTool) {
		return nil, err
	}

	current := r.catalog.snapshot()
	i := slices.IndexFunc(current.sources, func(source *Source) bool {
		return source.Refresh != nil && strings.HasPrefix(name, source.prefix) && source.mayOffer(caller)
	})
	if i < 0 || current.byName[name] != nil || tool != nil && r.checkRights(caller, tool) != nil {
		return tool, err
	}

	if err := current.sources[i].Refresh(ctx); err != nil {
		return nil, callError{r.options.Secrets.Mask(err.Error()), err}
	}
	return r.find(ctx, caller, name)
}

// safeName returns a name that a caller made up, fit for messages and the log.
func (r *Registry) safeName(name string) string {
	const maxLength = 64
	return clip.Text(r.options.Secrets.Mask(name), maxLength)
}

// All returns the tools that caller may use, bar those that set [Tool.Unlisted], in
// the order of their adding and with those of sources last. It waits for the sources
// that are not yet loaded, until ctx's deadline or else for 5 seconds, and leaves out
// any that fail or take longer. For a model, use [Registry.List].
func (r *Registry) All(ctx context.Context, caller Caller) []Tool {
	r.loadSources(ctx, caller, func(*Source) bool { return true })
	return r.Loaded(caller)
}

// loadSources loads, side by side, the wanted sources that may have a tool for caller.
func (r *Registry) loadSources(ctx context.Context, caller Caller, isWanted func(*Source) bool) {
	var loads sync.WaitGroup
	for _, source := range r.catalog.snapshot().sources {
		if !source.isLoaded() && isWanted(source) && source.mayOffer(caller) {
			loads.Go(func() { source.awaitForListing(ctx) })
		}
	}
	loads.Wait()
}

// Loaded is [Registry.All] without loading any source.
func (r *Registry) Loaded(caller Caller) []Tool { return wholeTools(r.groups(caller)) }

func wholeTools(groups []group) (tools []Tool) {
	for _, g := range groups {
		for _, tool := range g.tools {
			tools = appendWhole(tools, tool)
		}
	}
	return tools
}

// appendWhole leaves out a lazy tool that fails to load.
func appendWhole(tools []Tool, tool *Tool) []Tool {
	whole, err := tool.whole()
	if err != nil {
		slog.Warn("a tool is left out", "cause", err)
		return tools
	}
	return append(tools, *whole)
}

// Match reports whether the patterns select tool. A pattern is a name, a category,
// a glob such as get_*, mcp__<server>__<tool>, mcp__<server> or an effect, as in
// effect:irreversible. One that begins with ! excludes what it matches.
func (r *Registry) Match(patterns []string, tool Tool) bool {
	described := pattern.Tool{Name: tool.Name, Category: tool.Category, Effect: string(tool.Effect)}
	return pattern.Select(patterns, func(p string) bool { return pattern.Match(p, r.options.Name, described) })
}

func (r *Registry) checkRights(caller Caller, tool *Tool) error {
	if !tool.isDoor && !caller.passes(func(patterns []string) bool { return r.Match(patterns, *tool) }) {
		return fmt.Errorf("%s is not among the tools that this caller may use", tool.Name)
	}
	if tool.GrantedByName && caller.Owner != "" && !slices.Contains(caller.Tools, tool.Name) {
		return fmt.Errorf("%s has to be granted to this caller by its own name", tool.Name)
	}
	if caller.ReadOnly && tool.Effect != Read {
		return fmt.Errorf("%s makes changes, and this caller may only read", tool.Name)
	}
	return nil
}
