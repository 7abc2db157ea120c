package guard

import (
	"path"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw/guard/internal/shell"
)

func (r repository) checkCheckout(args []string) {
	const valued = "-b -B --orphan --conflict --pathspec-from-file"
	o := shell.ParseOptions(args, valued)
	commit, paths := r.checkoutOperands(args, valued)

	switch {
	case o.Has("--pathspec-from-file"):
		r.checkDiscard(commit, []string{shell.Unknown}, true)
	case len(paths) > 0 && o.Has("--ours --theirs") && !o.Means("-f --force"): // settles a conflict
	case len(paths) > 0:
		r.checkDiscard(commit, paths, commit != "")
	default:
		r.checkSwitching(o.Values("-b -B --orphan"), commit, o.Means("-f --force"))
	}
}

// checkoutOperands tells the commit from the paths in: checkout [COMMIT] [--] [PATH…]
func (r repository) checkoutOperands(args []string, valued string) (commit string, paths []string) {
	if separator := slices.Index(args, "--"); separator >= 0 {
		return shell.ParseOptions(args[:separator], valued).Operand(0), args[separator+1:]
	}

	o := shell.ParseOptions(args, valued)
	if len(o.Operands) > 0 && !o.Has("-b -B --orphan") && r.isPath(o.Operands[0]) {
		return "", o.Operands
	}
	return o.Operand(0), o.From(1)
}

// isPath reports whether checkout takes name for a path. It prefers a branch of that name.
func (r repository) isPath(name string) bool {
	if startsWithAny(name, ". :") || strings.HasSuffix(name, "/") || strings.Contains(name, "*") {
		return true
	}
	if file := shell.Resolve(r.dir, name); r.local(file) && exists(r.dir) {
		return exists(file) && !r.isBranch(name)
	}

	const extensions = `.c .cpp .cs .css .go .h .html .java .js .json .jsx .kt .lock .md .mod .php .py .rb .rs .sh
		.sql .sum .swift .toml .ts .tsx .txt .vue .xml .yaml .yml`
	return shell.In(path.Ext(name), extensions) && !strings.HasPrefix(name, "dependabot/")
}

func (r repository) checkSwitch(args []string) {
	const creates = "-c -C --create --force-create --orphan"
	o := shell.ParseOptions(args, creates+" --conflict")
	r.checkSwitching(o.Values(creates), o.Operand(0), o.Has("-f --force --discard-changes"))
}

// checkSwitching judges a switch to commit, or to a branch that is created there.
func (r repository) checkSwitching(created []string, commit string, forced bool) {
	if forced {
		r.reportIfWorkIsLost(gitDiscard, func() bool { return r.canReplaceTree(commit) })
	}
	switch {
	case len(created) > 0:
		r.switchedTo = created[0]
	case commit == "-" || strings.Contains(commit, "@{") || strings.HasPrefix(commit, "origin/"):
		r.switchedTo = shell.Unknown
	case commit != "":
		r.switchedTo = commit
	}
}

func (r repository) checkRestore(args []string) {
	o := shell.ParseOptions(args, "-s --source --conflict --pathspec-from-file")
	staged := o.Means("-S --staged")
	if staged && !o.Means("-W --worktree") || o.Has("-h --ours --theirs") {
		return
	}

	paths := o.Operands
	if o.Has("--pathspec-from-file") {
		paths = []string{shell.Unknown}
	}
	source := strings.Join(o.Values("-s --source"), "")
	r.checkDiscard(source, paths, staged || source != "")
}

// checkDiscard judges the overwriting of paths from the index or, if fromCommit is set, from commit.
func (r repository) checkDiscard(commit string, paths []string, fromCommit bool) {
	if files, ok := r.namedFiles(paths); ok {
		r.reportDiscardedFiles(files)
		return
	}

	specs := pathspecs(paths)
	if !shell.Known(strings.Join(specs, " ")) {
		specs = nil // any file may be meant
	}
	r.reportIfWorkIsLost(gitDiscard, func() bool {
		return r.hasNoEdits(specs, !fromCommit) && r.overwritesNothing(commit)
	})
}

// namedFiles returns the files and folders that pathspecs name, or false if they may take in the whole tree.
func (r repository) namedFiles(specs []string) (files []string, ok bool) {
	for _, spec := range specs {
		// A wildcard of git's crosses folders, so it stands for the folder in which it begins.
		name := shell.Plain(spec)
		if i := strings.IndexAny(name, "*?"); i >= 0 {
			name = path.Dir(name[:i] + "x")
		}
		file := shell.Resolve(r.dir, name)
		if !shell.Known(name) || strings.HasPrefix(name, ":") || within(r.dir, file) {
			return nil, false
		}
		files = append(files, file)
		if strings.Contains(name, "[") { // a name such as [slug], or a wildcard
			files = append(files, r.expandGlob(shell.Glob(file))...)
		}
	}
	return files, true
}

func (r repository) checkWorktree(o shell.Options) {
	if o.Operand(0) != "remove" {
		return
	}
	folder := r.worktree(o.Operand(1))
	if o.Means("-f --force") {
		r.reportDiscardedFiles([]string{folder})
	} else {
		r.notePath(folder) // git refuses to lose anything but ignored files
	}
}

// reportDiscardedFiles reports the loss of files and folders, which passes if they are saved.
func (r repository) reportDiscardedFiles(files []string) {
	switch {
	case r.isScratch():
		r.report(gitDiscard.with(passes))
	case !r.known || slices.ContainsFunc(files, func(file string) bool { return !r.local(file) }):
		r.report(gitDiscard)
	default:
		r.paths = append(r.paths, files...)
		r.mustSave = append(r.mustSave, files...)
		r.report(gitDiscard.with(passesIfSaved))
	}
}
