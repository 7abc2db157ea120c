package remote

import (
	"context"
	"errors"
	"os"

	"github.com/miniclaw/miniclaw"
)

// A Connection is one server on its own, to check it or to sign in to it.
type Connection struct {
	server *server
	stop   context.CancelFunc
}

// Open checks one entry, and starts nothing. The caller must close the connection.
func Open(key string, entry Server, options Options) (*Connection, error) {
	ctx, stop := context.WithCancel(context.Background())
	s, err := newServer(ctx, key, entry, options.withDefaults())
	if err != nil {
		stop()
		return nil, err
	}
	return &Connection{s, stop}, nil
}

// Close ends the server.
func (c *Connection) Close() {
	c.stop()
	c.server.waitForEnd()
}

// A Report says what a server offers.
type Report struct {
	// Tools have the effects that they would have if ReadOnly were in the entry's Read.
	Tools []miniclaw.Tool
	// ReadOnly are the server's own names for the tools that it says change nothing.
	ReadOnly []string
	// OwnNames are its names for all of its tools, by their names here.
	OwnNames map[string]string

	Resources, Prompts int
}

// Check starts the server, and waits as long as that may take. If the cure for its
// error is [Connection.Login], the error matches [ErrNeedsLogin].
func (c *Connection) Check(ctx context.Context) (Report, error) {
	s := c.server
	if _, err := s.readyRun(ctx); err != nil {
		return Report{}, err
	}

	m := s.offered.Load()
	extras := m.extras()
	report := Report{Resources: len(extras.Resources) + len(extras.Templates), Prompts: len(extras.Prompts)}
	report.OwnNames = map[string]string{}
	isHinted := map[string]bool{}
	for i, name := range s.namesHere(m) {
		theirs, err := m.tool(i)
		if err != nil {
			return Report{}, err
		}
		report.OwnNames[name] = theirs.Name
		if theirs.Annotations != nil && theirs.Annotations.ReadOnlyHint && s.entry.includes(theirs.Name) {
			isHinted[name] = true
			report.ReadOnly = append(report.ReadOnly, theirs.Name)
		}
	}

	for _, tool := range s.tools(ctx) {
		if isHinted[tool.Name] {
			tool.Effect = miniclaw.Read
		}
		report.Tools = append(report.Tools, tool)
	}
	return report, nil
}

// Keep stores in home the tools and the login of a connection that was opened with no home, and has been checked.
func (c *Connection) Keep(ctx context.Context, home string) error {
	s := c.server
	options := s.options
	options.Home = home

	if g := s.login.inMemory; g.AccessToken != "" {
		kept := &login{server: s.name, options: options}
		_, err := kept.update(ctx, g.Server, func(old *grant) error {
			*old = g
			return nil
		})
		if err != nil {
			return err
		}
	}
	return s.offered.Load().write(memoryPath(s.name, options))
}

// Forget deletes the remembered tools and the login of the server with that key.
func Forget(key string, options Options) error {
	return errors.Join(os.RemoveAll(loginDir(Name(key), options)), os.RemoveAll(memoryPath(Name(key), options)))
}
