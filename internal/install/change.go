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

const largestFile = 64 << 20 // Claude Code keeps history among its settings

// A Change replaces one file. Nil content is no file.
type Change struct {
	Path          string
	Before, After []byte
}

// Apply copies the old file into the folder backups, and then replaces it in
// one step. It returns the copy's path, or "" if there was no old file.
func (c Change) Apply(backups string) (backup string, err error) {
	if now, err := readFile(c.Path); err != nil || !bytes.Equal(now, c.Before) {
		return "", errors.Join(err, fmt.Errorf("%s has just been changed by another program; try again", c.Path))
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
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, largestFile+1))
	if len(data) > largestFile {
		return nil, fmt.Errorf("%s is over 64 MiB", path)
	}
	return data, err
}
