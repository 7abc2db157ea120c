//go:build !unix

package db

import "io/fs"

// fileID returns 0: Windows lets nobody move or delete a file that SQLite has open.
func fileID(fs.FileInfo) uint64 { return 0 }
