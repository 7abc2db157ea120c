package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/document"
	"github.com/miniclaw/miniclaw/roots"
	"github.com/miniclaw/miniclaw/toolset/internal/page"
)

// maxNamedFiles bounds the list of files that did not decode.
const maxNamedFiles = 40

// maxNamedGaps bounds the documents of which a note says why they were not searched.
const maxNamedGaps = 8

// scanBuffers spares each file of a search an allocation.
var scanBuffers = sync.Pool{New: func() any { return new([chunkBytes + utf8.UTFMax]byte) }}

type searchArgs struct {
	Query string `json:"query" minLength:"1" maxLength:"1000"`
	Path  string `json:"path,omitempty"`
	patternParam
	Regex      bool `json:"regex,omitempty"`
	IgnoreCase bool `json:"ignore_case,omitempty"`
	encodingParam
	page.Request
}

type match struct {
	Path     string `json:"path"`
	Page     int    `json:"page,omitempty" description:"In a document; line counts within it"`
	Line     int    `json:"line"`
	Text     string `json:"text"`
	Encoding string `json:"encoding,omitempty" description:"What its file was read as, if encoding was given for a folder"`
}

func compareMatches(a, b match) int {
	return cmp.Or(strings.Compare(a.Path, b.Path), cmp.Compare(a.Page, b.Page), cmp.Compare(a.Line, b.Line))
}

type searchResult struct {
	Matches []match `json:"matches"`
	coverage
	BinaryFiles      int64  `json:"binary_files,omitempty" description:"Not searched"`
	SkippedDocuments int64  `json:"skipped_documents,omitempty" description:"Not searched, since neither path nor pattern names them"`
	SecretFiles      int64  `json:"secret_files,omitempty" description:"Not searched"`
	UnreadableFiles  int64  `json:"unreadable_files,omitempty"`
	UndecodableFiles int64  `json:"undecodable_files,omitempty"`
	Note             string `json:"note,omitempty"`
}

// A search is one call of search_files, shared by the goroutines of its walk.
type search struct {
	searchArgs
	names    pattern
	encoding codec
	find     finder
	inFolder bool

	found            *shortlist[match]
	undecodablePaths *shortlist[string]
	gaps             *shortlist[string] // why documents were not searched in full

	binary, documents, secret, undecodable, unreadable atomic.Int64 // files

	inDocuments atomic.Bool // some matches are

	// For a caller that wants its result whole:
	textBytes atomic.Int64            // in the matches so far
	fail      context.CancelCauseFunc // ends the walk with an error
}

func (t *handlers) search(ctx context.Context, args searchArgs) (searchResult, error) {
	s, err := newSearch(ctx, args)
	if err != nil {
		return searchResult{}, err
	}
	start, err := t.roots.Find(ctx, args.Path, roots.Read)
	if err != nil {
		return searchResult{}, err
	}
	s.inFolder = start.IsDir()

	ctx, s.fail = context.WithCancelCause(ctx)
	defer s.fail(nil)
	seen, err := walk(ctx, start, roots.WalkOptions{GitIgnore: true, SlowVisits: true, Skip: s.isPastPage}, s.visit)
	if cause := context.Cause(ctx); cause != nil {
		return searchResult{}, cause
	}
	if err != nil {
		return searchResult{}, err
	}
	if miniclaw.WantsWhole(ctx) && s.undecodable.Load() > 0 {
		return searchResult{}, errors.New(s.undecodableNote())
	}

	out := searchResult{
		coverage:         seen,
		BinaryFiles:      s.binary.Load(),
		SkippedDocuments: s.documents.Load(),
		SecretFiles:      s.secret.Load(),
		UnreadableFiles:  s.unreadable.Load(),
		UndecodableFiles: s.undecodable.Load(),
		Note:             s.note(),
	}
	out.Matches, out.Next, err = s.found.page(ctx, args.Request)
	return out, err
}

func newSearch(ctx context.Context, args searchArgs) (*search, error) {
	names, patternErr := args.parse()
	encoding, encodingErr := args.codec()
	find, queryErr := args.finder()
	if err := errors.Join(patternErr, encodingErr, queryErr); err != nil {
		return nil, err
	}
	return &search{
		searchArgs:       args,
		names:            names,
		encoding:         encoding,
		find:             find,
		found:            shortlistFor(ctx, args.Request, compareMatches),
		gaps:             &shortlist[string]{size: maxNamedGaps, compare: strings.Compare},
		undecodablePaths: &shortlist[string]{size: maxNamedFiles, compare: strings.Compare},
	}, nil
}

