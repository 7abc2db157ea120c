package file

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/miniclaw/miniclaw/internal/lib/atomicfile"
	"github.com/miniclaw/miniclaw/roots"
)

// A heldFile is a file, or the place for one, in a folder that is open and locked.
// The lock keeps out other miniclaw processes, but not other programs.
type heldFile struct {
	roots.Path
	dir *os.Root

	// These are set by open, if the file exists.
	file *os.File
	info fs.FileInfo
}

// heldFiles are the files of one change: one, or two for a move.
type heldFiles struct {
	files  []*heldFile
	unlock func()
}

// hold locks the folders of paths, making the last one if create is set.
func hold(ctx context.Context, create bool, paths ...roots.Path) (*heldFiles, error) {
	held := new(heldFiles)
	var dirs []*os.Root
	for i, p := range paths {
		dir, err := p.OpenParent(create && i == len(paths)-1)
		if err != nil {
			held.release()
			return nil, err
		}
		dirs = append(dirs, dir)
		held.files = append(held.files, &heldFile{Path: p, dir: dir})
	}

	unlock, err := atomicfile.Lock(ctx, dirs...)
	if err != nil {
		held.release()
		return nil, err
	}
	held.unlock = unlock
	return held, nil
}

// release closes and unlocks everything. Calling it again does nothing.
func (h *heldFiles) release() {
	for _, f := range h.files {
		f.closeFile()
		f.dir.Close()
	}
	if h.unlock != nil {
		h.unlock()
	}
	*h = heldFiles{}
}

// open opens the file for reading, if it exists, and fails if it may not be changed.
func (h *heldFile) open() error {
	if h.file != nil {
		return nil
	}
	file, info, err := h.OpenIn(h.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if info.Mode()&0o222 == 0 {
		file.Close()
		return fmt.Errorf("%s is read-only", h)
	}
	h.file, h.info = file, info
	return nil
}

func (h *heldFile) closeFile() {
	if h.file != nil {
		h.file.Close()
		h.file = nil
	}
}

func (h *heldFile) exists() bool { return h.info != nil }

// content returns the bytes that the file had when it was opened, which are none if there was no file.
func (h *heldFile) content() *io.SectionReader {
	if !h.exists() {
		return io.NewSectionReader(strings.NewReader(""), 0, 0)
	}
	return io.NewSectionReader(h.file, 0, h.info.Size())
}

var errWrittenMeanwhile = errors.New("another program wrote to it at the same moment; try again")

// checkUntouched fails if another program has changed the file since it was opened.
func (h *heldFile) checkUntouched() error {
	now, err := h.dir.Lstat(h.Name())
	switch {
	case errors.Is(err, fs.ErrNotExist) && !h.exists():
		return nil
	case err != nil:
		return err
	case !h.exists() || !os.SameFile(now, h.info):
		return errWrittenMeanwhile
	case now.Size() != h.info.Size() || !now.ModTime().Equal(h.info.ModTime()):
		return errWrittenMeanwhile
	}
	return nil
}
