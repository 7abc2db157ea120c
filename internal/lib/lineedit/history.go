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
	"time"

	"github.com/miniclaw/miniclaw/internal/lib/atomicfile"
)

const (
	maxEntries      = 1000
	maxEntryBytes   = 16 << 10
	maxHistoryBytes = 1 << 20
)

// A HistoryFile is the path of a file that keeps entries across runs, as one JSON object a line.
type HistoryFile string

// An Entry is one text that was typed.
type Entry struct {
	Text  string    `json:"text"`
	Time  time.Time `json:"time"`
	Group string    `json:"group,omitempty"` // what it was typed for, so that it can be removed with that
}

// Load returns the entries, oldest first. It skips a line that is damaged.
func (h HistoryFile) Load() ([]Entry, error) {
	data, err := os.ReadFile(string(h))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}

	var entries []Entry
	for line := range bytes.Lines(data) {
		var entry Entry
		if json.Unmarshal(line, &entry) == nil {
			entries = append(entries, entry)
		}
	}
	return entries, err
}

// Add makes entry the newest, in place of any with its text, unless it is very long.
func (h HistoryFile) Add(ctx context.Context, entry Entry) error {
	if len(entry.Text) > maxEntryBytes {
		return nil
	}
	return h.update(ctx, func(entries []Entry) []Entry {
		entries = slices.DeleteFunc(entries, func(other Entry) bool { return other.Text == entry.Text })
		return append(entries, entry)
	})
}

// Remove takes out the entries that match. It writes nothing if there are none.
func (h HistoryFile) Remove(ctx context.Context, matches func(Entry) bool) error {
	entries, err := h.Load()
	if err != nil || !slices.ContainsFunc(entries, matches) {
		return err
	}
	return h.update(ctx, func(entries []Entry) []Entry { return slices.DeleteFunc(entries, matches) })
}

// update writes what change makes of the entries, less the oldest ones that no
// longer fit. Only this user can read the file. Processes take turns.
func (h HistoryFile) update(ctx context.Context, change func([]Entry) []Entry) error {
	unlock, err := atomicfile.LockDir(ctx, filepath.Dir(string(h)))
	if err != nil {
		return err
	}
	defer unlock()

	entries, err := h.Load()
	if err != nil {
		return err
	}
	entries = change(entries)

	var data []byte
	for _, kept := range entries[max(0, len(entries)-maxEntries):] {
		line, _ := json.Marshal(kept) // texts and a present time always encode
		data = append(append(data, line...), '\n')
	}
	for len(data) > maxHistoryBytes {
		_, data, _ = bytes.Cut(data, []byte("\n"))
	}
	return atomicfile.Write(string(h), data, 0o600)
}
