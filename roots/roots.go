// Package roots confines file access to the folders that the user named.
//
// [Set.Resolve] judges a path and returns a [Path], which holds no link. A
// Path is then opened one folder at a time, following none, so a link that
// changes in between cannot lead anywhere else.
package roots

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/miniclaw/miniclaw/internal/home"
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

const longestPath = 4096

// A Set is a list of roots. It is safe for concurrent use.
type Set struct {
	roots   []root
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
		if dir, err := os.Getwd(); err == nil && !tooWide(dir) {
			options.Read = []string{dir}
		}
	}
	for access, paths := range [][]string{Read: options.Read, Write: options.Write, Save: {options.Output}} {
		for _, path := range paths {
			if path != "" {
				s.roots = append(s.roots, newRoot(path, Access(access)))
			}
		}
	}
	return s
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

func (r root) isFile() bool {
	return r.access == Save && strings.EqualFold(filepath.Ext(r.path), ".md")
}

type extraKey struct{}

// WithFolder returns a context in which every Set may also read dir.
func WithFolder(ctx context.Context, dir string) context.Context {
	extra, _ := ctx.Value(extraKey{}).([]root)
	return context.WithValue(ctx, extraKey{}, append(slices.Clip(extra), newRoot(dir, Read)))
}

// Names lists the roots that allow access, for descriptions and messages.
func (s *Set) Names(access Access) []string { return names(s.allowing(context.Background(), access)) }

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

func (s *Set) allowing(ctx context.Context, access Access) []root {
	extra, _ := ctx.Value(extraKey{}).([]root)
	return slices.DeleteFunc(slices.Concat(extra, s.roots), func(r root) bool { return access != Read && r.access != access })
}

// Resolve finds the file or folder that name means, which need not exist, and
// checks that access to it is allowed. A relative name is looked for in every
// root; one that is in none, and the empty name, belong to the first.
func (s *Set) Resolve(ctx context.Context, name string, access Access) (Path, error) {
	roots := s.allowing(ctx, access)
	path, err := home.Expand(name)
	switch {
	case s.err != nil, err != nil:
		return Path{}, cmp.Or(s.err, err)
	case len(path) > longestPath:
		return Path{}, fmt.Errorf("the path has %d bytes; the limit is %d", len(path), longestPath)
	case len(roots) == 0 || foreign(path):
		return Path{}, outside(name, roots, access)
	case filepath.IsAbs(path):
		return s.judge(name, filepath.Clean(path), roots, access)
	}
	return s.search(name, path, roots, access)
}

// search finds the root that a relative path belongs to.
func (s *Set) search(name, path string, roots []root, access Access) (Path, error) {
	var found []Path
	var refusal error
	for _, r := range roots {
		candidate := filepath.Join(r.path, path)
		if r.isFile() {
			candidate = filepath.Join(filepath.Dir(r.path), path)
		}
		switch p, err := s.judge(name, candidate, roots, access); {
		case err == nil && exists(p.abs) && !slices.Contains(found, p):
			found = append(found, p)
		case errors.Is(err, ErrSecret) && exists(candidate):
			refusal = err
		}
		if filepath.Clean(path) == "." {
			break
		}
	}
	// With only the output to read, a relative name was most likely meant for a folder not yet added.
	onlyOutput := access == Read && roots[0].access == Save
	switch {
	case len(found) > 1:
		return Path{}, fmt.Errorf("%s could be %s or %s; give the full path", name, found[0], found[1])
	case found == nil && refusal != nil:
		return Path{}, refusal
	case onlyOutput && (found == nil || filepath.Clean(path) == "."):
		return Path{}, fmt.Errorf("no folder is open for reading, apart from the output %s; %s", roots[0].path, howToAdd(Read))
	case found != nil:
		return found[0], nil
	}
	return s.judge(name, filepath.Join(roots[0].path, path), roots, access)
}

// judge checks an absolute path, both as it is spelled and as it resolves.
func (s *Set) judge(name, abs string, roots []root, access Access) (Path, error) {
	// Merely looking at a network path would make Windows log in to its host.
	if volume := filepath.VolumeName(abs); len(volume) > len("C:") && !slices.ContainsFunc(roots, func(r root) bool {
		target, _ := r.target()
		return strings.EqualFold(filepath.VolumeName(r.path), volume) || strings.EqualFold(filepath.VolumeName(target), volume)
	}) {
		return Path{}, outside(name, roots, access)
	}
	target, linkErr := withoutLinks(abs)
	for _, r := range roots {
		base, err := r.target()
		if err = errors.Join(err, linkErr); err != nil && within(r.path, abs) {
			return Path{}, fmt.Errorf("%s: %w", name, err)
		}
		if err != nil || !within(base, target) || r.isFile() && target != base {
			continue
		}
		if r.isFile() {
			base = filepath.Dir(base)
		}
		p := Path{set: s, base: base, abs: target}
		switch list := s.secrets(); {
		case (list.Secret(abs) || list.Secret(target)) && (access != Read || !p.IsDir()):
			return Path{}, fmt.Errorf("%s is %w", name, ErrSecret)
		case access != Read && (list.Protected(abs) || list.Protected(target)):
			return Path{}, fmt.Errorf("%s is protected: .git and the settings of miniclaw and of coding agents are never written", name)
		}
		return p, nil
	}
	return Path{}, outside(name, roots, access)
}

func outside(name string, roots []root, access Access) error {
	verb := [...]string{Read: "read", Write: "written", Save: "saved to"}[access]
	if len(roots) == 0 {
		return fmt.Errorf("no folder may be %s; %s", verb, howToAdd(access))
	}
	return fmt.Errorf("%s is outside what may be %s: %s; %s", name, verb, strings.Join(names(roots), ", "), howToAdd(access))
}

func howToAdd(access Access) string {
	return [...]string{
		Read:  "the user can add a folder with --root DIR, or under files.roots in miniclaw.yaml",
		Write: "the user can add a folder with --write-root DIR, or under files.write_roots in miniclaw.yaml",
		Save:  "the user can choose the place with --output, or with files.output in miniclaw.yaml",
	}[access]
}

// foreign reports whether path is rooted in a way that this system would misread as relative.
func foreign(path string) bool {
	drive := len(path) >= 2 && path[1] == ':' && (runtime.GOOS == "windows" || len(path) > 2 && strings.ContainsAny(path[2:3], `\/`))
	return !filepath.IsAbs(path) && (drive || strings.HasPrefix(path, `\`) || strings.HasPrefix(path, "/"))
}

// within reports whether path is dir or lies below it. On Windows, device
// names and alternate streams lie nowhere.
func within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

// withoutLinks resolves the links in a path whose end may not exist yet.
func withoutLinks(path string) (string, error) {
	target, err := filepath.EvalSymlinks(path)
	if !errors.Is(err, fs.ErrNotExist) || filepath.Dir(path) == path {
		return target, err
	}
	if _, err := os.Readlink(path); err == nil {
		return "", errors.New("a link leads to something that does not exist")
	}
	dir, err := withoutLinks(filepath.Dir(path))
	return filepath.Join(dir, filepath.Base(path)), err
}
