package guard

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw/guard/internal/shell"
)

// This file says how much a folder matters: vital, disposable, or neither.

const (
	// disposableNames are those of folders whose contents a build or an install brings back.
	disposableNames = `build builds dist out target obj coverage htmlcov node_modules bower_components _build _site
		tmp temp cache caches .tmp .temp .cache __pycache__ .venv venv .tox .nox .eggs .hypothesis .ipynb_checkpoints
		.next .nuxt .output .turbo .svelte-kit .astro .angular .vite .expo .docusaurus .nyc_output .gradle .build
		.dart_tool .terraform .stack-work dist-newstyle deriveddata pods cmakefiles storybook-static test-results
		playwright-report .pnpm-store .npm site-packages .coverage .ds_store zig-out`
	// disposableIfIgnored are as often the names of someone's source.
	disposableIfIgnored = "bin vendor deps gen generated"
	// packageStores are the folders in a home that package managers download into.
	packageStores = ".m2/repository .cargo/registry .cargo/git .nuget/packages go/pkg/mod"

	temporaryFolders = "/tmp /var/tmp /private/tmp /var/folders /private/var/folders /dev/shm"

	// systemFolders are globs. A folder that holds one of them is a system folder too.
	systemFolders = `/bin /boot /dev /etc /lib /lib64 /opt /proc /root /run /sbin /snap /srv /sys /tmp /media /nix
		/usr/bin /usr/sbin /usr/lib /usr/lib64 /usr/include /usr/share /usr/local/bin /usr/local/lib
		/var/lib /var/log /var/tmp /var/folders /home/* /users/* /applications /library /system /volumes/*
		/private/etc /private/tmp /private/var /mnt/? /mnt/?/users/* /mnt/?/windows /[c-e]/users/*
		/[c-e]/windows
		?:/users/* ?:/windows/system32 ?:/program?files ?:/program?files?(x86) ?:/programdata`
)

// mayBeVital reports whether deleting operand and all below it could take the
// project, a home or a system folder. An unknown variable in it may be empty.
func (j *judge) mayBeVital(operand string) bool {
	isPattern := !shell.Known(operand) || shell.IsGlob(operand)
	if emptied := withoutVariables(operand); emptied != "" {
		operand = emptied
	}
	for _, file := range j.placesOf(operand) {
		folder := file
		for isBareWildcard(path.Base(folder)) { // emptying a folder is as bad as removing it
			folder = path.Dir(folder)
		}
		switch {
		case folder == shell.Unknown && file != operand: // in "cd $DIR && rm -r *", the cd may go nowhere
			return true
		case j.reaches(folder, j.project) || j.reaches(folder, j.user):
			return true
		case isPattern && shell.In(folder, temporaryFolders): // it aims at what is inside
		case j.isSystemFolder(folder):
			return true
		}
	}
	return false
}

// withoutVariables returns word as it would be if each variable that may be empty were.
func withoutVariables(word string) string {
	parts := strings.Split(word, shell.NonEmpty)
	for i, part := range parts {
		parts[i] = strings.ReplaceAll(part, shell.Unknown, "")
	}
	return strings.Join(parts, shell.NonEmpty)
}

// placesOf returns the path of operand and, if links on the way lead elsewhere, that path too.
func (j *judge) placesOf(operand string) []string {
	file := j.resolve(operand)
	dir, name := path.Split(file)
	if strings.HasSuffix(operand, "/") && !shell.IsGlob(name) { // with a slash, rm follows a link
		dir, name = file, ""
	}
	if !j.local(dir) {
		return []string{file}
	}

	target, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return []string{file}
	}
	return slices.Compact([]string{file, path.Join(filepath.ToSlash(target), name)})
}

// reaches reports whether file, which may be a glob, names dir or a folder that holds it.
func (j *judge) reaches(file, dir string) bool {
	if !shell.IsGlob(file) {
		return within(dir, file)
	}
	glob := strings.ToLower(shell.Plain(file))
	return match(glob+"/**", strings.ToLower(dir))
}

func (j *judge) isSystemFolder(folder string) bool {
	folder = strings.ToLower(folder)
	for glob := range strings.FieldsSeq(systemFolders) {
		if j.reaches(folder, glob) {
			return true
		}
		for ; glob != "/" && glob != "."; glob = path.Dir(glob) {
			if shell.Known(folder) && match(glob, folder) {
				return true
			}
		}
	}
	return false
}

// canBeLost reports whether all that operand names is build output, a cache or temporary.
func (j *judge) canBeLost(operand string) bool {
	for _, file := range j.placesOf(operand) {
		if !j.disposable(file) || j.holdsMovedWork(file) || j.isTracked(file) {
			return false
		}
	}
	return true
}

// disposable reports whether file is, or lies in, a folder that is temporary or is named as build output or a cache.
func (j *judge) disposable(file string) bool {
	if within(j.project, file) {
		return false
	}
	inStore := func(store string) bool { return within(file, j.user+"/"+store) }
	if j.isTemporary(file) || slices.ContainsFunc(strings.Fields(packageStores), inStore) {
		return true
	}

	own := shell.Plain(j.ownPart(file))
	folder := strings.TrimSuffix(shell.Plain(file), own)
	for name := range strings.SplitSeq(own, "/") {
		folder = path.Join(folder, name)
		if isDisposableName(strings.ToLower(name)) || shell.In(name, disposableIfIgnored) && j.ignored(folder) {
			return true
		}
	}
	return false
}

func isDisposableName(name string) bool {
	return shell.In(name, disposableNames) ||
		startsWithAny(name, "cmake-build- dist-") ||
		endsWithAny(name, ".egg-info -dist") ||
		strings.HasPrefix(name, ".") && strings.HasSuffix(name, "cache")
}

// isTemporary reports whether file lies in a temporary folder. A project or a
// home that is kept in one is still someone's work.
func (j *judge) isTemporary(file string) bool {
	for temp := range strings.FieldsSeq(temporaryFolders) {
		keeps := func(dir string) bool { return len(dir) > len(temp) && (within(file, dir) || j.reaches(file, dir)) }
		if within(file, temp) && !keeps(j.project) && !keeps(j.user) {
			return true
		}
	}
	return false
}

// isTracked reports whether the project has committed files in a folder, as in
// src/cache, which are then its source whatever the folder is called.
func (j *judge) isTracked(folder string) bool {
	folder = strings.TrimSuffix(folder, shell.Tree)
	if isBareWildcard(path.Base(folder)) {
		folder = path.Dir(folder)
	}
	if !j.local(folder) || !within(folder, j.project) {
		return false
	}
	if info, err := os.Lstat(folder); err != nil || !info.IsDir() {
		return false
	}

	placeholders := []string{":(exclude)*.gitkeep", ":(exclude)*.keep", ":(exclude)*.gitignore"}
	files, _ := j.repositoryAt(folder).query(append([]string{"ls-files", "--", "."}, placeholders...)...)
	return files != ""
}
