// Package lineedit reads a line, or a pasted block of them, from a terminal. It
// moves and deletes by whole characters as people see them, and knows their width.
// Begin with [New] and [Editor.Read].
//
// reeflective/readline also handles wide characters and pastes, but its read takes no
// context, so SIGTERM could not end a question in order. It is also tied to os.Stdin
// and os.Stdout, where a prompt has to go to stderr, and adds up to 1.9 MB.
package lineedit

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"github.com/miniclaw/miniclaw/internal/lib/terminal"
)

// ErrInterrupted means that the user pressed Ctrl-C.
var ErrInterrupted = errors.New("interrupted")

// An Editor reads from one terminal.
type Editor struct {
	in, out *os.File
	keys    *bufio.Reader
	arrival chan error // not nil while a goroutine is reading from keys
}

// A Prompt is what one read shows and offers.
type Prompt struct {
	Text    string
	History []string // what Up and Ctrl-R bring back, oldest first

	// Complete, if not nil, is called at Tab with the text before the cursor. It returns
	// the end of that text which is being completed, and what could stand in its place.
	Complete func(before string) (word string, choices []string)
}

// New returns an editor on a terminal's input and output.
func New(in, out *os.File) *Editor {
	terminal.EnableEscapes(out)
	return &Editor{in: in, out: out, keys: bufio.NewReader(in)}
}

// Read returns what the user enters. Its error is [io.EOF] for Ctrl-D,
// [ErrInterrupted] for Ctrl-C, or the cause of ctx if that ends first.
func (e *Editor) Read(ctx context.Context, prompt Prompt) (string, error) {
	cooked, err := term.MakeRaw(int(e.in.Fd()))
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(int(e.in.Fd()), cooked) }() // fails only if the terminal is gone
	fmt.Fprint(e.out, markPastes)
	defer fmt.Fprint(e.out, stopMarkingPastes)

	l := newLine(prompt)
	s := &screen{out: e.out, prompt: prompt.Text}
	err = e.edit(ctx, l, s)
	s.finish(l.text())
	return l.text(), err
}

// edit applies keys to the line until one of them ends it.
func (e *Editor) edit(ctx context.Context, l *line, s *screen) error {
	for {
		if e.arrival != nil || e.keys.Buffered() == 0 {
			s.draw(l.before, l.after, l.hint())
			if err := e.awaitInput(ctx); err != nil {
				return err
			}
		}

		key, pasted, err := readKey(e.keys)
		switch {
		case err != nil:
			return err
		case key == enter:
			return nil
		case key == ctrlC:
			return ErrInterrupted
		case key == ctrlD && l.text() == "":
			return io.EOF
		case key == ctrlL:
			s.clear()
		}
		l.insert(pasted)
		l.press(key)
	}
}

// awaitInput waits until there is something to read. A read from a terminal cannot
// be cancelled, so if ctx ends first, the next call takes that same read over.
func (e *Editor) awaitInput(ctx context.Context) error {
	if e.arrival == nil {
		arrival := make(chan error, 1)
		e.arrival = arrival
		go func() {
			_, err := e.keys.Peek(1)
			arrival <- err
		}()
	}

	select {
	case err := <-e.arrival:
		e.arrival = nil
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
