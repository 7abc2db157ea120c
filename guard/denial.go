package guard

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/miniclaw/miniclaw/guard/internal/shell"
)

// A Denial says why something may not go ahead as it is.
type Denial struct {
	Rule    string `json:"rule"`
	Part    string `json:"part"` // the part of the input that caused it
	Reason  string `json:"reason"`
	Instead string `json:"instead,omitempty"`
	Program string `json:"program,omitempty"` // or tool

	// Ask is set if it may go ahead once a person has said yes. A caller that
	// cannot ask treats it like any other denial.
	Ask bool `json:"ask,omitempty"`
}

// Error returns the message for the agent.
func (d *Denial) Error() string {
	message := d.Question()
	if d.Instead != "" {
		message += "\nInstead: " + d.Instead
	}
	return message
}

// Question returns the message for a person who is asked, which lacks the advice to the agent.
func (d *Denial) Question() string {
	verb := "denied"
	if d.Ask {
		verb = "asks"
	}
	return fmt.Sprintf("miniclaw guard %s: %s\nRule %s: %s", verb, d.Part, d.Rule, d.Reason)
}

// failure returns the denial for something that could not be judged.
func failure(r rule, cause error) *Denial {
	return &Denial{Rule: r.id, Part: printable(cause.Error()), Reason: r.reason, Instead: r.instead}
}

// printable returns text as one short line that is safe to show in a terminal.
func printable(text string) string {
	const maxRunes = 300
	text = strings.TrimSpace(text)
	if start := fmt.Sprintf("%.*s", maxRunes, text); len(start) < len(text) {
		text = start + "…"
	}
	return oneLine(text)
}

// oneLine replaces line breaks, control characters and the walker's markers.
func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case !unicode.IsPrint(r):
			return '…'
		}
		return r
	}, shell.Plain(text))
}
