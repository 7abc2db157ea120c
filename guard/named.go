package guard

import (
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"github.com/miniclaw/miniclaw/guard/internal/shell"
)

// This file turns the paths that a call writes, which may be globs or partly unknown, into files for the saver.

// notePath adds a file or folder that the call writes or removes, if it lies on this machine.
func (j *judge) notePath(file string) {
	file = strings.TrimSuffix(file, shell.Tree)
	if j.Remote || len(file) > maxPath || isDevice(file) {
		return
	}
	if j.local(file) {
		j.paths = append(j.paths, file)
		return
	}

	if shell.Known(file) {
		files, expanded := j.tryGlob(file)
		if expanded {
			j.paths = append(j.paths, files...)
			return
		}
	}
	j.notePattern(file)
}

// notePattern adds the files that a pattern may stand for, such as those of
// "find ~/docs -name '*.bak' -delete". Where it cannot list them, it adds their folder.
func (j *judge) notePattern(pattern string) {
	folder := path.Dir(pattern)
	for !j.local(folder) {
		folder = path.Dir(folder)
	}
	if !shell.IsAbs(folder+"/") || j.isScanned(folder) || j.disposable(folder) {
		return
	}

	name := shell.Wildcards(path.Base(pattern))
	isDeep := path.Dir(pattern) != folder
	holdsHome := within(j.user, folder)
	if strings.Trim(name, "*") == "" || isDeep && holdsHome {
		j.paths = append(j.paths, folder)
		return
	}

	files, complete := j.filesNamed(name, folder, isDeep)
	if !complete {
		files = []string{folder}
	}
	j.paths = append(j.paths, files...)
}

// isScanned reports whether the saver looks at folder without being told to.
func (j *judge) isScanned(folder string) bool {
	return within(folder, j.project) && !within(j.user, j.project)
}

// filesNamed returns the entries of folder, or of the whole tree below it, whose
// names match a glob in any letter case. It gives up after maxGlobMatches entries.
func (j *judge) filesNamed(glob, folder string, isDeep bool) (files []string, complete bool) {
	glob = strings.ToLower(glob)
	top := folder + "/" // with the slash, a link to a folder is followed
	// Errors are passed over, since the command cannot read there either.
	_ = filepath.WalkDir(top, func(file string, entry fs.DirEntry, _ error) error {
		j.globMatches++
		switch {
		case j.globMatches > maxGlobMatches:
			return fs.SkipAll
		case file == top:
			return nil
		case match(glob, strings.ToLower(entry.Name())):
			files = append(files, filepath.ToSlash(file))
		}
		if entry.IsDir() && !isDeep {
			return fs.SkipDir
		}
		return nil
	})
	return files, j.globMatches <= maxGlobMatches
}

func isDevice(file string) bool {
	return within(file, "/dev") && !within(file, "/dev/shm") || shell.In(strings.ToLower(path.Base(file)), "nul null")
}
