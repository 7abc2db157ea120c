package connect

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/miniclaw/miniclaw/internal/lib/home"
	"github.com/miniclaw/miniclaw/toolset/remote"
)

// connect works out what a request is for, and checks that.
func (s *session) connect(ctx context.Context, req Request) (*Connection, error) {
	if req.Command != nil {
		return s.connectCommand(ctx, req)
	}

	req.Target = strings.TrimSpace(req.Target)
	target, err := s.runtime.Config.Vars.Expand(req.Target)
	if err != nil {
		return nil, err
	}
	scheme, rest, _ := strings.Cut(strings.TrimPrefix(target, "jdbc:"), ":")
	isWritten := target == req.Target // and not in a variable

	switch {
	case scheme == "http" || scheme == "https":
		return s.connectURL(ctx, req, target)
	case scheme == "sqlite" && isWritten:
		return s.connectFile(ctx, req, strings.TrimPrefix(rest, "//"), true)
	case scheme == "sqlite", scheme == "postgres", scheme == "postgresql", scheme == "mysql", scheme == "mariadb":
		return s.connectDatabase(ctx, req)
	case strings.HasPrefix(rest, "//") && len(scheme) > 1:
		return nil, usagef("a %.20s: address is none of postgres, mysql, sqlite, http and https", scheme)
	}
	return s.connectFile(ctx, req, target, false)
}

// connectFile is for a SQLite database or an OpenAPI description.
func (s *session) connectFile(ctx context.Context, req Request, name string, isSQLite bool) (*Connection, error) {
	path, err := home.Abs(name)
	if err != nil {
		return nil, err
	}
	start, err := readStart(path)
	if errors.Is(err, fs.ErrNotExist) { // the name is not quoted, since it may be an address with a password
		return nil, errors.New("the target is no file, and no address that begins with postgres://, mysql:// or " +
			"https://; a server's command follows --, as in `add files -- npx server`")
	}
	if err != nil {
		return nil, err
	}

	req.Target = s.pathInConfig(path)
	if isSQLite || start == "SQLite format 3\x00" {
		req.Target = "sqlite:" + req.Target
		return s.connectDatabase(ctx, req)
	}
	connection, err := s.connectAPI(ctx, req)
	if err != nil && !errors.Is(err, ErrUsage) {
		return nil, fmt.Errorf("reading %s as an OpenAPI description, since it is no SQLite database: %w", name, err)
	}
	return connection, err
}

func readStart(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()

	start, err := io.ReadAll(io.LimitReader(file, 16))
	return string(start), err
}

// pathInConfig returns a path in the config's own folder as a relative one, so that the two can move together.
func (s *session) pathInConfig(path string) string {
	if relative, err := filepath.Rel(filepath.Dir(s.file.Path), path); err == nil && filepath.IsLocal(relative) {
		path = relative
	}
	return filepath.ToSlash(path)
}

// connectURL is for an OpenAPI description or an MCP server. Address is the target with its variables filled in.
func (s *session) connectURL(ctx context.Context, req Request, address string) (*Connection, error) {
	u, err := url.Parse(address)
	if err != nil {
		return nil, usagef("the target is no valid URL")
	}
	if req.BaseURL != "" || regexp.MustCompile(`(?i)\.(json|ya?ml)$`).MatchString(u.Path) {
		return s.connectAPI(ctx, req)
	}
	if err := req.checkFlags("a URL", "--header", "--include", "--base-url", "--client-id"); err != nil {
		return nil, err
	}

	server, serverErr := s.openServer(req.Name, remote.Server{
		URL: req.Target, Headers: req.Headers, Include: req.Include, OAuth: req.OAuth,
	})
	if serverErr != nil {
		return nil, serverErr
	}
	serverErr = server.checkServer(ctx)
	if serverErr == nil {
		return server, nil
	}

	// A server's address may answer a GET with a stream that never ends.
	const maxWait = 20 * time.Second
	apiCtx, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	api, apiErr := s.connectAPI(apiCtx, req)
	switch {
	case apiErr == nil:
		return api, nil
	case errors.Is(serverErr, remote.ErrNeedsLogin):
		return server, s.signIn(ctx, server)
	}
	return nil, fmt.Errorf("the URL is neither\n  an MCP server: %w\n  nor an OpenAPI description: %s",
		serverErr, apiErr.Error())
}
