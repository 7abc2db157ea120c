package host

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/pattern"
	"github.com/miniclaw/miniclaw/internal/lib/suggest"
	"github.com/miniclaw/miniclaw/toolset"
	"github.com/miniclaw/miniclaw/toolset/remote"
)

// A catalog checks the names and patterns in a config against the tools that
// there are, set up or not. It starts no server, so it takes a name of another
// server's tool on trust.
type catalog struct {
	registry   *miniclaw.Registry
	tools      []miniclaw.Tool
	hasServers bool
}

func newCatalog(registry *miniclaw.Registry, sets []toolset.Set) catalog {
	c := catalog{registry: registry}
	for _, set := range sets {
		c.tools = append(c.tools, set.All...)
		c.hasServers = c.hasServers || len(set.Sources) > 0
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
	return miniclaw.Tool{}, fmt.Errorf("unknown tool %q (a step cannot start a workflow)%s",
		name, suggest.Hint(name, names))
}

// Effect implements workflow.Catalog.
func (c catalog) Effect(p string) (miniclaw.Effect, error) {
	if c.isOfAnotherServer(p) || p == remote.Category && c.hasServers {
		return miniclaw.Irreversible, remote.CheckPattern(p)
	}
	var strongest miniclaw.Effect
	var names []string
	for _, tool := range c.tools {
		if c.registry.Match([]string{p}, tool) && (strongest == "" || tool.Effect.Exceeds(strongest)) {
			strongest = tool.Effect
		}
		names = append(names, tool.Name, tool.Category)
	}
	switch {
	case strongest == "":
		slices.Sort(names)
		return "", fmt.Errorf("%q matches no tool%s", p, suggest.Hint(p, slices.Compact(names)))
	case pattern.MayMatchServer(p):
		return miniclaw.Irreversible, nil
	}
	return strongest, nil
}
