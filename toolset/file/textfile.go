package file

import (
	"bytes"
	"context"
	"errors"
	"io"
	"iter"
)

const (
	headBytes  = 64 << 10  // of a file, from which its line ends are told
	chunkBytes = 256 << 10 // of text, in one step through a file
	maxPadding = 1 << 20   // NULs at the end of a file that still counts as text
)

var crlf, lf, cr = []byte("\r\n"), []byte("\n"), []byte("\r")

// A source is a file's bytes.
type source interface {
	io.ReaderAt
	Size() int64
}

// A textFile decodes a file a chunk at a time, so that its size does not matter.
// Every tool that reads or changes text goes through it.
type textFile struct {
	codec
	source source
	end    int64 // of the text, which is before any NULs that pad the file
	crOnly bool  // its lines end in CR alone, as on old Macs

	buffer   []byte // the bytes read last
	bufferAt int64
}

// openText reads src in the encoding c, unless it has a byte order mark. It may use buffer, which can be nil.
func openText(src source, c codec, buffer []byte) (*textFile, error) {
	f := &textFile{source: src, end: src.Size(), buffer: buffer[:0]}
	head, err := f.bytesAt(0, c.sourceBytes(headBytes))
	if err != nil {
		return nil, err
	}
	f.codec = c.forFile(head)
	if err := f.dropPadding(); err != nil {
		return nil, err
	}

	first, err := f.chunkAt(f.start(), headBytes)
	if err != nil {
		return nil, err
	}
	// In a file that has LFs, a CR alone is more likely to redraw a progress bar.
	f.crOnly = bytes.Contains(first.text, cr) && !bytes.Contains(first.text, lf)
	return f, nil
}

// openForCall is openText for a tool that takes a file or a folder. Among the files
// of a folder, c is only for those that are not valid UTF-8.
func openForCall(ctx context.Context, src source, c codec, inFolder bool, buffer []byte) (*textFile, error) {
	if !inFolder || c.legacy == nil {
		return openText(src, c, buffer)
	}
	f, err := openText(src, plainUTF8, buffer)
	if err != nil || f.bom > 0 {
		return f, err
	}
	err = f.validate(ctx)
	if errors.Is(err, errUndecodable) || errors.Is(err, errBinary) { // UTF-16 has NULs
		return openText(src, c, buffer)
	}
	return f, err
}

// start returns the offset of the text.
func (f *textFile) start() int64 { return int64(f.bom) }

// dropPadding moves the end before the NULs that some editors and judges leave after the text.
func (f *textFile) dropPadding() error {
	last, err := f.bytesAt(max(f.end-1, 0), 1)
	if err != nil || len(last) == 0 || last[0] != 0 {
		return err
	}
	from := max(f.end-maxPadding, 0)
	tail, err := f.bytesAt(from, maxPadding)
	if err != nil {
		return err
	}
	text := bytes.TrimRight(tail, "\x00")
	if len(text) == 0 {
		return nil
	}
	end := from + int64(len(text))
	if f.isUTF16 { // the last character may have a zero half
		end += end % 2
	}
	f.end = min(end, f.end)
	return nil
}

// bytesAt returns n bytes from offset, or fewer at the end. They are valid until the next call.
func (f *textFile) bytesAt(offset int64, n int) ([]byte, error) {
	n = int(min(int64(n), max(f.end-offset, 0)))
	skip := offset - f.bufferAt
	if skip >= 0 && skip+int64(n) <= int64(len(f.buffer)) {
		return f.buffer[skip:][:n], nil
	}

	if cap(f.buffer) < n {
		f.buffer = make([]byte, n)
	}
	n, err := f.source.ReadAt(f.buffer[:n], offset)
	f.buffer = f.buffer[:n]
	f.bufferAt = offset
	if errors.Is(err, io.EOF) { // it has shrunk
		f.end = min(f.end, offset+int64(n))
		return f.buffer, nil
	}
	return f.buffer, err
}

// A chunk is some of a file's text, in which every line ends in LF or CRLF.
// It is valid until the file is read again.
type chunk struct {
	text       []byte
	start, end int64 // in the file

	codec  codec
	source []byte // from start
}

// chunkAt returns up to room bytes of text from offset. It parts neither a character nor a CRLF.
func (f *textFile) chunkAt(offset int64, room int) (chunk, error) {
	src, err := f.bytesAt(offset, f.sourceBytes(room))
	if err != nil {
		return chunk{}, err
	}
	text, used := f.decode(src, room)
	c := chunk{text: text, start: offset, end: offset + int64(used), codec: f.codec, source: src}
	if c.end < f.end && len(text) > 1 && bytes.HasSuffix(text, cr) {
		c = c.first(len(text) - 1)
	}
	if f.crOnly {
		replaceLoneCRs(c.text)
	}
	return c, nil
}

// chunks yields the text from offset on. It stops after an error.
func (f *textFile) chunks(ctx context.Context, offset int64) iter.Seq2[chunk, error] {
	return func(yield func(chunk, error) bool) {
		for offset < f.end {
			c, err := f.chunkAt(offset, chunkBytes)
			if err == nil {
				err = ctx.Err()
			}
			if !yield(c, err) || err != nil {
				return
			}
			offset = c.end
		}
	}
}

// validate reads the whole file, and fails if it is not text.
func (f *textFile) validate(ctx context.Context) error {
	for c, err := range f.chunks(ctx, f.start()) {
		if err != nil {
			return err
		}
		if err := f.check(c.text); err != nil {
			return err
		}
	}
	return nil
}

// offsetOf returns where in the file the text's byte i comes from.
func (c chunk) offsetOf(i int) int64 {
	if c.codec.legacy == nil {
		return c.start + int64(i)
	}
	_, used := c.codec.decode(c.source, i)
	return c.start + int64(used)
}

// first returns the chunk's first n bytes.
func (c chunk) first(n int) chunk {
	c.end = c.offsetOf(n)
	c.text = c.text[:n]
	return c
}

// replaceLoneCRs turns each CR that no LF follows into LF, in place.
func replaceLoneCRs(text []byte) {
	for i, b := range text {
		if b == '\r' && !bytes.HasPrefix(text[i:], crlf) {
			text[i] = '\n'
		}
	}
}

// withLF returns text with LF in place of each CRLF.
func withLF(text []byte) []byte {
	if !bytes.Contains(text, cr) {
		return text
	}
	return bytes.ReplaceAll(text, crlf, lf)
}
