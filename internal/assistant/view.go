package assistant

import (
	"io"
	"os"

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
