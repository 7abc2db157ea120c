package host

import (
	"fmt"
	"maps"
	"slices"

	"github.com/miniclaw/miniclaw/internal/lib/suggest"
	"github.com/miniclaw/miniclaw/toolset/declared"
	"github.com/miniclaw/miniclaw/toolset/explore"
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

// OpenDatabase returns one of the config's sources, for exploring. The caller must close it.
func (r *Runtime) OpenDatabase(name string) (*explore.Database, error) {
	source, ok := r.Config.Sources[name]
	if !ok {
		names := slices.Sorted(maps.Keys(r.Config.Sources))
		return nil, fmt.Errorf("%q is not in sources%s", name, suggest.Hint(name, names))
	}
	return explore.Open(name, source, r.exploreOptions())
}
