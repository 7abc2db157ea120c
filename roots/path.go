package roots

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// A Path is a place inside a root, to which access was allowed.
type Path struct {
	set       *Set
	base, abs string // of the root and of the place, without links
}

// String returns the full path. Handing it to another program gives up the
// protection against a link that changes.
func (p Path) String() string { return p.abs }

// Name returns the last part of the path.
func (p Path) Name() string { return filepath.Base(p.abs) }

// IsDir reports whether p is a folder.
func (p Path) IsDir() bool {
	info, err := os.Lstat(p.abs)
	return err == nil && info.IsDir()
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Open opens a regular file for reading. It never blocks on a pipe or a device.
func (p Path) Open() (*os.File, fs.FileInfo, error) {
	if p.IsDir() {
		return nil, nil, fmt.Errorf("%s is a folder, not a file", p)
	}
	dir, err := p.OpenParent(false)
	if err != nil {
		return nil, nil, err
	}
	defer dir.Close()
	return p.OpenIn(dir)
}

// OpenIn is Open for a caller who already holds the result of [Path.OpenParent].
func (p Path) OpenIn(parent *os.Root) (*os.File, fs.FileInfo, error) {
	if p.set.secrets().Secret(p.abs) { // it was a folder when it was judged
		return nil, nil, fmt.Errorf("%s is %w", p, ErrSecret)
	}
	f, info, err := openRegular(parent, p.Name())
	return f, info, p.named(err)
}

// OpenParent opens the folder that holds p, making it if create is set.
func (p Path) OpenParent(create bool) (*os.Root, error) {
	if p.abs == p.base {
		return nil, fmt.Errorf("%s is a root, not a file in one; a root must be a folder that exists", p)
	}
	if create {
		// What lies above the root is private, as it may be miniclaw's home.
		if err := os.MkdirAll(filepath.Dir(p.base), 0o700); err != nil {
			return nil, err
		}
		if err := os.MkdirAll(p.base, 0o777); err != nil {
			return nil, err
		}
	}
	dir, err := descend(p.base, filepath.Dir(p.abs), create)
	return dir, p.named(err)
}

// named puts the full path in an error that has only its last part.
func (p Path) named(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	}
	if err != nil {
		return fmt.Errorf("%s: %w", p, err)
	}
	return nil
}

var (
	errChanged    = errors.New("it was replaced while being opened; try again")
	errNotRegular = errors.New("not a regular file; folders, pipes and devices are refused")
)

// descend opens the folder path from base, one part at a time.
func descend(base, path string, create bool) (*os.Root, error) {
	rel, err := filepath.Rel(base, path)
	if err != nil {
		return nil, err
	}
	dir, err := os.OpenRoot(base)
	if err != nil || rel == "." {
		return dir, err
	}
	for name := range strings.SplitSeq(rel, string(filepath.Separator)) {
		if create {
			if err := dir.Mkdir(name, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
				return nil, errors.Join(err, dir.Close())
			}
		}
		next, err := openFolder(dir, name)
		dir.Close()
		if err != nil {
			return nil, err
		}
		dir = next
	}
	return dir, nil
}

// os.Root follows links that stay inside it, and one of those may lead to a
// secret. So openFolder and openRegular check that they opened what they saw.

func openFolder(dir *os.Root, name string) (*os.Root, error) {
	seen, err := dir.Lstat(name)
	if err != nil {
		return nil, err
	}
	if !seen.IsDir() {
		return nil, fmt.Errorf("%s is not a folder", name)
	}
	next, err := dir.OpenRoot(name)
	if err != nil {
		return nil, err
	}
	opened, err := next.Stat(".")
	if err != nil || !os.SameFile(seen, opened) {
		next.Close()
		return nil, errChanged
	}
	return next, nil
}

func openRegular(dir *os.Root, name string) (*os.File, fs.FileInfo, error) {
	const maxTries = 5 // an editor may be saving it
	for range maxTries {
		seen, err := dir.Lstat(name)
		if err != nil {
			return nil, nil, err
		}
		if !isRegular(seen.Mode()) {
			return nil, nil, errNotRegular
		}
		f, err := dir.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
		if err != nil {
			return nil, nil, err
		}
		opened, err := f.Stat()
		if err == nil && os.SameFile(seen, opened) && isRegular(opened.Mode()) {
			return f, opened, nil
		}
		f.Close()
	}
	return nil, nil, errChanged
}

// isRegular allows for Windows, which calls files in cloud folders irregular.
func isRegular(mode fs.FileMode) bool { return mode.Type()&^fs.ModeIrregular == 0 }
