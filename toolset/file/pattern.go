package file

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/miniclaw/miniclaw/internal/lib/fold"
	"github.com/miniclaw/miniclaw/roots"
)

const (
	globMarks      = "*?[]{}"
	termSeparators = ",，、;；\n"

	// These bound the work of matching one name.
	maxAlternatives = 1000 // that the braces of one term stand for
	maxBrackets     = 16   // pairs in one term, of either kind
)

// A pattern selects the files that match one of its terms; with none, all files.
type pattern []term

type term struct {
	typed    string
	text     string   // folded
	globs    []string // the ways to read it as a glob, if it has any of the marks
	hasSlash bool
	anchored bool // it began with ./ and so does not match at any depth
}

func (p patternParam) parse() (pattern, error) {
	var terms pattern
	for _, typed := range splitTerms(p.Pattern) {
		t, err := parseTerm(strings.TrimSpace(typed))
		if err != nil {
			return nil, err
		}
		if t.text != "" {
			terms = append(terms, t)
		}
	}
	return terms, nil
}

// splitTerms cuts a pattern at the separators that are not inside braces.
func splitTerms(text string) []string {
	var terms []string
	start, depth := 0, 0
	for i, r := range text {
		switch {
		case r == '{':
			depth++
		case r == '}':
			depth--
		case r == '\n', depth <= 0 && strings.ContainsRune(termSeparators, r):
			terms = append(terms, text[start:i])
			start = i + len(string(r))
		}
	}
	return append(terms, text[start:])
}

func parseTerm(typed string) (term, error) {
	text := folded(typed)
	if strings.Contains(text, `\]`) { // escaped brackets, and not a Windows path
		text = strings.NewReplacer(`\[`, "[", `\]`, "]").Replace(text)
	}
	text = strings.ReplaceAll(text, `\`, "/")
	text, anchored := strings.CutPrefix(text, "./")
	if !anchored {
		text = strings.TrimPrefix(text, "**/")
	}

	t := term{typed: typed, text: text, hasSlash: strings.Contains(text, "/"), anchored: anchored}
	if !strings.ContainsAny(text, globMarks) {
		return t, nil
	}
	if isTooComplex(text) {
		return term{}, fmt.Errorf("pattern %q has too many brackets and alternatives; split it into simpler ones", typed)
	}
	if !doublestar.ValidatePattern(text) {
		return term{}, fmt.Errorf("pattern %q is not a glob; close each [ and {", typed)
	}
	t.globs = readings(text)
	return t, nil
}

func isTooComplex(glob string) bool {
	if strings.Count(glob, "]")+strings.Count(glob, "}") > maxBrackets {
		return true
	}
	alternatives := 1
	for group := range strings.SplitSeq(glob, "{") {
		alternatives *= strings.Count(group, ",") + 1
		if alternatives > maxAlternatives {
			return true
		}
	}
	return false
}

var (
	escapeBrackets = strings.NewReplacer("[", `\[`, "]", `\]`)
	escapeBraces   = strings.NewReplacer("{", `\{`, "}", `\}`)
)

// readings returns a glob, and also the globs in which its first few brackets stand for
// themselves, as they do in app/[locale]/*.[jt]sx and {{project}}/*.py.
func readings(glob string) []string {
	globs := []string{glob}
	for i, r := range glob {
		if r != ']' && r != '}' {
			continue
		}
		literal := escapeBrackets.Replace(glob[:i+1])
		rest := glob[i+1:]
		for _, reading := range []string{literal + rest, escapeBraces.Replace(literal) + rest} {
			if doublestar.ValidatePattern(reading) && !slices.Contains(globs, reading) {
				globs = append(globs, reading)
			}
		}
	}
	return globs
}

// folded returns a name as patterns compare it: by how it looks, in any letter case.
func folded(name string) string { return fold.Appearance(strings.ToLower(name)) }

func (p pattern) selects(e roots.Entry) bool {
	if p == nil {
		return true
	}
	name := folded(e.Name)
	return slices.ContainsFunc(p, func(t term) bool { return t.matches(e, name) })
}

// matches reports whether the term selects an entry, whose folded name is given.
func (t term) matches(e roots.Entry, name string) bool {
	if t.anchored {
		return t.matchesWhole(folded(e.Path()))
	}
	if !t.hasSlash {
		return t.matchesName(name)
	}

	// The term may begin at any depth.
	rest := folded(e.Path())
	for !t.matchesWhole(rest) {
		var more bool
		_, rest, more = strings.Cut(rest, "/")
		if !more {
			return false
		}
	}
	return true
}

// matchesName is matchesWhole with a fast path for the usual *.ext.
func (t term) matchesName(name string) bool {
	suffix, ok := strings.CutPrefix(t.text, "*")
	if ok && !strings.ContainsAny(suffix, globMarks) {
		return strings.HasSuffix(name, suffix)
	}
	return t.matchesWhole(name)
}

// matchesWhole also lets "CF504E" stand for CF504E.cpp.
func (t term) matchesWhole(name string) bool {
	if name == t.text || strings.TrimSuffix(name, path.Ext(name)) == t.text {
		return true
	}
	return slices.ContainsFunc(t.globs, func(glob string) bool { return doublestar.MatchUnvalidated(glob, name) })
}

// patternFor returns a pattern that selects these paths.
func patternFor(paths []string) string {
	withoutMarks := func(r rune) rune {
		if strings.ContainsRune(globMarks+termSeparators+`\`, r) {
			return '?'
		}
		return r
	}
	terms := make([]string, len(paths))
	for i, p := range paths {
		terms[i] = "./" + strings.Map(withoutMarks, p)
	}
	return strings.Join(terms, ", ")
}
