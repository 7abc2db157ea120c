// Package atomicfile replaces files so that a reader, or a crash, sees either
// the old content or the new.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Write replaces the file at path, or the one that path links to. An existing
// file keeps its permissions; a new one gets perm, less the umask. The folder
// must exist.
func Write(path string, data []byte, perm fs.FileMode) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	dir, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	return WriteIn(dir, filepath.Base(path), data, perm)
}

// WriteIn is Write for a file that lies directly in dir. It follows no link.
func WriteIn(dir *os.Root, name string, data []byte, perm fs.FileMode) error {
	old, err := dir.Lstat(name)
	switch {
	case err == nil && old.Mode().Type()&^fs.ModeIrregular != 0: // Windows calls cloud files irregular
		return &fs.PathError{Op: "replace", Path: filepath.Join(dir.Name(), name), Err: errors.New("not a regular file")}
	case err == nil:
		perm = 0o600 // until the old file's owner and permissions are in place
	case !errors.Is(err, fs.ErrNotExist):
		return err
	}
	temporary := ".miniclaw-" + rand.Text()[:12] + ".tmp"
	f, err := dir.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	if err = errors.Join(fill(f, data, old), f.Close()); err == nil {
		err = dir.Rename(temporary, name)
	}
	if err != nil {
		return errors.Join(err, dir.Remove(temporary))
	}
	// Not every system can sync a folder, and the file is in place either way.
	if d, err := dir.Open("."); err == nil {
		_ = d.Sync()
		d.Close()
	}
	return nil
}

func fill(f *os.File, data []byte, old fs.FileInfo) error {
	if _, err := f.Write(data); err != nil {
		return err
	}
	if old != nil {
		keepOwner(f, old)
		if err := f.Chmod(old.Mode()); err != nil {
			return err
		}
	}
	return f.Sync()
}
