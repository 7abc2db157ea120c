package assistant

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/agent"
	"github.com/miniclaw/miniclaw/roots"
)

var errInterrupted = errors.New("interrupted")

// A request is a message, and how it is to be answered.
type request struct {
	message
	replaces int  // this many messages at the end of the history
	careful  bool // every change asks first, since it may repeat one
}

// newRequest returns a prompt with the attachments that were waiting for it.
func (s *Session) newRequest(prompt string) request {
	req := request{message: compose(prompt, s.attachments)}
	s.attachments = nil
	return req
}

// exchange runs a request to its end, or to Ctrl-C, and returns what it cost.
func (s *Session) exchange(ctx context.Context, req request, v view) (agent.Usage, error) {
	ctx, cancel := cancelOnCtrlC(ctx)
	defer cancel(nil)
	for _, folder := range s.folders {
		ctx = roots.WithFolder(ctx, folder)
	}

	// When a pipe's reader leaves, the write has to fail, and not end the program before it has saved.
	brokenPipes := make(chan os.Signal, 1)
	signal.Notify(brokenPipes, syscall.SIGPIPE)
	defer signal.Stop(brokenPipes)

	before := s.history
	s.history.Messages = slices.Clone(before.Messages[:len(before.Messages)-req.replaces])
	s.history.Ask(s.news+req.text, req.images...)
	s.view, s.careful = v, req.careful
	progress, err := s.run(ctx, cancel)
	s.unanswered, s.unfinished, s.careful = nil, "", false
	stopped := err != nil && ctx.Err() != nil
	if stopped {
		err = context.Cause(ctx)
	}

	// A prompt that is left unanswered would be carried out, or refused, along with the next one.
	switch {
	case stopped && (req.replaces == 0 || progress.replied): // half a retry is no match for a whole answer
		s.keepUnfinished(progress.said.String(), err)
	case !progress.replied:
		s.history = before
		s.unanswered = &req
	case errors.Is(err, agent.ErrCut):
		s.unfinished = s.history.Answer()
	}

	s.screen.Lock()
	writeErr := v.end(err)
	s.view = nil
	s.screen.Unlock()

	if s.unanswered == nil {
		s.used = s.used.Plus(progress.used)
		s.news = ""
		s.save(ctx)
	}
	return progress.used, cmp.Or(withAdvice(err, req), writeErr)
}

// A progress is how far an exchange got.
type progress struct {
	used    agent.Usage
	replied bool            // the model has finished a turn
	said    strings.Builder // in the turn that it has not finished
}

// run lets the model answer the history, and shows each event.
func (s *Session) run(ctx context.Context, cancel context.CancelCauseFunc) (*progress, error) {
	p := &progress{}
	loop := s.newAgent(ctx, func() { cancel(errInterrupted) })
	for event, err := range loop.Run(ctx, &s.history, "") {
		if err != nil {
			return p, err
		}

		s.screen.Lock()
		err = s.view.show(event)
		s.screen.Unlock()
		if err != nil {
			cancel(err)
		}

		switch {
		case event.Kind == agent.TextEvent:
			p.said.WriteString(event.Text)
		case event.Kind == agent.RetryEvent && err == nil:
			p.said.Reset()
		case event.Kind == agent.UsageEvent:
			p.said.Reset()
			p.used = p.used.Plus(event.Usage)
			p.replied = true
		}
	}
	return p, nil
}

// keepUnfinished ends the history with what the model had said when it was stopped.
func (s *Session) keepUnfinished(said string, cause error) {
	note := "(The user interrupted this turn.)"
	if errors.Is(cause, errBrokeOff) {
		note = "(This answer broke off.)"
	}
	s.unfinished = strings.TrimSpace(said)
	closing := agent.Message{Role: agent.Assistant, Text: strings.TrimSpace(said + "\n\n" + note)}
	s.history.Messages = append(s.history.Messages, closing)
}

// imageWords are in the refusals of models that take only text, which agree on little else.
var imageWords = []string{"image", "multimodal", "multi-modal", "vision", "content.type", "must be a string", "图片"}

// withAdvice adds what the user can do about a model's refusal.
func withAdvice(err error, req request) error {
	failure, ok := errors.AsType[*agent.ModelError](err)
	if !ok {
		return err
	}
	switch {
	case failure.Remedy == agent.OfferNoTools:
		return fmt.Errorf("%w\nThis model cannot call tools here. Start chat with --no-tools, or choose another model", err)
	case len(req.images) > 0 && mentionsAny(failure.Message, imageWords):
		return fmt.Errorf("%w\nThis model cannot see the image. Choose one that can, or ask without it", err)
	}
	return err
}

// cancelOnCtrlC returns a context that the first Ctrl-C ends. It does not catch a second one.
func cancelOnCtrlC(parent context.Context) (context.Context, context.CancelCauseFunc) {
	ctx, cancel := context.WithCancelCause(parent)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt)
	go func() {
		defer signal.Stop(signals)
		select {
		case <-signals:
			cancel(errInterrupted)
		case <-ctx.Done():
		}
	}()
	return ctx, cancel
}

// newAgent returns the loop for one exchange, which interrupt ends.
func (s *Session) newAgent(ctx context.Context, interrupt func()) agent.Agent {
	model := s.model
	if s.settings.NoTools {
		model = toolless{model}
	}
	return agent.Agent{
		Model:    model,
		Registry: s.options.Registry,
		Caller:   s.caller(),
		MaxSteps: s.options.MaxSteps,
		System:   s.systemPrompt(ctx),
		WrapCall: func(ctx context.Context, _ agent.Place, req miniclaw.Request) (miniclaw.Result, error) {
			return s.call(ctx, req, interrupt), nil
		},
	}
}

// call makes one of the model's calls. An irreversible one asks first, unless --allow names it.
func (s *Session) call(ctx context.Context, req miniclaw.Request, interrupt func()) miniclaw.Result {
	registry := s.options.Registry
	resolved, err := registry.Resolve(ctx, req)
	if err != nil {
		return registry.Call(ctx, req) // which refuses it, on record
	}
	req = resolved

	tool, err := registry.Get(ctx, req.Caller, req.Tool)
	if err != nil || tool.Effect == miniclaw.Read {
		return s.withApproval(ctx, req, registry.Call, interrupt)
	}

	req.Ask = s.careful || tool.Effect == miniclaw.Irreversible && !registry.Match(s.options.Allow, tool)
	return s.trackAction(ctx, tool, func(ctx context.Context) miniclaw.Result {
		return s.withApproval(ctx, req, registry.Call, interrupt)
	})
}
