package guard

import (
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw/guard/internal/shell"
)

func (r repository) checkPush(args []string) {
	o := shell.ParseOptions(args, "-o --push-option --repo --receive-pack --exec")
	if o.Means("-n --dry-run") {
		return
	}
	hasRefspec := func(prefix string) bool {
		return slices.ContainsFunc(o.Operands, func(ref string) bool {
			return len(ref) > 1 && strings.HasPrefix(ref, prefix)
		})
	}

	switch {
	case o.Means("-f --force --mirror") || hasRefspec("+"):
		r.report(gitPushForce)
	case !o.Means("--force-with-lease"):
	case r.pushesOnlyOtherBranches(o):
		r.report(gitPushForce.with(passes))
	default:
		r.report(gitPushForce.with(asks).because("This may overwrite commits of the remote's default branch."))
	}
	if o.Means("-d --delete --prune") || hasRefspec(":") {
		r.report(gitPushDelete)
	}
}

// pushesOnlyOtherBranches reports whether a push is known to leave the default branch and the tags alone.
func (r repository) pushesOnlyOtherBranches(o shell.Options) bool {
	if o.Has("--all --branches --tags") {
		return false
	}
	if len(o.Operands) < 2 {
		return r.isOtherBranch(r.currentBranch()) && r.pushesToOtherBranch()
	}

	for _, refspec := range o.From(1) {
		target := refspec[strings.LastIndex(refspec, ":")+1:]
		if target == "HEAD" || target == "@" || target == shell.CurrentBranch {
			target = r.currentBranch()
		}
		if !r.isOtherBranch(strings.TrimPrefix(target, "refs/heads/")) {
			return false
		}
	}
	return true
}

func (r repository) isOtherBranch(name string) bool {
	isOneBranch := name != "" && shell.Known(name) && !strings.Contains(name, "*") && !strings.HasPrefix(name, "refs/")
	return isOneBranch && !r.isDefaultBranch(name)
}

// currentBranch returns the branch that is checked out when the command runs, or "" if that is not known.
func (r repository) currentBranch() string {
	if r.switchedTo != "" {
		return r.switchedTo
	}
	branch, _ := r.query("symbolic-ref", "--quiet", "--short", "HEAD")
	return branch
}

// pushesToOtherBranch reports whether the config leaves a bare push going to a branch other than the default.
func (r repository) pushesToOtherBranch() bool {
	mode, _ := r.query("config", "push.default")
	switch mode {
	case "matching":
		return false
	case "upstream", "tracking":
		upstream, _ := r.query("config", "branch."+r.currentBranch()+".merge")
		return r.isOtherBranch(strings.TrimPrefix(upstream, "refs/heads/"))
	}
	return true
}
