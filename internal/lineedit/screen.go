package lineedit

import (
	"fmt"
	"os"
	"strings"

	"github.com/clipperhouse/displaywidth"
	"golang.org/x/term"

	"github.com/miniclaw/miniclaw/internal/terminal"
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
	row, column := len(rows)-1, displaywidth.String(rows[len(rows)-1])
	rows = append(rows[:row], wrap(rows[row]+after, width)...)
	top := max(0, row+1-height)
	rows, row = rows[top:min(len(rows), top+height)], row-top
	fmt.Fprint(s.out, s.erase()+strings.Join(rows, "\r\n")+"\r"+step(len(rows)-1-row, 'A')+step(column, 'C'))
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

func (s *screen) erase() string { return "\r" + step(s.row, 'A') + "\x1b[J" }

func step(cells int, direction byte) string {
	if cells == 0 {
		return "" // to a terminal, 0 means 1
	}
	return fmt.Sprintf("\x1b[%d%c", cells, direction)
}

// wrap leaves the last column free, where terminals disagree about the cursor
// and a wide character would not fit.
func wrap(text string, width int) (rows []string) {
	for line := range strings.SplitSeq(strings.ReplaceAll(terminal.Clean(text), "\t", "    "), "\n") {
		start, end, used := 0, 0, 0
		for characters := displaywidth.StringGraphemes(line); characters.Next(); {
			if used+characters.Width() >= width {
				rows, start, used = append(rows, line[start:end]), end, 0
			}
			end, used = end+len(characters.Value()), used+characters.Width()
		}
		rows = append(rows, line[start:])
	}
	return rows
}

// firstCharacter and lastCharacter return a length in bytes, with any accents.
func firstCharacter(text string) int {
	if characters := displaywidth.StringGraphemes(text); characters.Next() {
		return len(characters.Value())
	}
	return 0
}

func lastCharacter(text string) (length int) {
	for characters := displaywidth.StringGraphemes(text); characters.Next(); {
		length = len(characters.Value())
	}
	return length
}
