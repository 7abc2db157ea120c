package markdown

import (
	"iter"
	"strings"
)

// Punctuation that stays with the character before it, and with the one after it.
const (
	closingMarks = ",.;:!?)]}%，。、；：！？）】》〉」』”’…ー％"
	openingMarks = "([{（【《〈「『“‘"
)

// Wrap breaks the lines of plain text between words, so that they fit width. A width below 1 leaves it as it is.
func Wrap(text string, width int) string {
	if width < 1 {
		return text
	}
	var rows []string
	for line := range strings.SplitSeq(text, "\n") {
		for _, row := range wrap(styled(line, 0), width, false) {
			rows = append(rows, row.String())
		}
	}
	return strings.Join(rows, "\n")
}

// wrap breaks text into rows, between words and between wide characters. A word that is
// wider than a row gets a row of its own, for the terminal to break, unless breakWords is set.
func wrap(text run, width int, breakWords bool) []run {
	var rows []run
	var row run
	used := 0
	endRow := func() {
		if breakWords {
			rows = append(rows, split(row.trimEnd(), width)...)
		} else {
			rows = append(rows, row.trimEnd())
		}
		row = nil
		used = 0
	}

	for word := range words(text) {
		if word[0].text == "\n" {
			endRow()
			continue
		}
		if used > 0 && used+word.trimEnd().width() > width {
			endRow()
		}
		row = append(row, word...)
		used += word.width()
	}
	endRow()
	return rows
}

// words yields the pieces of text that are not to be broken, each with the spaces after it.
func words(text run) iter.Seq[run] {
	return func(yield func(run) bool) {
		start := 0
		for end := 1; end <= len(text); end++ {
			if end < len(text) && !canBreak(text[end-1], text[end]) {
				continue
			}
			if !yield(text[start:end]) {
				return
			}
			start = end
		}
	}
}

func canBreak(before, after character) bool {
	switch {
	case before.text == "\n" || after.text == "\n":
		return true
	case after.text == " ":
		return false
	case before.text == " ":
		return true
	case before.width < 2 && after.width < 2:
		return false
	}
	return !strings.Contains(closingMarks, after.text) && !strings.Contains(openingMarks, before.text)
}

// split breaks text wherever a row is full.
func split(text run, width int) []run {
	var rows []run
	start, used := 0, 0
	for i, c := range text {
		if used > 0 && used+int(c.width) > width {
			rows = append(rows, text[start:i])
			start, used = i, 0
		}
		used += int(c.width)
	}
	return append(rows, text[start:])
}
