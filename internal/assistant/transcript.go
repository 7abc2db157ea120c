package assistant

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/agent"
	"github.com/miniclaw/miniclaw/internal/lib/markdown"
	"github.com/miniclaw/miniclaw/internal/lib/terminal"
)

// A Transcript is all that was said in a conversation.
type Transcript struct {
	ID       string          `json:"id"`
	Model    string          `json:"model"`
	Messages []agent.Message `json:"messages"`
}

// Transcript returns the conversation whose id begins with prefix.
func (a Archive) Transcript(ctx context.Context, prefix string) (Transcript, error) {
	r, loaded, err := a.load(ctx, prefix)
	return Transcript{loaded.id, r.Model, r.Messages}, err
}

// Redact masks the secrets in t, and drops the parts that are of use only to the provider.
func (t Transcript) Redact(secrets *miniclaw.Secrets) {
	for i := range t.Messages {
		message := &t.Messages[i]
		message.Text = secrets.MaskResult(message.Text)
		message.Reasoning = secrets.MaskResult(message.Reasoning)
		message.Native = agent.Native{}
		for j, call := range message.Calls {
			message.Calls[j].Args = string(maskArgs(secrets, call.Args))
		}
	}
}

// Print writes the conversation as it looked, without the reasoning. Only a terminal gets Markdown laid out.
func (t Transcript) Print(w io.Writer, secrets *miniclaw.Secrets) error {
	clean := func(text string) string { return terminal.Clean(secrets.MaskResult(text)) }
	var rows []string
	for _, message := range t.Messages {
		switch {
		case message.Role == agent.User:
			rows = append(rows, "", "> "+strings.ReplaceAll(clean(summarize(message.Text)), "\n", "\n> "))
		case message.Role == agent.Tool:
			if message.Outcome != miniclaw.OK {
				rows = append(rows, asideRow(w, clean("✗ "+message.Text)))
			}
		case canDraw(w):
			rows = append(rows, markdown.Render(message.Text, markdownOptions(w, secrets))...)
		case message.Text != "":
			rows = append(rows, clean(strings.Trim(message.Text, "\r\n")))
		}
		for _, call := range message.Calls {
			rows = append(rows, asideRow(w, clean(callLine(call))))
		}
	}
	terminal.EnableEscapes(w)
	_, err := fmt.Fprintln(w, strings.TrimPrefix(strings.Join(rows, "\n"), "\n"))
	return err
}

// lastPrompt returns the place of the user's latest message, or -1.
func lastPrompt(messages []agent.Message) int {
	i := len(messages) - 1
	for i >= 0 && messages[i].Role != agent.User {
		i--
	}
	return i
}
