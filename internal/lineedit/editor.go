// Package lineedit reads a line, or a pasted block of them, from a terminal. It
// moves and deletes by whole characters as people see them, and knows their width.
package lineedit

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/term"
)

// ErrInterrupted means that the user pressed Ctrl-C.
var ErrInterrupted = errors.New("interrupted")

// An Editor reads from one terminal.
type Editor struct {
	History []string // what the up arrow brings back, oldest first

	in, out *os.File
	keys    *bufio.Reader
}

// New returns an editor on a terminal's input and output.
func New(in, out *os.File) *Editor {
	enableEscapes(out)
	return &Editor{in: in, out: out, keys: bufio.NewReader(in)}
}

// Read returns what the user enters, [io.EOF] for Ctrl-D or [ErrInterrupted].
func (e *Editor) Read(prompt string) (string, error) {
	cooked, err := term.MakeRaw(int(e.in.Fd()))
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(int(e.in.Fd()), cooked) }() // fails only if the terminal is gone
	fmt.Fprint(e.out, markPastes)
	defer fmt.Fprint(e.out, stopMarkingPastes)

	l := &line{entries: append(slices.Clone(e.History), ""), entry: len(e.History)}
	s := &screen{out: e.out, prompt: prompt}
	for {
		if e.keys.Buffered() == 0 {
			s.draw(l.before, l.after)
		}
		key, pasted, err := readKey(e.keys)
		switch {
		case key == "\x03":
			err = ErrInterrupted
		case key == "\x04" && l.text() == "":
			err = io.EOF
		}
		if err != nil || key == "\r" {
			s.finish(l.text())
			return l.text(), err
		}
		if key == "\x0c" {
			s.clear()
		}
		l.before += pasted
		l.press(key)
	}
}

// A line is the text being edited, split at the cursor.
type line struct {
	before, after string
	entries       []string // the history, and then the new line
	entry         int
}

func (l *line) text() string { return l.before + l.after }

func (l *line) press(key string) {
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
		l.move(len(l.after) - len(strings.TrimLeftFunc(strings.TrimLeftFunc(l.after, unicode.IsSpace), inWord)))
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
		l.recall(l.entry - 1)
	case "\x1b[B", "\x0e": // Down
		l.recall(l.entry + 1)
	case "\n", "\x1b\r": // Ctrl-J, Alt-Enter
		l.before += "\n"
	default:
		if key == "\t" || !strings.ContainsFunc(key, unicode.IsControl) {
			l.before += key
		}
	}
}

func (l *line) move(bytes int) {
	text, cursor := l.text(), len(l.before)+bytes
	l.before, l.after = text[:cursor], text[cursor:]
}

func (l *line) recall(entry int) {
	if entry >= 0 && entry < len(l.entries) {
		l.entries[l.entry] = l.text()
		l.entry, l.before, l.after = entry, l.entries[entry], ""
	}
}

func inWord(r rune) bool { return !unicode.IsSpace(r) }

func lastWord(text string) int {
	return len(text) - len(strings.TrimRightFunc(strings.TrimRightFunc(text, unicode.IsSpace), inWord))
}
