package file

import (
	"bytes"
	"context"
	"strings"
)

// encodeAt encodes text with the line ends that the file has at an offset.
func (f *textFile) encodeAt(ctx context.Context, text string, offset int64) ([]byte, error) {
	lineEnd, err := f.lineEndAt(ctx, offset)
	if err != nil {
		return nil, err
	}
	if lineEnd != "" {
		text = strings.ReplaceAll(text, "\r\n", "\n")
		text = strings.ReplaceAll(text, "\n", lineEnd)
	}
	return f.encode(text)
}

// lineEndAt returns the first line end from offset on or, failing that, the last in the file.
// It is empty if the file has none.
func (f *textFile) lineEndAt(ctx context.Context, offset int64) (string, error) {
	if f.crOnly {
		return "\r", nil
	}
	for c, err := range f.chunks(ctx, offset) {
		if err != nil {
			return "", err
		}
		if i := bytes.IndexByte(c.text, '\n'); i >= 0 {
			return lineEndOf(c.text[:i+1]), nil
		}
	}

	// Look back twice as far each time, since the last line is seldom long.
	for distance := int64(headBytes); ; distance *= 2 {
		from := max(offset-distance, f.start())
		last, err := f.lastLineEnd(ctx, from)
		if err != nil || last != "" || from == f.start() {
			return last, err
		}
	}
}

func (f *textFile) lastLineEnd(ctx context.Context, from int64) (string, error) {
	last := ""
	for c, err := range f.chunks(ctx, from) {
		if err != nil {
			return "", err
		}
		if i := bytes.LastIndexByte(c.text, '\n'); i >= 0 {
			last = lineEndOf(c.text[:i+1])
		}
	}
	return last, nil
}

func lineEndOf(line []byte) string {
	if bytes.HasSuffix(line, crlf) {
		return "\r\n"
	}
	return "\n"
}

// ending returns the last few characters of the text, with LF line ends. The first may be garbled.
func (f *textFile) ending() (string, error) {
	const length = 16 // even, for UTF-16
	c, err := f.chunkAt(max(f.end-length, f.start()), 4*length)
	return string(withLF(c.text)), err
}
