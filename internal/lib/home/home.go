// Package home finds the folder that holds miniclaw's configuration and data.
package home

import (
	"fmt"
	"os"
	"path/filepath"
)

// Dir returns the absolute path of miniclaw's home: MINICLAW_HOME, or else
// ~/.miniclaw. It does not create the folder.
func Dir() (string, error) {
	dir := os.Getenv("MINICLAW_HOME")
	if dir == "" {
		dir = "~/.miniclaw"
	}
	dir, err := Expand(dir)
	if err != nil {
		return "", fmt.Errorf("%w; set MINICLAW_HOME to a full path", err)
	}
	return filepath.Abs(dir)
}

// Expand replaces a leading "~" with the user's home folder. Any other path,
// "~name" included, is returned as it is.
func Expand(path string) (string, error) {
	if path == "" || path[0] != '~' || len(path) > 1 && !os.IsPathSeparator(path[1]) {
		return path, nil
	}
	user, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("expand %s: %w", path, err)
	}
	return filepath.Join(user, path[1:]), nil
}

// Abs returns a path that a user typed as an absolute one.
func Abs(path string) (string, error) {
	path, err := Expand(path)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}
