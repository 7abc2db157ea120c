package terminal

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
)

// EraseBelow clears the cursor's row and all under it. It takes two steps because tmux,
// asked to clear from the top left corner, first copies the screen to its history.
const EraseBelow = "\r\x1b[C\x1b[J\r\x1b[K"

const (
	hideCursor = "\x1b[?25l"
	showCursor = "\x1b[?25h"
	wrapOff    = "\x1b[?7l"
	wrapOn     = "\x1b[?7h"
)

// A Live prints rows, and under them a draft that each update replaces.
//
// The cursor waits at the draft's start. Wherever a resize moves the rows, erasing
// from there removes the whole draft and nothing else.
type Live struct {
	out   io.Writer
	draft string // as it is on the screen
}

// NewLive returns a Live on a terminal whose cursor is at the start of a row.
func NewLive(out io.Writer) *Live {
	EnableEscapes(out)
	return &Live{out: out}
}

// Update prints final for good, and then as much of the end of draft as fits on
// the screen. With no draft, it leaves the terminal ready for other output.
func (l *Live) Update(final, draft []string) error {
	_, height := Size(l.out)
	draft = draft[max(0, len(draft)-max(height-2, 1)):]
	shown := strings.Join(draft, "\n")
	if len(final) == 0 && shown == l.draft {
		return nil
	}

	var frame strings.Builder
	if l.draft != "" {
		frame.WriteString(EraseBelow)
	}
	for _, row := range final {
		frame.WriteString(row + "\n")
	}
	switch {
	case shown != "":
		frame.WriteString(hideCursor + wrapOff + shown + wrapOn + "\r")
		if len(draft) > 1 {
			fmt.Fprintf(&frame, "\x1b[%dA", len(draft)-1)
		}
	case l.draft != "":
		frame.WriteString(showCursor)
	}
	l.draft = shown
	_, err := io.WriteString(l.out, frame.String())
	return err
}

// Size returns the columns and rows of the terminal w, or 80 and 24 if it does not tell.
func Size(w io.Writer) (width, height int) {
	if file, ok := w.(*os.File); ok {
		width, height, _ = term.GetSize(int(file.Fd())) // 0 on an error
	}
	if width < 4 || height < 1 {
		return 80, 24
	}
	return width, height
}
