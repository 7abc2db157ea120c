package file

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"

	"github.com/miniclaw/miniclaw/internal/lib/atomicfile"
	"github.com/miniclaw/miniclaw/roots"
	"github.com/miniclaw/miniclaw/store"
)

// maxSplicedBytes bounds the files that are rewritten, since the journal keeps what they lose.
const maxSplicedBytes = 64 * megabyte

// A splice replaces the bytes of a file from one offset up to another. It is how a
// file is created, overwritten and edited. The result is a new file, renamed into place.
type splice struct {
	from, to int64
	added    []byte
}

// result returns the new content, without holding it in memory.
func (s splice) result(old *io.SectionReader) io.Reader {
	return io.MultiReader(
		io.NewSectionReader(old, 0, s.from),
		bytes.NewReader(s.added),
		io.NewSectionReader(old, s.to, old.Size()-s.to))
}

// narrowed returns the splice without the bytes at each end that it would leave as they are.
func (s splice) narrowed(old io.ReaderAt) (splice, error) {
	buffer := make([]byte, 32<<10)
	nextBlock := func() []byte { return buffer[:min(int64(len(buffer)), int64(len(s.added)), s.to-s.from)] }

	for block := nextBlock(); len(block) > 0; block = nextBlock() {
		if _, err := old.ReadAt(block, s.from); err != nil {
			return splice{}, err
		}
		same := commonPrefix(block, s.added)
		s.from += int64(same)
		s.added = s.added[same:]
		if same < len(block) {
			break
		}
	}
	for block := nextBlock(); len(block) > 0; block = nextBlock() {
		if _, err := old.ReadAt(block, s.to-int64(len(block))); err != nil {
			return splice{}, err
		}
		same := commonSuffix(block, s.added)
		s.to -= int64(same)
		s.added = s.added[:len(s.added)-same]
		if same < len(block) {
			break
		}
	}
	return s, nil
}

// checkSpliceable refuses a file that is too large, before any work is spent on it.
func (h *heldFile) checkSpliceable() error {
	if size := h.content().Size(); size > maxSplicedBytes {
		return fmt.Errorf("%s has %s; only files of up to %s can be overwritten or edited",
			h, readableSize(size), readableSize(maxSplicedBytes))
	}
	return nil
}

// planSplice plans a splice of an open file. The verb begins the message, as in "overwrote".
func planSplice(h *heldFile, access roots.Access, s splice, verb string) (plan, error) {
	old := h.content()
	size := old.Size() - (s.to - s.from) + int64(len(s.added))
	if size > maxSplicedBytes {
		return plan{}, fmt.Errorf("nothing was changed: %s would grow past %s", h, readableSize(maxSplicedBytes))
	}
	s, err := s.narrowed(old)
	if err != nil {
		return plan{}, err
	}

	before := state{Path: h.String(), Access: access, At: s.from}
	if h.exists() {
		before.Mode = h.info.Mode().Perm()
	}
	before.Sum, err = h.sum()
	if err != nil {
		return plan{}, err
	}
	beforeRecord, err := before.recordFrom(io.NewSectionReader(old, s.from, s.to-s.from))
	if err != nil {
		return plan{}, err
	}

	after := before
	after.Bytes = s.added
	after.Sum, err = sumOf(s.result(old))
	if err != nil {
		return plan{}, err
	}
	return plan{
		before: beforeRecord,
		after:  after.record(),
		result: written{h.String(), size, verb + " " + h.String()},
		apply:  func() error { return h.splice(s, after.Mode) },
	}, nil
}

// replaySplice returns the function that takes a file from one recorded state to another.
func replaySplice(h *heldFile, before, after state) (apply func() error, err error) {
	if err := h.open(); err != nil {
		return nil, err
	}
	same, err := h.hasSum(before.Sum)
	if err != nil {
		return nil, err
	}
	if !same {
		return nil, store.ErrChangedSince
	}
	if after.Sum == nil {
		return h.remove, nil
	}
	s := splice{from: before.At, to: before.At + int64(len(before.Bytes)), added: after.Bytes}
	return func() error { return h.splice(s, after.Mode) }, nil
}

// splice replaces the file. Mode is for a new one; 0 gives the usual permissions.
func (h *heldFile) splice(s splice, mode fs.FileMode) error {
	return atomicfile.WriteFunc(h.dir, h.Name(), cmp.Or(mode, 0o666), func(w io.Writer) error {
		if _, err := io.Copy(w, s.result(h.content())); err != nil {
			return err
		}
		h.closeFile() // Windows may not replace a file that is open
		return h.checkUntouched()
	})
}

func (h *heldFile) remove() error {
	h.closeFile()
	if err := h.checkUntouched(); err != nil {
		return err
	}
	return h.dir.Remove(h.Name())
}

// sum returns the checksum of the file, or nil if there is none.
func (h *heldFile) sum() ([]byte, error) {
	if !h.exists() {
		return nil, nil
	}
	return sumOf(h.content())
}

// hasSum reports whether the file is the one that a splice recorded.
func (h *heldFile) hasSum(want []byte) (bool, error) {
	if h.content().Size() > maxSplicedBytes {
		return false, nil
	}
	sum, err := h.sum()
	return bytes.Equal(sum, want), err
}

func sumOf(content io.Reader) ([]byte, error) {
	hash := sha256.New()
	if _, err := io.Copy(hash, content); err != nil {
		return nil, err
	}
	return hash.Sum(nil), nil
}
