package snapshot

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
)

const (
	maxPackSize = 16 << 20 // a pack is begun when the last has reached this size
	packSuffix  = ".pack"
	linkSuffix  = ".link"
)

var (
	errNoRoom  = errors.New("no room")
	errDamaged = errors.New("the saved copy is missing or damaged")
)

// The contents of a project's files lie end to end in numbered packs, once
// each. Its adding methods are safe for concurrent use.
type contents struct {
	dir string

	mu     sync.Mutex
	places *table          // by digest
	inUse  map[digest]bool // added or met by this process, and so perhaps not yet referred to
	room   int64           // how many more bytes may be added
	err    error           // of a write; nothing is committed after one

	pack   *os.File // the one being added to, or nil
	writer *bufio.Writer
	end    place // where the next content goes

	retiring map[int64]int64 // the sizes of the packs that are being emptied, to which nothing may be added
}

// A place is where a content lies.
type place struct{ pack, offset, size int64 }

func (p place) encode() []byte { return appendInt(appendInt(appendInt(nil, p.pack), p.offset), p.size) }

func decodePlace(data []byte) (p place) {
	d := decoder{data}
	p.pack = d.int()
	p.offset = d.int()
	p.size = d.int()
	return p
}

func openContents(dir string) (*contents, error) {
	places, err := openTable(filepath.Join(dir, contentsFile))
	if err != nil {
		return nil, err
	}
	return &contents{dir: dir, places: places, inUse: map[digest]bool{}}, nil
}

func (c *contents) packPath(number int64) string {
	return filepath.Join(c.dir, strconv.FormatInt(number, 10)+packSuffix)
}

func (c *contents) linkPath(d digest) string {
	return filepath.Join(c.dir, fmt.Sprintf("%x%s", d, linkSuffix))
}

// packSizes returns the size of each pack, by number.
func (c *contents) packSizes() (map[int64]int64, error) {
	entries, err := readFolder(c.dir)
	sizes := map[int64]int64{}
	for _, e := range entries {
		name, isPack := strings.CutSuffix(e.name, packSuffix)
		if number, err := strconv.ParseInt(name, 10, 64); isPack && err == nil {
			sizes[number] = e.size
		}
	}
	return sizes, err
}

func (c *contents) hasRoom(size int64) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return size <= c.room
}

// add stores the content with digest d, unless it is there. It fails with
// errNoRoom, or with errDamaged if r does not yield size bytes.
func (c *contents) add(d digest, size int64, r io.Reader) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.places.values[string(d[:])] == nil {
		if size > c.room {
			return errNoRoom
		}
		c.room -= size
		if err := c.write(d, size, r); err != nil {
			return err
		}
	}
	c.inUse[d] = true
	return nil
}

// addBytes is add for a content that must be stored whatever the room.
func (c *contents) addBytes(data []byte) (digest, error) {
	d := digest(sha256.Sum256(data))
	c.inUse[d] = true
	return d, c.write(d, int64(len(data)), bytes.NewReader(data))
}

func (c *contents) write(d digest, size int64, r io.Reader) error {
	if c.err == nil && (c.pack == nil || c.end.offset >= maxPackSize) {
		c.err = c.openPack()
	}
	if c.err != nil {
		return c.err
	}

	written, err := io.Copy(c.writer, r)
	at := place{c.end.pack, c.end.offset, size}
	c.end.offset += written
	if _, c.err = c.writer.Write(nil); c.err != nil { // the writer remembers its failure
		return c.err
	}
	if err != nil || written != size {
		return errDamaged
	}
	c.places.set(string(d[:]), at.encode())
	return nil
}

// openPack opens the last pack for adding to, or a new one if that is full.
func (c *contents) openPack() error {
	if err := c.closePack(); err != nil {
		return err
	}
	sizes, err := c.packSizes()
	if err != nil {
		return err
	}

	c.end = place{pack: 1}
	for number := range sizes {
		c.end.pack = max(c.end.pack, number)
	}
	for sizes[c.end.pack] >= maxPackSize || c.retiring[c.end.pack] > 0 {
		c.end.pack++
	}
	c.end.offset = sizes[c.end.pack]

	c.pack, err = os.OpenFile(c.packPath(c.end.pack), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	c.writer = bufio.NewWriterSize(struct{ io.Writer }{c.pack}, 256<<10) // without ReadFrom, which would bypass it
	return err
}

func (c *contents) closePack() error {
	if c.pack == nil {
		return nil
	}
	err := errors.Join(c.writer.Flush(), c.pack.Close())
	c.pack = nil
	return err
}

// commit writes the packs, and then the table that refers to them.
func (c *contents) commit() error {
	c.err = errors.Join(c.err, c.closePack())
	if c.err != nil {
		return c.err
	}
	return c.places.commit()
}

// sync flushes to the disk the table, and the packs of what this process has used.
func (c *contents) sync() error {
	synced := map[int64]bool{}
	for d := range c.inUse {
		number := decodePlace(c.places.values[string(d[:])]).pack
		if synced[number] {
			continue
		}
		synced[number] = true
		if err := syncFile(c.packPath(number)); err != nil {
			return err
		}
	}
	return syncFile(c.places.path)
}

// link keeps a file that never changes by a hard link, and returns a digest that stands for its name.
func (c *contents) link(path string) (digest, error) {
	d := digest(sha256.Sum256([]byte(filepath.Base(path))))
	if err := os.Link(path, c.linkPath(d)); err != nil && !errors.Is(err, os.ErrExist) {
		return digest{}, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.inUse[d] = true
	return d, nil
}

// copyTo writes a committed content to w. It fails with errDamaged unless that is what was saved.
func (c *contents) copyTo(w io.Writer, d digest) error {
	encoded := c.places.values[string(d[:])]
	if encoded == nil {
		return c.copyLinked(w, d)
	}
	at := decodePlace(encoded)
	pack, err := os.Open(c.packPath(at.pack))
	if err != nil {
		return errDamaged
	}
	defer pack.Close()

	sum := sha256.New()
	if _, err := io.Copy(io.MultiWriter(w, sum), io.NewSectionReader(pack, at.offset, at.size)); err != nil {
		return err
	}
	if digest(sum.Sum(nil)) != d {
		return errDamaged
	}
	return nil
}

func (c *contents) copyLinked(w io.Writer, d digest) error {
	linked, err := os.Open(c.linkPath(d))
	if err != nil {
		return errDamaged
	}
	defer linked.Close()
	_, err = io.Copy(w, linked)
	return err
}

func (c *contents) read(d digest) ([]byte, error) {
	var data bytes.Buffer
	err := c.copyTo(&data, d)
	return data.Bytes(), err
}

// hasPrefix reports whether a committed content begins with prefix.
func (c *contents) hasPrefix(d digest, prefix string) bool {
	at := decodePlace(c.places.values[string(d[:])])
	if at.size < int64(len(prefix)) {
		return false
	}
	pack, err := openFile(c.packPath(at.pack))
	if err != nil {
		return false
	}
	defer pack.Close()
	start := make([]byte, len(prefix))
	_, err = pack.ReadAt(start, at.offset)
	return err == nil && string(start) == prefix
}
