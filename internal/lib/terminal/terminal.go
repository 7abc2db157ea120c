// Package terminal shows users' and models' text on a terminal as text. Begin
// with [Clean], which makes any text safe to print; [Table] and [Object] lay it out.
package terminal

import (
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/term"
)

// Clean spells out the characters that could steer a terminal or reorder what
// it shows. Line ends and tabs stay.
func Clean(text string) string {
	text = strings.ToValidUTF8(strings.ReplaceAll(text, "\r\n", "\n"), "\uFFFD")
	if !strings.ContainsFunc(text, isControl) {
		return text
	}

	var cleaned strings.Builder
	for _, r := range text {
		if isControl(r) {
			cleaned.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			cleaned.WriteRune(r)
		}
	}
	return cleaned.String()
}

// isControl reports whether r is a control character, or one that overrides the direction of text.
func isControl(r rune) bool {
	if r == '\n' || r == '\t' {
		return false
	}
	overridesDirection := ('\u202a' <= r && r <= '\u202e') || ('\u2066' <= r && r <= '\u2069')
	return unicode.IsControl(r) || overridesDirection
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
