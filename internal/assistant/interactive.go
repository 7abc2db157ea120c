package assistant

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"

	"github.com/clipperhouse/displaywidth"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/agent"
	"github.com/miniclaw/miniclaw/internal/lib/lineedit"
	"github.com/miniclaw/miniclaw/internal/lib/terminal"
)

// Interact talks with the person at the terminal until they leave.
func (s *Session) Interact(ctx context.Context) error {
	if s.editor == nil {
		return errors.New("without a prompt, chat needs a terminal on stdin and stderr")
	}

	// A second Ctrl-C may come between a turn's end and the next prompt.
	stray := make(chan os.Signal, 1)
	signal.Notify(stray, os.Interrupt)
	defer signal.Stop(stray)

	tools := s.options.Registry.List(ctx, s.options.Caller)
	s.notef("%s, %d tools. /help lists the commands; Ctrl-D leaves.", s.choice, len(tools))
	typed := s.prompts()
	if len(typed) > 0 {
		s.notef("Continuing after:\n> %.200s\n%s", typed[len(typed)-1], s.history.Answer())
	}

	for {
		s.editor.History = typed
		text, err := s.editor.Read(ctx, "> ")
		text = strings.TrimSpace(text)
		if err == nil && text != "" {
			typed = append(typed, text)
			err = s.respond(ctx, text)
		}

		switch {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, lineedit.ErrInterrupted):
			if text == "" {
				s.notef("Ctrl-D or /exit leaves.")
			}
		case err != nil:
			return err
		}
	}
}

// prompts returns what the user has said in the conversation.
func (s *Session) prompts() []string {
	var prompts []string
	for _, message := range s.history.Messages {
		if message.Role == agent.User {
			prompts = append(prompts, message.Text)
		}
	}
	return prompts
}

// respond acts on one line. It returns an error only to end the session.
func (s *Session) respond(ctx context.Context, text string) error {
	if name, argument, ok := cutCommand(text); ok {
		if name == "/exit" || name == "/quit" {
			return io.EOF
		}
		if err := s.runCommand(ctx, name, argument); err != nil {
			s.notef("%v", err)
		}
		return nil
	}

	view := &liveView{Session: s}
	used, err := s.exchange(ctx, text, view.show)
	view.endLine()
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, errInterrupted):
		s.notef("Interrupted.")
	case err != nil:
		s.notef("Error: %v", err)
	}

	if used != (agent.Usage{}) {
		view.aside(fmt.Sprintf("%s; %d in this conversation", describeUsage(used), s.used.Input+s.used.Output))
	}
	s.notef("")
	return nil
}

// A liveView shows a turn as it happens.
type liveView struct {
	*Session
	open agent.EventKind // what the unfinished line holds, if there is one
}

func (v *liveView) show(event agent.Event) {
	switch event.Kind {
	case agent.TextEvent, agent.ReasoningEvent:
		v.stream(event)
	case agent.CallEvent:
		v.aside("→ " + event.Call.Name + " " + event.Call.Args)
	case agent.ResultEvent:
		if event.Result.Outcome != miniclaw.OK {
			v.aside(resultLine(event))
		}
	case agent.RetryEvent, agent.NoticeEvent:
		v.endLine()
		v.notef("%s", event.Text)
	}
}

func (v *liveView) stream(event agent.Event) {
	if v.open != event.Kind {
		event.Text = strings.TrimLeft(event.Text, "\r\n")
		if event.Text == "" {
			return
		}
		v.endLine()
	}

	v.open = event.Kind
	if v.open == agent.ReasoningEvent {
		fmt.Fprint(v.options.Stderr, faint(terminal.Clean(event.Text)))
	} else {
		fmt.Fprint(v.options.Stdout, terminal.Clean(event.Text))
	}
}

func (v *liveView) endLine() {
	switch v.open {
	case agent.TextEvent:
		fmt.Fprintln(v.options.Stdout)
	case agent.ReasoningEvent:
		fmt.Fprintln(v.options.Stderr)
	}
	v.open = ""
}

// aside writes one faint line, cut to the terminal's width.
func (v *liveView) aside(text string) {
	v.endLine()
	text = terminal.Line(v.options.Secrets.Mask(text))
	const minWidth = 40
	width := max(terminal.Width(v.options.Stderr)-1, minWidth)
	fmt.Fprintln(v.options.Stderr, faint(displaywidth.TruncateString(text, width, "…")))
}

func faint(text string) string {
	if os.Getenv("NO_COLOR") != "" {
		return text
	}
	return "\x1b[2m" + text + "\x1b[0m"
}
