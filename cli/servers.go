package cli

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/toolset/remote"
)

// listPatience is how long a listing waits for a server to start. Clients give
// up on us after 10 seconds, and hear of a slower server's tools when they come.
const listPatience = 5 * time.Second

// addServers starts nothing: a server starts when its tools are listed or called.
func (h *host) addServers() (err error) {
	h.servers, err = remote.New(h.settings.Servers, remote.Options{
		File: h.file, Vars: h.vars, Secrets: h.secrets, Registry: h.registry, Name: h.app.Name, Version: h.app.Version,
	})
	if err == nil {
		h.onClose(h.servers.Close)
	}
	return err
}

// awaitServer returns once the tools of the server that a name such as
// mcp__crm__find or mcp__crm points to are in h.registry, or says why they are
// not. It waits for no other server, and returns nil at once for any other name.
func (h *host) awaitServer(ctx context.Context, tool string) error {
	if name, ok := h.servers.ServerOf(tool); ok {
		if err := h.servers.Start(ctx, name); err != nil {
			return errors.New(h.secrets.Mask(err.Error())) // it does not pass the gate
		}
	}
	return nil
}

// awaitServers starts, side by side, the servers whose tools caller may be
// offered. One that fails or outlasts patience is logged and left out.
func (h *host) awaitServers(ctx context.Context, caller miniclaw.Caller, patience time.Duration) {
	names := slices.DeleteFunc(h.servers.Names(), func(name string) bool { return !h.mayReach(caller, name) })
	h.servers.Await(ctx, patience, names...)
}

// awaitTools is what a way in calls before it calls tool or, for "", lists the tools.
func (h *host) awaitTools(ctx context.Context, caller miniclaw.Caller, tool string) error {
	if tool == "" {
		h.awaitServers(ctx, caller, listPatience)
	} else if name, ok := h.servers.ServerOf(tool); ok && h.mayReach(caller, name) {
		return h.awaitServer(ctx, tool)
	}
	return nil
}

// mayReach reports whether caller's patterns leave room for a server's tools,
// whose names are not known before it starts.
func (h *host) mayReach(caller miniclaw.Caller, server string) bool {
	fits := func(pattern string) bool {
		named, _ := h.servers.ServerOf(pattern)
		glob := strings.IndexAny(pattern, `*?[\`)
		return named == server || pattern == remote.Category || glob >= 0 && strings.HasPrefix("mcp__"+server+"__", pattern[:glob])
	}
	excludes := func(patterns []string) bool { return patterns != nil && !slices.ContainsFunc(patterns, fits) }
	return !excludes(caller.Tools) && !slices.ContainsFunc(caller.Limits, excludes)
}
