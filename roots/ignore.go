package roots

import (
	"bytes"
	"io"
	"path/filepath"

	"github.com/git-pkgs/gitignore"
)

const (
	ignoreFile        = ".gitignore"
	largestIgnoreFile = 1 << 20
)

// ignoreRules are those of one .gitignore, chained to the ones above it. A nil
// chain excludes nothing.
type ignoreRules struct {
	matcher *gitignore.Matcher
	outer   *ignoreRules
	// A path from the walk's folder becomes one from the file's folder by
	// gaining the first or losing the second.
	above, below string
}

// with reads and closes a .gitignore.
func (r *ignoreRules) with(file io.ReadCloser, above, below string) *ignoreRules {
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, largestIgnoreFile))
	if err != nil {
		return r
	}
	matcher := gitignore.New("")
	matcher.AddPatterns(bytes.TrimPrefix(data, []byte("\ufeff")), "")
	return &ignoreRules{matcher, r, above, below}
}

func (r *ignoreRules) exclude(e Entry) bool {
	for ; r != nil; r = r.outer {
		path := r.above + e.in.rel[len(r.below):] + e.Name
		if e.Type.IsDir() {
			path += "/"
		}
		if match := r.matcher.MatchDetail(path); match.Matched {
			return match.Ignored
		}
	}
	return false
}

// rulesAbove reads the .gitignore files from p's root down to its parent. One
// that excludes p itself is dropped, since p was asked for by name.
func rulesAbove(p Path) *ignoreRules {
	var read func(dir, above string) *ignoreRules
	read = func(dir, above string) *ignoreRules {
		if dir == p.base || filepath.Dir(dir) == dir {
			return nil
		}
		dir, above = filepath.Dir(dir), filepath.Base(dir)+"/"+above
		outer := read(dir, above)
		if f, _, err := (Path{p.set, p.base, filepath.Join(dir, ignoreFile)}).Open(); err == nil {
			if rules := outer.with(f, above, ""); rules != outer && !rules.matcher.Match(above) {
				return rules
			}
		}
		return outer
	}
	return read(p.abs, "")
}
