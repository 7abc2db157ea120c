package lineedit

import (
	"slices"
	"strings"
	"unicode"

	"github.com/clipperhouse/displaywidth"
)

// A line is the text being edited, split at the cursor.
type line struct {
	before, after string
	entries       []string // the history, and then the new line
	entry         int

	search   *search // not nil after Ctrl-R
	complete func(before string) (word string, choices []string)
	choices  []string // that the last key, a Tab, could not decide between
}

func newLine(prompt Prompt) *line {
	entries := append(slices.Clone(prompt.History), "")
	return &line{entries: entries, entry: len(prompt.History), complete: prompt.Complete}
}

// hint returns the items to show under the text.
func (l *line) hint() []string {
	if l.search != nil {
		return []string{l.search.String()}
	}
	return listChoices(l.choices)
}

// insert adds text at the cursor, or to what is being searched for.
func (l *line) insert(text string) {
	switch {
	case text == "":
	case l.search != nil:
		l.searchFor(l.search.query+text, l.entry)
	default:
		l.before += text
	}
}

func (l *line) text() string { return l.before + l.after }

func (l *line) press(key string) {
	l.choices = nil
	if l.search != nil && l.pressInSearch(key) {
		return
	}

	lineStart := strings.LastIndexByte(l.before, '\n') + 1
	restOfLine, _, _ := strings.Cut(l.after, "\n")
	switch key {
	case "\x7f", "\x08": // Backspace
		l.before = l.before[:len(l.before)-lastCharacter(l.before)]
	case "\x1b[3~", "\x04": // Delete
		l.after = l.after[firstCharacter(l.after):]
	case "\x1b[D", "\x02": // Left
		l.move(-lastCharacter(l.before))
	case "\x1b[C", "\x06": // Right
		l.move(firstCharacter(l.after))
	case "\x1b[1;5D", "\x1b[1;3D", "\x1bb": // a word left
		l.move(-lastWord(l.before))
	case "\x1b[1;5C", "\x1b[1;3C", "\x1bf": // a word right
		l.move(firstWord(l.after))
	case "\x1b[H", "\x1b[1~", "\x01": // Home
		l.move(lineStart - len(l.before))
	case "\x1b[F", "\x1b[4~", "\x05": // End
		l.move(len(restOfLine))
	case "\x17", "\x1b\x7f": // Ctrl-W
		l.before = l.before[:len(l.before)-lastWord(l.before)]
	case "\x15": // Ctrl-U
		l.before = l.before[:lineStart]
	case "\x0b": // Ctrl-K
		l.after = l.after[len(restOfLine):]
	case "\x1b[A", "\x10": // Up
		l.up(lineStart)
	case "\x1b[B", "\x0e": // Down
		l.down(lineStart)
	case ctrlR:
		l.search = &search{start: l.entry}
	case "\t":
		l.completeWord(lineStart)
	case "\n", "\x1b\r": // Ctrl-J, Alt-Enter
		l.before += "\n"
	default:
		if !strings.ContainsFunc(key, unicode.IsControl) {
			l.insert(key)
		}
	}
}

func (l *line) move(bytes int) {
	text := l.text()
	cursor := len(l.before) + bytes
	l.before, l.after = text[:cursor], text[cursor:]
}

// up moves to the line above or, from the first, to the entry before.
func (l *line) up(lineStart int) {
	if lineStart == 0 {
		l.recall(l.entry - 1)
		return
	}
	column := displaywidth.String(l.before[lineStart:])
	l.moveToColumn(strings.LastIndexByte(l.before[:lineStart-1], '\n')+1, column)
}

// down moves to the line below or, from the last, to the entry after.
func (l *line) down(lineStart int) {
	lineEnd := strings.IndexByte(l.after, '\n')
	if lineEnd < 0 {
		l.recall(l.entry + 1)
		return
	}
	l.moveToColumn(len(l.before)+lineEnd+1, displaywidth.String(l.before[lineStart:]))
}

// moveToColumn moves as near to a column as it can, in the line that begins at start.
func (l *line) moveToColumn(start, column int) {
	target, _, _ := strings.Cut(l.text()[start:], "\n")
	passed := displaywidth.TruncateString(target, column, "")
	l.move(start + len(passed) - len(l.before))
}

// recall switches to another entry, and keeps the edits of this one.
func (l *line) recall(entry int) {
	if entry < 0 || entry >= len(l.entries) {
		return
	}
	l.entries[l.entry] = l.text()
	l.entry = entry
	l.before, l.after = l.entries[entry], ""
}

func inWord(r rune) bool { return !unicode.IsSpace(r) }

// firstWord returns the bytes up to the end of the first word.
func firstWord(text string) int {
	rest := strings.TrimLeftFunc(text, unicode.IsSpace)
	return len(text) - len(strings.TrimLeftFunc(rest, inWord))
}

// lastWord returns the bytes from the start of the last word.
func lastWord(text string) int {
	rest := strings.TrimRightFunc(text, unicode.IsSpace)
	return len(text) - len(strings.TrimRightFunc(rest, inWord))
}
