package roots

import (
	"bytes"
	"io"
	"path/filepath"

	"github.com/git-pkgs/gitignore"

	"github.com/miniclaw/miniclaw/internal/lib/textio"
)

const (
	ignoreFile     = ".gitignore"
	maxIgnoreBytes = 1 << 20
)

// ignoreRules are those of one .gitignore, chained to the ones above it. A nil
// chain excludes nothing.
type ignoreRules struct {
	matcher *gitignore.Matcher
	outer   *ignoreRules

	// The file's patterns start from its own folder, and an entry's path from the walk's.
	// At most one of these is set.
	above string // the path from the file's folder down to the walk's
	below string // the path from the walk's folder down to the file's
}

// with returns the chain with the rules of one more .gitignore, or r itself if that cannot be read.
func (r *ignoreRules) with(file io.ReaderAt, above, below string) *ignoreRules {
	data, err := io.ReadAll(io.NewSectionReader(file, 0, maxIgnoreBytes))
	if err != nil {
		return r
	}
	matcher := gitignore.New("")
	matcher.AddPatterns(bytes.TrimPrefix(data, []byte(textio.BOM)), "")
	return &ignoreRules{matcher, r, above, below}
}

func (r *ignoreRules) exclude(e Entry) bool {
	for ; r != nil; r = r.outer {
		path := r.above + e.in.rel[len(r.below):] + e.Name
		if e.Type.IsDir() {
			path += "/"
		}
		match := r.matcher.MatchDetail(path)
		if match.Matched {
			return match.Ignored
		}
	}
	return false
}

// rulesAbove reads the .gitignore files from p's root down to its parent. One
// that excludes p itself is dropped, since p was asked for by name.
// Above is the path from p down to the walk's folder.
func rulesAbove(p Path, above string) *ignoreRules {
	parent := filepath.Dir(p.abs)
	if p.abs == p.base || parent == p.abs {
		return nil
	}
	above = p.Name() + "/" + above
	outer := rulesAbove(Path{p.set, p.base, parent}, above)

	file, _, err := Path{p.set, p.base, filepath.Join(parent, ignoreFile)}.Open()
	if err != nil {
		return outer
	}
	defer file.Close()
	rules := outer.with(file, above, "")
	if rules == outer || rules.matcher.Match(above) {
		return outer
	}
	return rules
}
