package atomicfile

import (
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// keepAccess gives f the access list of old, if the disk has such lists.
func keepAccess(f *os.File, old *original) {
	const file, list = windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION
	descriptor, err := windows.GetNamedSecurityInfo(filepath.Join(old.dir.Name(), old.name), file, list)
	if err != nil {
		return // there is none to keep
	}
	entries, _, err := descriptor.DACL()
	if err != nil || entries == nil {
		return // as above
	}
	control, _, err := descriptor.Control()
	if err != nil {
		return
	}

	var inheritance windows.SECURITY_INFORMATION = windows.UNPROTECTED_DACL_SECURITY_INFORMATION
	if control&windows.SE_DACL_PROTECTED != 0 {
		inheritance = windows.PROTECTED_DACL_SECURITY_INFORMATION
	}
	// A share may let a user write files, and not set their lists.
	_ = windows.SetNamedSecurityInfo(f.Name(), file, list|inheritance, nil, nil, entries, nil)
}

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
