package file

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"
	"unicode"

	"github.com/miniclaw/miniclaw/internal/page"
	"github.com/miniclaw/miniclaw/roots"
)

// mostNamed bounds the list of files that did not decode.
const mostNamed = 40

type searchArgs struct {
	Query string `json:"query" description:"Text to find within a line" minLength:"1" maxLength:"1000"`
	Path  string `json:"path,omitempty" description:"A folder or a file; leave out for the first folder allowed"`
	patternParam
	Regex      bool `json:"regex,omitempty" description:"Read query as a regular expression (RE2)"`
	IgnoreCase bool `json:"ignore_case,omitempty"`
	encodingParam
	page.Request
}

type match struct {
	Path string `json:"path"`
	Line int    `json:"line"`
	Text string `json:"text"`
}

type searchResult struct {
	Matches []match `json:"matches"`
	coverage
	BinaryFiles      int64  `json:"binary_files,omitempty" description:"Not searched"`
	SecretFiles      int64  `json:"secret_files,omitempty" description:"Not searched"`
	UnreadableFiles  int64  `json:"unreadable_files,omitempty"`
	UndecodableFiles int64  `json:"undecodable_files,omitempty"`
	Note             string `json:"note,omitempty"`
}

func (t *toolset) search(ctx context.Context, args searchArgs) (out searchResult, err error) {
	names, patternErr := args.parse()
	c, codecErr := args.codec()
	find, queryErr := args.finder()
	if err := errors.Join(patternErr, codecErr, queryErr); err != nil {
		return out, err
	}
	found := firstsFor(args.Request, func(a, b match) int { return cmp.Or(strings.Compare(a.Path, b.Path), a.Line-b.Line) })
	undecodable := &firsts[string]{keep: mostNamed, compare: strings.Compare}
	var binaryFiles, secretFiles, unreadableFiles, undecodableFiles atomic.Int64
	// Once the page is full, whatever sorts after it need not be opened.
	tooLate := func(e roots.Entry) bool { return found.last.Load() != nil && !found.wants(match{Path: e.Path()}) }

	_, out.coverage, err = t.walk(ctx, args.Path, roots.WalkOptions{GitIgnore: true, Skip: tooLate}, func(ctx context.Context, e roots.Entry) {
		if !e.IsFile() || !names.selects(e) || tooLate(e) {
			return
		}
		s := scan{codec: c, find: find, most: found.keep}
		switch err := s.file(ctx, e); {
		case err == nil:
		case errors.Is(err, errBinary):
			binaryFiles.Add(1)
		case errors.Is(err, roots.ErrSecret):
			secretFiles.Add(1)
		case errors.Is(err, errUndecodable):
			undecodableFiles.Add(1)
			undecodable.add(e.Path())
		default:
			unreadableFiles.Add(1)
		}
		if s.matches != nil {
			found.add(s.matches...)
		}
	})
	if err != nil {
		return out, err
	}
	out.BinaryFiles, out.SecretFiles = binaryFiles.Load(), secretFiles.Load()
	out.UnreadableFiles, out.UndecodableFiles = unreadableFiles.Load(), undecodableFiles.Load()
	if out.UndecodableFiles > 0 {
		out.Note = "Only the ASCII lines of some files were searched. " + undecodableNote("search_files", c, undecodable.sorted())
	}
	if out.UndecodableFiles > mostNamed {
		out.Note += fmt.Sprintf(" These are the first %d; leave pattern out to search them all in that encoding.", mostNamed)
	}
	if args.Regex && args.hasWordClassBesideNonASCII() {
		out.Note = strings.TrimSpace(`\b and \w know only ASCII, so matches may be missing; use \pL for a letter, and (^|\PL) or (\PL|$) for a word's edge. ` + out.Note)
	}
	out.Matches, out.Next, err = found.page(ctx, args.Request)
	return out, err
}

func (args searchArgs) hasWordClassBesideNonASCII() bool {
	return (strings.Contains(args.Query, `\b`) || strings.Contains(args.Query, `\w`)) &&
		strings.ContainsFunc(args.Query, func(r rune) bool { return r > unicode.MaxASCII })
}

// A finder returns the offset of the first match in some lines, or -1.
type finder func(lines []byte) int

func (args searchArgs) finder() (finder, error) {
	if strings.ContainsAny(args.Query, "\r\n") {
		return nil, errors.New("query must be one line; search for the most telling one")
	}
	expression := args.Query
	switch {
	case !args.Regex && (!args.IgnoreCase || strings.ToLower(expression) == strings.ToUpper(expression)):
		return literalFinder([]byte(args.Query)), nil
	case !args.Regex:
		expression = regexp.QuoteMeta(expression)
	}
	if args.IgnoreCase {
		expression = "(?i)" + expression
	}
	re, err := regexp.Compile(expression)
	if err != nil {
		return nil, fmt.Errorf("%w; fix query, or leave regex out to find it as it is", err)
	}
	prefix, _ := re.LiteralPrefix()
	candidate := literalFinder([]byte(prefix))
	var lower []byte // rules out most lines far faster than the expression can
	if !args.Regex {
		lower = bytes.ToLower([]byte(args.Query))
	}
	return func(lines []byte) int {
		for start := 0; start < len(lines); {
			i := candidate(lines[start:])
			if i < 0 {
				break
			}
			from, to := lineAround(lines, start+i)
			line := bytes.TrimSuffix(lines[from:to], []byte("\r"))
			if start = to + 1; lower != nil && !bytes.Contains(bytes.ToLower(line), lower) {
				continue
			}
			if at := re.FindIndex(line); at != nil {
				return from + at[0]
			}
		}
		return -1
	}, nil
}

// literalFinder scans for the part of query from its rarest byte on, because
// bytes.Index is fastest when the first byte is rare.
func literalFinder(query []byte) finder {
	const commonFirst = " etrnisaocldpu\tmf_hg.,()b=v;y\"xw-/k0:1{}"
	rarity := func(c byte) int {
		if i := strings.IndexByte(commonFirst, c); i >= 0 {
			return i
		}
		if c >= 0xc0 { // starts many characters of one script
			return 0
		}
		return len(commonFirst)
	}
	skip := 0
	for i := range max(len(query)-2, 0) {
		if rarity(query[i]) > rarity(query[skip]) {
			skip = i
		}
	}
	return func(lines []byte) int {
		for start := 0; start+len(query) <= len(lines); start++ {
			i := bytes.Index(lines[start+skip:], query[skip:])
			if i < 0 {
				break
			}
			if start += i; bytes.HasPrefix(lines[start:], query) {
				return start
			}
		}
		return -1
	}
}

func lineAround(text []byte, at int) (from, to int) {
	from, to = bytes.LastIndexByte(text[:at], '\n')+1, len(text)
	if i := bytes.IndexByte(text[at:], '\n'); i >= 0 {
		to = at + i
	}
	return from, to
}
