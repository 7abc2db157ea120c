package file

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"

	"github.com/miniclaw/miniclaw/roots"
)

const globMarks = "*?[]{}"

// A pattern selects the files that match one of its terms; with none, all files.
type pattern []term

type term struct {
	typed    string
	text     string // folded
	isGlob   bool
	hasSlash bool
	anchored bool // it began with ./ and so does not match at any depth
}

func (p patternParam) parse() (pattern, error) {
	braces := 0
	separates := func(r rune) bool {
		switch r {
		case '{':
			braces++
		case '}':
			braces--
		}
		return braces <= 0 && strings.ContainsRune(",，、;；\n", r)
	}
	var terms pattern
	for _, typed := range strings.Split(strings.Map(func(r rune) rune {
		if separates(r) {
			return '\n'
		}
		return r
	}, p.Pattern), "\n") {
		t := term{typed: strings.TrimSpace(typed)}
		t.text, t.anchored = strings.CutPrefix(folded(strings.ReplaceAll(t.typed, `\`, "/")), "./")
		if !t.anchored {
			t.text = strings.TrimPrefix(t.text, "**/")
		}
		t.isGlob, t.hasSlash = strings.ContainsAny(t.text, globMarks), strings.Contains(t.text, "/")
		if t.isGlob && !doublestar.ValidatePattern(t.text) || strings.Count(t.text, "{") > 4 {
			return nil, fmt.Errorf("pattern %q is not a glob; close each [ and {, and use at most four {", t.typed)
		}
		if t.text != "" {
			terms = append(terms, t)
		}
	}
	return terms, nil
}

// folded ignores letter case, and whether й or é is one character or, as macOS often stores it, two.
func folded(name string) string { return norm.NFC.String(strings.ToLower(name)) }

func (p pattern) selects(e roots.Entry) bool {
	if p == nil {
		return true
	}
	name := folded(e.Name)
	return slices.ContainsFunc(p, func(t term) bool { return t.matches(e, name) })
}

// matches takes the entry's folded name.
func (t term) matches(e roots.Entry, name string) bool {
	if !t.hasSlash && !t.anchored {
		return t.equals(name)
	}
	for rest, more := folded(e.Path()), true; more; _, rest, more = strings.Cut(rest, "/") {
		if found := t.equals(rest); found || t.anchored {
			return found
		}
	}
	return false
}

// equals lets a name such as "[NOIP] a.cpp" stand for itself, and "CF504E" for CF504E.cpp.
func (t term) equals(name string) bool {
	if suffix, ok := strings.CutPrefix(t.text, "*"); ok && !t.hasSlash && !t.anchored && !strings.ContainsAny(suffix, globMarks) {
		return strings.HasSuffix(name, suffix)
	}
	return name == t.text || strings.TrimSuffix(name, path.Ext(name)) == t.text || t.isGlob && doublestar.MatchUnvalidated(t.text, name)
}

// patternFor returns a pattern that selects these paths.
func patternFor(paths []string) string {
	terms := make([]string, len(paths))
	for i, p := range paths {
		terms[i] = "./" + strings.Map(func(r rune) rune {
			if strings.ContainsRune(globMarks+",，、;；\n\\", r) {
				return '?'
			}
			return r
		}, p)
	}
	return strings.Join(terms, ", ")
}
