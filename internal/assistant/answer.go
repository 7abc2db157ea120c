package assistant

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/agent"
	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
	"github.com/miniclaw/miniclaw/internal/lib/terminal"
)

// Answer runs one prompt, with the attachments. It returns an error unless the answer is whole.
func (s *Session) Answer(ctx context.Context, prompt string) error {
	used, err := s.exchange(ctx, s.newRequest(prompt), s.newView(false))
	if err == nil || used != (agent.Usage{}) {
		s.aside(describeUsage(used))
	}
	if err != nil && s.unfinished != "" {
		return fmt.Errorf("%w\nThe answer is not whole. It is kept, and --continue goes on from it", err)
	}
	return err
}

func (s *Session) newView(showsReasoning bool) view {
	if canDraw(s.options.Stdout) && !s.options.NoStream {
		return s.newTerminalView(showsReasoning)
	}
	return s.newPlainView()
}

// A jsonEvent is a line of --json.
type jsonEvent struct {
	Type         agent.EventKind  `json:"type"`
	ID           string           `json:"id,omitempty"`
	Tool         string           `json:"tool,omitempty"`
	Args         json.RawMessage  `json:"args,omitempty"`
	Outcome      miniclaw.Outcome `json:"outcome,omitempty"`
	Approval     string           `json:"approval,omitempty"`
	Text         string           `json:"text,omitempty"`
	Partial      string           `json:"partial,omitempty"`
	Conversation string           `json:"conversation,omitempty"`
	Usage        agent.Usage      `json:"usage,omitzero"`
}

// AnswerJSON runs one prompt, and writes one event a line. The last is the
// answer or an error, with the tokens of all turns.
func (s *Session) AnswerJSON(ctx context.Context, prompt string) error {
	used, err := s.exchange(ctx, s.newRequest(prompt), jsonView{s})
	last := jsonEvent{Type: "answer", Text: s.history.Answer()}
	if err != nil {
		last = jsonEvent{Type: "error", Text: s.options.Secrets.Mask(err.Error()), Partial: s.unfinished}
	}
	last.Usage = used
	last.Conversation = s.stored.id
	writeErr := s.writeJSON(last)
	return cmp.Or(err, writeErr)
}

// A jsonView writes each event as it comes.
type jsonView struct{ *Session }

func (v jsonView) show(event agent.Event) error { return v.writeJSON(v.newJSONEvent(event)) }
func (jsonView) clear()                         {}
func (jsonView) end(error) error                { return nil }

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
