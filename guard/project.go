package guard

import (
	"os"
	"path"
	"path/filepath"
	"strings"
)

// findProject returns the repository around the working directory, or else the
// folder in which the client was opened, or else the working directory. Neither a
// repository of dotfiles nor a client opened in the home makes the whole home the project.
func (g *Guard) findProject() string {
	if repository, ok := repositoryOf(g.dir); ok && !within(g.user, repository) {
		return repository
	}
	if rest, ok := below(g.dir, g.opened); ok && !within(g.user, g.opened) {
		return path.Clean(strings.TrimSuffix(g.dir, rest)) // the opened folder, as dir spells it
	}
	return g.dir
}

// Project returns the folder that holds the user's work: the repository around
// the working directory, or else the folder in which the hook's client was
// opened, or else the working directory. A submodule or a clone inside the
// repository that the client was opened in belongs to that repository.
func (g *Guard) Project() string {
	outer, ok := repositoryOf(g.opened)
	if ok && within(g.project, outer) && !within(g.user, outer) && !isLinkedWorktree(g.project) {
		return filepath.FromSlash(g.project[:len(outer)])
	}
	return filepath.FromSlash(g.project)
}

// isLinkedWorktree reports whether "git worktree add" made root. Another agent often works in one.
func isLinkedWorktree(root string) bool {
	if info, err := os.Stat(root + "/.git"); err != nil || !info.Mode().IsRegular() {
		return false
	}
	link, _ := os.ReadFile(root + "/.git") // a submodule's leads to .git/modules instead
	return strings.Contains(string(link), "/worktrees/")
}
