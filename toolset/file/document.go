package file

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/document"
	"github.com/miniclaw/miniclaw/internal/lib/picture"
)

const (
	maxNamedSheets = 30 // that a note lists
	secretMargin   = 2 * maxSecretBytes
)

func readImage(src source, format document.Format, name string) (miniclaw.Result, error) {
	data, mimeType, err := picture.Fit(io.NewSectionReader(src, 0, src.Size()), string(format), document.MaxImageBytes)
	if err != nil {
		return miniclaw.Result{}, fmt.Errorf("%s: %w", name, err)
	}
	text := fmt.Sprintf("[%s is an image: %s, %s.]", name, format, readableSize(src.Size()))
	if int64(len(data)) < src.Size() {
		text += "\n[It is shown scaled down, so small details may be lost.]"
	}
	return miniclaw.Result{Text: text, Images: []miniclaw.Image{{MIMEType: mimeType, Data: data}}}, nil
}

// readDocument returns a document's text from the page that args ask for. Their line or offset counts within it.
func (t *handlers) readDocument(ctx context.Context, src source, args readArgs) (miniclaw.Result, error) {
	d, err := document.Open(ctx, src)
	if err != nil {
		return miniclaw.Result{}, err
	}
	first := max(args.Page, 1)
	page, offset, err := t.firstPage(ctx, d, src, args)
	if err != nil {
		return miniclaw.Result{}, err
	}

	// Within a page, the text reaches past both ends of the part, so that the cuts can be moved clear of secrets.
	from := max(offset-secretMargin, 0)
	text := []byte(page[from:min(offset+textRoom(ctx)+secretMargin, len(page))])
	starts := []int{-from} // in text, of each page from the first on
	offset -= from
	end := offset + textRoom(ctx)

	n := first + 1
	for ; n <= d.Len() && len(text) <= end; n++ {
		page, err := d.Page(ctx, n, end+secretMargin-len(text))
		if err != nil {
			return miniclaw.Result{}, err
		}
		starts = append(starts, len(text))
		text = append(text, page...)
	}
	starts = append(starts, len(text))

	part, next, err := textInMemory(text).part(ctx, int64(offset), textRoom(ctx))
	switch {
	case errors.Is(err, errUndecodable):
		return miniclaw.Result{}, fmt.Errorf("offset %d lies inside a character", args.Offset)
	case err != nil:
		return miniclaw.Result{}, err
	case int(next) == len(text) && n > d.Len():
		return miniclaw.Result{Text: string(part), Partial: len(document.Gaps(string(part))) > 0}, nil
	case miniclaw.WantsWhole(ctx):
		return miniclaw.Result{}, errTooLong(ctx, "its text", "find what you need with search_files")
	}
	after, _ := slices.BinarySearch(starts, int(next)+1)
	note := documentContinuation(d, args.Path, first+after-1, int(next)-starts[after-1])
	return miniclaw.Result{Text: string(part) + note, Partial: true}, nil
}

// firstPage returns enough of the page that args name for one part, and where in it the part starts.
func (t *handlers) firstPage(
	ctx context.Context, d *document.Document, src source, args readArgs,
) (page string, offset int, err error) {
	n := max(args.Page, 1)
	offset = int(min(args.Offset, 2*document.MaxPageBytes))
	enough := offset + textRoom(ctx) + secretMargin
	if args.Line > 1 {
		enough = document.MaxPageBytes
	}
	page, err = t.longPage.read(ctx, d, src, n, enough)
	switch {
	case err != nil:
		return "", 0, err
	case offset >= len(page):
		return "", 0, fmt.Errorf("offset %d is past the end of page %d, which has %d bytes", args.Offset, n, len(page))
	}

	for line := 1; line < args.Line; line++ {
		offset += strings.IndexByte(page[offset:], '\n') + 1 // a page ends in one
		if offset == len(page) {
			return "", 0, fmt.Errorf("page %d ends at line %d; line counts from the start of page", n, line)
		}
	}
	return page, offset, nil
}

func textInMemory(text []byte) *textFile {
	return &textFile{codec: plainUTF8, source: bytes.NewReader(text), end: int64(len(text))}
}

// documentContinuation returns the note that says how to read on from an offset in page n.
func documentContinuation(d *document.Document, path string, n, offset int) string {
	var sheets []string
	for later := n + 1; later <= min(d.Len(), n+maxNamedSheets) && d.Name(later) != ""; later++ {
		sheets = append(sheets, fmt.Sprintf(" Page %d is the sheet %q.", later, d.Name(later)))
	}
	return fmt.Sprintf("\n[Cut in page %d of %d. To go on, call read_file with path %q, page %d and offset %d.%s]",
		n, d.Len(), path, n, offset, strings.Join(sheets, ""))
}

// hasDocumentName reports whether a file is called like a document. That spares a search from opening the others twice.
func hasDocumentName(name string) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".pdf", ".docx", ".docm", ".xlsx", ".xlsm", ".pptx", ".pptm", ".doc", ".xls", ".ppt":
		return true
	}
	return false
}

// searchDocument adds the matches in a document. Whatever it cannot search becomes one of the search's gaps.
func (s *search) searchDocument(ctx context.Context, src source, name string) error {
	d, err := document.Open(ctx, src)
	if err != nil {
		return s.addGap(ctx, name, err)
	}
	var gapPages []int
	for n, room := 1, s.found.size; n <= d.Len() && room > 0; n++ {
		page, err := d.Page(ctx, n, math.MaxInt)
		if err != nil {
			return s.addGap(ctx, name, err)
		}
		scan := scan{
			file: textInMemory([]byte(page)), path: name, page: n,
			find: s.find, maxMatches: room, wholeLines: miniclaw.WantsWhole(ctx),
		}
		if err := scan.run(ctx); err != nil {
			return err
		}
		s.addMatches(ctx, scan.matches, "")
		room -= len(scan.matches)
		if len(document.Gaps(page)) > 0 {
			gapPages = append(gapPages, n)
		}
	}
	if len(gapPages) > 0 {
		return s.addGap(ctx, name, fmt.Errorf("%d of its pages, first page %d, have a scan or something else that cannot be read",
			len(gapPages), gapPages[0]))
	}
	return nil
}

// addGap notes why a document was not searched in full. For a caller that wants its result whole it is an error.
func (s *search) addGap(ctx context.Context, name string, reason error) error {
	if miniclaw.WantsWhole(ctx) || ctx.Err() != nil {
		return reason
	}
	s.unreadable.Add(1)
	s.gaps.add(fmt.Sprintf("%s was not searched in full: %v.", name, reason))
	return nil
}
