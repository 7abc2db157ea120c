package guard

import (
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/miniclaw/miniclaw/guard/internal/shell"
)

// maxRead is how many bytes one judgement may read from the disk.
const maxRead = 32 << 20

// readFile returns the text of a regular file, and counts it towards maxRead.
func (j *judge) readFile(file string) (string, bool) {
	const costOfOpening = 4096
	if j.read > maxRead || !j.local(file) {
		return "", false
	}
	data, err := readRegular(file, maxRead+1)
	j.read += len(data) + costOfOpening
	return string(data), err == nil
}

// readRegular reads up to limit bytes of a regular file.
func readRegular(file string, limit int64) ([]byte, error) {
	f, err := openRegular(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, limit))
}

// openRegular never opens a pipe or a device, which could block.
func openRegular(file string) (*os.File, error) {
	info, err := os.Stat(file)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, &os.PathError{Op: "read", Path: file, Err: os.ErrInvalid}
	}
	return os.Open(file)
}

// Limits on expanding globs in one judgement. Past them a glob counts as matching nothing.
const (
	maxGlobs       = 200
	maxGlobMatches = 50_000
	maxGlobLevels  = 2 // folders of a path that have wildcards
)

// expandGlob returns the files that a pattern matches, or none if that is too much work.
func (j *judge) expandGlob(glob string) []string {
	files, _ := j.tryGlob(glob)
	return files
}

// tryGlob is expandGlob that also reports whether the pattern was within the limits.
func (j *judge) tryGlob(glob string) (files []string, expanded bool) {
	levels := 0
	for name := range strings.SplitSeq(glob, "/") {
		if shell.IsGlob(name) {
			levels++
		}
	}
	j.globs++
	if levels > maxGlobLevels || j.globs > maxGlobs || j.globMatches > maxGlobMatches {
		return nil, false
	}

	files, _ = filepath.Glob(shell.Plain(glob)) // a bad pattern matches nothing
	j.globMatches += len(files)
	for i, file := range files {
		files[i] = shell.Plain(filepath.ToSlash(file)) // so that no name can pass for a pattern
	}
	return files, true
}
