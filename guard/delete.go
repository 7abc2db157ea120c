package guard

import (
	"os"
	"path"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw/guard/internal/shell"
)

// checkDelete applies the delete pack to rm and its kin.
func (j *judge) checkDelete() {
	if j.Name == "mv" {
		j.noteMove()
	}
	if !shell.In(j.Name, "rm grm unlink shred rimraf del-cli") {
		return
	}

	o := shell.ParseOptions(j.Args, "")
	recursive := o.Means("-r -R --recursive") || shell.In(j.Name, "rimraf del-cli")
	forced := recursive && o.Means("-f --force")
	for _, operand := range o.Operands {
		if operand != "" {
			j.checkRemoval(operand, recursive, forced)
		}
	}
	if forced && len(o.Operands) == 0 {
		j.report(rmForce)
	}
}

// checkRemoval judges the deleting of one operand.
func (j *judge) checkRemoval(operand string, recursive, forced bool) {
	file := j.resolve(operand)
	if slices.ContainsFunc(j.config.AllowDelete, func(pattern string) bool { return j.covers(pattern, file) }) {
		return
	}

	broken := rmRecursive
	everything := isBareWildcard(path.Base(file))
	if everything {
		broken = rmEverything
	}
	deep := recursive || strings.HasSuffix(file, shell.Tree)
	switch {
	case !deep && !everything:
		return
	case deep && j.mayBeVital(operand):
		broken = broken.with(denies).because(
			"This deletes the project, a home folder or a system folder, or would if a variable were empty.")
	case j.canBeLost(operand) || !everything && j.onlyFiles(file):
		if forced {
			j.report(rmForce)
		}
		return
	case !shell.Known(strings.ReplaceAll(file, shell.Tree, "")):
		broken = broken.because("The guard cannot tell which folder this deletes.")
	}

	if forced {
		j.report(rmForce.with(broken.verdict).because(broken.reason))
	}
	j.report(broken)
}

// isBareWildcard reports whether a name is a glob that takes every name, as * and .[!.]* do.
func isBareWildcard(name string) bool {
	return shell.IsGlob(name) && strings.Trim(shell.Plain(name), "*?.[]!^") == ""
}

// onlyFiles reports whether a path names a single file, or files of one type.
func (j *judge) onlyFiles(file string) bool {
	// Folders do get names such as chart.js, but hardly these.
	const extensions = `.json .jsonl .yaml .yml .toml .lock .log .txt .md .csv .out .pid .sock .tsbuildinfo .ts .tsx
		.go .py .pyc .sh .zip .tgz .gz .tar .png .jpg .svg .pdf`

	ext := path.Ext(file)
	if shell.IsGlob(path.Base(file)) {
		return ext != "" && !shell.IsGlob(ext)
	}
	if j.holdsMovedWork(file) {
		return false
	}
	if info, err := os.Lstat(file); j.local(file) && err == nil {
		return info.Mode().IsRegular()
	}
	return shell.In(ext, extensions) && ext != path.Base(file)
}

// noteMove remembers where mv puts someone's work, so that the place does not count as disposable.
func (j *judge) noteMove() {
	sources, destination := j.copyOperands()
	target := j.resolve(destination)
	for _, source := range sources {
		if j.disposable(j.resolve(source)) {
			continue
		}
		if info, err := os.Stat(target); err == nil && info.IsDir() {
			j.movedWork = append(j.movedWork, path.Join(target, path.Base(source)))
		} else {
			j.movedWork = append(j.movedWork, target)
		}
	}
}

func (j *judge) holdsMovedWork(file string) bool {
	return slices.ContainsFunc(j.movedWork, func(moved string) bool {
		return within(moved, file) || within(file, moved)
	})
}

// checkMirror reports a copy that deletes, at its target, whatever its source lacks.
func (j *judge) checkMirror() {
	var target string
	switch j.Name {
	case "rsync":
		o := shell.ParseOptions(j.Args, "-e -f --rsh --filter --exclude --include --exclude-from --include-from")
		deletes := slices.ContainsFunc(o.Flags, func(f shell.Flag) bool {
			return f.Name == "--del" || strings.HasPrefix(f.Name, "--delete")
		})
		if !deletes || o.Has("-n --dry-run") || len(o.Operands) < 2 {
			return
		}
		target = o.Operands[len(o.Operands)-1]
	case "robocopy":
		line := strings.ToLower(strings.Join(j.Args, " "))
		switches := strings.Fields(strings.ReplaceAll(line, "//", "/")) // Git Bash doubles the slash
		if !shell.AnyIn(switches, "/mir /purge") || shell.AnyIn(switches, "/l") || len(j.Args) < 2 {
			return
		}
		target = j.Args[1]
	default:
		return
	}

	onAnotherMachine := strings.Index(target, ":") > 1
	if onAnotherMachine || !j.canBeLost(target) {
		j.report(mirrorDelete)
	}
	if !onAnotherMachine {
		j.notePath(j.resolve(target))
	}
}
