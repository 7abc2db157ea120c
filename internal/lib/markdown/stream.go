// Package markdown lays Markdown out for a terminal while it is still arriving.
// Begin with [NewStream], or [Render] for a whole text.
//
// goldmark parses what is inside a block. The blocks themselves are found here, a
// line at a time, because a printed row cannot be taken back: a parser of whole
// documents lets a later line change an earlier one, and drops what it has no
// place for. As in a chat window, a line break stays one, and HTML stays text.
package markdown

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Options say how text is laid out.
type Options struct {
	Width func() int          // the terminal's columns; it is asked again for each block
	Plain bool                // write no colours or other styles
	Faint bool                // write all of the text faintly
	Mask  func(string) string // if not nil, hides secrets in each line
}

// A Stream turns pieces of Markdown into rows for a terminal. The rows depend only
// on the text, and not on where it was split. Control characters are spelled out.
type Stream struct {
	layout  layout
	partial []byte // the line that has not ended yet
}

// NewStream returns a stream at the start of a text.
func NewStream(options Options) *Stream {
	if options.Mask == nil {
		options.Mask = func(text string) string { return text }
	}
	return &Stream{layout: layout{Options: options}}
}

// Render returns the rows of a whole text.
func Render(text string, options Options) []string {
	s := NewStream(options)
	rows := s.Add(text)
	return append(rows, s.End()...)
}

// Add takes the next piece, and returns the rows that are now final. A line of code
// or a long address is one row however wide it is, so that it can be copied.
func (s *Stream) Add(piece string) []string {
	for line := range strings.Lines(piece) {
		s.partial = append(s.partial, line...)
		if strings.HasSuffix(line, "\n") {
			s.layout.addLine(string(s.partial))
			s.partial = s.partial[:0]
		}
	}
	return s.layout.takeRows()
}

// End returns the last rows.
func (s *Stream) End() []string {
	return s.layout.end(string(s.partial))
}

// draftBytes is how much of an unfinished block, and of its last line, a draft shows.
// It fills a screen, and keeps a draft's cost from growing with the block.
const draftBytes = 6 << 10

// Draft returns the rows that are not final, as they would look if the text ended
// here. Each fits the width. Of a very long block, it returns only the end.
func (s *Stream) Draft() []string {
	draft := s.layout
	draft.isDraft = true
	draft.containers = slices.Clone(draft.containers)
	draft.lines = slices.Clone(lastLines(draft.lines))

	start := max(0, len(s.partial)-draftBytes)
	for start > 0 && start < len(s.partial) && !utf8.RuneStart(s.partial[start]) {
		start++
	}
	return draft.end(string(s.partial[start:]))
}

// lastLines returns as many of the last lines as fit in a draft.
func lastLines(lines []string) []string {
	size := 0
	for i, line := range slices.Backward(lines) {
		size += len(line)
		if size > draftBytes {
			return lines[i+1:]
		}
	}
	return lines
}
