// Package document gives PDF, Word, Excel and PowerPoint files as text, and recognises images.
//
// Begin at [Detect]. [Text] reads a whole document, and [Open] one page at a time.
package document

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/miniclaw/miniclaw/internal/lib/document/office"
	"github.com/miniclaw/miniclaw/internal/lib/document/pdf"
)

const (
	// MaxPageBytes is the most text that one page gives. Only a sheet comes near it.
	MaxPageBytes = 64 << 20

	maxFileBytes = 512 << 20
	maxPages     = 20_000
	maxTime      = 20 * time.Second // to open a document, or to read one page
)

var errTooSlow = fmt.Errorf("reading it takes more than the limit of %v", maxTime)

// pages is what the reader of each format provides. It counts from 0.
type pages interface {
	Len() int
	Name(i int) string
	Text(ctx context.Context, i, enough int) (string, error)
}

// A Document is an open file. Its pages are a PDF's pages, a workbook's sheets or a presentation's slides.
// A Word file is one page, because its layout is not stored. A Document is for one goroutine at a time.
type Document struct {
	pages pages
	unit  string
}

// Open opens a file whose format [Format.IsDocument]. Its errors are worded to follow the file's name and a colon.
func Open(ctx context.Context, src Source) (*Document, error) {
	if src.Size() > maxFileBytes {
		return nil, fmt.Errorf("it is larger than the limit of %d MB for a document", maxFileBytes>>20)
	}
	d := new(Document)
	err := guarded(ctx, func(ctx context.Context) (err error) {
		switch Detect(src) {
		case PDF:
			d.unit = "Page"
			d.pages, err = pdf.Open(ctx, src, src.Size())
		case DOCX:
			d.pages, err = office.OpenWord(ctx, src, src.Size())
		case XLSX:
			d.unit = "Sheet"
			d.pages, err = office.OpenWorkbook(ctx, src, src.Size())
		case PPTX:
			d.unit = "Slide"
			d.pages, err = office.OpenPresentation(ctx, src, src.Size())
		case OLE:
			err = explainOLE(src)
		default:
			err = errors.New("it is not a PDF, DOCX, XLSX or PPTX file")
		}
		return err
	})
	switch {
	case err != nil:
		return nil, err
	case d.Len() == 0:
		return nil, errors.New("it has no pages")
	case d.Len() > maxPages:
		return nil, fmt.Errorf("it has more than the limit of %d pages", maxPages)
	}
	return d, nil
}

// Len returns the number of pages, which is at least 1.
func (d *Document) Len() int { return d.pages.Len() }

// Name returns the name of page n, counted from 1. Only sheets have one.
func (d *Document) Name(n int) string { return printable(d.pages.Name(n - 1)) }

// Page returns page n, counted from 1, as text or Markdown under a line such as "[Page 3 of 22]".
// What could not be read, such as a scan, is said in brackets in its place.
//
// To save time, Page may stop once it has more than enough bytes. The text is then the start of the whole one.
func (d *Document) Page(ctx context.Context, n, enough int) (string, error) {
	if n < 1 || n > d.Len() {
		return "", fmt.Errorf("there is no page %d: the last is %d", n, d.Len())
	}
	var text string
	err := guarded(ctx, func(ctx context.Context) (err error) {
		text, err = d.pages.Text(ctx, n-1, min(enough, MaxPageBytes))
		return err
	})
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	if err != nil && d.Len() == 1 && text == "" {
		return "", err
	}

	text = strings.Trim(printable(text), "\n")
	switch {
	case err != nil && text == "":
		text = fmt.Sprintf("[Not read: %v.]", err)
	case err != nil:
		text += fmt.Sprintf("\n[The rest was not read: %v.]", err)
	case len(text) > MaxPageBytes:
		text += fmt.Sprintf("\n[Anything further is left out: the limit is %d MB of text.]", MaxPageBytes>>20)
	case text == "":
		text = noText
	}
	return d.heading(n) + text + "\n", nil
}

func (d *Document) heading(n int) string {
	switch {
	case d.unit == "":
		return ""
	case d.Name(n) == "":
		return fmt.Sprintf("[%s %d of %d]\n", d.unit, n, d.Len())
	}
	return fmt.Sprintf("[%s %d of %d: %s]\n", d.unit, n, d.Len(), d.Name(n))
}

// Text returns the pages of a document in one text. It stops once it has more than enough bytes,
// so a text that is longer than that may not be whole.
func Text(ctx context.Context, src Source, enough int) (string, error) {
	d, err := Open(ctx, src)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	for n := 1; n <= d.Len() && text.Len() <= enough; n++ {
		page, err := d.Page(ctx, n, enough-text.Len())
		if err != nil {
			return "", err
		}
		text.WriteString(page)
	}
	return text.String(), nil
}

// guarded runs a parser within the time limit, and turns its panic into an error.
func guarded(ctx context.Context, parse func(context.Context) error) (err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, maxTime, errTooSlow)
	defer cancel()
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("it is damaged (%v)", cause)
		}
	}()
	err = parse(ctx)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil { // it may quote the file
		return errors.New(printable(err.Error()))
	}
	return nil
}

// printable makes text valid UTF-8 without the control characters that a terminal would obey.
// It never shortens text, whose length tells whether it is whole.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case !unicode.IsControl(r) || r == '\n' || r == '\t':
			return r
		case r < utf8.RuneSelf:
			return ' '
		}
		return utf8.RuneError
	}, text)
}

// explainOLE says why a file in Office's old container cannot be read.
func explainOLE(src Source) error {
	// The names of the container's streams are in UTF-16, in a directory near one of its ends.
	const reach = 1 << 20
	encrypted := []byte(strings.Join(strings.Split("EncryptedPackage", ""), "\x00"))
	for _, from := range []int64{0, max(src.Size()-reach, 0)} {
		data, err := io.ReadAll(io.NewSectionReader(src, from, reach))
		if err != nil {
			return err
		}
		if bytes.Contains(data, encrypted) {
			return errors.New("it is locked with a password; save a copy without one")
		}
	}
	return errors.New("it is in an old binary Office format such as .doc, .xls or .ppt, which cannot be read; " +
		"save it as DOCX, XLSX, PPTX or PDF")
}
