package snapshot

import "golang.org/x/sys/unix"

// stampsFolders reports whether dir lies on a file system that is known to change a folder's ctime with its names.
func stampsFolders(dir string) bool {
	var stat unix.Statfs_t
	return unix.Statfs(dir, &stat) == nil && unix.ByteSliceToString(stat.Fstypename[:]) == "apfs"
}
