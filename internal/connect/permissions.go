package connect

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/install"
	"github.com/miniclaw/miniclaw/internal/lib/pattern"
	"github.com/miniclaw/miniclaw/toolset/remote"
)

// Behind the gate a server's tools have new names, which a client's permissions do not match. This
// file carries what the client denied into an entry's exclude, and what it asked about into its ask.

// asClientsSpell returns a name with _ for each character that clients do not keep in a tool's name.
func asClientsSpell(name string) string {
	return regexp.MustCompile(`[^\w-]`).ReplaceAllString(name, "_")
}

// toolsNamed returns the glob of a server's tools that a permission names, or "" if it is not about that server.
func toolsNamed(permission, server string) string {
	names := regexp.QuoteMeta(server) + "|" + regexp.QuoteMeta(asClientsSpell(server))
	// A permission for every tool of every server goes on matching.
	if regexp.MustCompile(`^(?i:mcp)[_(:*]*\)?$`).MatchString(permission) {
		return ""
	}
	if regexp.MustCompile(`^mcp__(` + names + `)\*?$`).MatchString(permission) {
		return "*"
	}

	forms := []string{`mcp__(?:%s)__([^(]+)`, `mcp_(?:%s)_([^(]+)`, `(?:%s)__([^(]+)`, `Mcp\((?:%s):([^)]+)`}
	for _, form := range forms {
		if match := regexp.MustCompile("^" + fmt.Sprintf(form, names+`|\*`)).FindStringSubmatch(permission); match != nil {
			return match[1]
		}
	}
	return ""
}

// deniesAll reports whether the client denies every tool of a server.
func (c *clientSettings) deniesAll(entry install.Entry) bool {
	return slices.ContainsFunc(c.permissions, func(p install.Permission) bool {
		return p.Verdict == install.Denies && toolsNamed(p.Text, entry.Name()) == "*"
	})
}

// carry puts the client's permissions for a server into the entry of its connection, which has been checked.
func (c *clientSettings) carry(entry install.Entry, connection *Connection) {
	server := connection.settings.(remote.Server)
	tools := slices.Sorted(maps.Values(connection.ownNames))
	var denied, asked []string
	for _, p := range c.permissions {
		switch p.Verdict {
		case install.Denies:
			denied = append(denied, c.globsFor(p, entry.Name(), tools)...)
		case install.Asks:
			asked = append(asked, c.globsFor(p, entry.Name(), tools)...)
		case install.Other:
		}
	}
	asked = append(asked, codexAsks(entry, server.Read)...)

	note := func(key string, globs []string) []string {
		globs = slices.Compact(slices.Sorted(slices.Values(globs)))
		if len(globs) > 0 {
			c.carried = append(c.carried, fmt.Sprintf("%s: %s %s", connection.Name, key, strings.Join(globs, ", ")))
		}
		return globs
	}
	server.Exclude = append(server.Exclude, note("exclude", denied)...)
	server.Ask = append(server.Ask, note("ask", asked)...)
	connection.settings = server

	connection.Tools = slices.DeleteFunc(connection.Tools, func(tool miniclaw.Tool) bool {
		return slices.ContainsFunc(denied, func(glob string) bool {
			return pattern.MatchGlob(glob, connection.ownNames[tool.Name])
		})
	})
}

// globsFor returns globs of the tools that p names, given the server's own names for all of them.
func (c *clientSettings) globsFor(p install.Permission, server string, tools []string) (globs []string) {
	glob := toolsNamed(p.Text, server)
	if glob == "" {
		takesBareNames := c.client.Name == "gemini" || c.client.Name == "qwen"
		if takesBareNames && slices.Contains(tools, p.Text) {
			return []string{asGlob(p.Text)}
		}
		return nil
	}

	globs = []string{glob}
	for _, tool := range tools {
		if !pattern.MatchGlob(glob, tool) && pattern.MatchGlob(glob, asClientsSpell(tool)) {
			globs = append(globs, asGlob(tool))
		}
	}
	return globs
}

// codexAsks returns globs of the tools that an entry has Codex ask about. Read has those that change nothing.
func codexAsks(entry install.Entry, read []string) (globs []string) {
	asks := func(mode any, glob string) bool {
		return mode == "prompt" || mode == "writes" && !slices.Contains(read, glob)
	}
	defaultMode := entry.Settings["default_tools_approval_mode"]
	modes := map[string]any{}
	for _, glob := range read {
		modes[glob] = defaultMode
	}
	tools, _ := entry.Settings["tools"].(map[string]any)
	for name, value := range tools {
		if settings, _ := value.(map[string]any); settings["approval_mode"] != nil {
			modes[asGlob(name)] = settings["approval_mode"]
		}
	}

	asksAll := asks(defaultMode, "*")
	if asksAll {
		globs = []string{"*"}
	}
	for glob, mode := range modes {
		switch {
		case asksAll && !asks(mode, glob):
			globs = append(globs, "!"+glob)
		case !asksAll && asks(mode, glob):
			globs = append(globs, glob)
		}
	}
	return globs
}

// lapsed returns a line for each of the client's other settings about the moved tools.
func (c *clientSettings) lapsed() (lines []string) {
	for _, entry := range c.entries {
		for _, key := range allowanceKeys {
			if entry.Settings[key] != nil {
				value, _ := json.Marshal(entry.Settings[key]) // it was decoded from JSON or TOML
				lines = append(lines, fmt.Sprintf("%s: %s (of the server %s)", key, value, entry.Name()))
			}
		}

		name := "(" + regexp.QuoteMeta(entry.Name()) + "|" + regexp.QuoteMeta(asClientsSpell(entry.Name())) + ")"
		mention := regexp.MustCompile(`\bmcp__` + name + `(__|[^\w-]|$)|\bmcp_` + name + `_|^` + name + `(__|$)`)
		for _, p := range c.permissions {
			if p.Verdict == install.Other && mention.MatchString(p.Text) {
				lines = append(lines, fmt.Sprintf("%s: %s (in %s)", p.Key, p.Text, p.File))
			}
		}
	}
	return lines
}
