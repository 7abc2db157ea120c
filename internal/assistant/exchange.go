package assistant

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/agent"
	"github.com/miniclaw/miniclaw/roots"
)

var errInterrupted = errors.New("interrupted")

// exchange runs one prompt to its end, or to Ctrl-C, and returns what it cost.
func (s *Session) exchange(ctx context.Context, prompt string, show func(agent.Event)) (used agent.Usage, err error) {
	ctx, cancel := cancelOnCtrlC(ctx)
	defer cancel(nil)
	for _, folder := range s.folders {
		ctx = roots.WithFolder(ctx, folder)
	}
	loop := s.newAgent(func() { cancel(errInterrupted) })

	before := s.history
	replied := false
	for event, failure := range loop.Run(ctx, &s.history, s.news+prompt) {
		if failure != nil {
			err = failure
			break
		}
		if event.Kind == agent.UsageEvent {
			used = used.Plus(event.Usage)
			replied = true
		}
		s.screen.Lock()
		show(event)
		s.screen.Unlock()
	}

	// A prompt that is left unanswered would be carried out, or refused, along with the next one.
	switch {
	case err != nil && ctx.Err() != nil:
		closing := agent.Message{Role: agent.Assistant, Text: "(The user interrupted this turn.)"}
		s.history.Messages = append(s.history.Messages, closing)
		err = context.Cause(ctx)
	case !replied:
		s.history = before
		return used, err
	}

	s.used = s.used.Plus(used)
	s.news = ""
	s.save(ctx)
	return used, err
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
func (s *Session) newAgent(interrupt func()) agent.Agent {
	return agent.Agent{
		Model:    s.model,
		Registry: s.options.Registry,
		Caller:   s.options.Caller,
		MaxSteps: s.options.MaxSteps,
		System:   cmp.Or(s.options.System, systemPrompt(s.options.Caller.Now(), s.options.Instructions)),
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

	req.Ask = tool.Effect == miniclaw.Irreversible && !registry.Match(s.options.Allow, tool)
	return s.trackAction(ctx, tool, func(ctx context.Context) miniclaw.Result {
		return s.withApproval(ctx, req, registry.Call, interrupt)
	})
}
