package config

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"sync"

	"github.com/miniclaw/miniclaw/internal/lib/atomicfile"
	"github.com/miniclaw/miniclaw/internal/lib/textio"
)

// secretsFileName is the file in miniclaw's home that holds the values from
// `secret set`, as one JSON object.
const secretsFileName = "secrets.json"

// A secretsFile remembers which version of the file was read last.
type secretsFile struct {
	path string

	mu   sync.Mutex
	read fs.FileInfo
}

// readIfChanged returns the stored values, or nil if the file is missing or is
// as it was last time. It gives each value to each before any other call returns.
func (f *secretsFile) readIfChanged(each func(value string)) (map[string]string, error) {
	info, err := os.Stat(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}

	f.mu.Lock()
	defer f.mu.Unlock()
	last := f.read
	if last != nil && os.SameFile(last, info) && last.ModTime().Equal(info.ModTime()) && last.Size() == info.Size() {
		return nil, nil
	}
	f.read = info
	values, err := readSecrets(f.path)
	for _, value := range values {
		each(value)
	}
	return values, err
}

func readSecrets(path string) (map[string]string, error) {
	text, err := textio.ReadFile(path, 4<<20) // it may have been edited by hand
	if errors.Is(err, fs.ErrNotExist) {
		return map[string]string{}, nil
	}
	if err != nil {
		return nil, err
	}
	var values map[string]string
	if json.Unmarshal([]byte(text), &values) != nil || values == nil { // the error could quote a secret
		return nil, fmt.Errorf("%s is damaged: it must be one JSON object of strings", path)
	}
	return values, nil
}

// StoreVar keeps a value in dir, where only this user can read it.
func StoreVar(ctx context.Context, dir, name, value string) error {
	return StoreVars(ctx, dir, map[string]string{name: value}, nil)
}

// StoreVars is [StoreVar] for several values. It also deletes the variables in removed.
func StoreVars(ctx context.Context, dir string, added map[string]string, removed []string) error {
	unlock, err := atomicfile.LockDir(ctx, dir)
	if err != nil {
		return err
	}
	defer unlock()

	path := filepath.Join(dir, secretsFileName)
	values, err := readSecrets(path)
	if err != nil {
		return err
	}
	maps.Copy(values, added)
	for _, name := range removed {
		delete(values, name)
	}

	data, _ := json.MarshalIndent(values, "", "  ") // strings always encode
	if err := os.Chmod(path, 0o600); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return atomicfile.Write(path, append(data, '\n'), 0o600)
}
