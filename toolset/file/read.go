package file

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/document"
	"github.com/miniclaw/miniclaw/roots"
)

// pageBytes of text, with a note, stay under the gate's cap in any script.
const pageBytes = 36_000

// textRoom returns how many bytes of text a result may hold.
func textRoom(ctx context.Context) int {
	if miniclaw.WantsWhole(ctx) {
		return utf8.UTFMax * miniclaw.ResultLimit(ctx) // the gate counts the characters
	}
	return pageBytes
}

func errTooLong(ctx context.Context, what, fix string) error {
	return fmt.Errorf("%s would not fit in one result of %d characters; %s", what, miniclaw.ResultLimit(ctx), fix)
}

type readArgs struct {
	Path string `json:"path" minLength:"1"`
	encodingParam
	Page   int   `json:"page,omitempty" description:"Page, slide or sheet to start at; line and offset count within it" minimum:"1" listed:"false"`
	Line   int   `json:"line,omitempty" minimum:"1"`
	Offset int64 `json:"offset,omitempty" description:"Byte to start at, as the part before gave it" minimum:"0" listed:"false"`
}

func (t *handlers) read(ctx context.Context, args readArgs) (miniclaw.Result, error) {
	if args.Line > 1 && args.Offset > 0 {
		return miniclaw.Result{}, errors.New("give line or offset, not both")
	}
	c, err := args.codec()
	if err != nil {
		return miniclaw.Result{}, err
	}
	p, err := t.roots.Find(ctx, args.Path, roots.Read)
	if err != nil {
		return miniclaw.Result{}, err
	}

	file, err := openPath(p)
	if errors.Is(err, fs.ErrNotExist) {
		err = t.explainMissing(ctx, err, p.Name())
	}
	if err != nil {
		return miniclaw.Result{}, err
	}
	defer file.Close()

	switch format := document.Detect(file); {
	case format.IsImage():
		return readImage(file, format, p.String())
	case format.IsDocument():
		result, err := t.readDocument(ctx, file, args)
		if err != nil {
			return miniclaw.Result{}, fmt.Errorf("%s: %w", p, err)
		}
		return result, nil
	case args.Page > 1:
		return miniclaw.Result{}, fmt.Errorf("%s has no pages; give line or offset", p)
	}
	f, err := openText(file, c, nil)
	if err != nil {
		return miniclaw.Result{}, err
	}
	return args.readFrom(ctx, f, p.String())
}

// readFrom returns the part of f that args ask for. Name is for messages.
func (args readArgs) readFrom(ctx context.Context, f *textFile, name string) (miniclaw.Result, error) {
	size := f.source.Size()
	offset := args.Offset
	if offset > size {
		return miniclaw.Result{}, fmt.Errorf("offset %d is past the end: %s has %d bytes", offset, name, size)
	}
	if args.Line > 1 {
		var err error
		offset, err = f.startOfLine(ctx, args.Line)
		if err != nil {
			return miniclaw.Result{}, err
		}
	}
	whole := miniclaw.WantsWhole(ctx)
	if whole && f.end-offset > int64(textRoom(ctx)) {
		return miniclaw.Result{}, errTooLong(ctx, name, "find what you need with search_files")
	}

	text, next, err := f.part(ctx, offset, textRoom(ctx))
	if errors.Is(err, errUndecodable) && args.Offset > 0 {
		err = fmt.Errorf("%w; or else offset %d lies inside a character", f.explain(err, name, size), offset)
	}
	switch {
	case err != nil:
		return miniclaw.Result{}, f.explain(err, name, size)
	case next < f.end && whole:
		return miniclaw.Result{}, errTooLong(ctx, name, "find what you need with search_files")
	case next < f.end:
		return miniclaw.Result{Text: string(text) + f.continuation(args.Path, next), Partial: true}, nil
	case len(text) == 0 && !whole:
		return miniclaw.Result{Text: fmt.Sprintf("[No text here: the file has %d bytes.]", size)}, nil
	}
	return miniclaw.Result{Text: string(text)}, nil
}

func openPath(p roots.Path) (roots.File, error) {
	file, info, err := p.Open()
	if err != nil {
		return nil, err
	}
	return struct {
		source
		io.Closer
	}{io.NewSectionReader(file, 0, info.Size()), file}, nil
}

// part returns up to room bytes of text from offset, with LF line ends, and the
// offset that follows. It ends with a whole line where it can.
func (f *textFile) part(ctx context.Context, offset int64, room int) (text []byte, next int64, err error) {
	offset = max(offset, f.start())
	start, err := f.skipSecret(ctx, offset)
	if err != nil {
		return nil, 0, err
	}
	c, err := f.chunkAt(start, room+maxSecretBytes)
	if err != nil {
		return nil, 0, err
	}
	if len(c.text) > room {
		c = c.first(endOfPart(ctx, c.text, room))
	}
	if err := f.check(c.text); err != nil {
		return nil, 0, err
	}

	text = withLF(c.text)
	if start > offset {
		text = slices.Concat([]byte(miniclaw.Masked), text)
	}
	return text, c.end, nil
}

// endOfPart chooses where to cut a text that is longer than room.
func endOfPart(ctx context.Context, text []byte, room int) int {
	cut := bytes.LastIndexByte(text[:room], '\n') + 1
	if cut < room/2 {
		cut = room
	}
	if safe := safeCut(ctx, text, cut, backward); safe > 0 {
		return safe
	}
	return safeCut(ctx, text, cut, forward) // the part is one long secret
}

// skipSecret returns offset or, if that lies inside a secret, the offset after the secret.
func (f *textFile) skipSecret(ctx context.Context, offset int64) (int64, error) {
	if offset == f.start() {
		return offset, nil
	}
	from := max(offset-2*maxSecretBytes, f.start())
	src, err := f.bytesAt(from, int(offset-from))
	if err != nil {
		return 0, err
	}
	before, _ := f.decode(src, math.MaxInt)
	before = bytes.Clone(before)

	after, err := f.chunkAt(offset, maxSecretBytes)
	if err != nil {
		return 0, err
	}
	if len(after.text) == 0 || !utf8.RuneStart(after.text[0]) { // part reports that
		return offset, nil
	}
	cut := safeCut(ctx, append(before, after.text...), len(before), forward)
	return after.offsetOf(cut - len(before)), nil
}

// startOfLine returns the offset of a line, counted from 1.
func (f *textFile) startOfLine(ctx context.Context, line int) (int64, error) {
	current := 1
	for c, err := range f.chunks(ctx, f.start()) {
		if err != nil {
			return 0, err
		}
		if n := bytes.Count(c.text, lf); current+n < line {
			current += n
			continue
		}
		i := 0
		for ; current < line; current++ {
			i += bytes.IndexByte(c.text[i:], '\n') + 1
		}
		return c.offsetOf(i), nil
	}
	return 0, fmt.Errorf("there is no line %d: the file ends at line %d", line, current)
}

// continuation returns the note that says how to read on from next.
func (f *textFile) continuation(path string, next int64) string {
	encoding := ""
	if f.isFromCaller() {
		encoding = fmt.Sprintf(", encoding %q", f.name)
	}
	return fmt.Sprintf("\n[Cut at byte %d of %d. To go on, call read_file with path %q%s and offset %d.]",
		next, f.source.Size(), path, encoding, next)
}
