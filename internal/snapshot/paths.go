package snapshot

import (
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Paths in this package are absolute, clean and native, with no link among their folders.

const separator = string(filepath.Separator)

// join is filepath.Join for a clean folder and a name, which need no cleaning.
func join(dir, name string) string { return strings.TrimSuffix(dir, separator) + separator + name }

// within reports whether path is dir or lies below it.
func within(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && (rest == "" || strings.HasPrefix(rest, separator) || strings.HasSuffix(dir, separator))
}

// upward yields path, and then each folder above it.
func upward(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for yield(path) && filepath.Dir(path) != path {
			path = filepath.Dir(path)
		}
	}
}

// resolve follows the links in as much of path as exists.
func resolve(path string) string {
	path = filepath.Clean(path)
	for existing := range upward(path) {
		if resolved, err := filepath.EvalSymlinks(existing); err == nil {
			return filepath.Join(resolved, path[len(existing):])
		}
	}
	return path
}

// resolveFolders is resolve for all but the last element, which may itself be a link.
func resolveFolders(path string) string {
	return filepath.Join(resolve(filepath.Dir(path)), filepath.Base(path))
}

// A pathSet is a sorted list of files and folders.
type pathSet []string

func newPathSet(lists ...[]string) pathSet {
	all := slices.Concat(lists...)
	slices.Sort(all)
	return slices.Compact(all)
}

// nearest returns the longest member that is path or lies above it, or "".
func (s pathSet) nearest(path string) string {
	if len(s) == 0 {
		return ""
	}
	for candidate := range upward(path) {
		if _, found := slices.BinarySearch(s, candidate); found {
			return candidate
		}
	}
	return ""
}

func (s pathSet) holds(path string) bool { return s.nearest(path) != "" }

// display returns path as the user is shown it: from the project's root, if it lies there.
func display(path, root string) string {
	if relative, err := filepath.Rel(root, path); err == nil && within(path, root) {
		return relative
	}
	return path
}

// readSmall returns the text of a file of settings, or "" if it is missing or is no small regular file.
func readSmall(path string) string {
	const maxSize = 1 << 20
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxSize {
		return ""
	}
	data, _ := os.ReadFile(path)
	return string(data)
}
