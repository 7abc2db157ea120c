// Package remote puts the tools of other MCP servers behind the gate, as
// mcp__<server>__<tool>.
//
// Begin with [New] and [Set.Sources]. A server (server.go) keeps one link (link.go)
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
}

// Options say what the entries are read against.
type Options struct {
	File          *config.File // where relative paths start
	Vars          *config.Vars // for ${NAME}
	Secrets       *miniclaw.Secrets
	Name, Version string // ours, as the servers are told them
}

// A Set is the other servers. It is safe for concurrent use.
type Set struct {
	servers map[string]*server
	stop    context.CancelFunc
}

// New checks the entries, and starts nothing. An error is marked with the keys that lead to it.
func New(servers map[string]Server, options Options) (*Set, error) {
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		if err := servers[name].check(name, options.Name); err != nil {
			return nil, config.At(err, "servers", name)
		}
	}

	ctx, stop := context.WithCancel(context.Background())
	s := &Set{servers: map[string]*server{}, stop: stop}
	for name, entry := range servers {
		next := &server{name: name, entry: entry, options: options, setCtx: ctx}
		next.source = miniclaw.NewSource(pattern.ServerPrefix(name), Category, next.load)
		s.servers[name] = next
	}
	return s, nil
}

func (s Server) check(name, ownName string) error {
	switch {
	case name == "" || len(name) > maxServerNameLength || portableName(name) != name || strings.Contains(name+"_", "__"):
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
			return config.At(fmt.Errorf("%q is not a glob such as get_*", glob), "read", strconv.Itoa(i))
		}
	}
	return nil
}

func (s Server) timeout() time.Duration { return cmp.Or(s.Timeout, defaultTimeout) }

// Names returns the servers' names, sorted.
func (s *Set) Names() []string { return slices.Sorted(maps.Keys(s.servers)) }

// Sources returns the servers as sources of tools, sorted by name.
func (s *Set) Sources() (sources []*miniclaw.Source) {
	for _, name := range s.Names() {
		sources = append(sources, s.servers[name].source)
	}
	return sources
}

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

// Close ends the servers, and all that they have started.
func (s *Set) Close() error {
	s.stop()
	for _, server := range s.servers {
		server.waitForEnd()
	}
	return nil
}
