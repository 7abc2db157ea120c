package roots

import (
	"os"
	"path/filepath"

	"github.com/miniclaw/miniclaw/internal/lib/fold"
)

// lookalike returns the one existing path under base that a reader could not tell from path.
// It has not been checked, and may end in a link.
func lookalike(base, path string) (actual string, ok bool) {
	if exists(path) {
		return path, true
	}
	if path == base {
		return "", false
	}
	parent, ok := lookalike(base, filepath.Dir(path))
	if !ok {
		return "", false
	}
	name := filepath.Base(path)
	if exact := filepath.Join(parent, name); exists(exact) {
		return exact, true
	}

	entries, err := os.ReadDir(parent)
	if err != nil {
		return "", false
	}
	wanted := fold.Appearance(name)
	matches := 0
	for _, entry := range entries {
		if fold.Appearance(entry.Name()) == wanted {
			actual = filepath.Join(parent, entry.Name())
			matches++
		}
	}
	return actual, matches == 1
}
