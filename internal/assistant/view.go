package assistant

import (
	"io"
	"os"
	"strings"

	"github.com/clipperhouse/displaywidth"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/agent"
	"github.com/miniclaw/miniclaw/internal/lib/markdown"
	"github.com/miniclaw/miniclaw/internal/lib/terminal"
)

// A view shows one exchange as it happens. Its methods are called with the session's screen locked.
type view interface {
	// show presents an event. An error ends the exchange.
	show(event agent.Event) error
	// clear takes anything passing off the screen, so that a question or a note can be written.
	clear()
	// end shows what is left. Cause is why the exchange fell short of an answer, or nil.
	end(cause error) error
}

// canDraw reports whether w is a terminal that can move its cursor.
func canDraw(w io.Writer) bool { return terminal.Is(w) && os.Getenv("TERM") != "dumb" }

func hasStyles(w io.Writer) bool { return canDraw(w) && os.Getenv("NO_COLOR") == "" }

func markdownOptions(w io.Writer, secrets *miniclaw.Secrets) markdown.Options {
	width := func() int {
		columns, _ := terminal.Size(w)
		return columns
	}
	return markdown.Options{Width: width, Plain: !hasStyles(w), Mask: secrets.MaskResult}
}

// asideRow returns text as one line which, on a terminal, is faint and cut to fit.
func asideRow(w io.Writer, text string) string {
	text = terminal.Line(text)
	if width := terminal.Width(w); width > 0 {
		const minWidth = 40
		text = displaywidth.TruncateString(text, max(width-1, minWidth), "…")
	}
	if hasStyles(w) {
		return "\x1b[2m" + text + "\x1b[0m"
	}
	return text
}

func callLine(call agent.Call) string { return "→ " + call.Name + " " + call.Args }

func resultLine(event agent.Event) string {
	if event.Result.Outcome != miniclaw.OK {
		return "✗ " + event.Call.Name + ": " + event.Result.Text
	}
	return "← " + event.Call.Name + ": " + event.Result.Text
}

// A wordBuffer holds a stream's last word back until it has ended, so that a
// secret which arrives in pieces is masked before any of it is shown.
type wordBuffer struct{ held []byte }

// add returns the text that can be shown now.
func (b *wordBuffer) add(piece string) string {
	const maxHeld = 8 << 10
	isInWord := func(r rune) bool { return '!' <= r && r <= '~' || r == '\r' } // \r may begin a line end
	ended := strings.TrimRightFunc(piece, isInWord)
	if ended == "" && len(b.held) < maxHeld {
		b.held = append(b.held, piece...)
		return ""
	}
	ready := b.take() + ended
	b.held = append(b.held, piece[len(ended):]...)
	return ready
}

// take returns what was held back.
func (b *wordBuffer) take() string {
	word := string(b.held)
	b.held = b.held[:0]
	return word
}
