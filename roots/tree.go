package roots

import (
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"strings"
)

// A File is a regular file that is open for reading.
type File interface {
	io.ReaderAt
	io.Closer
	// Size returns the size that the file had when it was opened.
	Size() int64
}

// A Tree opens many files under one folder, far faster than a [Path] for each would.
// Like a walk, it follows no link. It is not safe for concurrent use.
type Tree struct {
	top  *place
	last *place // the folder of the file before, if that is not the top
}

// OpenTree opens p or, if p is a file, the folder that holds it.
func (p Path) OpenTree() (*Tree, error) {
	top, err := p.openPlace(p.IsDir())
	if err != nil {
		return nil, err
	}
	return &Tree{top: top}, nil
}

// Open opens a regular file that is not secret, by the path that [Entry.Path] gave for it.
func (t *Tree) Open(entryPath string) (File, error) {
	if !filepath.IsLocal(entryPath) {
		return nil, fs.ErrInvalid
	}
	dir, name := path.Split(path.Clean(entryPath))
	if dir == "" {
		return t.top.open(name)
	}
	if t.last == nil || t.last.rel != dir {
		if err := t.enter(dir); err != nil {
			return nil, err
		}
	}
	return t.last.open(name)
}

// enter makes dir, which ends in a slash, the last folder.
func (t *Tree) enter(dir string) error {
	t.closeLast()
	here := t.top
	for name := range strings.SplitSeq(strings.TrimSuffix(dir, "/"), "/") {
		next, err := here.enter(name)
		t.closeLast()
		if err != nil {
			return err
		}
		t.last = next
		here = next
	}
	return nil
}

func (t *Tree) closeLast() {
	if t.last != nil {
		t.last.close()
		t.last = nil
	}
}

// Close releases the folders. Files that were opened stay open.
func (t *Tree) Close() {
	t.closeLast()
	t.top.close()
}

// A place is an open folder at or under the one where a walk or a tree starts.
type place struct {
	folder
	set *Set
	abs string // ends in a separator
	rel string // from the start; empty, or ends in a slash
}

// openPlace opens p if it is a folder, and otherwise the folder that holds it.
func (p Path) openPlace(isDir bool) (*place, error) {
	start := p.abs
	if !isDir {
		start = filepath.Dir(p.abs)
	}
	dir, err := descend(p.base, start, false)
	if err != nil {
		return nil, p.named(err)
	}
	top, err := newFolder(dir)
	if err != nil {
		return nil, p.named(err)
	}
	return &place{folder: top, set: p.set, abs: start + string(filepath.Separator)}, nil
}

func (p *place) enter(name string) (*place, error) {
	sub, err := p.sub(name)
	if err != nil {
		return nil, err
	}
	return &place{sub, p.set, p.abs + name + string(filepath.Separator), p.rel + name + "/"}, nil
}

// open opens a regular file that is not secret.
func (p *place) open(name string) (File, error) {
	if p.set.secrets().Secret(p.abs + name) {
		return nil, ErrSecret
	}
	return p.file(name)
}
