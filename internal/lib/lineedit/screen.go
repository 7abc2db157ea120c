package lineedit

import (
	"fmt"
	"os"
	"strings"

	"github.com/clipperhouse/displaywidth"
	"golang.org/x/term"

	"github.com/miniclaw/miniclaw/internal/lib/terminal"
)

// A screen redraws the text in place.
type screen struct {
	out    *os.File
	prompt string
	row    int // of the cursor, below the first row drawn
}

// draw shows the rows around the cursor: one that has scrolled away could not
// be redrawn.
func (s *screen) draw(before, after string) {
	width, height, err := term.GetSize(int(s.out.Fd()))
	if err != nil || width < 4 || height < 1 {
		width, height = 80, 24
	}

	rows := wrap(s.prompt+before, width)
	row := len(rows) - 1
	column := displaywidth.String(rows[row])
	rows = append(rows[:row], wrap(rows[row]+after, width)...)

	top := max(0, row+1-height)
	rows = rows[top:min(len(rows), top+height)]
	row -= top

	toCursor := "\r" + step(len(rows)-1-row, cursorUp) + step(column, cursorRight)
	fmt.Fprint(s.out, s.erase()+strings.Join(rows, "\r\n")+toCursor)
	s.row = row
}

// finish leaves the whole text for the terminal to wrap and scroll.
func (s *screen) finish(text string) {
	fmt.Fprint(s.out, s.erase()+strings.ReplaceAll(terminal.Clean(s.prompt+text+"\n"), "\n", "\r\n"))
}

func (s *screen) clear() {
	fmt.Fprint(s.out, "\x1b[H\x1b[2J")
	s.row = 0
}

// erase returns the sequence that removes what was drawn.
func (s *screen) erase() string { return "\r" + step(s.row, cursorUp) + "\x1b[J" }

// The directions of a step.
const (
	cursorUp    = 'A'
	cursorRight = 'C'
)

// step returns the sequence that moves the cursor.
func step(cells int, direction byte) string {
	if cells == 0 {
		return "" // to a terminal, 0 means 1
	}
	return fmt.Sprintf("\x1b[%d%c", cells, direction)
}

// wrap leaves the last column free, where terminals disagree about the cursor
// and a wide character would not fit.
func wrap(text string, width int) []string {
	var rows []string
	text = strings.ReplaceAll(terminal.Clean(text), "\t", "    ")
	for line := range strings.SplitSeq(text, "\n") {
		var start, end int // of the row, in bytes
		var used int       // its columns
		characters := displaywidth.StringGraphemes(line)
		for characters.Next() {
			if used+characters.Width() >= width {
				rows = append(rows, line[start:end])
				start = end
				used = 0
			}
			end += len(characters.Value())
			used += characters.Width()
		}
		rows = append(rows, line[start:])
	}
	return rows
}

// firstCharacter returns the bytes of the first character, with any accents.
func firstCharacter(text string) int {
	characters := displaywidth.StringGraphemes(text)
	if !characters.Next() {
		return 0
	}
	return len(characters.Value())
}

// lastCharacter returns the bytes of the last character, with any accents.
func lastCharacter(text string) int {
	length := 0
	characters := displaywidth.StringGraphemes(text)
	for characters.Next() {
		length = len(characters.Value())
	}
	return length
}
