// Package assistant is the chat command: a conversation with a model that has
// the user's tools, at a terminal or for one prompt.
package assistant

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/agent"
	"github.com/miniclaw/miniclaw/internal/lineedit"
	"github.com/miniclaw/miniclaw/internal/provider"
	"github.com/miniclaw/miniclaw/internal/terminal"
	"github.com/miniclaw/miniclaw/roots"
	"github.com/miniclaw/miniclaw/store"
)

// Options are a session's parts, and what the user asked of it.
type Options struct {
	Registry       *miniclaw.Registry
	Store          *store.Store
	Secrets        *miniclaw.Secrets
	Caller         miniclaw.Caller
	Choose         func(model, baseURL string) (provider.Choice, error)
	Stdin          io.Reader
	Stdout, Stderr io.Writer

	Model, BaseURL string
	System         string   // replaces the whole system prompt
	Instructions   string   // are added to the usual one
	Allow          []string // patterns of the irreversible tools that run unasked
	MaxSteps       int
	Continue       bool
}

// A Session is one run of the assistant.
type Session struct {
	options Options
	choice  provider.Choice
	model   agent.Model
	editor  *lineedit.Editor // nil if nobody is at a terminal
	topic

	screen     sync.Mutex // one question at a time, and no output across it
	warnedSave bool
}

// A topic is what /new forgets.
type topic struct {
	history agent.Conversation
	stored  storedConversation
	always  map[string]bool // tools that the user allowed for this conversation
	folders []string        // that /root added
	news    string          // what the user did by command, for the model's next prompt
	used    agent.Usage
}

// A record is a conversation in the store. It holds --base-url too, so that
// what was said to a local model is not continued with a remote one by mistake.
type record struct {
	Model   string `json:"model"`
	BaseURL string `json:"base_url,omitempty"`
	agent.Conversation
}

var (
	errInterrupted = errors.New("interrupted")
	errTerminated  = errors.New("terminated")
)

// Start chooses the model and, if asked to, loads the last conversation.
func Start(ctx context.Context, options Options) (*Session, error) {
	s := &Session{options: options, topic: topic{always: map[string]bool{}}}
	if terminal.Is(options.Stdin) && terminal.Is(options.Stderr) {
		s.editor = lineedit.New(options.Stdin.(*os.File), options.Stderr.(*os.File))
	}
	model, baseURL := options.Model, options.BaseURL
	if options.Continue {
		last, err := lastConversation(ctx, options.Store.DB(), options.Caller.Owner)
		if err != nil || last == nil {
			return nil, cmp.Or(err, errors.New("there is no conversation to continue"))
		}
		var saved record
		if err := json.Unmarshal(last.body, &saved); err != nil {
			return nil, fmt.Errorf("the last conversation is damaged, so start a new one: %w", err)
		}
		s.stored, s.history = *last, saved.Conversation
		if model == "" || model == saved.Model {
			model, baseURL = saved.Model, cmp.Or(baseURL, saved.BaseURL)
		}
	}
	return s, s.use(model, baseURL)
}

func (s *Session) use(model, baseURL string) error {
	choice, err := s.options.Choose(model, baseURL)
	if err == nil {
		s.choice, s.model, s.options.BaseURL = choice, choice.Open(), baseURL
	}
	return err
}

// exchange runs one prompt to its end, or to Ctrl-C, and returns what it cost.
func (s *Session) exchange(ctx context.Context, prompt string, show func(agent.Event)) (used agent.Usage, err error) {
	ctx, interrupt, stop := interruptible(ctx)
	defer stop()
	for _, folder := range s.folders {
		ctx = roots.WithFolder(ctx, folder)
	}
	o := s.options
	loop := agent.Agent{
		Model: s.model, Registry: o.Registry, Caller: o.Caller, MaxSteps: o.MaxSteps,
		System: cmp.Or(o.System, systemPrompt(o.Caller.Now(), o.Instructions)),
		WrapCall: func(ctx context.Context, _ agent.Place, req miniclaw.Request) (miniclaw.Result, error) {
			return s.call(ctx, req, interrupt), nil
		},
	}
	before, replied := s.history, false
	for event, failure := range loop.Run(ctx, &s.history, s.news+prompt) {
		if err = failure; err == nil {
			used, replied = used.Plus(event.Usage), replied || event.Kind == agent.UsageEvent
			s.screen.Lock()
			show(event)
			s.screen.Unlock()
		}
	}
	// Left open, the request would be carried out, or refused, along with the next one.
	switch {
	case err != nil && ctx.Err() != nil:
		s.history.Messages = append(s.history.Messages, agent.Message{Role: agent.Assistant, Text: "(The user interrupted this turn.)"})
		err = context.Cause(ctx)
	case !replied:
		s.history = before
		return used, err
	}
	s.used, s.news = s.used.Plus(used), ""
	s.save(ctx)
	return used, err
}

// interruptible returns a context that the first signal ends. It catches no second one.
func interruptible(ctx context.Context) (_ context.Context, interrupt, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		defer signal.Stop(signals)
		select {
		case got := <-signals:
			if got == syscall.SIGTERM {
				cancel(errTerminated)
			}
			cancel(errInterrupted)
		case <-ctx.Done():
		}
	}()
	return ctx, func() { cancel(errInterrupted) }, func() { cancel(nil) }
}

func (s *Session) call(ctx context.Context, req miniclaw.Request, interrupt func()) miniclaw.Result {
	registry := s.options.Registry
	if tool, err := registry.Get(ctx, req.Caller, req.Tool); err == nil && tool.Effect != miniclaw.Read {
		s.save(ctx) // so that after a crash the history tells of the change
		req.Ask = tool.Effect == miniclaw.Irreversible && !registry.Match(s.options.Allow, tool)
	}
	return s.asking(ctx, req, registry.Call, interrupt)
}

// save only warns of a failure: a model is of use even without the store.
func (s *Session) save(ctx context.Context) {
	body, err := json.Marshal(record{s.choice.String(), s.options.BaseURL, s.history})
	if err == nil {
		s.stored.body = body
		err = s.stored.save(context.WithoutCancel(ctx), s.options.Store.DB(), s.options.Caller.Owner)
	}
	if err != nil && !s.warnedSave {
		s.warnedSave = true
		s.notef("This conversation could not be saved: %v", err)
	}
}

// notef writes a line for the user to stderr.
func (s *Session) notef(format string, args ...any) {
	fmt.Fprintln(s.options.Stderr, terminal.Clean(s.options.Secrets.Mask(fmt.Sprintf(format, args...))))
}

func tokens(used agent.Usage) string {
	switch {
	case used == agent.Usage{}:
		return "tokens: not reported"
	case used.Cached > 0:
		return fmt.Sprintf("tokens: %d in (%d cached), %d out", used.Input, used.Cached, used.Output)
	}
	return fmt.Sprintf("tokens: %d in, %d out", used.Input, used.Output)
}
