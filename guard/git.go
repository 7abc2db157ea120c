package guard

import (
	"slices"

	"github.com/miniclaw/miniclaw/guard/internal/shell"
)

// gitCommand splits git's arguments at the subcommand.
func gitCommand(args []string) (global shell.Options, sub string, rest []string) {
	global = shell.LeadingOptions(args, shell.GitFlags)
	return global, global.Operand(0), global.From(1)
}

// checkGit applies the git pack.
func (j *judge) checkGit() {
	if shell.In(j.Name, "git-filter-repo git-filter-branch bfg") {
		j.checkRewrite(j.Args)
	}
	if j.Name != "git" {
		return
	}

	global, sub, args := gitCommand(j.Args)
	dir := j.Dir
	for _, next := range global.Values("-C") {
		dir = shell.Resolve(dir, next)
	}
	r := j.repositoryAt(dir)
	r.known = r.known && !global.Has("--git-dir --work-tree")

	o := shell.ParseOptions(args, "")
	switch sub {
	case "push":
		r.checkPush(args)
	case "reset":
		if o.Means("--hard") {
			r.reportIfWorkIsLost(gitResetHard, func() bool { return r.canReplaceTree(o.Operand(0)) })
		}
	case "clean":
		r.checkClean(args)
	case "checkout":
		r.checkCheckout(args)
	case "switch":
		r.checkSwitch(args)
	case "restore":
		r.checkRestore(args)
	case "worktree":
		r.checkWorktree(o)
	case "branch":
		if o.Has("-D") || o.Means("-d --delete") && o.Means("-f --force") {
			r.reportDroppedRefs(gitBranchDelete)
		}
	case "stash":
		if len(args) > 0 && shell.In(args[0], "drop clear") {
			r.reportDroppedRefs(gitStashDrop)
		}
	case "filter-repo", "filter-branch":
		j.checkRewrite(args)
	}
}

func (j *judge) checkRewrite(args []string) {
	if !shell.AnyIn(args, "--analyze --dry-run --version -h") {
		j.report(gitRewrite)
	}
}

// isScratch reports whether the repository is one that the command line itself makes in a temporary folder.
func (r repository) isScratch() bool {
	return !r.Remote && r.isTemporary(r.dir) && !exists(r.dir)
}

// reportIfWorkIsLost reports a discard of the whole tree. It passes if
// losesNothing says so of the tree as it is, and the command line leaves it so until then.
func (r repository) reportIfWorkIsLost(discard rule, losesNothing func() bool) {
	if r.isScratch() || !r.editsFiles && losesNothing() {
		r.report(discard.with(passes))
		return
	}
	if r.known && !r.isScanned(r.root()) {
		r.notePath(r.root())
	}
	r.report(discard)
}

// canReplaceTree reports whether every file can be set to that of commit, or of HEAD if it is empty, without loss.
func (r repository) canReplaceTree(commit string) bool {
	return r.hasNoEdits(nil, false) && r.overwritesNothing(commit)
}

// reportDroppedRefs reports the loss of a branch or a stash, which passes if the repository's refs are saved.
func (r repository) reportDroppedRefs(drop rule) {
	switch {
	case r.isScratch():
		drop = drop.with(passes)
	case r.known:
		drop = drop.with(passesIfSaved)
		r.mustSaveRefs = append(r.mustSaveRefs, r.root())
	}
	r.report(drop)
}

func (r repository) checkClean(args []string) {
	o := shell.ParseOptions(args, "-e --exclude")
	if !o.Means("-f --force") || o.Means("-n --dry-run") {
		return
	}

	dryRun := []string{"clean", "--dry-run"}
	for _, flag := range o.Flags {
		switch flag.Name {
		case "-d", "-x", "-X", "-f", "--force": // a second -f reaches nested repositories
			dryRun = append(dryRun, flag.Name)
		case "-e", "--exclude":
			dryRun = append(dryRun, "--exclude="+shell.Plain(flag.Value))
		}
	}
	dryRun = slices.Concat(dryRun, []string{"--"}, pathspecs(o.Operands))
	r.reportIfWorkIsLost(gitClean, func() bool {
		listed, ok := r.query(dryRun...)
		return ok && listed == ""
	})
}

// pathspecs returns words as git takes them. It expands wildcards itself, and reaches further than the shell.
func pathspecs(words []string) []string {
	specs := make([]string, len(words))
	for i, word := range words {
		specs[i] = shell.Plain(word)
	}
	return specs
}
