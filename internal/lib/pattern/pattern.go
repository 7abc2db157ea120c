// Package pattern reads the patterns that choose tools, and the names of other
// servers' tools. A pattern is one of:
//
//	add_note              a tool's name
//	note                  a category
//	get_*                 a glob over names
//	mcp__crm__find        a tool of the server crm, or a glob over its tools
//	mcp__crm              all tools of that server
//	effect:irreversible   the tools with that effect
//	!delete_*             not what the rest matches
package pattern

import (
	"path"
	"slices"
	"strings"
)

const (
	serverMark = "mcp__"
	separator  = "__"
	effectMark = "effect:"
	globChars  = `*?[\`
)

// ServerPrefix returns what the name of each of a server's tools begins with.
func ServerPrefix(server string) string { return serverMark + server + separator }

// ResourceTool returns the name of the tool through which a server's resources are read. Its
// third _ keeps it apart from the server's own tools, and from globs such as read_*.
func ResourceTool(server string) string { return ServerPrefix(server) + "_resource" }

// PromptTool is [ResourceTool] for a server's prompts.
func PromptTool(server string) string { return ServerPrefix(server) + "_prompt" }

// URIPrefix returns what stands before the URI of each of a server's resources.
func URIPrefix(server string) string { return "mcp:" + server + ":" }

// Server returns the server that a tool's name or a pattern points to.
func Server(name string) (server string, ok bool) {
	rest, ok := strings.CutPrefix(name, serverMark)
	if !ok {
		return "", false
	}
	server, _, _ = strings.Cut(rest, separator)
	return server, true
}

// Exclusion returns a pattern without its !, and whether it had one.
func Exclusion(pattern string) (rest string, excludes bool) { return strings.CutPrefix(pattern, "!") }

// OnlyExcludes reports whether there are patterns, and each of them is an exclusion.
func OnlyExcludes(patterns []string) bool {
	includes := func(pattern string) bool { return !strings.HasPrefix(pattern, "!") }
	return len(patterns) > 0 && !slices.ContainsFunc(patterns, includes)
}

// Select reports whether a list of patterns chooses something: whether one of them
// matches and no exclusion does. Exclusions alone choose all that they leave.
// Matches is given each pattern without its !.
func Select(patterns []string, matches func(pattern string) bool) bool {
	selected := OnlyExcludes(patterns)
	for _, pattern := range patterns {
		pattern, excludes := Exclusion(pattern)
		if excludes && matches(pattern) {
			return false
		}
		selected = selected || !excludes && matches(pattern)
	}
	return selected
}

// Effect returns the effect that a pattern chooses by, if it does.
func Effect(pattern string) (effect string, ok bool) { return strings.CutPrefix(pattern, effectMark) }

// A Tool is what a pattern can tell a tool by.
type Tool struct{ Name, Category, Effect string }

// Match reports whether pattern, which has no !, chooses the tool. Self is this
// server's own name, under which a pattern can reach its tools too.
func Match(pattern, self string, tool Tool) bool {
	if pattern == tool.Name || pattern == tool.Category {
		return true
	}
	if effect, ok := Effect(pattern); ok {
		return effect == tool.Effect
	}
	if server, ok := Server(pattern); ok {
		pattern = spellOut(pattern)
		if server == self && MatchGlob(pattern, ServerPrefix(self)+tool.Name) {
			return true
		}
	}
	return MatchGlob(pattern, tool.Name)
}

// MaySelect reports whether patterns could choose a tool of which only the
// category and the start of the name are known.
func MaySelect(patterns []string, prefix, category string) bool {
	possible := OnlyExcludes(patterns)
	for _, pattern := range patterns {
		pattern, excludes := Exclusion(pattern)
		if excludes && (pattern == category || spellOut(pattern) == prefix+"*") {
			return false
		}
		possible = possible || !excludes && mayMatch(pattern, prefix, category)
	}
	return possible
}

func mayMatch(pattern, prefix, category string) bool {
	if _, isEffect := Effect(pattern); isEffect || pattern == category {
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

// MatchGlob reports whether name fits a glob.
func MatchGlob(glob, name string) bool {
	matched, _ := path.Match(glob, name) // a broken glob matches nothing
	return matched
}
