//go:build unix

package roots

import (
	"errors"
	"io"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// A folder is an open directory. It uses system calls directly, because
// os.Root and os.File make more than twice as many for each file.
type folder struct {
	dir *os.File
	fd  int
}

// newFolder takes over root.
func newFolder(root *os.Root) (folder, error) {
	defer root.Close()
	dir, err := root.Open(".")
	if err != nil {
		return folder{}, err
	}
	defer dir.Close()
	// A file opened in an os.Root would stat every entry that it lists.
	return folder{fd: int(dir.Fd())}.sub(".")
}

func (f folder) close() { f.dir.Close() }

func (f folder) entries() ([]fs.DirEntry, error) { return f.dir.ReadDir(-1) }

func (f folder) openat(name string, flags int) (int, error) {
	for {
		fd, err := unix.Openat(f.fd, name, flags|unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		if !errors.Is(err, unix.EINTR) {
			return fd, err
		}
	}
}

func (f folder) sub(name string) (folder, error) {
	fd, err := f.openat(name, unix.O_DIRECTORY)
	if err != nil {
		return folder{}, err
	}
	return folder{os.NewFile(uintptr(fd), name), fd}, nil
}

func (f folder) size(name string) (int64, error) {
	var stat unix.Stat_t
	for {
		err := unix.Fstatat(f.fd, name, &stat, unix.AT_SYMLINK_NOFOLLOW)
		if !errors.Is(err, unix.EINTR) {
			return stat.Size, err
		}
	}
}

func (f folder) file(name string) (File, error) {
	fd, err := f.openat(name, unix.O_NONBLOCK|unix.O_NOCTTY)
	if err != nil {
		return nil, err
	}
	var stat unix.Stat_t
	err = unix.Fstat(fd, &stat)
	if err != nil || stat.Mode&unix.S_IFMT != unix.S_IFREG {
		unix.Close(fd)
		return nil, errNotRegular
	}
	return &rawFile{fd, stat.Size}, nil
}

// A rawFile is a [File] without the set-up of an os.File.
type rawFile struct {
	fd   int
	size int64
}

func (r *rawFile) Size() int64 { return r.size }

func (r *rawFile) ReadAt(p []byte, offset int64) (int, error) {
	filled := 0
	for filled < len(p) {
		n, err := unix.Pread(r.fd, p[filled:], offset+int64(filled))
		switch {
		case errors.Is(err, unix.EINTR):
			continue
		case err != nil:
			return filled, err
		case n == 0:
			return filled, io.EOF
		}
		filled += n
	}
	return filled, nil
}

func (r *rawFile) Close() error { return unix.Close(r.fd) }
