package install

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"unicode/utf8"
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
	path           string
	before, opened []byte // on disk, and as the document first gave them
	bom            []byte
}

func openSettings(path string) (_ *settingsFile, err error) {
	f := &settingsFile{path: path}
	if f.before, err = readFile(path); err != nil {
		return nil, err
	}
	text := bytes.TrimPrefix(f.before, []byte("\uFEFF"))
	f.bom = f.before[:len(f.before)-len(text)]
	switch {
	case !utf8.Valid(text):
		err = errors.New("it is not UTF-8")
	case filepath.Ext(path) == ".toml":
		f.document, err = parseTOML(text)
	default:
		f.document, err = parseJSON(text)
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read, and is left alone: %w; mend it and try again", path, err)
	}
	f.opened = f.bytes()
	return f, nil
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
	i := slices.IndexFunc(p.files, func(f *settingsFile) bool { return f.path == path })
	if i < 0 {
		f, err := openSettings(path)
		if p.err = err; err != nil {
			return
		}
		i, p.files = len(p.files), append(p.files, f)
	}
	if err := edit(p.files[i].document); err != nil {
		p.err = fmt.Errorf("%s is left alone: %w", path, err)
	}
}

func (p *plan) changes() (changes []Change, err error) {
	if p.err != nil {
		return nil, p.err
	}
	for _, f := range p.files {
		if after := f.bytes(); !bytes.Equal(after, f.opened) {
			changes = append(changes, Change{Path: f.path, Before: f.before, After: append(append([]byte{}, f.bom...), after...)})
		}
	}
	return changes, nil
}

// decode returns as much of value as fits T.
func decode[T any](value any) (t T) {
	data, _ := json.Marshal(value)
	_ = json.Unmarshal(data, &t)
	return t
}

func holds(d document, value any, keys []string) bool {
	return reflect.DeepEqual(d.get(keys...), decode[any](value))
}

func descend(value any, keys []string) any {
	for _, key := range keys {
		list, _ := value.([]any)
		members, _ := value.(object)
		value = members[key]
		if i, err := strconv.Atoi(key); err == nil && 0 <= i && i < len(list) {
			value = list[i]
		}
	}
	return value
}

// lineEnd returns the one that text uses.
func lineEnd(text []byte) string {
	if bytes.Contains(text, []byte("\r\n")) {
		return "\r\n"
	}
	return "\n"
}
