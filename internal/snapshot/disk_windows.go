package snapshot

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/windows"
)

// stampOf has neither a ctime nor an inode to go by, so the times of writing and of creation stand in.
func stampOf(info fs.FileInfo) stamp {
	data := info.Sys().(*syscall.Win32FileAttributeData)
	s := stamp{
		kind:     regular,
		mode:     info.Mode().Perm(),
		size:     info.Size(),
		modified: info.ModTime().UnixNano(),
		changed:  info.ModTime().UnixNano(),
		inode:    data.CreationTime.Nanoseconds(),
	}
	switch {
	case info.Mode()&fs.ModeSymlink != 0:
		s.kind = symlink
	case info.IsDir():
		s.kind = folder
	case data.FileAttributes&windows.FILE_ATTRIBUTE_DIRECTORY != 0: // a junction
		s.kind = special
	case data.FileAttributes&windows.FILE_ATTRIBUTE_RECALL_ON_DATA_ACCESS != 0: // reading would download it
		s.kind = special
	}
	return s
}

// lstat returns the stamp of a path, which may be that it is absent.
func lstat(path string) (stamp, error) {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, windows.ERROR_INVALID_NAME) {
		return stamp{}, nil
	}
	if err != nil {
		return stamp{}, err
	}
	return stampOf(info), nil
}

// readFolder returns the entries of a folder, sorted, with only their stamps.
func readFolder(path string) ([]entry, error) {
	found, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	entries := make([]entry, 0, len(found))
	for _, e := range found {
		info, err := e.Info()
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry{name: e.Name(), version: version{stamp: stampOf(info)}})
	}
	return entries, nil
}

// restamp is readFolder, since reading the names yields their stamps at no further cost.
func restamp(path string, _ []entry) ([]entry, error) { return readFolder(path) }

// A file is open for reading.
type file struct{ *os.File }

func openFile(path string) (file, error) {
	f, err := os.Open(path)
	return file{f}, err
}

func (f file) stamp() (stamp, error) {
	info, err := f.Stat()
	if err != nil {
		return stamp{}, err
	}
	return stampOf(info), nil
}

// isOpenDatabase reports whether another process has the file open in a way that forbids replacing it, as SQLite does.
func isOpenDatabase(path string) bool {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return false
	}
	const shareAll = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	handle, err := windows.CreateFile(name, windows.DELETE, shareAll, nil, windows.OPEN_EXISTING, 0, 0)
	if err == nil {
		_ = windows.CloseHandle(handle) // nothing was written
	}
	return errors.Is(err, windows.ERROR_SHARING_VIOLATION)
}

// diskSpace returns the free and the total bytes of the disk that holds dir.
func diskSpace(dir string) (free, total int64, err error) {
	name, err := windows.UTF16PtrFromString(dir)
	if err != nil {
		return 0, 0, err
	}
	var available, size uint64
	err = windows.GetDiskFreeSpaceEx(name, &available, &size, nil)
	return int64(available), int64(size), err
}

func isDiskFull(err error) bool {
	return errors.Is(err, windows.ERROR_DISK_FULL) || errors.Is(err, windows.ERROR_HANDLE_DISK_FULL)
}

// replaceFile also replaces a read-only file, which Windows would refuse.
func replaceFile(from, to string) error {
	if old, _ := lstat(to); old.kind == regular && old.mode&0o200 == 0 {
		_ = os.Chmod(to, 0o600) // the rename fails if this does
	}
	return os.Rename(from, to)
}
