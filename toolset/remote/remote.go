// Package remote puts the tools of other MCP servers behind the gate, as
// mcp__<server>__<tool>.
//
// Begin with [New]. A server (server.go) keeps one link (link.go)
// open at a time, registers the tools that it lists (tools.go), and passes calls
// on (call.go).
package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/config"
	"github.com/miniclaw/miniclaw/internal/lib/pattern"
	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
	"github.com/miniclaw/miniclaw/toolset"
	"github.com/miniclaw/miniclaw/toolset/internal/toolname"
)

// Category is that of every other server's tools.
const Category = "mcp"

const (
	defaultTimeout      = 30 * time.Second // as the gate has it
	maxServerNameLength = 32
)

// A Server is one entry of the config's servers. It has a Command or a URL.
type Server struct {
	Command string            `yaml:"command" description:"The program of a server on stdio"`
	Args    []string          `yaml:"args" description:"Its arguments"`
	Env     map[string]string `yaml:"env" description:"Its variables, beside a few such as PATH and HOME"`
	URL     string            `yaml:"url" description:"The address of a server on streamable HTTP"`
	Headers map[string]string `yaml:"headers" description:"Headers for each request to it"`
	Read    []string          `yaml:"read" description:"Names or globs of its tools that change nothing; the rest are irreversible"`
	Timeout time.Duration     `yaml:"timeout" description:"The deadline of a call; 30s if left out"`

	toolset.Listing `yaml:",inline"`
}

// Options say what the entries are read against. Any of them may be left out.
type Options struct {
	File          *yamlfile.File // where relative paths start; the working directory if nil
	Vars          *config.Vars   // for ${NAME}; the environment if nil
	Secrets       *miniclaw.Secrets
	Name, Version string // ours, as the servers are told them
}

func (o Options) withDefaults() Options {
	o.Name = cmp.Or(o.Name, "miniclaw")
	if o.Secrets == nil {
		o.Secrets = &miniclaw.Secrets{}
	}
	if o.File == nil {
		o.File = yamlfile.Empty()
	}
	if o.Vars == nil {
		o.Vars = config.EnvVars(o.Secrets)
	}
	return o
}

// New checks the entries, and starts nothing: each server is one of the set's
// sources. An error is marked with the keys that lead to it.
func New(entries map[string]Server, options Options) (toolset.Set, error) {
	options = options.withDefaults()
	names := slices.Sorted(maps.Keys(entries))
	for _, name := range names {
		if err := entries[name].check(name, options.Name); err != nil {
			return toolset.Set{}, yamlfile.At(err, "servers", name)
		}
	}

	ctx, stop := context.WithCancel(context.Background())
	var set toolset.Set
	var servers []*server
	for _, name := range names {
		s := &server{name: name, entry: entries[name], options: options, setCtx: ctx}
		s.source = miniclaw.NewSource(pattern.ServerPrefix(name), Category, s.load)
		s.entry.Apply(s.source, name)
		servers = append(servers, s)
		set.Sources = append(set.Sources, s.source)
		set.Checks = append(set.Checks, toolset.Check{
			Name: "server " + name,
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
	tools, err := s.source.Load(ctx)
	return fmt.Sprint(len(tools), " tools"), err
}

func (s Server) check(name, ownName string) error {
	switch {
	case name == "" || len(name) > maxServerNameLength || toolname.Portable(name) != name || strings.Contains(name+"_", "__"):
		return errors.New("a server's name is up to 32 letters, digits and -, with single _ between them")
	case name == ownName:
		return errors.New("that is this server's own name; choose another")
	case (s.Command == "") == (s.URL == ""):
		return errors.New("a server needs either a command or a url")
	case s.URL != "" && (s.Args != nil || s.Env != nil), s.URL == "" && s.Headers != nil:
		return errors.New("args and env belong to a command, and headers to a url")
	}

	for i, glob := range s.Read {
		if _, err := path.Match(glob, ""); err != nil {
			return yamlfile.At(fmt.Errorf("%q is not a glob such as get_*", glob), "read", strconv.Itoa(i))
		}
	}
	return nil
}

func (s Server) timeout() time.Duration { return cmp.Or(s.Timeout, defaultTimeout) }

// Probe starts a server that is in no set, counts its tools and ends it. Nothing
// in entry is expanded.
func Probe(ctx context.Context, entry Server, options Options) (tools int, err error) {
	link, err := dial(ctx, entry, options, nil)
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
