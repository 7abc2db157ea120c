// Package pattern reads the patterns that choose tools, and the names of other
// servers' tools. A pattern is one of:
//
//	add_note              a tool's name
//	note                  a category
//	get_*                 a glob over names
//	mcp__crm__find        a tool of the server crm, or a glob over its tools
//	mcp__crm              all tools of that server
package pattern

import (
	"path"
	"strings"
)

const (
	serverMark = "mcp__"
	separator  = "__"
	globChars  = `*?[\`
)

// ServerPrefix returns what the name of each of a server's tools begins with.
func ServerPrefix(server string) string { return serverMark + server + separator }

// Server returns the server that a tool's name or a pattern points to.
func Server(name string) (server string, ok bool) {
	rest, ok := strings.CutPrefix(name, serverMark)
	if !ok {
		return "", false
	}
	server, _, _ = strings.Cut(rest, separator)
	return server, true
}

// Match reports whether pattern chooses the tool with that name and category.
// Self is this server's own name, under which a pattern can reach its tools too.
func Match(pattern, self, name, category string) bool {
	if pattern == name || pattern == category {
		return true
	}
	if server, ok := Server(pattern); ok {
		pattern = spellOut(pattern)
		if server == self && matchGlob(pattern, ServerPrefix(self)+name) {
			return true
		}
	}
	return matchGlob(pattern, name)
}

// MayMatch reports whether pattern could choose a tool of which only the
// category and the start of the name are known.
func MayMatch(pattern, prefix, category string) bool {
	if pattern == category {
		return true
	}
	pattern = spellOut(pattern)
	glob := strings.IndexAny(pattern, globChars)
	return strings.HasPrefix(pattern, prefix) || glob >= 0 && strings.HasPrefix(prefix, pattern[:glob])
}

// MayMatchServer reports whether pattern is a glob that could choose a tool of some other server.
func MayMatchServer(pattern string) bool {
	glob := strings.IndexAny(pattern, globChars)
	return glob >= 0 && strings.HasPrefix(serverMark, pattern[:glob])
}

// spellOut turns mcp__crm into mcp__crm__*.
func spellOut(pattern string) string {
	if server, ok := Server(pattern); ok && pattern == serverMark+server {
		return ServerPrefix(server) + "*"
	}
	return pattern
}

func matchGlob(glob, name string) bool {
	matched, _ := path.Match(glob, name) // a broken glob matches nothing
	return matched
}
