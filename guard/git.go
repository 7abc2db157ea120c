package guard

import (
	"path"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw/guard/internal/shell"
)

// gitCommand splits git's arguments at the subcommand.
func gitCommand(args []string) (global shell.Options, sub string, rest []string) {
	global = shell.LeadingOptions(args, shell.GitFlags)
	return global, global.Operand(0), global.From(1)
}

// checkGit applies the git pack.
func (j *judge) checkGit() {
	if j.Name != "git" {
		return
	}
	global, sub, args := gitCommand(j.Args)
	o := shell.ParseOptions(args, "")
	switch sub {
	case "push":
		j.checkPush(shell.ParseOptions(args, "-o --push-option --repo --receive-pack --exec"))
	case "reset":
		if o.Means("--hard") {
			j.deny(gitResetHard)
		}
	case "clean":
		o = shell.ParseOptions(args, "-e --exclude")
		if o.Means("-f --force") && !o.Means("-n --dry-run") {
			j.deny(gitClean)
		}
	case "checkout":
		dir := j.Dir
		for _, next := range global.Values("-C") {
			dir = shell.Resolve(dir, next)
		}
		if j.checkoutDiscards(dir, args) {
			j.deny(gitDiscard)
		}
	case "switch":
		if shell.ParseOptions(args, "-c -C").Has("-f --force --discard-changes") {
			j.deny(gitDiscard)
		}
	case "restore":
		o = shell.ParseOptions(args, "-s --source")
		if (o.Means("-W --worktree") || !o.Means("-S --staged")) && !o.Has("-h --ours --theirs") {
			j.deny(gitDiscard)
		}
	case "worktree":
		if o.Operand(0) == "remove" && o.Means("-f --force") {
			j.deny(gitDiscard)
		}
	case "branch":
		if o.Has("-D") || o.Means("-d --delete") && o.Means("-f --force") {
			j.deny(gitBranchDelete)
		}
	case "stash":
		if len(args) > 0 && shell.In(args[0], "drop clear") {
			j.deny(gitStashDrop)
		}
	}
}

func (j *judge) checkPush(o shell.Options) {
	refspec := func(prefix string) bool {
		return slices.ContainsFunc(o.Operands, func(ref string) bool {
			return len(ref) > 1 && strings.HasPrefix(ref, prefix)
		})
	}
	if o.Means("-n --dry-run") {
		return
	}
	if o.Means("-f --force-with-lease --mirror") || refspec("+") {
		j.deny(gitPushForce)
	}
	if o.Means("-d --delete --prune") || refspec(":") {
		j.deny(gitPushDelete)
	}
}

// checkoutDiscards reports whether a checkout overwrites files rather than switching branch.
func (j *judge) checkoutDiscards(dir string, args []string) bool {
	o := shell.ParseOptions(args, "-b -B --orphan")
	separator := slices.Index(args, "--")
	switch {
	case o.Means("-f --force") || o.Has("--pathspec-from-file"):
		return true
	case o.Has("-b -B --orphan --ours --theirs") || len(o.Operands) == 0: // the last two settle a conflict
		return false
	case separator >= 0:
		return separator < len(args)-1
	case len(o.Operands) > 1:
		return true
	}
	// One name may be a branch or a path. Git prefers the branch.
	name := o.Operands[0]
	if startsWithAny(name, ". :") || strings.HasSuffix(name, "/") || strings.Contains(name, "*") {
		return true
	}
	if file := shell.Resolve(dir, name); j.local(file) && exists(dir) {
		return exists(file) && !j.isBranch(projectOf(dir), name)
	}
	const extensions = `.c .cpp .cs .css .go .h .html .java .js .json .jsx .kt .lock .md .mod .php .py .rb .rs .sh
		.sql .sum .swift .toml .ts .tsx .txt .vue .xml .yaml .yml`
	return shell.In(path.Ext(name), extensions) && !strings.HasPrefix(name, "dependabot/")
}

func (j *judge) isBranch(repository, name string) bool {
	packed, _ := j.readFile(repository + "/.git/packed-refs")
	for _, kind := range [...]string{"refs/heads/", "refs/remotes/origin/"} {
		if exists(repository+"/.git/"+kind+name) || strings.Contains(packed, " "+kind+name+"\n") {
			return true
		}
	}
	return false
}
