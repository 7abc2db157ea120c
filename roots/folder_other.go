//go:build !unix

package roots

import (
	"io/fs"
	"os"
)

// A folder is an open directory.
type folder struct{ root *os.Root }

// newFolder takes over root.
func newFolder(root *os.Root) (folder, error) { return folder{root}, nil }

func (f folder) close() { f.root.Close() }

func (f folder) entries() ([]fs.DirEntry, error) { return fs.ReadDir(f.root.FS(), ".") }

func (f folder) sub(name string) (folder, error) {
	root, err := openFolder(f.root, name)
	return folder{root}, err
}

func (f folder) size(name string) (int64, error) {
	info, err := f.root.Lstat(name)
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

func (f folder) file(name string) (File, error) {
	file, info, err := openRegular(f.root, name)
	if err != nil {
		return nil, err
	}
	return sizedFile{file, info.Size()}, nil
}

type sizedFile struct {
	*os.File
	size int64
}

func (f sizedFile) Size() int64 { return f.size }
