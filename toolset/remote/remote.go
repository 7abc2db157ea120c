// Package remote puts the tools of other MCP servers behind the gate, as
// mcp__<server>__<tool>.
//
// Begin with [New]. A server (server.go) keeps one link (link.go)
// open at a time, registers the tools that it lists (tools.go), and passes calls
// on (call.go). What it offers is remembered on disk (memory.go), so that it starts only
// for a call. [Open] gives one server, to check it or to sign in to it (login.go).
package remote

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/config"
	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
	"github.com/miniclaw/miniclaw/toolset"
	"github.com/miniclaw/miniclaw/toolset/internal/defaults"
)

// Category is that of every other server's tools.
const Category = "mcp"

// Options say what the entries are read against. Any of them may be left out.
type Options struct {
	File          *yamlfile.File // where relative paths start; the working directory if nil
	Vars          *config.Vars   // for ${NAME}; the environment if nil
	Secrets       *miniclaw.Secrets
	Name, Version string // ours, as the servers are told them

	// Home is the folder that keeps each server's tools and login. Without it, neither outlasts the process.
	Home string
}

func (o Options) withDefaults() Options {
	o.Name = cmp.Or(o.Name, "miniclaw")
	if o.Secrets == nil {
		o.Secrets = &miniclaw.Secrets{}
	}
	o.File = defaults.File(o.File)
	o.Vars = defaults.Vars(o.Vars, o.Secrets)
	return o
}

// New checks the entries, and starts nothing: each server is one of the set's
// sources. An error is marked with the keys that lead to it.
func New(entries map[string]Server, options Options) (toolset.Set, error) {
	options = options.withDefaults()
	ctx, stop := context.WithCancel(context.Background())
	var set toolset.Set
	var servers []*server
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		s, err := newServer(ctx, key, entries[key], options)
		if err == nil && slices.ContainsFunc(servers, func(other *server) bool { return other.name == s.name }) {
			err = fmt.Errorf("another server's tools begin with %s too; rename one", s.source.Prefix())
		}
		if err != nil {
			stop()
			return toolset.Set{}, yamlfile.At(err, "servers", key)
		}

		servers = append(servers, s)
		set.Sources = append(set.Sources, s.source)
		if s.entry.IsDisabled() {
			continue
		}
		set.Relays = append(set.Relays, s)
		set.Checks = append(set.Checks, toolset.Check{
			Name: "server " + s.name,
			Run:  s.countTools,
			Cure: "see its entry in `servers`",
		})
	}

	set.Close = func() error {
		stop()
		for _, s := range servers {
			s.waitForEnd()
		}
		return nil
	}
	return set, nil
}

func (s *server) countTools(ctx context.Context) (string, error) {
	if err := s.refresh(ctx); err != nil {
		return "", err
	}
	return fmt.Sprint(len(s.tools(ctx)), " tools"), nil
}

// Probe starts a server that is in no set, counts its tools and ends it. Nothing
// in entry is expanded.
func Probe(ctx context.Context, entry Server, options Options) (tools int, err error) {
	link, err := dial(ctx, target{entry: entry, options: options})
	if err != nil {
		return 0, err
	}

	list, err := link.listTools(ctx)
	link.close()
	if err != nil {
		return 0, link.explain(err)
	}
	return len(list), nil
}
