package guard

import (
	"context"
	"os/exec"
	"strings"
	"time"

	"github.com/miniclaw/miniclaw/guard/internal/shell"
)

// Limits on asking git. Past them the guard cannot tell, and so it asks the user.
const (
	maxGitQueries = 20 // in one judgement
	maxGitTime    = 5 * time.Second
)

// A repository is the one in which a command acts.
type repository struct {
	*judge
	dir   string // the folder in which git starts
	known bool   // it is on this machine, and git finds it from dir
}

// repositoryAt returns the repository around dir.
func (j *judge) repositoryAt(dir string) repository {
	redirected := j.Vars["GIT_DIR"] != nil || j.Vars["GIT_WORK_TREE"] != nil
	return repository{judge: j, dir: dir, known: j.local(dir) && !redirected}
}

// root returns the top of the work tree, or else the folder in which git starts.
func (r repository) root() string {
	if root, ok := repositoryOf(r.dir); ok {
		return root
	}
	return r.dir
}

// query runs a git command that changes nothing, and reports whether it answered.
func (r repository) query(args ...string) (answer string, ok bool) {
	r.gitQueries++
	if !r.known || r.skipsGit || r.gitQueries > maxGitQueries || !shell.Known(strings.Join(args, " ")) {
		return "", false
	}

	ctx, cancel := context.WithTimeout(context.Background(), maxGitTime)
	defer cancel()
	readOnly := []string{"--no-optional-locks", "-c", "core.fsmonitor=false"}
	git := exec.CommandContext(ctx, "git", append(readOnly, args...)...)
	git.Dir = r.dir
	git.WaitDelay = time.Second
	out, err := git.Output()
	return strings.TrimRight(string(out), "\r\n"), err == nil
}

// hasNoEdits reports whether the tracked files under paths are known to be as
// committed. With ignoreStaged, they need only be as in the index.
func (r repository) hasNoEdits(paths []string, ignoreStaged bool) bool {
	status, ok := r.query(append([]string{"status", "--porcelain", "--untracked-files=no", "--"}, paths...)...)
	for line := range strings.Lines(status) {
		if !ignoreStaged || line[1] != ' ' { // the second letter compares the file with the index
			return false
		}
	}
	return ok
}

// overwritesNothing reports whether the files that commit has, and the index
// lacks, are known to be absent from the disk, where they would be untracked or ignored.
func (r repository) overwritesNothing(commit string) bool {
	if commit == "" || commit == "HEAD" {
		return true
	}

	names, ok := r.query("diff-index", "--cached", "--name-only", "-z", "--diff-filter=D",
		"--end-of-options", commit, "--")
	root := r.root()
	for name := range strings.SplitSeq(names, "\x00") {
		if name != "" && exists(root+"/"+name) {
			return false
		}
	}
	return ok
}

// isDefaultBranch reports whether a branch is the default one of any remote, or has a name that is usual for that.
func (r repository) isDefaultBranch(branch string) bool {
	if shell.In(branch, "main master trunk develop") {
		return true
	}
	defaults, _ := r.query("for-each-ref", "--format=%(symref:lstrip=3)", "refs/remotes/*/HEAD")
	return shell.In(branch, defaults)
}

// isBranch reports whether name is a local branch, or one that checkout would make from a remote's.
func (r repository) isBranch(name string) bool {
	refs, _ := r.query("for-each-ref", "refs/heads/"+name, "refs/remotes/*/"+name)
	return refs != ""
}

// worktree returns the folder of the worktree that git knows by name, which may be just the end of its path.
func (r repository) worktree(name string) string {
	folder := shell.Resolve(r.dir, name)
	if exists(folder) {
		return folder
	}
	list, _ := r.query("worktree", "list", "--porcelain")
	for line := range strings.SplitSeq(list, "\n") {
		if listed, ok := strings.CutPrefix(line, "worktree "); ok && strings.HasSuffix(listed, "/"+name) {
			return listed
		}
	}
	return folder
}
