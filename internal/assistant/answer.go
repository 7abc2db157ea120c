package assistant

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/agent"
	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
	"github.com/miniclaw/miniclaw/internal/lib/terminal"
)

// Answer runs one prompt. Only the answer goes to stdout, and only once it is
// whole: until then, text may turn out to lead to a call, or be retried.
func (s *Session) Answer(ctx context.Context, prompt string) error {
	var said strings.Builder
	noteSaid := func() {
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
			noteSaid()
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
	if err != nil {
		noteSaid()
	} else {
		answer := strings.Trim(s.history.Answer(), "\r\n")
		_, err = fmt.Fprintln(s.options.Stdout, terminal.Clean(answer))
	}

	if err == nil || used != (agent.Usage{}) {
		s.notef("%s", describeUsage(used))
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
	var writeErr error // the first
	write := func(event jsonEvent) {
		if writeErr == nil {
			writeErr = s.writeJSON(event)
		}
	}

	used, err := s.exchange(ctx, prompt, func(event agent.Event) { write(s.newJSONEvent(event)) })
	if err != nil {
		write(jsonEvent{Type: "error", Text: s.options.Secrets.Mask(err.Error()), Usage: used})
		return err
	}
	write(jsonEvent{Type: "answer", Text: s.history.Answer(), Usage: used})
	return writeErr
}

func (s *Session) newJSONEvent(event agent.Event) jsonEvent {
	line := jsonEvent{Type: event.Kind, ID: event.Call.ID, Tool: event.Call.Name, Text: event.Text, Usage: event.Usage}
	switch event.Kind {
	case agent.CallEvent:
		line.Args = json.RawMessage(event.Call.Args)
	case agent.ResultEvent:
		line.Outcome = event.Result.Outcome
		line.Text = event.Result.Text
		if approval := event.Result.Approval; approval != nil {
			line.Approval = approval.ID
		}
	case agent.RetryEvent:
		line.Text = s.options.Secrets.Mask(line.Text)
	}
	return line
}

func (s *Session) writeJSON(event jsonEvent) error {
	data, err := exactjson.Marshal(event)
	if err != nil {
		return err
	}
	// JSON allows some control characters as they are. Clean escapes them as JSON would, except for DEL.
	line := strings.ReplaceAll(string(data), "\x7f", `\u007f`)
	_, err = fmt.Fprintln(s.options.Stdout, terminal.Clean(line))
	return err
}
