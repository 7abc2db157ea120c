package connect

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw/toolset/explore"
	"github.com/miniclaw/miniclaw/toolset/openapi"
	"github.com/miniclaw/miniclaw/toolset/remote"
)

// This file checks each kind of entry, as it will stand in the config.

func (s *session) connectDatabase(ctx context.Context, req Request) (*Connection, error) {
	if err := req.checkFlags("a database", "--hide"); err != nil {
		return nil, err
	}
	if err := s.checkCategory(req.Name); err != nil {
		return nil, err
	}

	c := &Connection{Name: req.Name, section: sources}
	keeper := keeper{s, c}
	source := explore.Source{URL: keeper.url(req.Target), Explore: new(true), Hide: req.Hide}
	database, err := explore.Open(req.Name, source, explore.Options{
		File: s.file, Vars: s.runtime.Config.Vars, Program: s.runtime.Options.Name,
	})
	if err != nil {
		return nil, err
	}
	defer database.Close()
	c.settings = source
	c.Tools = database.Tools()

	c.Summary, err = database.Check(ctx)
	if errors.Is(err, explore.ErrNeedsLogin) {
		err = s.offerGrants(ctx, keeper, database, err)
	}
	return c, err
}

// offerGrants makes a login for exploring, if the user agrees. Refusal says why the URL's own does not do.
func (s *session) offerGrants(ctx context.Context, k keeper, database *explore.Database, refusal error) (err error) {
	if _, err := database.Grants(ctx); err != nil { // such as a hidden column that does not exist
		return err
	}

	c := k.connection
	reason, _, _ := strings.Cut(strings.TrimPrefix(refusal.Error(), explore.ErrNeedsLogin.Error()+": "), "; run `")
	if !s.user.ConfirmGrants(reason) {
		c.Summary = "a database that cannot be explored yet, since " + reason
		c.NeedsGrants = true
		return nil
	}

	err = database.ApplyGrants(ctx, func(variable, password string) error {
		k.keepAs(variable, password)
		c.shared = variable // the login stays on the server, and other configs may use it
		return nil
	})
	if err != nil {
		return fmt.Errorf("%w; for that, first add the source without making a login", err)
	}
	c.Summary, err = database.Check(ctx)
	if err != nil {
		return fmt.Errorf("the login is made, but %w", err)
	}
	return nil
}

func (s *session) connectAPI(ctx context.Context, req Request) (*Connection, error) {
	if err := req.checkFlags("an API", "--base-url", "--header", "--include"); err != nil {
		return nil, err
	}
	if err := s.checkCategory(req.Name); err != nil {
		return nil, err
	}

	c := &Connection{Name: req.Name, section: apis}
	keeper := keeper{s, c}
	entry := openapi.Entry{
		OpenAPI: keeper.url(req.Target),
		BaseURL: keeper.url(req.BaseURL),
		Include: req.Include,
		Headers: map[string]string{},
	}
	for _, name := range slices.Sorted(maps.Keys(req.Headers)) {
		entry.Headers[name] = keeper.header(name, req.Headers[name])
	}
	c.settings = entry

	api, err := openapi.Open(req.Name, entry, openapi.Options{File: s.file, Vars: s.runtime.Config.Vars})
	if err != nil {
		return nil, err
	}
	defer api.Close()
	report, err := api.Check(ctx)
	if err != nil {
		return nil, errors.New(strings.ReplaceAll(err.Error(), "base_url", "--base-url"))
	}

	c.Summary = "an API at " + report.BaseURL
	if report.LeftOut != nil {
		c.Notes = append(c.Notes, fmt.Sprintf("%d of its operations cannot be used; `%s doctor` says why.",
			len(report.LeftOut), s.runtime.Options.Name))
	}
	c.Tools, err = api.Source.Load(ctx)
	return c, err
}

func (s *session) connectCommand(ctx context.Context, req Request) (*Connection, error) {
	if err := req.checkFlags("a command", "--env", "--include"); err != nil {
		return nil, err
	}

	entry := remote.Server{Command: req.Command[0], Env: req.Env, Include: req.Include}
	if len(req.Command) > 1 {
		entry.Args = req.Command[1:]
	}
	hasRelativeProgram := strings.ContainsAny(entry.Command, `/\`) && isRelativePath(entry.Command)
	if hasRelativeProgram || slices.ContainsFunc(entry.Args, isRelativePath) {
		dir, err := os.Getwd() // a server would otherwise run in the config's folder
		if err != nil {
			return nil, err
		}
		entry.Cwd = s.pathInConfig(dir)
	}

	c, err := s.openServer(req.Name, entry)
	if err != nil {
		return nil, err
	}
	return c, c.checkServer(ctx)
}

// isRelativePath reports whether an argument, or the value of a --flag=, names something from the working directory.
func isRelativePath(arg string) bool {
	if _, value, ok := strings.Cut(arg, "="); ok {
		arg = value
	}
	_, err := os.Stat(arg)
	return !filepath.IsAbs(arg) && (err == nil || strings.HasPrefix(arg, "."))
}

// openServer moves an entry's credentials to the secrets, and starts nothing.
func (s *session) openServer(name string, entry remote.Server) (*Connection, error) {
	c := &Connection{Name: remote.Name(name), section: servers}
	entry = keeper{s, c}.server(entry)
	c.settings = entry

	options := s.runtime.ServerOptions()
	options.File = s.file
	options.Home = "" // nothing is written yet
	var err error
	c.server, err = remote.Open(c.Name, entry, options)
	if err != nil {
		return nil, usageError{err}
	}
	s.opened = append(s.opened, c.server)
	return c, nil
}

// checkServer starts the server, and writes its read-only hints into its entry.
func (c *Connection) checkServer(ctx context.Context) error {
	report, err := c.server.Check(ctx)
	if err != nil {
		return err
	}

	entry := c.settings.(remote.Server)
	if entry.Include != nil && len(report.Tools) == 0 {
		return errors.New("none of its tools is included")
	}
	for _, name := range report.ReadOnly {
		entry.Read = append(entry.Read, asGlob(name))
	}
	c.settings = entry
	c.Tools = report.Tools
	c.ownNames = report.OwnNames

	c.Summary = "an MCP server"
	if report.Resources+report.Prompts > 0 {
		c.Summary += fmt.Sprintf(" (resources: %d, prompts: %d)", report.Resources, report.Prompts)
	}
	return nil
}

// asGlob returns the glob that matches just that name.
func asGlob(name string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "!", `\!`).Replace(name)
}

// signIn is checkServer for a server that has asked for a login. It may ask once more, such as for more rights.
func (s *session) signIn(ctx context.Context, c *Connection) (err error) {
	const maxLogins = 2
	for range maxLogins {
		if err := c.server.Login(ctx, func(address string) { s.user.SignIn(c.Name, address) }); err != nil {
			return err
		}
		err = c.checkServer(ctx)
		if !errors.Is(err, remote.ErrNeedsLogin) {
			return err
		}
	}
	return fmt.Errorf("%s still refuses the login; the account may lack rights there", c.Name)
}
