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

// Answer runs one prompt, with the attachments. It returns an error unless
// the answer is whole and, in a pipe, is all that was printed.
func (s *Session) Answer(ctx context.Context, prompt string) error {
	v := s.newView(false)
	used, err := s.exchange(ctx, s.newRequest(prompt), v)
	if err == nil || used != (agent.Usage{}) {
		s.aside(describeUsage(used))
	}
	if err != nil && s.unfinished != "" {
		return fmt.Errorf("%w\nThe answer is not whole. It is kept, and --continue goes on from it", err)
	}
	plain, isPlain := v.(*plainView)
	if err == nil && isPlain && plain.strayed && !terminal.Is(s.options.Stdout) {
		return errNotOnlyAnswer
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
	secrets := s.options.Secrets
	used, err := s.exchange(ctx, s.newRequest(prompt), &jsonView{Session: s, words: maskedStream{secrets: secrets}})
	last := jsonEvent{Type: "answer", Text: secrets.MaskResult(s.history.Answer())}
	if err != nil {
		last = jsonEvent{Type: "error", Text: secrets.Mask(err.Error()), Partial: secrets.MaskResult(s.unfinished)}
	}
	last.Usage = used
	last.Conversation = s.stored.id
	writeErr := s.writeJSON(last)
	return cmp.Or(err, writeErr)
}

// A jsonView writes each event as it comes, and text a word at a time.
type jsonView struct {
	*Session
	kind  agent.EventKind // of the latest event
	words maskedStream
}

func (v *jsonView) show(event agent.Event) error {
	if event.Kind != v.kind {
		if err := v.writePiece(v.words.take()); err != nil {
			return err
		}
		v.kind = event.Kind
	}
	if event.Kind == agent.TextEvent || event.Kind == agent.ReasoningEvent {
		return v.writePiece(v.words.add(event.Text))
	}
	return v.writeJSON(v.newJSONEvent(event))
}

func (v *jsonView) clear()          {}
func (v *jsonView) end(error) error { return v.writePiece(v.words.take()) }

func (v *jsonView) writePiece(text string) error {
	if text == "" {
		return nil
	}
	return v.writeJSON(jsonEvent{Type: v.kind, Text: text})
}

func (s *Session) newJSONEvent(event agent.Event) jsonEvent {
	line := jsonEvent{Type: event.Kind, ID: event.Call.ID, Tool: event.Call.Name, Text: event.Text, Usage: event.Usage}
	switch event.Kind {
	case agent.CallEvent:
		line.Args = maskArgs(s.options.Secrets, event.Call.Args)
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
