// Package connect adds databases, APIs and servers to the config, and takes them out again.
//
// Begin with [Add], [MoveFrom] and [Remove]. Each checks all that it can first, and then
// writes the secrets, the config and any client's settings as one change (change.go).
package connect

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/host"
	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
	"github.com/miniclaw/miniclaw/toolset/remote"
)

// The config's sections.
const (
	sources = "sources"
	apis    = "apis"
	servers = "servers"
	// pastedServers is the key of a block that was pasted from a client's settings.
	pastedServers = "mcpServers"
)

// ErrUsage matches the errors that are about what was asked for, and not about what was found.
var ErrUsage = errors.New("wrong usage")

type usageError struct{ error }

func (usageError) Is(target error) bool { return target == ErrUsage }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// A User is the person for whom something is connected.
type User struct {
	// ConfirmGrants says whether to make a database login for exploring, given why one is needed.
	ConfirmGrants func(reason string) bool
	// SignIn sends them to a server's sign-in page.
	SignIn func(server, address string)
}

// A Request asks for one connection. It has a Target or a Command.
type Request struct {
	Name    string
	Target  string   // a database's address or file, an OpenAPI description or an MCP server's URL
	Command []string // of an MCP server on stdio

	Hide    []string
	BaseURL string
	Headers map[string]string
	Env     map[string]string
	Include []string
	OAuth   *remote.OAuth
}

// A Connection is one entry that has been checked.
type Connection struct {
	Name    string
	Summary string // what it is, in a few words
	Tools   []miniclaw.Tool
	// Secrets are the variables that hold its credentials.
	Secrets []string
	// Notes say what the user should know or do.
	Notes []string
	// NeedsGrants says that a database cannot be explored until `grants --apply` has run.
	NeedsGrants bool

	section  string
	settings any
	shared   string             // the one of Secrets that outlasts the entry, if any
	ownNames map[string]string  // a server's names for its tools, by ours
	server   *remote.Connection // nil unless it is a server
}

// A Result is what has been changed.
type Result struct {
	Config      string // its path
	Connections []*Connection
	Files       []ChangedFile // of clients
	Notes       []string
}

// A ChangedFile is a client's settings, with the copy of them from before, if there were any.
type ChangedFile struct{ Path, Backup string }

// A session is one run of [Add] or [MoveFrom], until it writes.
type session struct {
	runtime *host.Runtime  // of the config as it is
	file    *yamlfile.File // the same without its text, since no entry that is being checked has a place in that
	user    User
	secrets map[string]string // that are to be stored
	opened  []*remote.Connection
}

func newSession(options host.Options, user User) (*session, error) {
	config, err := readConfig(options)
	if err != nil {
		return nil, err
	}
	runtime, err := host.OpenDraft(options, config.text)
	if err != nil {
		return nil, err
	}
	file := &yamlfile.File{Path: config.path}
	return &session{runtime: runtime, file: file, user: user, secrets: map[string]string{}}, nil
}

func (s *session) close() {
	var closing sync.WaitGroup
	for _, server := range s.opened {
		closing.Go(server.Close)
	}
	closing.Wait()
	_ = s.runtime.Close() // it has made no call
}

// Add works out what a request's target is, connects to check it, and writes it into the config.
func Add(ctx context.Context, options host.Options, req Request, user User) (Result, error) {
	s, err := newSession(options, user)
	if err != nil {
		return Result{}, err
	}
	defer s.close()

	if err := s.checkName(req.Name); err != nil {
		return Result{}, err
	}
	connection, err := s.connect(ctx, req)
	if err != nil {
		return Result{}, err
	}
	return s.write(ctx, []*Connection{connection}, nil)
}

// checkName refuses a name that the config has.
func (s *session) checkName(name string) error {
	c := s.runtime.Config
	taken := slices.Concat(slices.Collect(maps.Keys(c.Sources)), slices.Collect(maps.Keys(c.APIs)))
	for key := range c.Servers {
		taken = append(taken, remote.Name(key))
	}
	if slices.Contains(taken, remote.Name(name)) {
		return fmt.Errorf("the config has %s already; choose another name, or run `%s remove %[1]s` first",
			name, s.runtime.Options.Name)
	}
	return nil
}

// checkCategory refuses the name of a category, since each pattern that grants that would grant the new tools too.
func (s *session) checkCategory(name string) error {
	for _, set := range s.runtime.Toolsets {
		if slices.ContainsFunc(set.All, func(tool miniclaw.Tool) bool { return tool.Category == name }) {
			return usagef("%s is the category of other tools; choose another name", name)
		}
	}
	return nil
}

// checkFlags refuses the flags that have been given, and are not among those that a kind of target takes.
func (r Request) checkFlags(kind string, takes ...string) error {
	given := map[string]bool{
		"--hide": r.Hide != nil, "--base-url": r.BaseURL != "", "--header": r.Headers != nil,
		"--env": r.Env != nil, "--include": r.Include != nil, "--client-id": r.OAuth != nil,
	}
	for _, flag := range slices.Sorted(maps.Keys(given)) {
		if given[flag] && !slices.Contains(takes, flag) {
			return usagef("%s takes no %s, only %s", kind, flag, strings.Join(takes, ", "))
		}
	}
	return nil
}
