package host

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/pattern"
	"github.com/miniclaw/miniclaw/internal/lib/schema"
	"github.com/miniclaw/miniclaw/internal/lib/suggest"
	"github.com/miniclaw/miniclaw/roots"
	"github.com/miniclaw/miniclaw/toolset"
	"github.com/miniclaw/miniclaw/toolset/declared"
	"github.com/miniclaw/miniclaw/toolset/explore"
	"github.com/miniclaw/miniclaw/toolset/openapi"
	"github.com/miniclaw/miniclaw/toolset/remote"
)

// declarations returns the config's tools, with the addresses of their sources.
func (c *Config) declarations() declared.Config {
	addresses := map[string]string{}
	for name, source := range c.Sources {
		addresses[name] = source.URL
	}
	return declared.Config{Sources: addresses, Tools: c.Tools}
}

func (r *Runtime) exploreOptions() explore.Options {
	return explore.Options{File: r.Config.File, Vars: r.Config.Vars, Program: r.Options.Name}
}

func (r *Runtime) apiOptions(folders *roots.Set) openapi.Options {
	c := r.Config
	return openapi.Options{
		File: c.File, Vars: c.Vars, Roots: folders,
		CacheDir: filepath.Join(c.Home, "cache", "apis"), Version: r.Options.Version,
	}
}

// ServerOptions returns what the config's servers are read against.
func (r *Runtime) ServerOptions() remote.Options {
	c := r.Config
	return remote.Options{
		File: c.File, Vars: c.Vars, Secrets: c.secrets, Name: r.Options.Name, Version: r.Options.Version, Home: c.Home,
	}
}

// OpenServer returns one of the config's servers, on its own. The caller must close it.
func (r *Runtime) OpenServer(name string) (*remote.Connection, error) {
	keys := slices.Sorted(maps.Keys(r.Config.Servers))
	for _, key := range keys {
		if remote.Name(key) == remote.Name(name) {
			return remote.Open(key, r.Config.Servers[key], r.ServerOptions())
		}
	}
	return nil, fmt.Errorf("%q is not in servers%s", name, suggest.Hint(name, keys))
}

// OpenDatabase returns one of the config's sources, for exploring. The caller must close it.
func (r *Runtime) OpenDatabase(name string) (*explore.Database, error) {
	source, ok := r.Config.Sources[name]
	if !ok {
		names := slices.Sorted(maps.Keys(r.Config.Sources))
		return nil, fmt.Errorf("%q is not in sources%s", name, suggest.Hint(name, names))
	}
	return explore.Open(name, source, r.exploreOptions())
}

// isOfAnAPI reports whether text is a plain name, and could be that of an API's tool.
func (c catalog) isOfAnAPI(text string) bool {
	_, isOfAServer := pattern.Server(text)
	isCategory := slices.ContainsFunc(c.sources, func(s *miniclaw.Source) bool { return s.Name == text })
	hasPrefix := slices.ContainsFunc(c.sources, func(s *miniclaw.Source) bool {
		return strings.HasPrefix(text, s.Prefix())
	})
	return hasPrefix && !isOfAServer && !isCategory && schema.ValidName(text)
}

// apiTool looks a name up in its API. If the description cannot be had at once, the name is taken on trust.
func (c catalog) apiTool(name string) (miniclaw.Tool, error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()

	tool, err := c.registry.Get(ctx, miniclaw.Caller{}, name)
	if err != nil && !errors.Is(err, miniclaw.ErrUnknownTool) {
		return miniclaw.Tool{Name: name, Effect: miniclaw.Irreversible}, nil
	}
	return tool, err
}

// sourceGuard returns the Guard of the set whose source has tool, or nil.
func sourceGuard(sets []toolset.Set, tool *miniclaw.Tool) func(context.Context, *miniclaw.Call) error {
	for _, set := range sets {
		for _, source := range set.Sources {
			if source.Name == tool.Category && strings.HasPrefix(tool.Name, source.Prefix()) {
				return set.Guard
			}
		}
	}
	return nil
}
