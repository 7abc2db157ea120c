package lineedit

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/miniclaw/miniclaw/internal/lib/atomicfile"
)

const (
	maxEntries      = 1000
	maxEntryBytes   = 16 << 10
	maxHistoryBytes = 1 << 20
)

// A HistoryFile is the path of a file that keeps entries across runs, as one JSON string a line.
type HistoryFile string

// Load returns the entries, oldest first. It skips a line that is damaged.
func (h HistoryFile) Load() ([]string, error) {
	data, err := os.ReadFile(string(h))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}

	var entries []string
	for line := range bytes.Lines(data) {
		var entry string
		if json.Unmarshal(line, &entry) == nil {
			entries = append(entries, entry)
		}
	}
	return entries, err
}

// Add makes entry the newest, unless it is very long, and drops the oldest ones
// that no longer fit. Only this user can read the file. Processes take turns.
func (h HistoryFile) Add(ctx context.Context, entry string) error {
	if len(entry) > maxEntryBytes {
		return nil
	}
	unlock, err := atomicfile.LockDir(ctx, filepath.Dir(string(h)))
	if err != nil {
		return err
	}
	defer unlock()

	entries, err := h.Load()
	if err != nil {
		return err
	}
	entries = slices.DeleteFunc(entries, func(other string) bool { return other == entry })
	entries = append(entries, entry)

	var data []byte
	for _, kept := range entries[max(0, len(entries)-maxEntries):] {
		line, _ := json.Marshal(kept) // a string always encodes
		data = append(append(data, line...), '\n')
	}
	for len(data) > maxHistoryBytes {
		_, data, _ = bytes.Cut(data, []byte("\n"))
	}
	return atomicfile.Write(string(h), data, 0o600)
}
