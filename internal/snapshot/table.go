package snapshot

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io/fs"
	"os"
)

// A table is a map that is kept in one file. Each commit appends a frame: a
// length, a checksum, and the keys and values that were set. A frame that was
// cut short is ignored, so a commit happens whole or not at all.
type table struct {
	path    string
	values  map[string][]byte
	pending []byte // what has been set since the last commit
	size    int64  // of the whole frames in the file
}

const frameHeader = 8

// openTable reads a table. A missing file is an empty one.
func openTable(path string) (*table, error) {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}

	t := &table{path: path, values: make(map[string][]byte, len(data)/512)}
	for len(data) >= frameHeader {
		end := frameHeader + int64(binary.LittleEndian.Uint32(data))
		if end > int64(len(data)) || crc32.ChecksumIEEE(data[frameHeader:end]) != binary.LittleEndian.Uint32(data[4:]) {
			break
		}
		for d := (decoder{data: data[frameHeader:end]}); d.more(); {
			key := string(d.bytes())
			t.apply(key, d.bytes())
		}
		t.size += end
		data = data[end:]
	}
	return t, nil
}

func (t *table) apply(key string, value []byte) {
	if len(value) == 0 {
		delete(t.values, key)
	} else {
		t.values[key] = value
	}
}

// set gives key a value, or removes it if the value is empty.
func (t *table) set(key string, value []byte) {
	if string(t.values[key]) == string(value) {
		return
	}
	t.apply(key, value)
	t.pending = appendBytes(appendBytes(t.pending, key), value)
}

// commit writes what has been set.
func (t *table) commit() error {
	if len(t.pending) == 0 {
		return nil
	}
	f, err := os.OpenFile(t.path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	// This overwrites any frame that was cut short. What may remain of it fails its checksum.
	written, err := f.WriteAt(frame(t.pending), t.size)
	if err := errors.Join(err, f.Close()); err != nil {
		return err
	}
	t.size += int64(written)
	t.pending = nil

	const minWaste = 32 << 10
	if live := t.liveSize(); t.size > live+live/2+minWaste {
		_ = t.rewrite() // the commit stands, and the next one tries again
	}
	return nil
}

func (t *table) liveSize() (size int64) {
	for key, value := range t.values {
		size += int64(len(key) + len(value) + 3)
	}
	return size
}

// rewrite commits by replacing the file with one that holds no outdated values.
func (t *table) rewrite() error {
	all := make([]byte, 0, t.liveSize())
	for key, value := range t.values {
		all = appendBytes(appendBytes(all, key), value)
	}
	data := frame(all)

	temporary := t.path + ".new"
	defer os.Remove(temporary)
	if err := os.WriteFile(temporary, data, 0o600); err != nil {
		return err
	}
	if err := syncFile(temporary); err != nil {
		return err
	}
	if err := os.Rename(temporary, t.path); err != nil {
		return err
	}
	t.size = int64(len(data))
	t.pending = nil
	return nil
}

func frame(payload []byte) []byte {
	data := make([]byte, 0, frameHeader+len(payload))
	data = binary.LittleEndian.AppendUint32(data, uint32(len(payload)))
	data = binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(payload))
	return append(data, payload...)
}

// syncFile flushes a file to the disk, if it exists.
func syncFile(path string) error {
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}
