package install

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"strconv"
	"unicode/utf8"

	"github.com/miniclaw/miniclaw/internal/lib/textio"
)

type object = map[string]any

// A document is settings that can be edited without disturbing the text around
// an edit. Keys lead to a value; a list's items are numbered from 0.
type document interface {
	// get returns a value as JSON would decode it, or nil.
	get(keys ...string) any
	// set makes the objects that keys lead through. It does nothing if the value is there.
	set(value any, keys ...string) error
	// remove also removes the objects and lists that it leaves empty.
	remove(keys ...string) error
	bytes() []byte
}

// listEnd is the key after a list's last item.
const listEnd = "-"

// A settingsFile is a document with the bytes that it was read from.
type settingsFile struct {
	document
	path     string
	onDisk   []byte
	bom      []byte // the byte order mark, if the file has one; it is written back
	unedited []byte // the document's bytes before any edit
}

func openSettings(path string) (*settingsFile, error) {
	onDisk, err := readFile(path)
	if err != nil {
		return nil, err
	}
	text := bytes.TrimPrefix(onDisk, []byte(textio.BOM))
	d, err := parseSettings(path, text)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read, and is left alone: %w; mend it and try again", path, err)
	}
	bom := onDisk[:len(onDisk)-len(text)]
	return &settingsFile{document: d, path: path, onDisk: onDisk, bom: bom, unedited: d.bytes()}, nil
}

func parseSettings(path string, text []byte) (document, error) {
	if !utf8.Valid(text) {
		return nil, errors.New("it is not UTF-8")
	}
	if filepath.Ext(path) == ".toml" {
		return parseTOML(text)
	}
	return parseJSON(text)
}

// A plan gathers edits, and keeps the first error.
type plan struct {
	files []*settingsFile
	err   error
}

func (p *plan) edit(path string, edit func(document) error) {
	if p.err != nil {
		return
	}
	f, err := p.open(path)
	if err != nil {
		p.err = err
		return
	}
	if err := edit(f.document); err != nil {
		p.err = fmt.Errorf("%s is left alone: %w", path, err)
	}
}

// open returns a file with the edits that the plan has made to it so far.
func (p *plan) open(path string) (*settingsFile, error) {
	for _, f := range p.files {
		if f.path == path {
			return f, nil
		}
	}
	f, err := openSettings(path)
	if err != nil {
		return nil, err
	}
	p.files = append(p.files, f)
	return f, nil
}

func (p *plan) changes() ([]Change, error) {
	if p.err != nil {
		return nil, p.err
	}
	var changes []Change
	for _, f := range p.files {
		edited := f.bytes()
		if bytes.Equal(edited, f.unedited) {
			continue
		}
		after := append([]byte{}, f.bom...) // never nil, which would remove the file
		after = append(after, edited...)
		changes = append(changes, Change{Path: f.path, Before: f.onDisk, After: after})
	}
	return changes, nil
}

// decode returns as much of value as fits T.
func decode[T any](value any) T {
	var decoded T
	data, _ := json.Marshal(value)
	_ = json.Unmarshal(data, &decoded)
	return decoded
}

// holds reports whether keys lead to value.
func holds(d document, value any, keys []string) bool {
	return reflect.DeepEqual(d.get(keys...), decode[any](value))
}

// descend returns what keys lead to inside a decoded value, or nil.
func descend(value any, keys []string) any {
	for _, key := range keys {
		switch container := value.(type) {
		case object:
			value = container[key]
		case []any:
			i, ok := listIndex(key, len(container))
			if !ok {
				return nil
			}
			value = container[i]
		default:
			return nil
		}
	}
	return value
}

// listIndex returns the position that key names in a list, if the list has it.
func listIndex(key string, length int) (int, bool) {
	i, err := strconv.Atoi(key)
	return i, err == nil && 0 <= i && i < length
}

// lineEnd returns the line end that text uses.
func lineEnd(text []byte) string {
	if bytes.Contains(text, []byte("\r\n")) {
		return "\r\n"
	}
	return "\n"
}
