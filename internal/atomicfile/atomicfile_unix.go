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

// keepOwner does what it may: only root can give a file away.
func keepOwner(f *os.File, old fs.FileInfo) {
	if stat, ok := old.Sys().(*syscall.Stat_t); ok && f.Chown(int(stat.Uid), int(stat.Gid)) != nil {
		_ = f.Chown(-1, int(stat.Gid))
	}
}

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
	if err = unix.Renameat(int(source.Fd()), from, int(target.Fd()), to); errors.Is(err, unix.EXDEV) {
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
		if slices.ContainsFunc(dirs[:i], func(earlier *os.Root) bool { return same(earlier, dir) }) {
			continue
		}
		f, err := dir.Open(".")
		if err == nil {
			held = append(held, f)
			// Any other failure is a network file system that locks no folders.
			if errors.Is(syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
				err = errBusy
			}
		}
		if err != nil {
			unlock()
			return nil, err
		}
	}
	return unlock, nil
}

func same(a, b *os.Root) bool {
	x, errX := a.Stat(".")
	y, errY := b.Stat(".")
	return errX == nil && errY == nil && os.SameFile(x, y)
}
