package install

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/miniclaw/miniclaw/internal/lib/atomicfile"
)

const maxFileSize = 64 << 20 // Claude Code keeps history among its settings

// A Change replaces one file. Nil content is no file.
type Change struct {
	Path          string
	Before, After []byte

	private bool // only the user may read the new file, whoever could read the old one
}

// Apply copies the old file into the folder backups, and then replaces it in
// one step. It returns the copy's path, or "" if there was no old file.
func (c Change) Apply(backups string) (backup string, err error) {
	current, err := readFile(c.Path)
	if err != nil {
		return "", err
	}
	if !bytes.Equal(current, c.Before) {
		return "", fmt.Errorf("%s has just been changed by another program; try again", c.Path)
	}

	if c.Before != nil {
		name := time.Now().Format("20060102-150405.000000") + "-" + filepath.Base(c.Path)
		backup = filepath.Join(backups, name)
		if err := writeFile(backup, c.Before); err != nil {
			return "", err
		}
	}
	if c.After == nil {
		return backup, os.Remove(c.Path)
	}
	if c.private && c.Before != nil {
		if err := os.Chmod(c.Path, 0o600); err != nil {
			return "", err
		}
	}
	return backup, writeFile(c.Path, c.After)
}

func writeFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(path, data, 0o600)
}

// readFile returns nil for a file that does not exist.
func readFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer f.Close()

	data, err := io.ReadAll(io.LimitReader(f, maxFileSize+1))
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("%s is over %d MiB", path, maxFileSize>>20)
	}
	return data, err
}
