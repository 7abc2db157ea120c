package guard

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/miniclaw/miniclaw/guard/internal/shell"
)

// A Denial says why something is not allowed.
type Denial struct {
	Rule    string `json:"rule"`
	Part    string `json:"part"` // the part of the input that caused it
	Reason  string `json:"reason"`
	Instead string `json:"instead,omitempty"`
	Program string `json:"program,omitempty"` // or tool
}

// Error returns the message for the agent.
func (d *Denial) Error() string {
	message := fmt.Sprintf("miniclaw guard denied: %s\nRule %s: %s", d.Part, d.Rule, d.Reason)
	if d.Instead != "" {
		message += "\nInstead: " + d.Instead
	}
	return message
}

// failure returns the denial for something that could not be judged.
func failure(r rule, cause error) *Denial {
	return &Denial{Rule: r.id, Part: printable(cause.Error()), Reason: r.reason, Instead: r.instead}
}

// printable returns text as one short line that is safe to show in a terminal.
func printable(text string) string {
	const maxRunes = 300
	var line []rune
	for _, r := range strings.TrimSpace(shell.Plain(text)) {
		switch {
		case len(line) == maxRunes:
			return string(line) + "…"
		case unicode.IsSpace(r):
			r = ' '
		case !unicode.IsPrint(r):
			r = '…'
		}
		line = append(line, r)
	}
	return string(line)
}
