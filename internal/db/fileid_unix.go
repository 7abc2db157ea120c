//go:build unix

package db

import (
	"io/fs"
	"syscall"
)

// fileID returns a file's inode number, or 0 for nil.
func fileID(info fs.FileInfo) uint64 {
	if info == nil {
		return 0
	}
	return info.Sys().(*syscall.Stat_t).Ino
}
