package lineedit

import (
	"fmt"
	"os"
	"strings"

	"github.com/clipperhouse/displaywidth"

	"github.com/miniclaw/miniclaw/internal/lib/terminal"
)

// A screen redraws the text in place.
type screen struct {
	out    *os.File
	prompt string
	above  []string // the rows that are drawn, up to the cursor
}

// draw shows the rows around the cursor: one that has scrolled away could not
// be redrawn.
func (s *screen) draw(before, after string, hint []string) {
	width, height := terminal.Size(s.out)
	rows := wrap(s.prompt+before, width)
	row := len(rows) - 1
	beforeCursor := rows[row]
	column := displaywidth.String(beforeCursor)
	after += fillRows(hint, width)
	rows = append(rows[:row], wrap(rows[row]+after, width)...)

	top := max(0, row+1-height)
	rows = rows[top:min(len(rows), top+height)]
	row -= top

	toCursor := "\r" + step(len(rows)-1-row, cursorUp) + step(column, cursorRight)
	fmt.Fprint(s.out, s.erase()+strings.Join(rows, "\r\n")+toCursor)
	s.above = append(rows[:row], beforeCursor)
}

// fillRows puts as many items in each row as fit. Each row begins with a line end.
func fillRows(items []string, width int) string {
	text := ""
	used := width
	for _, item := range items {
		separator := "  "
		used += len(separator) + displaywidth.String(item)
		if used >= width {
			separator = "\n"
			used = displaywidth.String(item)
		}
		text += separator + item
	}
	return text
}

// finish leaves the whole text for the terminal to wrap and scroll.
func (s *screen) finish(text string) {
	fmt.Fprint(s.out, s.erase()+strings.ReplaceAll(terminal.Clean(s.prompt+text+"\n"), "\n", "\r\n"))
}

func (s *screen) clear() {
	fmt.Fprint(s.out, "\x1b[H\x1b[2J")
	s.above = nil
}

// erase returns the sequence that removes what was drawn. If the window has
// become narrower since, the terminal has broken each row that no longer fits.
func (s *screen) erase() string {
	width, _ := terminal.Size(s.out)
	rows := 0
	for _, row := range s.above {
		rows += 1 + max(displaywidth.String(row)-1, 0)/width
	}
	return step(max(rows-1, 0), cursorUp) + terminal.EraseBelow
}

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
