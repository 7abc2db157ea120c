package snapshot

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

// FuzzTable wants a table with any frame, and any damage after it, to open and to keep the next commit.
func FuzzTable(f *testing.F) {
	f.Add(appendBytes(appendBytes(nil, "key"), "value"), frame([]byte("\x01a\x01b"))[:10])
	path := filepath.Join(f.TempDir(), "state")
	f.Fuzz(func(t *testing.T, payload, rest []byte) {
		check := (&desk{T: t}).check
		check(os.WriteFile(path, append(frame(payload), rest...), 0o600))
		first, err := openTable(path)
		check(err)
		first.set("new", []byte("value"))
		check(first.commit())

		second, err := openTable(path)
		check(err)
		if !maps.EqualFunc(first.values, second.values, bytes.Equal) {
			t.Errorf("wrote %q, read %q", first.values, second.values)
		}
	})
}

func FuzzListing(f *testing.F) {
	f.Add(listing{coverage: complete, entries: []entry{{name: "a"}, {name: "新"}}}.encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		first := decodeListing(data)
		if second := decodeListing(first.encode()); !reflect.DeepEqual(first, second) {
			t.Errorf("wrote %v, read %v", first, second)
		}
	})
}

func FuzzGitIndex(f *testing.F) {
	fixed := strings.Repeat("\x00", 60)
	f.Add([]byte("DIRC\x00\x00\x00\x02\x00\x00\x00\x01" + fixed + "\x00\x03a/b\x00\x00\x00\x00\x00\x00\x00"))
	f.Add([]byte("DIRC\x00\x00\x00\x04\x00\x00\x00\x02" + fixed + "\x00\x03\x00a/b\x00" + fixed + "\x00\x03\x01c\x00\x00"))
	f.Fuzz(func(t *testing.T, index []byte) {
		files, _ := stagedFiles(index)
		for _, file := range files {
			if strings.Contains(file.path, "\x00") {
				t.Errorf("a path runs into the next entry: %q", file.path)
			}
		}
	})
}
