package assistant

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"

	"github.com/miniclaw/miniclaw/agent"
	"github.com/miniclaw/miniclaw/internal/lib/lineedit"
)

// Interact talks with the person at the terminal until they leave.
// Like [Start], it can return an [OtherRootsError].
func (s *Session) Interact(ctx context.Context) error {
	if s.editor == nil {
		return errors.New("without a prompt, chat needs a terminal on stdin and stderr")
	}

	// A second Ctrl-C may come between a turn's end and the next prompt.
	stray := make(chan os.Signal, 1)
	signal.Notify(stray, os.Interrupt)
	defer signal.Stop(stray)

	tools := s.options.Registry.List(ctx, s.caller())
	s.notef("%s, %d tools. /help lists the commands; Ctrl-D leaves.", s.choice, len(tools))
	s.recap()
	for _, a := range s.attachments {
		s.notef("%s goes with your first message.", a.name)
	}

	prompt := lineedit.Prompt{Text: "> "}
	prompt.Complete = func(before string) (string, []string) { return s.complete(ctx, before) }
	s.loadTyped(ctx)

	for {
		prompt.History = s.typed.texts()
		text, err := s.editor.Read(ctx, prompt)
		text = strings.TrimSpace(text)
		if err == nil && text != "" {
			s.remember(ctx, text)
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

// recap shows where a resumed conversation left off.
func (s *Session) recap() {
	last := lastPrompt(s.history.Messages)
	if last < 0 {
		return
	}
	s.notef("Continuing %s, which /show prints whole. It ended with:\n", shortID(s.stored.id))
	_ = Transcript{Messages: s.history.Messages[last:]}.Print(s.options.Stderr, s.options.Secrets) // as notef does
	s.notef("")
}

// respond acts on one line. It returns an error only to end the session.
func (s *Session) respond(ctx context.Context, text string) error {
	var err error
	if name, argument, ok := cutCommand(text); ok {
		err = s.runCommand(ctx, name, argument)
	} else {
		err = s.converse(ctx, s.newRequest(text))
	}

	_, needsNewSession := errors.AsType[*OtherRootsError](err)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, errExit):
		return io.EOF
	case needsNewSession:
		return err
	case err != nil:
		s.notef("%v", err)
	}
	return nil
}

// converse has a request answered, and tells the user how that ended.
func (s *Session) converse(ctx context.Context, req request) error {
	showTyping := s.editor.HideTyping()
	used, err := s.exchange(ctx, req, s.newView(true))
	showTyping()

	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, errInterrupted):
		s.notef("Interrupted.")
	case errors.Is(err, agent.ErrCut):
		s.notef("The token limit cut the answer here. Ask the model to go on.")
	case s.unanswered != nil:
		s.notef("Error: %v\nThe message is not part of the conversation. /retry sends it again.", err)
	case err != nil:
		s.notef("Error: %v", err)
	}

	if used != (agent.Usage{}) {
		s.aside(fmt.Sprintf("%s; %d in this conversation", describeUsage(used), s.used.Input+s.used.Output))
	}
	s.notef("")
	return nil
}