// isPastPage reports whether an entry sorts after a full page, and so need not be opened.
func (s *search) isPastPage(e roots.Entry) bool {
	return s.found.isFull() && !s.found.wants(match{Path: e.Path()})
}

func (s *search) visit(ctx context.Context, e roots.Entry) {
	if !e.IsFile() || !s.names.selects(e) || s.isPastPage(e) {
		return
	}
	err := s.searchFile(ctx, e)
	switch {
	case err == nil, ctx.Err() != nil, errors.Is(err, fs.ErrNotExist): // it may have been deleted meanwhile
	case errors.Is(err, errBinary):
		s.binary.Add(1)
	case errors.Is(err, roots.ErrSecret):
		s.secret.Add(1)
	case errors.Is(err, errUndecodable):
		s.undecodable.Add(1)
		s.undecodablePaths.add(e.Path())
	case miniclaw.WantsWhole(ctx):
		s.fail(fmt.Errorf("%s could not be searched: %w; give a pattern that leaves it out", e.Path(), err))
	default:
		s.unreadable.Add(1)
	}
}

// searchFile adds the matches in one file. An error says why some of it was not searched.
func (s *search) searchFile(ctx context.Context, e roots.Entry) error {
	file, err := e.Open()
	if err != nil {
		return err
	}
	defer file.Close()
	if (!s.inFolder || hasDocumentName(e.Name)) && document.Detect(file).IsDocument() {
		if s.inFolder && s.names == nil {
			s.documents.Add(1)
			return nil
		}
		return s.searchDocument(ctx, file, e.Path())
	}

	buffer := scanBuffers.Get().(*[chunkBytes + utf8.UTFMax]byte)
	defer scanBuffers.Put(buffer)

	f, err := openForCall(ctx, file, s.encoding, s.inFolder, buffer[:])
	if err != nil {
		return err
	}
	scan := scan{file: f, path: e.Path(), find: s.find, maxMatches: s.found.size, wholeLines: miniclaw.WantsWhole(ctx)}
	err = scan.run(ctx)
	s.addMatches(ctx, scan.matches, f.name)
	return err
}

// addMatches takes the matches of one file, which was read in the named encoding.
func (s *search) addMatches(ctx context.Context, matches []match, encoding string) {
	if len(matches) == 0 {
		return
	}
	if matches[0].Page > 0 {
		s.inDocuments.Store(true)
	}
	size := 0
	for i := range matches {
		size += len(matches[i].Text)
		if s.inFolder && s.encoding.legacy != nil {
			matches[i].Encoding = encoding
		}
	}
	s.found.add(matches...)

	total := s.textBytes.Add(int64(size))
	if miniclaw.WantsWhole(ctx) && s.Limit == 0 && total > int64(textRoom(ctx)) {
		s.fail(errTooLong(ctx, "the matching lines", "narrow the search, or give a limit"))
	}
}

// note warns of the matches that may be missing.
func (s *search) note() string {
	var notes []string
	hasWordClass := strings.Contains(s.Query, `\b`) || strings.Contains(s.Query, `\w`)
	beyondASCII := strings.ContainsFunc(s.Query, func(r rune) bool { return r > unicode.MaxASCII })
	if s.Regex && hasWordClass && beyondASCII {
		notes = append(notes, `\b and \w know only ASCII, so matches may be missing; `+
			`use \pL for a letter, and (^|\PL) or (\PL|$) for a word's edge.`)
	}
	if s.undecodable.Load() > 0 {
		notes = append(notes, "Only the ASCII lines of some files were searched.", s.undecodableNote())
	}
	if s.documents.Load() > 0 {
		notes = append(notes, `Documents were skipped; to search them, give pattern "*.pdf, *.docx, *.xlsx, *.pptx".`)
	}
	if s.inDocuments.Load() {
		notes = append(notes, "To read around a match in a document, give read_file its page and line.")
	}
	notes = append(notes, s.gaps.sorted()...)
	return strings.Join(notes, " ")
}

func (s *search) undecodableNote() string {
	note := undecodableNote("search_files", s.encoding, s.inFolder, s.undecodablePaths.sorted())
	if s.undecodable.Load() > maxNamedFiles {
		note += fmt.Sprintf(" These are the first %d; leave pattern out to search them all.", maxNamedFiles)
	}
	return note
}
