//go:build unix

package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// keepAccess gives f the owner and the extended attributes of old, as far as this user may.
func keepAccess(f *os.File, old *original) {
	keepOwner(f, old.info)
	source, err := old.dir.OpenFile(old.name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return // the attributes of a file that cannot be read cannot be either
	}
	defer source.Close()
	copyAttributes(int(source.Fd()), int(f.Fd()))
}

// keepOwner does what it may: only root can give a file away.
func keepOwner(f *os.File, old fs.FileInfo) {
	stat, ok := old.Sys().(*syscall.Stat_t)
	if !ok {
		return
	}
	if err := f.Chown(int(stat.Uid), int(stat.Gid)); err != nil {
		_ = f.Chown(-1, int(stat.Gid))
	}
}

// rename returns [errors.ErrUnsupported] if the folders lie on different disks.
func rename(fromDir *os.Root, from string, toDir *os.Root, to string) error {
	source, err := fromDir.Open(".")
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := toDir.Open(".")
	if err != nil {
		return err
	}
	defer target.Close()

	err = unix.Renameat(int(source.Fd()), from, int(target.Fd()), to)
	if errors.Is(err, unix.EXDEV) {
		return errors.ErrUnsupported
	}
	return err
}

// tryLock locks the folders themselves, which leaves no lock file behind. It
// takes all or none, so the order cannot deadlock.
func tryLock(dirs []*os.Root) (func(), error) {
	var held []*os.File
	unlock := func() {
		for _, f := range held {
			f.Close()
		}
	}
	for i, dir := range dirs {
		if slices.ContainsFunc(dirs[:i], func(earlier *os.Root) bool { return sameFolder(earlier, dir) }) {
			continue
		}
		f, err := dir.Open(".")
		if err != nil {
			unlock()
			return nil, err
		}
		held = append(held, f)

		// Any other failure is a network file system that locks no folders.
		err = syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if errors.Is(err, syscall.EWOULDBLOCK) {
			unlock()
			return nil, errBusy
		}
	}
	return unlock, nil
}

func sameFolder(a, b *os.Root) bool {
	infoA, err := a.Stat(".")
	if err != nil {
		return false
	}
	infoB, err := b.Stat(".")
	return err == nil && os.SameFile(infoA, infoB)
}
