package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// keepOwner leaves the new file with the access rules of its folder.
func keepOwner(*os.File, fs.FileInfo) {}

// rename stays within one folder: going by path could follow a link that has just appeared.
func rename(fromDir *os.Root, from string, toDir *os.Root, to string) error {
	if fromDir.Name() != toDir.Name() {
		return errors.ErrUnsupported
	}
	return fromDir.Rename(from, to)
}

// tryLock takes one lock for all of a user's folders, since Windows locks only files.
func tryLock([]*os.Root) (func(), error) {
	f, err := os.OpenFile(filepath.Join(os.TempDir(), "miniclaw-files.lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	const flags = windows.LOCKFILE_EXCLUSIVE_LOCK | windows.LOCKFILE_FAIL_IMMEDIATELY
	if err := windows.LockFileEx(windows.Handle(f.Fd()), flags, 0, 1, 0, new(windows.Overlapped)); err != nil {
		f.Close()
		if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
			return nil, errBusy
		}
		return nil, err
	}
	return func() { f.Close() }, nil
}
