package file

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/miniclaw/miniclaw"
)

const (
	overlapBytes = 8 << 10 // between the pieces of a line that is longer than a chunk; more than any query
	excerptBytes = 300
)

// A scan searches one file, a chunk at a time.
type scan struct {
	file       *textFile
	path       string
	page       int // of a document
	find       finder
	maxMatches int
	wholeLines bool // no line may be shortened

	undecodable bool // so far
	matches     []match
}

// A window is the text of one step of a scan. In a line that is longer than a chunk,
// the text reaches past what is searched, so that an excerpt can be cut clear of secrets.
type window struct {
	text     []byte
	from, to int // of what is searched
	line     int // of the text's start
}

// run collects the matches. An error says why some of the file was not searched.
func (s *scan) run(ctx context.Context) error {
	w := window{line: 1}
	offset := s.file.start()
	for offset < s.file.end && len(s.matches) < s.maxMatches && ctx.Err() == nil {
		c, err := s.chunkAt(ctx, offset)
		if err != nil {
			return err
		}
		w.text = c.text
		lastLineEnd := bytes.LastIndexByte(c.text, '\n')

		switch {
		case c.end >= s.file.end:
			w.to = len(c.text)
			s.collect(ctx, w)
			offset = c.end
		case lastLineEnd >= 0:
			w.to = lastLineEnd + 1
			s.collect(ctx, w)
			offset = c.offsetOf(w.to)
			w = window{line: w.line + bytes.Count(c.text, lf)}
		default: // a piece of a long line
			w.to = runeStart(c.text, len(c.text)-maxSecretBytes)
			s.collect(ctx, w)
			resume := runeStart(c.text, w.to-overlapBytes)
			keep := runeStart(c.text, resume-maxSecretBytes)
			offset = c.offsetOf(keep)
			w.from = resume - keep
		}
	}
	if s.undecodable {
		return errUndecodable
	}
	return nil
}

// chunkAt returns the next text to search. If lines must be whole, that is at least one line.
func (s *scan) chunkAt(ctx context.Context, offset int64) (chunk, error) {
	for room := chunkBytes; room <= max(chunkBytes, 2*miniclaw.ResultLimit(ctx)); room *= 2 {
		c, err := s.file.chunkAt(offset, room)
		if err != nil {
			return chunk{}, err
		}
		err = s.file.check(c.text)
		if errors.Is(err, errBinary) {
			return chunk{}, err
		}
		s.undecodable = s.undecodable || err != nil
		if !s.wholeLines || c.end >= s.file.end || bytes.Contains(c.text, lf) {
			return c, nil
		}
	}
	return chunk{}, fmt.Errorf("the line at byte %d is too long for one result", offset)
}

// collect adds the lines of a window that match.
func (s *scan) collect(ctx context.Context, w window) {
	line := w.line
	for start := w.from; start < w.to && len(s.matches) < s.maxMatches; line++ {
		at := s.find(ctx, w.text[start:w.to])
		if at < 0 {
			return
		}
		at += start
		from, to := lineAround(w.text, at)
		line += bytes.Count(w.text[start:at], lf)
		s.add(ctx, line, bytes.TrimSuffix(w.text[from:to], cr), at-from)
		start = to + 1
	}
}

// add records a line that has a match at an offset.
func (s *scan) add(ctx context.Context, number int, line []byte, at int) {
	if len(s.matches) > 0 && s.matches[len(s.matches)-1].Line == number {
		return // an earlier piece of this long line matched too
	}
	if s.undecodable && bytes.ContainsFunc(line, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return // if it decodes, that is by chance, and to the wrong text
	}

	m := match{Path: s.path, Page: s.page, Line: number}
	if s.wholeLines || len(line) <= excerptBytes {
		m.Text = string(line)
	} else {
		m.Text = excerpt(ctx, line, at)
	}
	s.matches = append(s.matches, m)
}

// excerpt returns the part of a long line around an offset.
func excerpt(ctx context.Context, line []byte, at int) string {
	from := max(at-excerptBytes/3, 0)
	to := min(from+excerptBytes, len(line))
	from = safeCut(ctx, line, from, backward)
	to = safeCut(ctx, line, to, forward)

	text := string(line[from:to])
	if from > 0 {
		text = "..." + text
	}
	if to < len(line) {
		text += "..."
	}
	return text
}
