package snapshot

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/git-pkgs/gitignore"

	"github.com/miniclaw/miniclaw/internal/lib/textio"
)

// This file says which folders a scan stays out of.

// isRegenerableName reports whether a build or an install usually makes a folder
// of that name. The list leaves out names such as tmp, under which people also keep things.
func isRegenerableName(name string) bool {
	switch name {
	case "node_modules", "bower_components", "vendor", "Pods", ".pnpm-store", ".venv", "venv", ".tox", ".nox", ".eggs",
		"build", "dist", "out", "target", "obj", "_build", "_site", ".build", "DerivedData", "dist-newstyle",
		"coverage", "htmlcov", ".nyc_output", "storybook-static", "playwright-report",
		"__pycache__", ".cache", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".parcel-cache", ".zig-cache",
		".next", ".nuxt", ".output", ".turbo", ".svelte-kit", ".astro", ".angular", ".vite", ".docusaurus",
		".gradle", ".dart_tool", ".stack-work":
		return true
	}
	return false
}

// isMarkedAsCache reports whether a folder's own entries say that it can be made again.
func isMarkedAsCache(dir string, l listing) bool {
	if _, found := l.search("CACHEDIR.TAG"); found {
		return strings.HasPrefix(readSmall(join(dir, "CACHEDIR.TAG")), "Signature: 8a477f597d28d172789f06886806bc55")
	}
	_, isPythonEnvironment := l.search("pyvenv.cfg")
	return isPythonEnvironment && isRegenerableName(filepath.Base(dir))
}

// isTooWide reports whether dir is a home, holds one, or is shared by all programs. No scan enters such a folder.
func (s *Store) isTooWide(dir string) bool {
	parent := filepath.Dir(dir)
	inRoot := filepath.ToSlash(parent[len(filepath.VolumeName(parent)):])
	shared := append(temporaryFolders(), "/home", "/Users", "/root", "/var", "/usr", "/etc")
	return parent == dir || inRoot == "/home" || inRoot == "/Users" || slices.Contains(shared, dir) || within(s.user, dir)
}

func temporaryFolders() []string {
	return []string{"/tmp", "/var/tmp", "/private/tmp", "/dev/shm", resolve(os.TempDir())}
}

// isOffLimits reports whether path is not a file of the user's at all.
func (s *Store) isOffLimits(path string) bool {
	return within(path, s.dir) || within(path, "/proc") || within(path, "/sys")
}

// ignoreRules answers for git's ignore files, with or without a repository. It is safe for concurrent use.
type ignoreRules struct {
	root string // the project, above which no rule is looked for

	mu      sync.Mutex
	folders map[string]folderRules
	indexes map[string]*gitIndex // by the top of their work tree
}

func newIgnoreRules(root string) *ignoreRules {
	return &ignoreRules{root: root, folders: map[string]folderRules{}, indexes: map[string]*gitIndex{}}
}

type folderRules struct {
	matcher *gitignore.Matcher // nil if there are none
	isTop   bool               // of a repository or of the project
}

// ignoresAll reports whether git ignores a folder, and tracks no file in it all the same.
func (r *ignoreRules) ignoresAll(folder string) bool {
	if !r.ignores(folder) {
		return false
	}
	for dir := range upward(filepath.Dir(folder)) {
		if r.in(dir).isTop {
			return !r.indexOf(dir).tracksFilesIn(filepath.ToSlash(display(folder, dir)))
		}
	}
	return true
}

func (r *ignoreRules) indexOf(top string) *gitIndex {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.indexes[top] == nil {
		r.indexes[top] = readIndex(top)
	}
	return r.indexes[top]
}

func (r *ignoreRules) ignores(folder string) bool {
	for dir := range upward(filepath.Dir(folder)) {
		rules := r.in(dir)
		if rules.matcher != nil {
			relative := strings.TrimPrefix(filepath.ToSlash(folder[len(dir):]), "/")
			if match := rules.matcher.MatchDetail(relative + "/"); match.Matched {
				return match.Ignored
			}
		}
		if rules.isTop {
			break
		}
	}
	return false
}

func (r *ignoreRules) in(dir string) folderRules {
	r.mu.Lock()
	defer r.mu.Unlock()
	if rules, ok := r.folders[dir]; ok {
		return rules
	}

	patterns := strings.TrimPrefix(readSmall(join(dir, ".gitignore")), textio.BOM)
	rules := folderRules{isTop: dir == r.root}
	if _, err := os.Lstat(join(dir, ".git")); err == nil {
		rules.isTop = true
		patterns = readSmall(filepath.Join(gitFolderOf(dir), "info", "exclude")) + "\n" + patterns
	}
	if patterns != "" {
		rules.matcher = gitignore.New("")
		rules.matcher.AddPatterns([]byte(patterns), "")
	}
	r.folders[dir] = rules
	return rules
}
