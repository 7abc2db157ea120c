// Package roots confines file access to the folders that the user named.
//
// Begin at [New] and [Set.Resolve], which judges a path and returns a [Path] that
// holds no link. A Path is then opened one folder at a time, following none, so a
// link that changes in between cannot lead anywhere else.
package roots

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/miniclaw/miniclaw/internal/lib/home"
)

// Options name the roots. A path may be relative, start with ~ or be a link.
type Options struct {
	// Read are the folders to read. With none, it is the working directory,
	// unless that is the home folder, a filesystem root or a system folder.
	Read []string
	// Write are the folders to read and write.
	Write []string
	// Output is the folder, or the one .md file, to read and to save to.
	Output string
	// Configs are miniclaw's config files, which are never written.
	Configs []string
	// Store is miniclaw's SQLite file, which is secret wherever it lies.
	Store string
}

// Access is what a path is wanted for.
type Access int

// The kinds of access.
const (
	Read  Access = iota // in any root
	Write               // in a write root
	Save                // in the output
)

// A Set is a list of roots. It is safe for concurrent use.
type Set struct {
	roots   []root
	workDir string
	secrets func() secretList
	err     error
}

type root struct {
	path   string // absolute, as the user spelled it
	access Access
	target func() (string, error) // path without links, fixed at its first use
}

// New returns the roots that options name. It opens none of them, so a missing
// or slow folder troubles only the calls that use it.
func New(options Options) *Set {
	s := &Set{secrets: sync.OnceValue(func() secretList { return newSecretList(options) })}
	if len(options.Read) == 0 {
		if dir, err := os.Getwd(); err == nil && !isTooWide(dir) {
			options.Read = []string{dir}
			s.workDir = dir
		}
	}
	s.add(Read, options.Read...)
	s.add(Write, options.Write...)
	s.add(Save, options.Output)
	return s
}

func (s *Set) add(access Access, paths ...string) {
	for _, path := range paths {
		if path != "" {
			s.roots = append(s.roots, newRoot(path, access))
		}
	}
}

// Unavailable returns a Set whose every use reports err.
func Unavailable(err error) *Set { return &Set{err: err} }

func newRoot(path string, access Access) root {
	abs, err := home.Expand(path)
	if err == nil {
		abs, err = filepath.Abs(abs)
	}
	if err != nil {
		return root{path, access, func() (string, error) { return "", err }}
	}
	return root{abs, access, sync.OnceValues(func() (string, error) { return withoutLinks(abs) })}
}

// isFile reports whether r is an output that is one file.
func (r root) isFile() bool {
	return r.access == Save && strings.EqualFold(filepath.Ext(r.path), ".md")
}

// folder returns where relative paths start in r.
func (r root) folder() string {
	if r.isFile() {
		return filepath.Dir(r.path)
	}
	return r.path
}

type extraKey struct{}

// WithFolder returns a context in which every Set may also read dir.
func WithFolder(ctx context.Context, dir string) context.Context {
	extra, _ := ctx.Value(extraKey{}).([]root)
	return context.WithValue(ctx, extraKey{}, append(slices.Clip(extra), newRoot(dir, Read)))
}

// Names lists the roots that allow access, for descriptions and messages.
func (s *Set) Names(access Access) []string { return names(s.allowing(context.Background(), access)) }

// WorkDir returns the working directory if it is a root because none was named, and otherwise "".
func (s *Set) WorkDir() string { return s.workDir }

// OutputFile returns the output if it is one file, and otherwise "".
func (s *Set) OutputFile() string {
	if i := slices.IndexFunc(s.roots, root.isFile); i >= 0 {
		return s.roots[i].path
	}
	return ""
}

func names(roots []root) []string {
	var paths []string
	for _, r := range roots {
		if !slices.Contains(paths, r.path) {
			paths = append(paths, r.path)
		}
	}
	return paths
}

// allowing returns the roots that allow access, with those of [WithFolder] first.
func (s *Set) allowing(ctx context.Context, access Access) []root {
	extra, _ := ctx.Value(extraKey{}).([]root)
	all := slices.Concat(extra, s.roots)
	if access == Read {
		return all
	}
	return slices.DeleteFunc(all, func(r root) bool { return r.access != access })
}
