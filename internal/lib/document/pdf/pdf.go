// Package pdf gives the text of a PDF file's pages.
//
// Begin at [Open]. objects.go and xref.go find the file's objects, content.go follows a page's drawing
// instructions, font.go says which characters they show, and layout.go makes lines of those.
// Only what a page needs is read, and every loop over the file's data has a limit or watches the context.
// The libraries that build without cgo either cannot be stopped within a damaged file, or are too large.
package pdf

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
)

// A File is an open PDF file.
type File struct {
	objects
	pages  []page
	fonts  map[int32]*font // by object
	hasXFA bool

	glyphs []glyph // of the last page, whose memory the next one takes over
}

// A page is a page's dictionary, with what it may inherit from the tree above it.
type page struct {
	dict, resources, box value
}

// A failure unwinds the parser, from any depth, to the method that the caller called.
type failure struct{ error }

func giveUp(format string, args ...any) { panic(failure{fmt.Errorf(format, args...)}) }

// try returns the reason for which parse gave up, if it did.
func try(parse func()) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failure:
			err = cause.error
		default:
			panic(cause)
		}
	}()
	parse()
	return nil
}

// Open finds the pages of a file. If its index is damaged, it looks for them in the whole file.
func Open(ctx context.Context, src io.ReaderAt, size int64) (*File, error) {
	f := &File{objects: objects{ctx: ctx, src: src, size: size}, fonts: map[int32]*font{}}
	err := try(func() {
		f.readIndex()
		f.findPages()
	})
	if errors.Is(err, errPassword) || err == nil && len(f.pages) > 0 {
		return f, err
	}
	err = try(func() {
		f.rebuildIndex()
		f.findPages()
	})
	if err == nil && len(f.pages) == 0 {
		err = errors.New("it is damaged (no page was found)")
	}
	if err != nil && f.isCut {
		err = errCut
	}
	return f, err
}

func (f *File) findPages() {
	f.pages = nil
	root := f.get(f.trailer, "Root")
	f.hasXFA = f.get(root, "NeedsRendering").is("true")
	f.addPages(root.entry("Pages"), page{}, map[int32]bool{}, 0)
}

func (f *File) addPages(node value, p page, seen map[int32]bool, depth int) {
	if depth > maxNesting {
		giveUp("it is nested deeper than the limit of %d", maxNesting)
	}
	if node.kind == null {
		return
	}
	p.dict = f.resolve(node)
	if own := p.dict.entry("Resources"); own.kind != null {
		p.resources = own
	}
	if own := p.dict.entry("MediaBox"); own.kind != null {
		p.box = own
	}
	kids := f.get(p.dict, "Kids")
	if kids.kind != array {
		if depth > 0 || p.dict.kind == dictionary { // a page that is missing keeps its number
			f.pages = append(f.pages, p)
		}
		return
	}
	for _, id := range []int32{node.id, p.dict.entry("Kids").id} {
		if seen[id] {
			return
		}
		seen[id] = id != 0
	}
	for _, kid := range kids.items {
		f.addPages(kid, p, seen, depth+1)
	}
}

// Len returns the number of pages.
func (f *File) Len() int { return len(f.pages) }

// Name returns "": pages have only numbers.
func (f *File) Name(int) string { return "" }

// Text returns page i, counted from 0, and says in brackets what it could not read.
// With an error it returns the text that came before it.
func (f *File) Text(ctx context.Context, i, _ int) (string, error) {
	f.startPage(ctx)
	p := newPainter(f)
	var notes []string
	err := try(func() {
		if f.pages[i].dict.kind != dictionary {
			giveUp("it is damaged (the page is missing)")
		}
		p.paintPage(f.pages[i])
		notes = p.annotations(f.pages[i])
	})
	text := p.layout.text()
	f.glyphs = p.layout.glyphs
	if err != nil {
		return text, err
	}

	lines := []string{p.warning(text), text}
	for _, note := range notes {
		if address, ok := strings.CutPrefix(note, linkLabel); !ok || !strings.Contains(text, address) {
			lines = append(lines, "["+note+"]")
		}
	}
	if f.isCut && i == len(f.pages)-1 { // later pages, or later changes to these, may be lost
		err = errCut
	}
	return strings.Trim(strings.Join(lines, "\n"), "\n"), err
}

// A scanned page may carry a few words, such as a stamp or its number.
const maxStampGlyphs = 100

// warning says what the reader of a page's text would otherwise not know to be missing.
func (p *painter) warning(text string) string {
	switch {
	case p.file.hasXFA:
		return "[This is an XFA form, whose content cannot be read. Print it to a new PDF.]"
	case p.unknown > 0 && p.known == 0:
		return "[This page's text cannot be read: its font does not say which characters it shows. It needs OCR.]"
	case p.unknown > 0:
		return fmt.Sprintf("[%s marks %d of this page's characters that its fonts do not identify.]",
			unknownMark, p.unknown)
	case text == "" && p.pictureArea > 0:
		return "[No text layer: this page is a scan or a picture. It needs OCR.]"
	case text == "" && p.hasPaths:
		return "[No text layer: this page is blank or has only drawings. Any words in them need OCR.]"
	case p.known < maxStampGlyphs && p.pictureArea > p.area/2:
		return "[Most of this page is a scan or a picture, and any words in that were not read.]"
	}
	return ""
}
