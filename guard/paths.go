package guard

import (
	"os"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/miniclaw/miniclaw/guard/internal/shell"
)

// maxPath is the length past which a word is no path.
const maxPath = 4096

// repositoryOf returns the nearest folder at or above dir that holds .git.
func repositoryOf(dir string) (root string, ok bool) {
	for above := dir; len(above) > len("C:"); above = path.Dir(above) {
		if exists(above + "/.git") {
			return above, true
		}
	}
	return "", false
}

func exists(file string) bool {
	_, err := os.Lstat(file)
	return err == nil
}

// match reports whether name matches a glob, which may come from the agent.
func match(pattern, name string) bool {
	const maxBraces = 4 // each set multiplies the work
	return pattern == name || strings.Count(pattern, "{") <= maxBraces && doublestar.MatchUnvalidated(pattern, name)
}

// below returns the rest of file if it is dir or lies in it.
func below(file, dir string) (rest string, ok bool) {
	dir = strings.TrimSuffix(dir, "/")
	if len(file) < len(dir) || !strings.EqualFold(file[:len(dir)], dir) {
		return "", false
	}
	rest = file[len(dir):]
	return strings.TrimPrefix(rest, "/"), rest == "" || rest[0] == '/'
}

// within reports whether file is dir or lies in it.
func within(file, dir string) bool {
	_, ok := below(file, dir)
	return ok
}

// ownPart returns file without the folders that it shares with the project or the
// home, so that a project kept in a folder called build is not itself build output.
func (g *Guard) ownPart(file string) string {
	fromProject := afterShared(file, g.project)
	if fromHome, ok := below(file, g.user); ok && len(fromHome) < len(fromProject) {
		return fromHome
	}
	return fromProject
}

// afterShared returns what follows the folders that file and dir have in common.
func afterShared(file, dir string) string {
	for ; ; dir = path.Dir(dir) {
		if rest, ok := below(file, dir); ok {
			return rest
		}
		if dir == path.Dir(dir) {
			return strings.TrimPrefix(file, "/")
		}
	}
}

// covers reports whether a pattern from guard.yaml names file or a folder that
// holds it. A relative pattern matches at any depth.
func (g *Guard) covers(pattern, file string) bool {
	if rest, ok := strings.CutPrefix(pattern, "~"); ok {
		pattern = g.user + rest
	}
	pattern = shell.Resolve("", pattern)
	if !shell.IsAbs(pattern) {
		pattern = "**/" + pattern
		file = g.ownPart(file)
	}
	pattern = strings.TrimSuffix(strings.ToLower(pattern), "/**")
	file = strings.ToLower(shell.Plain(file))
	return match(pattern, file) || match(pattern+"/**", file)
}

func sameFile(a, b string) bool {
	infoA, err := os.Stat(a)
	if err != nil {
		return false
	}
	infoB, err := os.Stat(b)
	return err == nil && os.SameFile(infoA, infoB)
}
