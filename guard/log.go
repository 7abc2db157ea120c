package guard

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/miniclaw/miniclaw/internal/lib/home"
)

// The log is two files of JSON lines. When the newer is full it replaces the older.
const (
	logName    = "guard.log"
	oldLogName = "guard.log.1"
	maxLog     = 512 << 10
)

// A LogEntry records a denial. It holds no arguments, since they may be secret.
type LogEntry struct {
	Time    time.Time `json:"time"`
	Rule    string    `json:"rule"`
	Program string    `json:"program,omitempty"`
	Folder  string    `json:"folder"`
}

// Log appends a denial to the log in miniclaw's home. [Hook] does so by itself.
func (g *Guard) Log(d *Denial) error {
	entry := LogEntry{Time: time.Now().UTC(), Rule: d.Rule, Program: d.Program, Folder: printable(g.dir)}
	line, err := json.Marshal(entry)
	if err != nil {
		return err
	}

	if err := os.MkdirAll(g.home, 0o700); err != nil {
		return err
	}
	file := filepath.Join(g.home, logName)
	if info, err := os.Stat(file); err == nil && info.Size() >= maxLog {
		_ = os.Rename(file, filepath.Join(g.home, oldLogName)) // another hook may just have done it
	}

	f, err := os.OpenFile(file, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(append(line, '\n')) // one write, so that hooks running at once do not mix their lines
	return errors.Join(err, f.Close())
}

// ReadLog returns the logged denials, oldest first. It skips damaged lines.
func ReadLog() ([]LogEntry, error) {
	dir, err := home.Dir()
	if err != nil {
		return nil, err
	}
	var entries []LogEntry
	for _, name := range [...]string{oldLogName, logName} {
		lines, err := readRegular(filepath.Join(dir, name), 2*maxLog)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for line := range bytes.Lines(lines) {
			var entry LogEntry
			if err := json.Unmarshal(line, &entry); err == nil {
				entries = append(entries, entry)
			}
		}
	}
	return entries, nil
}
