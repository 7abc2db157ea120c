package snapshot

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"hash"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"
)

const (
	maxFileSize = 100 << 20
	maxBuffered = 1 << 20 // a larger file is read twice, to keep it out of memory
)

// A reader takes versions of files from the disk. It is for one goroutine.
type reader struct {
	store  *contents // nil to save nothing
	buffer []byte
}

// read returns the version of a file or link that was seen with the given
// stamp, and saves its content. The version says why if that could not be done.
func (r *reader) read(path string, seen stamp) version {
	now := time.Now()
	v := version{stamp: seen}
	var err error
	switch {
	case seen.kind == symlink:
		v.content, err = r.readLink(path)
	case seen.size <= maxFileSize:
		v, err = r.readFile(path, seen)
	case r.store != nil && isGitPack(path):
		if v.content, err = r.store.link(path); err != nil {
			v.unsaved = tooLarge
			return v
		}
	default:
		v.unsaved = tooLarge
	}

	switch {
	case err == nil:
		v.racy = v.hasContent() && v.isRacy(now)
		return v
	case errors.Is(err, fs.ErrNotExist):
		return version{}
	case errors.Is(err, errNoRoom):
		return version{stamp: v.stamp, unsaved: storeFull}
	case errors.Is(err, errDamaged), errors.Is(err, io.EOF):
		return version{stamp: v.stamp, unsaved: unsteady}
	}
	return version{stamp: v.stamp, unsaved: unreadable}
}

func (r *reader) readLink(path string) (digest, error) {
	target, err := os.Readlink(path)
	if err != nil {
		return digest{}, err
	}
	d := digest(sha256.Sum256([]byte(target)))
	return d, r.save(d, int64(len(target)), strings.NewReader(target))
}

// readFile takes the stamp before the content, so that a write meanwhile shows at the next scan.
func (r *reader) readFile(path string, seen stamp) (version, error) {
	v := version{stamp: seen}
	f, err := openFile(path)
	if err != nil {
		return v, err
	}
	defer f.Close()
	opened, err := f.stamp()
	if err != nil || opened.kind != regular || opened.size > maxFileSize {
		return v, errDamaged
	}
	v.stamp = opened

	if int64(len(r.buffer)) < min(v.size, maxBuffered) {
		r.buffer = make([]byte, min(2*v.size, maxBuffered))
	}
	if v.size <= maxBuffered {
		data := r.buffer[:v.size]
		if _, err := f.ReadAt(data, 0); err != nil {
			return v, err
		}
		v.content = sha256.Sum256(data)
		return v, r.save(v.content, v.size, bytes.NewReader(data))
	}

	sum := sha256.New()
	if _, err := io.CopyBuffer(sum, io.NewSectionReader(f, 0, v.size), r.buffer); err != nil {
		return v, err
	}
	v.content = digest(sum.Sum(nil))
	sum.Reset()
	return v, r.save(v.content, v.size, checkedReader{io.NewSectionReader(f, 0, v.size), sum, v.content})
}

func (r *reader) save(d digest, size int64, content io.Reader) error {
	if r.store == nil {
		return nil
	}
	return r.store.add(d, size, content)
}

// A checkedReader ends with errDamaged unless it has yielded the content that is wanted.
type checkedReader struct {
	source io.Reader
	sum    hash.Hash
	want   digest
}

func (r checkedReader) Read(p []byte) (int, error) {
	n, err := r.source.Read(p)
	r.sum.Write(p[:n])
	if errors.Is(err, io.EOF) && digest(r.sum.Sum(nil)) != r.want {
		return n, errDamaged
	}
	return n, err
}
