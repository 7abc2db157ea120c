package assistant

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/miniclaw/miniclaw/internal/lib/home"
)

// complete is what Tab does: it offers commands, conversations' ids and paths.
func (s *Session) complete(ctx context.Context, before string) (word string, choices []string) {
	name, argument, hasArgument := strings.Cut(before, " ")
	switch {
	case !hasArgument && strings.HasPrefix(name, "/"):
		for _, c := range commands() {
			if strings.HasPrefix(c.name, name) {
				choices = append(choices, c.name+" ")
			}
		}
		if choices != nil {
			return name, choices
		}
	case name == "/attach" || name == "/root":
		return argument, completePath(argument, name == "/root")
	case name == "/resume" || name == "/show" || name == "/delete":
		conversations, _ := s.archive.List(ctx, s.options.Caller.Location()) // Tab has no place for an error
		for _, c := range conversations {
			if strings.HasPrefix(shortID(c.ID), argument) {
				choices = append(choices, shortID(c.ID))
			}
		}
		return argument, choices
	}

	word = before[strings.LastIndexAny(before, " \t\n\"'`")+1:]
	return word, completePath(word, false)
}

// completePath returns the paths that begin as typed. Hidden ones are offered only after their dot.
func completePath(typed string, onlyFolders bool) []string {
	folder, start := filepath.Split(typed)
	resolved, err := home.Abs(folder + ".")
	if err != nil {
		return nil
	}
	entries, _ := os.ReadDir(resolved) // what cannot be read offers nothing

	var paths []string
	for _, entry := range entries {
		name := entry.Name()
		if !strings.HasPrefix(name, start) || start == "" && strings.HasPrefix(name, ".") {
			continue
		}
		info, err := os.Stat(filepath.Join(resolved, name)) // which follows a link
		if err == nil && info.IsDir() {
			paths = append(paths, folder+name+string(filepath.Separator))
		} else if !onlyFolders {
			paths = append(paths, folder+name)
		}
	}
	return paths
}

// typedPath returns the path that a user typed or dropped. A terminal puts
// a dropped one in quotes, or a backslash before each space.
func typedPath(typed string) string {
	path := strings.Trim(typed, `"'`)
	if path != typed || filepath.Separator == '\\' {
		return path
	}
	return strings.NewReplacer(`\ `, " ", `\(`, "(", `\)`, ")", `\&`, "&", `\'`, "'").Replace(path)
}
