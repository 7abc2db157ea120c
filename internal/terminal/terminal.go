// Package terminal shows users' and models' text on a terminal as text.
package terminal

import (
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"

	"github.com/clipperhouse/displaywidth"
	"golang.org/x/term"
)

// Clean spells out the characters that could steer a terminal or reorder what
// it shows. Line ends and tabs stay.
func Clean(text string) string {
	text = strings.ToValidUTF8(strings.ReplaceAll(text, "\r\n", "\n"), "\uFFFD")
	if !strings.ContainsFunc(text, steers) {
		return text
	}
	var cleaned strings.Builder
	for _, r := range text {
		if steers(r) {
			cleaned.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			cleaned.WriteRune(r)
		}
	}
	return cleaned.String()
}

func steers(r rune) bool {
	return unicode.IsControl(r) && r != '\n' && r != '\t' || '\u202a' <= r && r <= '\u202e' || '\u2066' <= r && r <= '\u2069'
}

// Line is Clean for text that has to stay on one line.
func Line(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(Clean(text), "\n", " ↵ "), "\t", " ")
}

// Is reports whether a reader or writer is a terminal.
func Is(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Width returns the columns of the terminal w, or 0 if it is none.
func Width(w io.Writer) int {
	file, ok := w.(*os.File)
	if !ok {
		return 0
	}
	width, _, _ := term.GetSize(int(file.Fd())) // 0 on an error
	return width
}

// Table returns rows as aligned columns, counting wide characters as two. If
// width is not 0, the widest columns are cut so that each line fits.
func Table(rows [][]string, width int) string {
	const gap, narrowest = 2, 12
	var widths []int
	cells := make([][]string, len(rows))
	for i, row := range rows {
		for column, cell := range row {
			cells[i] = append(cells[i], Line(cell))
			if column == len(widths) {
				widths = append(widths, 0)
			}
			widths[column] = max(widths[column], displaywidth.String(cells[i][column]))
		}
	}
	for width > 0 && len(widths) > 0 {
		total, widest := gap*(len(widths)-1), 0
		for column, w := range widths {
			if total += w; w > widths[widest] {
				widest = column
			}
		}
		if total <= width || widths[widest] <= narrowest {
			break
		}
		widths[widest]--
	}
	var table strings.Builder
	for _, row := range cells {
		var line strings.Builder
		for column, cell := range row {
			cell = displaywidth.TruncateString(cell, widths[column], "…")
			line.WriteString(cell + strings.Repeat(" ", widths[column]-displaywidth.String(cell)+gap))
		}
		table.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
	return table.String()
}
