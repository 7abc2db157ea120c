package file

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/roots"
)

// pageBytes of text, with a note, stay under the gate's cap in any script.
const pageBytes = 36_000

type readArgs struct {
	Path string `json:"path" minLength:"1"`
	encodingParam
	Line   int   `json:"line,omitempty" description:"Line to start at" minimum:"1"`
	Offset int64 `json:"offset,omitempty" description:"Byte to start at, as the part before gave it" minimum:"0"`
}

func (t *toolset) read(ctx context.Context, args readArgs) (none miniclaw.Result, err error) {
	if args.Line > 1 && args.Offset > 0 {
		return none, errors.New("give line or offset, not both")
	}
	c, err := args.codec()
	if err != nil {
		return none, err
	}
	p, err := t.roots.Resolve(ctx, args.Path, roots.Read)
	if err != nil {
		return none, err
	}
	f, err := openText(p, c)
	if errors.Is(err, fs.ErrNotExist) {
		return none, fmt.Errorf("%w; call list_files with pattern %q to look for it in every folder", err, p.Name())
	}
	if err != nil {
		return none, err
	}
	defer f.Close()
	if args.Offset > f.size {
		return none, fmt.Errorf("offset %d is past the end: %s has %d bytes", args.Offset, p, f.size)
	}
	if args.Line > 1 {
		if args.Offset, err = f.startOf(ctx, args.Line); err != nil {
			return none, err
		}
	}
	text, next, err := f.part(ctx, args.Offset, pageBytes)
	switch {
	case errors.Is(err, errUndecodable) && args.Offset > 0:
		return none, fmt.Errorf("%w; or else offset %d lies inside a character", f.explain(err, p.String(), f.size), args.Offset)
	case err != nil:
		return none, f.explain(err, p.String(), f.size)
	case next < f.size:
		return miniclaw.Result{Text: string(text) + f.continuation(args.Path, next), Partial: true}, nil
	case len(text) == 0:
		return miniclaw.Result{Text: fmt.Sprintf("[No text here: the file has %d bytes.]", f.size)}, nil
	}
	return miniclaw.Result{Text: string(text)}, nil
}

// A textFile is read in parts, so that its size does not matter.
type textFile struct {
	*os.File
	codec
	size   int64
	buffer []byte
}

func openText(p roots.Path, c codec) (*textFile, error) {
	f, info, err := p.Open()
	if err != nil {
		return nil, err
	}
	var head [3]byte
	n, _ := f.ReadAt(head[:], 0) // the next read reports any error
	return &textFile{File: f, codec: c.given(head[:n]), size: info.Size()}, nil
}

// source returns enough bytes from offset to decode room bytes of text.
func (f *textFile) source(offset int64, room int) ([]byte, error) {
	want := int(min(max(f.size-offset, 0), int64(2*room+8))) // ASCII in UTF-16 is the widest
	if cap(f.buffer) < want {
		f.buffer = make([]byte, want)
	}
	n, err := f.ReadAt(f.buffer[:want], offset)
	if errors.Is(err, io.EOF) { // it has shrunk
		f.size, err = offset+int64(n), nil
	}
	return f.buffer[:n], err
}

// part returns up to room bytes of text from offset, ending with a whole line
// where it can, and the offset that follows.
func (f *textFile) part(ctx context.Context, offset int64, room int) (text []byte, next int64, err error) {
	offset = max(offset, int64(f.bom))
	src, err := f.source(offset, room+longestSecret)
	if err != nil {
		return nil, 0, err
	}
	text, used := f.decode(src, room+longestSecret)
	if len(text) > room {
		cut := bytes.LastIndexByte(text[:room], '\n') + 1
		if cut < room/2 {
			cut = room
		}
		text, used = f.decode(src, clearOfSecrets(ctx, text, cut, -1))
	}
	return withLF(text), offset + int64(used), f.check(text)
}

// startOf returns the offset of a line.
func (f *textFile) startOf(ctx context.Context, line int) (int64, error) {
	const room = 256 << 10
	at := 1
	for offset := int64(f.bom); offset < f.size && ctx.Err() == nil; {
		src, err := f.source(offset, room)
		if err != nil {
			return 0, err
		}
		text, used := f.decode(src, room)
		if n := bytes.Count(text, []byte("\n")); at+n < line {
			at, offset = at+n, offset+int64(used)
			continue
		}
		end := 0
		for ; at < line; at++ {
			end += bytes.IndexByte(text[end:], '\n') + 1
		}
		_, used = f.decode(src, end)
		return offset + int64(used), nil
	}
	return 0, fmt.Errorf("there is no line %d: the file ends at line %d", line, at)
}

func (f *textFile) continuation(path string, next int64) string {
	encoding := ""
	if f.legacy != nil && f.bom == 0 {
		encoding = fmt.Sprintf(", encoding %q", f.name)
	}
	return fmt.Sprintf("\n[Cut at byte %d of %d. To go on, call read_file with path %q%s and offset %d.]", next, f.size, path, encoding, next)
}
