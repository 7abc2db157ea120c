//go:build unix

package snapshot

import (
	"errors"
	"io"
	"io/fs"
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

// This file makes its own system calls. Those of package os cost a scan twice
// the time, since they resolve each whole path and allocate for each file.

func stampOf(stat *unix.Stat_t) stamp {
	s := stamp{
		kind:     special,
		mode:     fs.FileMode(stat.Mode) & fs.ModePerm,
		size:     stat.Size,
		modified: stat.Mtim.Nano(),
		changed:  stat.Ctim.Nano(),
		inode:    int64(stat.Ino),
	}
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		s.kind = regular
	case unix.S_IFDIR:
		s.kind = folder
	case unix.S_IFLNK:
		s.kind = symlink
	}
	if stat.Mode&unix.S_ISUID != 0 {
		s.mode |= fs.ModeSetuid
	}
	if stat.Mode&unix.S_ISGID != 0 {
		s.mode |= fs.ModeSetgid
	}
	if stat.Mode&unix.S_ISVTX != 0 {
		s.mode |= fs.ModeSticky
	}
	return s
}

// uninterrupted repeats a system call that a signal cut short, as happens on network and FUSE file systems.
func uninterrupted[T any](call func() (T, error)) (T, error) {
	for {
		result, err := call()
		if !errors.Is(err, unix.EINTR) {
			return result, err
		}
	}
}

// lstat returns the stamp of a path, which may be that it is absent.
func lstat(path string) (stamp, error) { return lstatAt(unix.AT_FDCWD, path) }

func lstatAt(dir int, name string) (stamp, error) {
	return uninterrupted(func() (stamp, error) {
		var stat unix.Stat_t
		err := unix.Fstatat(dir, name, &stat, unix.AT_SYMLINK_NOFOLLOW)
		if err == nil {
			return stampOf(&stat), nil
		}
		if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ENAMETOOLONG) {
			return stamp{}, nil
		}
		return stamp{}, err
	})
}

var direntBuffers = sync.Pool{New: func() any { return new([16 << 10]byte) }}

// readFolder returns the entries of a folder, sorted, with only their stamps.
func readFolder(path string) ([]entry, error) {
	dir, err := open(path, unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	buffer := direntBuffers.Get().(*[16 << 10]byte)
	defer direntBuffers.Put(buffer)

	var names []string
	for {
		n, err := uninterrupted(func() (int, error) { return unix.ReadDirent(int(dir), buffer[:]) })
		if err != nil {
			return nil, err
		}
		if n == 0 {
			break
		}
		_, _, names = unix.ParseDirent(buffer[:n], -1, names)
	}
	slices.Sort(names)

	entries := make([]entry, len(names))
	for i, name := range names {
		entries[i].name = name
	}
	return dir.stampAll(entries)
}

// restamp is readFolder for a folder that is known to have the names of old.
func restamp(path string, old []entry) ([]entry, error) {
	dir, err := open(path, unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.stampAll(slices.Clone(old))
}

// stampAll replaces the versions of a folder's entries by their stamps, and drops those that are gone.
func (f file) stampAll(entries []entry) ([]entry, error) {
	for i := range entries {
		s, err := lstatAt(int(f), entries[i].name)
		if err != nil {
			return nil, err
		}
		entries[i].version = version{stamp: s}
	}
	return slices.DeleteFunc(entries, func(e entry) bool { return e.kind == absent }), nil
}

// A file is open for reading.
type file int

// openFile follows no link, and does not wait if the path has become a pipe.
func openFile(path string) (file, error) { return open(path, unix.O_NONBLOCK) }

func open(path string, flags int) (file, error) {
	fd, err := uninterrupted(func() (int, error) {
		return unix.Open(path, flags|unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	})
	return file(fd), err
}

func (f file) Close() error { return unix.Close(int(f)) }

func (f file) ReadAt(p []byte, offset int64) (total int, err error) {
	for total < len(p) {
		n, err := uninterrupted(func() (int, error) { return unix.Pread(int(f), p[total:], offset+int64(total)) })
		if err != nil {
			return total, err
		}
		if n == 0 {
			return total, io.EOF
		}
		total += n
	}
	return total, nil
}

func (f file) stamp() (stamp, error) {
	var stat unix.Stat_t
	err := unix.Fstat(int(f), &stat)
	return stampOf(&stat), err
}

// isOpenDatabase reports whether another process holds one of SQLite's locks on the file.
func isOpenDatabase(path string) bool {
	f, err := openFile(path)
	if err != nil {
		return false
	}
	defer f.Close()
	lock := unix.Flock_t{Type: unix.F_WRLCK, Start: 1 << 30, Len: 512} // SQLite's lock-byte page
	return unix.FcntlFlock(uintptr(f), unix.F_GETLK, &lock) == nil && lock.Type != unix.F_UNLCK
}

// diskSpace returns the free and the total bytes of the disk that holds dir.
func diskSpace(dir string) (free, total int64, err error) {
	var stat unix.Statfs_t
	err = unix.Statfs(dir, &stat)
	block := int64(stat.Bsize) //nolint:unconvert // its type differs between systems
	return int64(stat.Bavail) * block, int64(stat.Blocks) * block, err
}

func isDiskFull(err error) bool { return errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) }

func replaceFile(from, to string) error { return unix.Rename(from, to) }
