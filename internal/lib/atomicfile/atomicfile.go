// Package atomicfile replaces files so that a reader, or a crash, sees either
// the old content or the new. Begin at [Write]. [Lock] lets processes take turns in a folder.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// Write replaces the file at path, or the one that path links to. An existing
// file keeps its permissions and extended attributes; a new one gets perm, less the umask. The folder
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
	return WriteFunc(dir, name, perm, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// WriteFunc is WriteIn for content that write produces. If write fails, the file stays as it was.
func WriteFunc(dir *os.Root, name string, perm fs.FileMode, write func(io.Writer) error) error {
	old, err := dir.Lstat(name)
	switch {
	case err == nil && old.Mode().Type()&^fs.ModeIrregular != 0: // Windows calls cloud files irregular
		return &fs.PathError{Op: "replace", Path: filepath.Join(dir.Name(), name), Err: errNotRegular}
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	}
	if old == nil {
		return replace(dir, name, write, perm, nil)
	}
	return replace(dir, name, write, perm, &original{dir, name, old})
}

// Move renames a regular file, replacing any file of the new name. Where the
// system cannot, as between disks, the copy is complete before the original goes.
func Move(fromDir *os.Root, from string, toDir *os.Root, to string) error {
	err := rename(fromDir, from, toDir, to)
	if !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	if err := copyFile(fromDir, from, toDir, to); err != nil {
		return err
	}
	if err := fromDir.Remove(from); err != nil {
		return errors.Join(err, toDir.Remove(to))
	}
	return nil
}

// copyFile copies a file with its owner, permissions and time. It follows no link.
func copyFile(fromDir *os.Root, from string, toDir *os.Root, to string) error {
	seen, err := fromDir.Lstat(from)
	if err != nil {
		return err
	}
	source, err := fromDir.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	if !os.SameFile(seen, info) {
		return &fs.PathError{Op: "move", Path: from, Err: errNotRegular}
	}

	write := func(w io.Writer) error {
		_, err := io.Copy(w, source)
		return err
	}
	if err := replace(toDir, to, write, 0, &original{fromDir, from, info}); err != nil {
		return err
	}
	_ = toDir.Chtimes(to, time.Time{}, info.ModTime()) // not worth a failed move
	return nil
}

var errNotRegular = errors.New("not a regular file")

// An original is the file whose place a new one takes.
type original struct {
	dir  *os.Root
	name string
	info fs.FileInfo
}

// replace gives the new file the owner, permissions and attributes of old, if that is not nil.
func replace(dir *os.Root, name string, write func(io.Writer) error, perm fs.FileMode, old *original) error {
	if old != nil {
		perm = 0o600 // until they are in place
	}
	temporary := ".miniclaw-" + rand.Text()[:12] + ".tmp"
	f, err := dir.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return unchanged(dir, name, err)
	}

	err = fill(f, write, old)
	err = errors.Join(err, f.Close())
	if err == nil {
		err = dir.Rename(temporary, name)
	}
	if err != nil {
		return errors.Join(unchanged(dir, name, err), dir.Remove(temporary))
	}
	// Not every system can sync a folder, and the file is in place either way.
	if d, err := dir.Open("."); err == nil {
		_ = d.Sync()
		d.Close()
	}
	return nil
}

// unchanged names the file that was meant, in place of the temporary one.
func unchanged(dir *os.Root, name string, err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	}
	return fmt.Errorf("%s was not changed: %w", filepath.Join(dir.Name(), name), err)
}

// fill gives the temporary file its content and permissions, and flushes it to the disk.
func fill(f *os.File, write func(io.Writer) error, old *original) error {
	if err := write(f); err != nil {
		return err
	}
	if old != nil {
		keepAccess(f, old)
		if err := f.Chmod(old.info.Mode()); err != nil {
			return err
		}
	}
	return f.Sync()
}
