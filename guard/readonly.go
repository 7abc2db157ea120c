package guard

import (
	"path"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw/guard/internal/shell"
)

// onlyReads reports whether the command at hand plainly changes no file. It goes
// by the command's words alone, so that it says the same before and after a call.
func (j *judge) onlyReads() bool {
	// The wrappers among these are harmless in themselves: what they start is judged on its own.
	const programs = `ls dir eza exa stat file du df test [ true false : pwd cd pushd popd echo printf which type
		whereis whoami id uname hostname date sleep wait ps pgrep lsof realpath readlink basename dirname cat tac nl
		head tail cut paste tr rev wc column fold seq strings od hexdump diff cmp comm grep egrep fgrep zgrep ag ack
		jq md5sum shasum sha1sum sha256sum printenv set unset read export local declare exit return shift fd fdfind
		command builtin env timeout gtimeout nice xargs select-object where-object measure-object sort-object`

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
	case "rg":
		return !o.Has("--pre")
	case "sort", "tree", "time":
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
	settings := strings.Join(shell.LeadingOptions(args, shell.GitFlags).Values("-c"), " ")
	if containsAny(strings.ToLower(settings), "external textconv fsmonitor filter.") { // these name programs to run
		return false
	}

	o := shell.ParseOptions(rest, "")
	switch sub {
	case "status", "log", "diff", "show", "blame", "grep", "ls-files", "ls-tree", "ls-remote", "rev-parse", "rev-list",
		"cat-file", "describe", "shortlog", "merge-base", "check-ignore", "show-ref", "for-each-ref", "diff-tree":
		return !o.Has("--output")
	case "branch", "tag", "remote":
		onlyLists := len(o.Operands) == 0 || o.Has("-l --list")
		return onlyLists && !o.Has("-d -D -m -M -u --delete --unset-upstream --set-upstream-to")
	case "stash", "worktree":
		return shell.In(o.Operand(0), "list show")
	}
	return false
}
