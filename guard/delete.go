package guard

import (
	"os"
	"path"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw/guard/internal/shell"
)

// Folders whose contents a build or an install brings back.
const disposableNames = `build builds dist out target obj coverage htmlcov node_modules bower_components _build _site
	tmp temp cache caches .tmp .temp .cache __pycache__ .venv venv .tox .nox .eggs .hypothesis .ipynb_checkpoints
	.next .nuxt .output .turbo .svelte-kit .astro .angular .vite .expo .docusaurus .nyc_output .gradle .build .dart_tool
	.terraform .stack-work dist-newstyle deriveddata pods cmakefiles storybook-static test-results playwright-report`

// checkDelete applies the delete pack.
func (j *judge) checkDelete() {
	if !shell.In(j.Name, "rm grm unlink shred rimraf del-cli") {
		return
	}
	o := shell.ParseOptions(j.Args, "")
	recursive := o.Means("-r -R --recursive") || shell.In(j.Name, "rimraf del-cli")
	forced := recursive && o.Means("-f --force")
	for _, operand := range o.Operands {
		if operand == "" {
			continue
		}
		file := j.resolve(operand)
		if slices.ContainsFunc(j.config.AllowDelete, func(pattern string) bool { return j.covers(pattern, file) }) {
			continue
		}
		if forced {
			j.deny(rmForce)
		}
		name := shell.Plain(path.Base(file))
		switch {
		case !shell.Known(operand) || j.disposable(file):
		case shell.IsGlob(operand) && strings.Trim(name, "*?.[]!^") == "":
			j.deny(rmEverything)
		case recursive && !j.onlyFiles(file):
			j.deny(rmRecursive)
		}
	}
	if forced && len(o.Operands) == 0 {
		j.deny(rmForce)
	}
}

// onlyFiles reports whether a path names a single file, or files of one type.
func (j *judge) onlyFiles(file string) bool {
	if ext := path.Ext(file); shell.IsGlob(path.Base(file)) {
		return ext != "" && !shell.IsGlob(ext)
	}
	info, err := os.Lstat(file)
	return j.local(file) && err == nil && info.Mode().IsRegular()
}

// disposable reports whether file is, or lies in, build output, a cache or a temporary folder.
func (j *judge) disposable(file string) bool {
	if within(j.project, file) {
		return false
	}
	for temp := range strings.FieldsSeq("/tmp /var/tmp /private/tmp /var/folders /private/var/folders /dev/shm") {
		// A project or a home that is kept in a temporary folder is still someone's work.
		keeps := func(dir string) bool { return len(dir) > len(temp) && within(file, dir) }
		if within(file, temp) && !keeps(j.project) && !keeps(j.user) {
			return true
		}
	}
	for name := range strings.SplitSeq(strings.ToLower(shell.Plain(j.ownPart(file))), "/") {
		if shell.In(name, disposableNames) || strings.HasPrefix(name, "cmake-build-") ||
			strings.HasSuffix(name, ".egg-info") || strings.HasPrefix(name, ".") && strings.HasSuffix(name, "cache") {
			return true
		}
	}
	return false
}
