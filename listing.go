package miniclaw

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

// MaxListed is the most tools that [Registry.List] gives. Clients and model providers refuse more than 128.
const MaxListed = 100

// A group is the tools that a caller may use from one source, or from the registry itself.
type group struct {
	source *Source // nil for the registry's own
	tools  []*Tool
}

// groups returns the registry's own tools, and then those of each source as far as they are loaded.
func (r *Registry) groups(caller Caller) []group {
	usable := func(tools []*Tool) []*Tool {
		return slices.DeleteFunc(slices.Clone(tools), func(tool *Tool) bool {
			return tool.Unlisted || r.checkRights(caller, tool) != nil
		})
	}

	current := r.catalog.snapshot()
	groups := []group{{tools: usable(current.tools)}}
	for _, source := range current.sources {
		tools := slices.DeleteFunc(usable(source.catalog.snapshot().tools), func(tool *Tool) bool {
			return current.byName[tool.Name] != nil // a call would reach the registry's own
		})
		groups = append(groups, group{source, tools})
	}
	return groups
}

// List returns the tools to show to caller's model: those of [Registry.All], as
// far as they fit in [MaxListed]. Sources that do not fit are left out whole, the
// largest first, unless [Source.Listed] says otherwise. If anything is left out,
// the list ends with search_tools, call_read_tool and call_tool, which reach it.
func (r *Registry) List(ctx context.Context, caller Caller) []Tool { return r.list(ctx, caller, false) }

// ListOutlined is [Registry.List], except that a lazy tool with a [Tool.Outline] is given
// unloaded. Decoding a hundred schemas only to encode them would double a server's start.
func (r *Registry) ListOutlined(ctx context.Context, caller Caller) []Tool {
	return r.list(ctx, caller, true)
}

func (r *Registry) list(ctx context.Context, caller Caller, takesOutlines bool) []Tool {
	r.loadSources(ctx, caller, func(source *Source) bool { return !isFalse(source.Listed) })

	groups := r.groups(caller)
	unlisted := fitListing(groups, caller)
	var tools []Tool
	for _, g := range groups {
		for _, tool := range g.tools {
			if takesOutlines && tool.Outline != nil {
				tools = append(tools, *tool)
			} else {
				tools = appendWhole(tools, tool)
			}
		}
	}
	if len(unlisted) > 0 {
		tools = append(tools, r.doorsFor(caller, unlisted)...)
	}
	return tools
}

// Usable returns those of sources that have a tool for caller. It loads them as [Registry.List]
// does, and leaves out any whose [Source.Listed] is false.
func (r *Registry) Usable(ctx context.Context, caller Caller, sources []*Source) []*Source {
	isWanted := func(source *Source) bool { return !isFalse(source.Listed) && slices.Contains(sources, source) }
	r.loadSources(ctx, caller, isWanted)

	mayUse := func(tool *Tool) bool { return r.checkRights(caller, tool) == nil }
	return slices.DeleteFunc(slices.Clone(sources), func(source *Source) bool {
		return isFalse(source.Listed) || !slices.ContainsFunc(source.catalog.snapshot().tools, mayUse)
	})
}

func isTrue(setting *bool) bool  { return setting != nil && *setting }
func isFalse(setting *bool) bool { return setting != nil && !*setting }

// fitListing takes out of groups the tools that are not to be listed, and returns words for them.
func fitListing(groups []group, caller Caller) (unlisted []string) {
	total := 0
	var optional []*group
	for i := range groups {
		g := &groups[i]
		switch {
		case g.source == nil, isTrue(g.source.Listed):
		case isFalse(g.source.Listed):
			if len(g.tools) > 0 || !g.source.isLoaded() && g.source.mayOffer(caller) {
				unlisted = append(unlisted, g.source.label())
			}
			g.tools = nil
		case len(g.tools) > 0:
			optional = append(optional, g)
		}
		total += len(g.tools)
	}

	room := func() int {
		if len(unlisted) > 0 {
			return MaxListed - doorCount
		}
		return MaxListed
	}
	slices.SortStableFunc(optional, func(a, b *group) int { return cmp.Compare(len(b.tools), len(a.tools)) })
	for _, g := range optional {
		if total <= room() {
			break
		}
		unlisted = append(unlisted, g.source.label())
		total -= len(g.tools)
		g.tools = nil
	}

	if own := &groups[0]; len(own.tools) > room() {
		unlisted = append(unlisted, own.shorten(MaxListed-doorCount)...)
	}
	return unlisted
}

// shorten leaves size tools, by dropping the last ones of the largest categories. It returns words for those.
func (g *group) shorten(size int) (unlisted []string) {
	places := map[*Tool]int{} // of each tool in its category
	counts := map[string]int{}
	for _, tool := range g.tools {
		places[tool] = counts[tool.Category]
		counts[tool.Category]++
	}
	byPlace := slices.SortedStableFunc(slices.Values(g.tools), func(a, b *Tool) int { return places[a] - places[b] })

	dropped := map[*Tool]bool{}
	for _, tool := range byPlace[size:] {
		dropped[tool] = true
		if words := fmt.Sprintf("more %s tools", tool.Category); !slices.Contains(unlisted, words) {
			unlisted = append(unlisted, words)
		}
	}
	g.tools = slices.DeleteFunc(g.tools, func(tool *Tool) bool { return dropped[tool] })
	return unlisted
}

// joinLabels names all that is unlisted. If there is much, it leaves out what each is about.
func joinLabels(labels []string) string {
	const maxBytes = 1200 // some clients cut a description at 2,000
	if text := strings.Join(labels, ", "); len(text) <= maxBytes {
		return text
	}

	var names []string
	for _, label := range labels {
		name, _, _ := strings.Cut(label, " (")
		names = append(names, name)
	}
	return strings.Join(names, ", ")
}
