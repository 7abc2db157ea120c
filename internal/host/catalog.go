package host

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/pattern"
	"github.com/miniclaw/miniclaw/internal/lib/suggest"
	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
	"github.com/miniclaw/miniclaw/toolset"
	"github.com/miniclaw/miniclaw/toolset/remote"
)

// A catalog checks the names and patterns in a config against the tools that
// there are, set up or not. It starts no server, so it takes a name of another
// server's tool on trust.
type catalog struct {
	registry *miniclaw.Registry
	tools    []miniclaw.Tool
	sources  []*miniclaw.Source
}

func newCatalog(registry *miniclaw.Registry, sets []toolset.Set) catalog {
	c := catalog{registry: registry}
	for _, set := range sets {
		c.tools = append(c.tools, set.All...)
		c.sources = append(c.sources, set.Sources...)
	}
	for i := range c.tools {
		c.tools[i].Category = cmp.Or(c.tools[i].Category, miniclaw.DefaultCategory)
		c.tools[i].Effect = cmp.Or(c.tools[i].Effect, miniclaw.Irreversible)
	}
	return c
}

func (c catalog) isOfAnotherServer(name string) bool {
	server, ok := pattern.Server(name)
	return ok && server != c.registry.Name()
}

// Tool implements workflow.Catalog.
func (c catalog) Tool(name string) (miniclaw.Tool, error) {
	if c.isOfAnotherServer(name) {
		return miniclaw.Tool{Name: name, Effect: miniclaw.Irreversible}, nil
	}
	var names []string
	for _, tool := range c.tools {
		if tool.Name == name {
			return tool, nil
		}
		names = append(names, tool.Name)
	}
	if c.isOfAnAPI(name) {
		return c.apiTool(name)
	}
	return miniclaw.Tool{}, fmt.Errorf("unknown tool %q (a step cannot start a workflow)%s",
		name, suggest.Hint(name, names))
}

// check catches a slip in a pattern, which would otherwise protect, or offer, nothing.
func (c catalog) check(p string) error {
	p, _ = pattern.Exclusion(p)
	if effect, ok := pattern.Effect(p); ok {
		if !slices.Contains([]miniclaw.Effect{miniclaw.Read, miniclaw.Write, miniclaw.Irreversible}, miniclaw.Effect(effect)) {
			return fmt.Errorf("%q matches no tool; an effect is read, write or irreversible", p)
		}
		return nil
	}
	if server, ok := pattern.Server(p); ok && server != c.registry.Name() {
		if err := remote.CheckPattern(p); err != nil {
			return err
		}
	}
	tools, more := c.Select([]string{p})
	if len(tools) == 0 && c.isOfAnAPI(p) {
		_, err := c.apiTool(p)
		return err
	}
	if len(tools) > 0 || more {
		return nil
	}

	var names []string
	for _, tool := range c.tools {
		names = append(names, tool.Name, tool.Category)
	}
	slices.Sort(names)
	return fmt.Errorf("%q matches no tool%s", p, suggest.Hint(p, slices.Compact(names)))
}

// CheckList implements workflow.Catalog and rules.Catalog.
func (c catalog) CheckList(patterns []string) error {
	for i, p := range patterns {
		if err := c.check(p); err != nil {
			return yamlfile.At(err, strconv.Itoa(i))
		}
	}
	return nil
}

// Match implements rules.Catalog.
func (c catalog) Match(patterns []string, tool miniclaw.Tool) bool {
	return c.registry.Match(patterns, tool)
}

// Select implements workflow.Catalog and rules.Catalog.
func (c catalog) Select(patterns []string) (tools []miniclaw.Tool, more bool) {
	for _, tool := range c.tools {
		if c.Match(patterns, tool) {
			tools = append(tools, tool)
		}
	}
	return tools, slices.ContainsFunc(c.sources, func(source *miniclaw.Source) bool { return source.MayMatch(patterns) })
}
