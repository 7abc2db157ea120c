package office

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxSpan bounds how many columns one cell of a table may claim. Word allows 63.
const maxSpan = 100

// table returns rows as a Markdown table whose head is the first.
func table(rows [][]string) string {
	width := 0
	for _, row := range rows {
		width = max(width, len(row))
	}
	if width == 0 {
		return ""
	}
	var text strings.Builder
	writeHead(&text, slices.Concat(rows[0], make([]string, width-len(rows[0]))))
	for _, row := range rows[1:] {
		writeRow(&text, row)
	}
	return strings.TrimSuffix(text.String(), "\n")
}

func writeHead(text *strings.Builder, cells []string) {
	writeRow(text, cells)
	text.WriteString(strings.Repeat("|-", len(cells)) + "|\n")
}

func writeRow(text *strings.Builder, cells []string) {
	for _, cell := range cells {
		text.WriteString("| ")
		cell = oneLine(cell, " <br> ")
		if strings.Contains(cell, "|") {
			cell = "`" + cell + "`"
		}
		if cell != "" {
			text.WriteString(cell)
			text.WriteByte(' ')
		}
	}
	text.WriteString("|\n")
}

// oneLine joins the lines of a text that are not blank.
func oneLine(text, separator string) string {
	if !strings.ContainsAny(text, "\r\n") {
		return strings.TrimSpace(text)
	}
	var lines []string
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		lines = append(lines, strings.TrimSpace(line))
	}
	return join(lines, separator)
}

// join joins the texts that are not blank.
func join(texts []string, separator string) string {
	isBlank := func(text string) bool { return strings.TrimSpace(text) == "" }
	return strings.Join(slices.DeleteFunc(texts, isBlank), separator)
}

func link(text, address string) string {
	if address == "" || strings.TrimSpace(text) == "" || text == address {
		return text
	}
	return "[" + text + "](" + address + ")"
}

// labelled returns a note such as "[Header: Draft]", or "" if there is no text.
func labelled(label, text string) string {
	text = oneLine(text, " ")
	if text == "" {
		return ""
	}
	return "[" + label + ": " + text + "]"
}

// A span is some text of a paragraph, and how it is to be marked.
type span struct {
	text           string
	address        string
	struck, hidden bool
	raised         bool
}

// joinSpans marks each stretch of like spans once, since editors split runs even within a word.
func joinSpans(spans []span) string {
	var all strings.Builder
	for len(spans) > 0 {
		look := spans[0]
		var stretch strings.Builder
		for len(spans) > 0 && spans[0].looksLike(look) {
			stretch.WriteString(spans[0].text)
			spans = spans[1:]
		}
		text := link(stretch.String(), look.address)
		switch {
		case strings.TrimSpace(text) == "":
		case look.hidden:
			text = labelled("Hidden", text)
		case look.struck:
			text = "~~" + text + "~~"
		case look.raised && continuesNumber(all.String(), text):
			text = "^" + text
		}
		all.WriteString(text)
	}
	return all.String()
}

func (s span) looksLike(other span) bool {
	s.text = other.text
	return s == other
}

// continuesNumber reports whether a superscript would read as part of the number before it, as the 6 of 10^6 would.
func continuesNumber(before, raised string) bool {
	last, _ := utf8.DecodeLastRuneInString(before)
	first, _ := utf8.DecodeRuneInString(raised)
	return unicode.IsDigit(last) && (unicode.IsDigit(first) || strings.ContainsRune("-−–", first))
}
