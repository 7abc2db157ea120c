package file

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/transform"

	"github.com/miniclaw/miniclaw/roots"
)

const (
	chunkBytes   = 256 << 10
	overlapBytes = 8 << 10 // between the chunks of a longer line; more than any query
	excerptBytes = 300
)

var chunks = sync.Pool{New: func() any { return new([chunkBytes]byte) }}

// A scan searches one file, a chunk at a time.
type scan struct {
	codec
	find    finder
	most    int
	line    int // of the chunk's start
	matches []match
}

func (s *scan) file(ctx context.Context, e roots.Entry) (problem error) {
	f, err := e.Open()
	if err != nil {
		return err
	}
	defer f.Close()
	buffer := chunks.Get().(*[chunkBytes]byte)
	defer chunks.Put(buffer)

	var r io.Reader = f
	n, done, err := fill(r, buffer[:], 0)
	s.codec, s.line = s.given(buffer[:n]), 1
	start := s.bom
	if s.legacy != nil && err == nil {
		r = transform.NewReader(io.MultiReader(bytes.NewReader(bytes.Clone(buffer[start:n])), f), s.legacy.NewDecoder())
		n, done, err = fill(r, buffer[:], 0)
		start = 0
	}
	for err == nil {
		end, next := n, n
		if !done {
			end = bytes.LastIndexByte(buffer[:n], '\n') + 1
			if next = end; end == 0 {
				end, next = runeStart(buffer[:n], n-1), runeStart(buffer[:n], n-overlapBytes)
			}
		}
		if problem = cmp.Or(s.check(buffer[start:end]), problem); errors.Is(problem, errBinary) {
			return problem
		}
		s.lines(ctx, e, buffer[start:end], problem != nil)
		if done || len(s.matches) >= s.most || ctx.Err() != nil {
			break
		}
		s.line += bytes.Count(buffer[start:next], []byte("\n"))
		n, done, err = fill(r, buffer[:], copy(buffer[:], buffer[next:n]))
		start = 0
	}
	return cmp.Or(err, problem)
}

// fill reads until buffer, of which n bytes are in use, is full or r ends.
func fill(r io.Reader, buffer []byte, n int) (filled int, done bool, err error) {
	for n < len(buffer) && err == nil {
		var more int
		more, err = r.Read(buffer[n:])
		n += more
	}
	if errors.Is(err, io.EOF) {
		return n, true, nil
	}
	return n, false, err
}

// lines collects the matches in text. In a file that does not decode, a line
// beyond ASCII may do so by chance, to the wrong text, and is left out.
func (s *scan) lines(ctx context.Context, e roots.Entry, text []byte, onlyASCII bool) {
	for line := s.line; len(text) > 0 && len(s.matches) < s.most; line++ {
		at := s.find(text)
		if at < 0 {
			return
		}
		from, to := lineAround(text, at)
		line += bytes.Count(text[:from], []byte("\n"))
		seen := s.matches != nil && s.matches[len(s.matches)-1].Line == line // a long line spans chunks
		garbled := onlyASCII && bytes.ContainsFunc(text[from:to], func(r rune) bool { return r >= utf8.RuneSelf })
		if !seen && !garbled {
			s.matches = append(s.matches, match{e.Path(), line, excerpt(ctx, text[from:to], at-from)})
		}
		text = text[min(to+1, len(text)):]
	}
}

// excerpt returns a line or, of a long one, the part around an offset.
func excerpt(ctx context.Context, line []byte, at int) string {
	line = bytes.TrimSuffix(line, []byte("\r"))
	if len(line) <= excerptBytes {
		return string(line)
	}
	from := clearOfSecrets(ctx, line, max(at-excerptBytes/3, 0), -1)
	to := clearOfSecrets(ctx, line, min(from+excerptBytes, len(line)), 1)
	text := string(line[from:to])
	if from > 0 {
		text = "..." + text
	}
	if to < len(line) {
		text += "..."
	}
	return text
}
