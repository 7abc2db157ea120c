// Package secretfile is the one list of files that no agent may read, and of
// those that miniclaw's tools may not write. Begin with [New].
//
// A path is judged by its text alone: in any letter case, with either slash,
// and under its Windows aliases. Callers that can meet symbolic links judge
// both the name that they were given and the one that it resolves to.
package secretfile

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw/internal/lib/home"
)

// A List judges paths. The zero List knows every file that its name gives
// away, and takes any folder called .miniclaw for miniclaw's home.
type List struct {
	homes   []string // miniclaw's home
	users   []string // the user's home
	configs []string
}

// New returns a List that also knows where this user's home and miniclaw's
// home are, and that protects the given config files. Files in those places
// are recognised by their absolute paths.
func New(configs ...string) List {
	var l List
	if dir, err := home.Dir(); err == nil {
		l.homes = spellings(dir)
	}
	if dir, err := os.UserHomeDir(); err == nil {
		l.users = spellings(dir)
	}
	for _, file := range configs {
		if abs, err := filepath.Abs(file); err == nil && file != "" {
			l.configs = append(l.configs, spellings(abs)...)
		}
	}
	return l
}

// spellings returns the normal forms of path and of what it resolves to.
func spellings(path string) []string {
	all := []string{Normalize(path)}
	if resolved, err := filepath.EvalSymlinks(path); err == nil && resolved != path {
		all = append(all, Normalize(resolved))
	}
	return all
}

// Secret reports whether the file at path must not be read, searched, written
// or sent. It is meant for files: a folder called .env is often a Python
// environment, and what lies in it is not secret.
func (l List) Secret(path string) bool {
	path = Normalize(path)
	dir, name := split(path)
	if secretName(name) || secretInFolder(dir, name) {
		return true
	}
	if name == ".npmrc" { // a project's own holds settings; the user's holds tokens
		return dir == "~" || slices.Contains(l.users, dir)
	}
	inside, ok := l.inHome(path)
	return ok && secretInHome(inside)
}

// SecretFolder reports whether path is a folder that exists to hold secrets,
// so that copying or archiving it whole gives them away.
func (l List) SecretFolder(path string) bool {
	path = Normalize(path)
	_, name := split(path)
	switch name {
	case ".ssh", ".aws", ".gnupg":
		return true
	}
	return slices.Contains(l.homes, path)
}

// Protected reports whether path must not be written: it is secret, lies in
// .git, or is a config of miniclaw or of a coding agent, any of which can make
// a program run.
func (l List) Protected(path string) bool {
	if l.Secret(path) {
		return true
	}
	path = Normalize(path)
	if inside, _ := l.inHome(path); inside == "miniclaw.yaml" || inside == "guard.yaml" {
		return true
	}
	return hasFolder(path, ".git") || agentSettings(path) || slices.Contains(l.configs, path)
}

// Template reports whether path is named as a model to copy, as .env.example is.
func Template(path string) bool {
	_, name := split(Normalize(path))
	return template(name)
}

// Dotenv reports whether path is named as a file of NAME=value lines, as .env.local and prod.env are.
func Dotenv(path string) bool {
	_, name := split(Normalize(path))
	_, ok := cutDotenv(name)
	return ok || strings.HasSuffix(name, ".env")
}

// inHome returns the part of a normal path that follows miniclaw's home.
func (l List) inHome(path string) (inside string, ok bool) {
	for _, dir := range l.homes {
		if len(path) > len(dir) && path[len(dir)] == '/' && strings.HasPrefix(path, dir) {
			return path[len(dir)+1:], true
		}
	}
	const folder = ".miniclaw/"
	if i := strings.LastIndex(path, folder); i == 0 || i > 0 && path[i-1] == '/' {
		return path[i+len(folder):], true
	}
	return "", false
}
