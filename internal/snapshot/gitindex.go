package snapshot

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// A gitIndex is the list of the files that a repository tracks. It is safe for concurrent use.
type gitIndex struct {
	data  []byte
	files func() ([]stagedFile, bool) // sorted by path, and decoded on first use
}

// readIndex returns the index of a work tree, which is empty if it cannot be read.
func readIndex(top string) *gitIndex {
	index := &gitIndex{}
	path := filepath.Join(ownGitFolderOf(top), "index")
	if seen, _ := lstat(path); seen.kind == regular && seen.size <= maxFileSize {
		index.data, _ = os.ReadFile(path)
	}
	index.files = sync.OnceValues(func() ([]stagedFile, bool) { return stagedFiles(index.data) })
	return index
}

// tracksFilesIn reports whether any file may lie in a folder, which is given from the top with forward slashes.
func (index *gitIndex) tracksFilesIn(folder string) bool {
	prefix := folder + "/"
	if !hasCompressedPaths(index.data) && !bytes.Contains(index.data, []byte(prefix)) {
		return false // the usual answer, found without decoding
	}

	files, ok := index.files()
	if !ok {
		return true // saving a folder needlessly loses nothing
	}
	i, _ := slices.BinarySearchFunc(files, prefix, func(f stagedFile, path string) int {
		return strings.Compare(f.path, path)
	})
	return i < len(files) && strings.HasPrefix(files[i].path, prefix)
}

// hasCompressedPaths reports whether an index has version 4, in which a path leaves out what it shares with the last.
func hasCompressedPaths(index []byte) bool {
	return bytes.HasPrefix(index, []byte("DIRC\x00\x00\x00\x04"))
}

// A stagedFile is an entry of git's index, without the times and sizes that git refreshes at will.
type stagedFile struct{ path, state string }

// maxIndexPaths is how many bytes the paths of an index may have together. Each compressed
// path can repeat all of the last one, so a small index could otherwise fill the memory.
const maxIndexPaths = maxFileSize

// stagedFiles reads an index of version 2, 3 or 4 with SHA-1 names, and reports whether it could.
func stagedFiles(index []byte) (files []stagedFile, ok bool) {
	const (
		headerSize = 12
		fixedSize  = 62
		extended   = 0x4000
		lengthMask = 0xfff
	)
	if len(index) < headerSize || string(index[:4]) != "DIRC" {
		return nil, false
	}
	compressed := hasCompressedPaths(index)
	rest := index[headerSize:]

	var path string
	pathBytes := 0
	for range binary.BigEndian.Uint32(index[8:]) {
		if len(rest) < fixedSize+4 {
			return nil, false
		}
		flags := binary.BigEndian.Uint16(rest[fixedSize-2:])
		start := fixedSize
		if flags&extended != 0 {
			start += 2
		}
		state := string(rest[24:28]) + string(rest[40:start]) // the mode, the object and the flags

		kept := 0
		if compressed { // a path begins with how much of the last one to drop
			drop, n := gitVarint(rest[start:])
			kept = len(path) - drop
			start += n
		}
		length := bytes.IndexByte(rest[start:], 0)
		if length < 0 || kept < 0 || kept > len(path) || min(kept+length, lengthMask) != int(flags&lengthMask) {
			return nil, false
		}
		pathBytes += kept + length
		if pathBytes > maxIndexPaths {
			return nil, false
		}
		path = path[:kept] + string(rest[start:start+length])
		files = append(files, stagedFile{path, state})

		end := start + length + 1
		if !compressed {
			end = (end + 7) &^ 7
		}
		rest = rest[min(end, len(rest)):]
	}
	return files, true
}

func gitVarint(data []byte) (value, n int) {
	for _, b := range data {
		value = value<<7 | int(b&0x7f)
		n++
		if b&0x80 == 0 {
			break
		}
		value++
	}
	return value, n
}

// sameStaging reports whether two indexes stage the same files. Even "git status" rewrites the index.
func sameStaging(a, b []byte) bool {
	filesA, okA := stagedFiles(a)
	filesB, okB := stagedFiles(b)
	return okA && okB && slices.Equal(filesA, filesB)
}
