package guard

import (
	"os"
	"path"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw/guard/internal/shell"
)

// The effects of a call are what a [Saver] needs to know of it. [Step] describes the fields.
type effects struct {
	writes    bool // it may do more than read
	onlyPaths bool
	commands  []string

	paths, mustSave, mustSaveRefs []string
}

// noteEffects adds what the command at hand may change.
func (j *judge) noteEffects() {
	if !j.onlyReads() {
		j.writes = true
		j.editsFiles = j.editsFiles || !j.keepsTreeClean()
	}
	for _, write := range j.changes() {
		if !j.copiesInto(write.File) {
			j.notePath(j.resolve(write.File))
		}
	}
}

// copiesInto reports whether the command at hand only puts files of known names into the folder target.
func (j *judge) copiesInto(target string) bool {
	if !shell.In(j.Name, "cp mv ln install") || !j.local(j.resolve(target)) {
		return false
	}
	o := shell.ParseOptions(j.Args, "-m")
	if o.Has("-T -t") || o.Operand(len(o.Operands)-1) != target || !shell.Known(strings.Join(o.Operands, " ")) {
		return false
	}
	info, err := os.Stat(j.resolve(target))
	return err == nil && info.IsDir() && !slices.ContainsFunc(o.Operands, shell.IsGlob)
}

// keepsTreeClean reports whether the command at hand, though it writes, leaves no uncommitted work where there was none.
func (j *judge) keepsTreeClean() bool {
	if j.Name != "git" {
		return false
	}
	_, sub, rest := gitCommand(j.Args)
	switch sub {
	case "checkout":
		return slices.Index(rest, "--") < 1 && len(shell.ParseOptions(rest, "-b -B").Operands) < 2
	case "restore":
		return !shell.ParseOptions(rest, "").Has("-s --source")
	case "reset":
		return slices.Contains(rest, "--hard")
	case "stash":
		return !shell.AnyIn(rest, "pop apply branch")
	}
	return shell.In(sub, "fetch pull push switch branch tag remote clean commit")
}

// notePath adds a file or folder that the call writes or removes, if it is a known place on this machine.
func (j *judge) notePath(file string) {
	file = strings.TrimSuffix(file, shell.Tree)
	if j.Remote || !shell.Known(file) || len(file) > maxPath || isDevice(file) {
		return
	}
	if shell.IsGlob(file) {
		j.paths = append(j.paths, j.expandGlob(file)...)
	} else {
		j.paths = append(j.paths, file)
	}
}

func isDevice(file string) bool {
	return within(file, "/dev") && !within(file, "/dev/shm") || shell.In(strings.ToLower(path.Base(file)), "nul null")
}

// onlyReads reports whether the command at hand plainly changes no file. It goes
// by the command's words alone, so that it says the same before and after a call.
func (j *judge) onlyReads() bool {
	// The wrappers among these are harmless in themselves: what they start is judged on its own.
	const programs = `ls dir eza exa stat file du df test [ true false : pwd cd pushd popd echo printf which type
		whereis whoami id uname hostname date sleep wait ps pgrep lsof realpath readlink basename dirname cat tac nl
		head tail cut paste tr rev wc column fold seq strings od hexdump diff cmp comm grep egrep fgrep zgrep rg ag ack
		jq md5sum shasum sha1sum sha256sum printenv set unset read export local declare exit return shift fd fdfind
		command builtin env time timeout gtimeout nice xargs select-object where-object measure-object sort-object`

	if j.Name == "" {
		return !slices.ContainsFunc(j.Writes, func(w shell.Write) bool { return !isDevice(j.resolve(w.File)) })
	}
	if folder := path.Dir(j.Program); strings.Contains(j.Program, "/") && !shell.In(folder, "/bin /usr/bin") {
		return false // ./test is not test
	}

	o := shell.ParseOptions(j.Args, "")
	switch j.Name {
	case "git":
		return gitOnlyReads(j.Args)
	case "gh":
		return shell.In(o.Operand(1), "view list status diff checks") || o.Operand(0) == "search"
	case "find", "gfind":
		return !shell.AnyIn(j.Args, "-fprint -fprint0 -fprintf -fls")
	case "sort", "tree":
		return !o.Has("-o --output")
	case "uniq":
		return len(o.Operands) < 2
	case "sed": // only the forms that print lines, since a script can write with w
		return !o.Has("-i --in-place -e -f") && strings.Trim(o.Operand(0), "0123456789,;$pq ") == ""
	case "awk":
		return !o.Has("-i -f") && !containsAny(strings.Join(j.Args, " "), "> | system")
	}
	return shell.In(j.Name, programs)
}

func gitOnlyReads(args []string) bool {
	_, sub, rest := gitCommand(args)
	o := shell.ParseOptions(rest, "")
	switch sub {
	case "status", "log", "diff", "show", "blame", "grep", "ls-files", "ls-tree", "ls-remote", "rev-parse", "rev-list",
		"cat-file", "describe", "shortlog", "merge-base", "check-ignore", "show-ref", "for-each-ref", "diff-tree":
		return !o.Has("--output")
	case "branch", "tag", "remote":
		return len(o.Operands) == 0 && !o.Has("--unset-upstream --set-upstream-to") || o.Has("-l --list")
	case "stash", "worktree":
		return shell.In(o.Operand(0), "list show")
	}
	return false
}
