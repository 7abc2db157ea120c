package snapshot

import (
	"bytes"
	"encoding/binary"
	"path/filepath"
	"slices"
	"strings"
)

// A repository is saved as the plain files that it is. This file knows which of them need care.

// splitGit returns the .git folder that holds path, and the rest of the path
// with forward slashes. The folder is "" if there is none.
func splitGit(path string) (gitDir, rest string) {
	const name = separator + ".git" + separator
	i := strings.Index(path, name)
	if i < 0 {
		return "", ""
	}
	return path[:i+len(name)-1], filepath.ToSlash(path[i+len(name):])
}

// isGitObject reports whether path lies among a repository's objects, which are named by their content.
func isGitObject(path string) bool {
	_, rest := splitGit(path)
	owner, _, found := strings.Cut("/"+rest, "/objects/")
	isRef := strings.Contains(owner+"/", "/refs/")
	return found && !isRef && !strings.Contains(rest, "objects/info") && !strings.HasSuffix(rest, "multi-pack-index")
}

func isGitPack(path string) bool {
	return isGitObject(path) && strings.HasPrefix(filepath.Base(path), "pack-")
}

// isGitIndex reports whether path is the list of what is staged in a repository.
func isGitIndex(path string) bool {
	_, rest := splitGit(path)
	return filepath.Base(rest) == "index" && !strings.Contains(rest, "refs/")
}

// isGitRef reports whether path says where HEAD, a branch, a tag or a stash points.
func isGitRef(path string) bool {
	_, rest := splitGit(path)
	if strings.Contains("/"+rest, "/logs/") {
		return strings.HasSuffix(rest, "logs/refs/stash") // the list of stashes
	}
	name := filepath.Base(rest)
	return name == "HEAD" || name == "packed-refs" || strings.Contains("/"+rest, "/refs/")
}

// isGitBookkeeping reports whether writing path destroys nothing, and is not to
// be taken back: it is a new object, a note of what a remote has, or a scratch file.
func isGitBookkeeping(path string) bool {
	_, rest := splitGit(path)
	scratch := []string{"FETCH_HEAD", "COMMIT_EDITMSG", "gc.log", "gc.pid", "info/refs"}
	return rest != "" && (slices.Contains(scratch, rest) || strings.HasPrefix(rest, "objects/") ||
		isGitObject(path) || strings.Contains(rest, "refs/remotes"))
}

// isGitLock reports whether path exists only while git runs. Brought back, it would stop git.
func isGitLock(path string) bool {
	gitDir, rest := splitGit(path)
	return gitDir != "" && (strings.HasSuffix(rest, ".lock") || strings.HasPrefix(filepath.Base(rest), "tmp_"))
}

// gitFolderOf returns the folder that holds the branches and stashes of a work tree.
func gitFolderOf(root string) string {
	dir := filepath.Join(root, ".git")
	follow := func(target string) {
		if filepath.IsAbs(target) {
			dir = target
		} else {
			dir = filepath.Join(dir, target)
		}
	}
	if target, isLinked := strings.CutPrefix(strings.TrimSpace(readSmall(dir)), "gitdir: "); isLinked {
		dir = root
		follow(target)
		follow(strings.TrimSpace(readSmall(filepath.Join(dir, "commondir"))))
	}
	return resolve(dir)
}

// A stagedFile is an entry of git's index, without the times and sizes that git refreshes at will.
type stagedFile struct{ path, state string }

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
	compressed := binary.BigEndian.Uint32(index[4:]) == 4
	rest := index[headerSize:]

	var path string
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
