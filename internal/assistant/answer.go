package assistant

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/agent"
	"github.com/miniclaw/miniclaw/internal/terminal"
)

// Answer runs one prompt. Only the answer goes to stdout, and only once it is
// whole: until then, text may turn out to lead to a call, or be retried.
func (s *Session) Answer(ctx context.Context, prompt string) error {
	var said strings.Builder
	aside := func() {
		if text := strings.TrimSpace(said.String()); text != "" {
			s.notef("%s", text)
		}
		said.Reset()
	}
	used, err := s.exchange(ctx, prompt, func(event agent.Event) {
		switch event.Kind {
		case agent.TextEvent:
			said.WriteString(event.Text)
		case agent.CallEvent:
			aside()
			s.notef("→ %s %s", event.Call.Name, event.Call.Args)
		case agent.ResultEvent:
			s.notef("%s", resultLine(event))
		case agent.RetryEvent:
			said.Reset()
			s.notef("%s", event.Text)
		case agent.NoticeEvent:
			s.notef("%s", event.Text)
		}
	})
	if err == nil {
		_, err = fmt.Fprintln(s.options.Stdout, terminal.Clean(strings.Trim(s.history.Answer(), "\r\n")))
	} else {
		aside()
	}
	if err == nil || used != (agent.Usage{}) {
		s.notef("%s", tokens(used))
	}
	return err
}

func resultLine(event agent.Event) string {
	if event.Result.Outcome != miniclaw.OK {
		return fmt.Sprintf("✗ %s: %s", event.Call.Name, event.Result.Text)
	}
	return fmt.Sprintf("← %s: %s", event.Call.Name, event.Result.Text)
}

// A jsonEvent is a line of --json.
type jsonEvent struct {
	Type     agent.EventKind  `json:"type"`
	ID       string           `json:"id,omitempty"`
	Tool     string           `json:"tool,omitempty"`
	Args     json.RawMessage  `json:"args,omitempty"`
	Outcome  miniclaw.Outcome `json:"outcome,omitempty"`
	Approval string           `json:"approval,omitempty"`
	Text     string           `json:"text,omitempty"`
	Usage    agent.Usage      `json:"usage,omitzero"`
}

// AnswerJSON runs one prompt, and writes one event a line. The last is the
// answer or an error, with the tokens of all turns.
func (s *Session) AnswerJSON(ctx context.Context, prompt string) error {
	var unwritten error
	write := func(event jsonEvent) {
		var line strings.Builder
		encoder := json.NewEncoder(&line)
		encoder.SetEscapeHTML(false)
		err := encoder.Encode(event)
		if err == nil { // JSON allows some control characters as they are
			_, err = fmt.Fprint(s.options.Stdout, terminal.Clean(strings.ReplaceAll(line.String(), "\x7f", `\u007f`)))
		}
		unwritten = cmp.Or(unwritten, err)
	}
	secrets := s.options.Secrets
	used, err := s.exchange(ctx, prompt, func(event agent.Event) {
		line := jsonEvent{Type: event.Kind, ID: event.Call.ID, Tool: event.Call.Name, Text: event.Text, Usage: event.Usage}
		switch event.Kind {
		case agent.CallEvent:
			line.Args = json.RawMessage(event.Call.Args)
		case agent.ResultEvent:
			line.Outcome, line.Text = event.Result.Outcome, event.Result.Text
			if approval := event.Result.Approval; approval != nil {
				line.Approval = approval.ID
			}
		case agent.RetryEvent:
			line.Text = secrets.Mask(line.Text)
		}
		write(line)
	})
	if err != nil {
		write(jsonEvent{Type: "error", Text: secrets.Mask(err.Error()), Usage: used})
		return err
	}
	write(jsonEvent{Type: "answer", Text: s.history.Answer(), Usage: used})
	return unwritten
}
