package snapshot

import (
	"path/filepath"
	"slices"
	"strings"
)

// A repository is saved as the plain files that it is. This file knows which of them need care.

// splitGit returns the .git folder that holds path, and the rest of the path
// with forward slashes. The folder is "" if there is none.
func splitGit(path string) (gitDir, rest string) {
	const name = separator + ".git" + separator
	i := strings.Index(path, name)
	if i < 0 {
		return "", ""
	}
	return path[:i+len(name)-1], filepath.ToSlash(path[i+len(name):])
}

// isGitObject reports whether path lies among a repository's objects, which are named by their content.
func isGitObject(path string) bool {
	_, rest := splitGit(path)
	owner, _, found := strings.Cut("/"+rest, "/objects/")
	isRef := strings.Contains(owner+"/", "/refs/")
	return found && !isRef && !strings.Contains(rest, "objects/info") && !strings.HasSuffix(rest, "multi-pack-index")
}

func isGitPack(path string) bool {
	return isGitObject(path) && strings.HasPrefix(filepath.Base(path), "pack-")
}

// isGitIndex reports whether path is the list of what is staged in a repository.
func isGitIndex(path string) bool {
	_, rest := splitGit(path)
	return filepath.Base(rest) == "index" && !strings.Contains(rest, "refs/")
}

// isGitRef reports whether path says where HEAD, a branch, a tag or a stash points.
func isGitRef(path string) bool {
	_, rest := splitGit(path)
	if strings.Contains("/"+rest, "/logs/") {
		return strings.HasSuffix(rest, "logs/refs/stash") // the list of stashes
	}
	name := filepath.Base(rest)
	return name == "HEAD" || name == "packed-refs" || strings.Contains("/"+rest, "/refs/")
}

// isGitBookkeeping reports whether writing path destroys nothing, and is not to
// be taken back: it is a new object, a note of what a remote has, or a scratch file.
func isGitBookkeeping(path string) bool {
	_, rest := splitGit(path)
	scratch := []string{"FETCH_HEAD", "COMMIT_EDITMSG", "gc.log", "gc.pid", "info/refs"}
	return rest != "" && (slices.Contains(scratch, rest) || strings.HasPrefix(rest, "objects/") ||
		isGitObject(path) || strings.Contains(rest, "refs/remotes"))
}

// isGitLock reports whether path exists only while git runs. Brought back, it would stop git.
func isGitLock(path string) bool {
	gitDir, rest := splitGit(path)
	return gitDir != "" && (strings.HasSuffix(rest, ".lock") || strings.HasPrefix(filepath.Base(rest), "tmp_"))
}

// gitFolderOf returns the folder that holds the branches and stashes of a work tree.
func gitFolderOf(root string) string {
	own := ownGitFolderOf(root)
	return resolve(pathFrom(own, strings.TrimSpace(readSmall(filepath.Join(own, "commondir")))))
}

// ownGitFolderOf returns the folder that holds the HEAD and index of a work tree.
// That of a linked worktree or a submodule is named in its .git file.
func ownGitFolderOf(root string) string {
	dir := filepath.Join(root, ".git")
	if target, isLinked := strings.CutPrefix(strings.TrimSpace(readSmall(dir)), "gitdir: "); isLinked {
		return pathFrom(root, target)
	}
	return dir
}

// pathFrom returns the path that target names in dir.
func pathFrom(dir, target string) string {
	if filepath.IsAbs(target) {
		return target
	}
	return filepath.Join(dir, target)
}
