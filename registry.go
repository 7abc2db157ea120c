package miniclaw

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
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
	current atomic.Pointer[snapshot]

	mu       sync.Mutex // orders changes, and guards watchers
	watchers []*func()
}

// A snapshot never changes, so a call takes no lock.
type snapshot struct {
	tools  []*Tool
	byName map[string]*Tool
}

// NewRegistry returns a registry with no tools.
func NewRegistry(options Options) *Registry {
	options.Name = cmp.Or(options.Name, "miniclaw")
	if options.Approvals == nil {
		options.Approvals = &memoryApprovals{}
	}
	r := &Registry{options: options}
	r.current.Store(&snapshot{})
	return r
}

// Name returns the server's own name.
func (r *Registry) Name() string { return r.options.Name }

// Add adds all of the tools or, if one of them has a bad or duplicate name or
// a type with no schema, none.
func (r *Registry) Add(tools ...Tool) error { return r.Replace(nil, tools...) }

// Replace removes the named tools and adds others, as one change.
func (r *Registry) Replace(names []string, tools ...Tool) error {
	watchers, err := r.swap(names, tools)
	for _, notify := range watchers {
		(*notify)()
	}
	return err
}

func (r *Registry) swap(names []string, tools []Tool) ([]*func(), error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	next := &snapshot{byName: map[string]*Tool{}}
	for _, tool := range r.current.Load().tools {
		if !slices.Contains(names, tool.Name) {
			next.tools, next.byName[tool.Name] = append(next.tools, tool), tool
		}
	}
	for _, given := range tools {
		tool, err := given.prepared()
		if next.byName[given.Name] != nil {
			err = errors.New("another tool has that name")
		}
		if err != nil {
			return nil, fmt.Errorf("tool %q: %w", given.Name, err)
		}
		next.tools, next.byName[tool.Name] = append(next.tools, tool), tool
	}
	r.current.Store(next)
	return slices.Clone(r.watchers), nil
}

// OnChange calls notify after every change to the tools, until stop is called.
func (r *Registry) OnChange(notify func()) (stop func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.watchers = append(r.watchers, &notify)
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.watchers = slices.DeleteFunc(r.watchers, func(w *func()) bool { return w == &notify })
	}
}

// Get returns the named tool, if there is one that caller may use.
func (r *Registry) Get(caller Caller, name string) (Tool, bool) {
	if tool := r.current.Load().byName[name]; tool != nil && r.allows(caller, tool) {
		return *tool, true
	}
	return Tool{}, false
}

// List returns the tools that caller may use, in the order of their adding.
// A category other than "" narrows the list.
func (r *Registry) List(caller Caller, category string) []Tool {
	var tools []Tool
	for _, tool := range r.current.Load().tools {
		if (category == "" || category == tool.Category) && r.allows(caller, tool) {
			tools = append(tools, *tool)
		}
	}
	return tools
}

// Categories returns the categories of the tools that caller may use.
func (r *Registry) Categories(caller Caller) []string {
	var categories []string
	for _, tool := range r.List(caller, "") {
		if !slices.Contains(categories, tool.Category) {
			categories = append(categories, tool.Category)
		}
	}
	return categories
}

// Match reports whether one of the patterns selects tool. A pattern is a name,
// a category, a glob such as get_*, mcp__<server>__<tool> or mcp__<server>.
func (r *Registry) Match(patterns []string, tool Tool) bool {
	for _, pattern := range patterns {
		names := []string{tool.Name}
		if server, ok := strings.CutPrefix(pattern, "mcp__"); ok {
			if !strings.Contains(server, "__") {
				pattern += "__*"
			}
			// Only a pattern that spells out our name reaches our own tools by it.
			if own := "mcp__" + r.options.Name + "__"; strings.HasPrefix(pattern, own) {
				names = append(names, own+tool.Name)
			}
		}
		if pattern == tool.Category || slices.ContainsFunc(names, func(name string) bool {
			matched, _ := path.Match(pattern, name) // a broken glob matches nothing
			return matched
		}) {
			return true
		}
	}
	return false
}

func (r *Registry) allows(caller Caller, tool *Tool) bool {
	return (!caller.ReadOnly || tool.Effect == Read) && r.selects(caller, tool)
}

func (r *Registry) selects(caller Caller, tool *Tool) bool {
	for _, patterns := range caller.Limits {
		if !r.Match(patterns, *tool) {
			return false
		}
	}
	return caller.Tools == nil || r.Match(caller.Tools, *tool)
}
