package markdown

import (
	"strings"

	"github.com/clipperhouse/displaywidth"

	"github.com/miniclaw/miniclaw/internal/lib/terminal"
)

// A style is a set of the looks below.
type style uint8

const (
	bold style = 1 << iota
	faint
	italic
	underlined
	struck
	accent
	code
)

// styleCodes are what a terminal calls each look, in their order. The colours are of the user's own theme.
var styleCodes = [...]string{"1", "2", "3", "4", "9", "35", "36"}

// escape returns the sequence that switches from any style to s.
func (s style) escape() string {
	codes := "0"
	for i, code := range styleCodes {
		if s&(1<<i) != 0 {
			codes += ";" + code
		}
	}
	return "\x1b[" + codes + "m"
}

// A character is one as people see it, with any accents.
type character struct {
	text  string
	width uint8
	look  style
}

// A run is text that is safe to print.
type run []character

// styled is the only way from a string to a run, and spells out control characters.
func styled(text string, look style) run {
	var r run
	characters := displaywidth.StringGraphemes(terminal.Clean(text))
	for characters.Next() {
		r = append(r, character{characters.Value(), uint8(characters.Width()), look})
	}
	return r
}

func (r run) width() int {
	width := 0
	for _, c := range r {
		width += int(c.width)
	}
	return width
}

func (r run) trimEnd() run {
	for len(r) > 0 && r[len(r)-1].text == " " {
		r = r[:len(r)-1]
	}
	return r
}

func (r run) String() string {
	var text strings.Builder
	for _, c := range r {
		text.WriteString(c.text)
	}
	return text.String()
}

// paint returns a row with the escapes for its styles. None of them lasts beyond it.
func (o Options) paint(row run) string {
	if o.Plain {
		return row.String()
	}

	var text strings.Builder
	var current style
	for _, c := range row {
		if o.Faint {
			c.look = c.look&^(bold|accent|code) | faint
		}
		if c.look != current {
			current = c.look
			text.WriteString(current.escape())
		}
		text.WriteString(c.text)
	}
	if current != 0 {
		text.WriteString(style(0).escape())
	}
	return text.String()
}
