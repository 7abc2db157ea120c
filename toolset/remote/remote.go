// Package remote puts the tools of other MCP servers behind the gate, as
// mcp__<server>__<tool>.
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
	"sync"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/config"
)

// Category is that of every other server's tools.
const Category = "mcp"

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

// Options say what the entries are read against, and where the tools go.
type Options struct {
	File          *config.File // where relative paths start
	Vars          *config.Vars // for ${NAME}
	Secrets       *miniclaw.Secrets
	Registry      *miniclaw.Registry
	Name, Version string // ours, as the servers are told them
}

// A Set is the other servers. It is safe for concurrent use.
type Set struct {
	servers map[string]*server
	stop    context.CancelFunc
}

// New checks the entries, and starts nothing. An error is marked with the keys that lead to it.
func New(servers map[string]Server, options Options) (*Set, error) {
	life, stop := context.WithCancel(context.Background())
	s := &Set{servers: map[string]*server{}, stop: stop}
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		if err := servers[name].check(name, options.Name); err != nil {
			stop()
			return nil, config.At(err, "servers", name)
		}
		s.servers[name] = &server{name: name, entry: servers[name], options: options, life: life}
	}
	return s, nil
}

func (s Server) check(name, ownName string) error {
	switch {
	case name == "" || len(name) > 32 || portableName(name) != name || strings.Contains(name+"_", "__"):
		return errors.New("a server's name is up to 32 letters, digits and -, with single _ between them")
	case name == ownName:
		return errors.New("that is this server's own name; choose another")
	case (s.Command == "") == (s.URL == ""):
		return errors.New("a server needs either a command or a url")
	case s.URL != "" && (s.Args != nil || s.Env != nil), s.URL == "" && s.Headers != nil:
		return errors.New("args and env belong to a command, and headers to a url")
	}
	for i, pattern := range s.Read {
		if _, err := path.Match(pattern, ""); err != nil {
			return config.At(fmt.Errorf("%q is not a glob such as get_*", pattern), "read", strconv.Itoa(i))
		}
	}
	return nil
}

// Names returns the servers' names, sorted.
func (s *Set) Names() []string { return slices.Sorted(maps.Keys(s.servers)) }

// ServerOf returns the name of the server that a tool's name points to, if it is one of these.
func (s *Set) ServerOf(tool string) (name string, ok bool) {
	rest, ok := strings.CutPrefix(tool, "mcp__")
	name, _, _ = strings.Cut(rest, "__")
	return name, ok && s.servers[name] != nil
}

// Await starts the named servers side by side, and returns when their tools are
// in the registry, or when each has failed or had patience to start. A slower
// one's tools are added when it is ready. Failures go to the log.
func (s *Set) Await(ctx context.Context, patience time.Duration, names ...string) {
	var waits sync.WaitGroup
	for _, name := range names {
		waits.Go(func() { s.servers[name].await(ctx, patience) })
	}
	waits.Wait()
}

// Start starts one server unless its tools are known, and waits for the outcome
// as long as a call may take. A slower server goes on starting.
func (s *Set) Start(ctx context.Context, name string) error {
	server := s.servers[name]
	if server.listed.Load() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(server.entry.Timeout, 30*time.Second))
	defer cancel()
	_, err := server.session(ctx)
	return err
}

// Probe starts a server that is in no set, counts its tools and ends it. Nothing
// in entry is expanded.
func Probe(ctx context.Context, entry Server, options Options) (tools int, err error) {
	link, err := dial(ctx, entry, options, nil)
	if err != nil {
		return 0, err
	}
	list, err := link.session.ListTools(ctx, nil)
	if link.close(); err != nil {
		return 0, link.explain(err)
	}
	return len(list.Tools), nil
}

// Close ends the servers, and all that they have started.
func (s *Set) Close() error {
	s.stop()
	for _, server := range s.servers {
		server.mu.Lock()
		last := server.current
		server.mu.Unlock()
		if last != nil {
			<-last.ended
		}
	}
	return nil
}
