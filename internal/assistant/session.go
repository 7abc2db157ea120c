// Package assistant is the chat command: a conversation with a model that has
// the user's tools. Begin with [Start]. [Session.Interact] then talks with a
// person at a terminal, and [Session.Answer] runs one prompt.
package assistant

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/agent"
	"github.com/miniclaw/miniclaw/internal/lib/lineedit"
	"github.com/miniclaw/miniclaw/internal/lib/terminal"
	"github.com/miniclaw/miniclaw/internal/provider"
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

// A Session is one run of the assistant. It handles Ctrl-C itself, and ends when its context does.
type Session struct {
	options Options
	choice  provider.Choice
	model   agent.Model
	editor  *lineedit.Editor // nil if nobody is at a terminal
	conversation

	screen     sync.Mutex // one question at a time, and no output across it
	warnedSave bool
}

// A conversation is the part of a session that /new replaces.
type conversation struct {
	history agent.Conversation
	stored  storedConversation
	actions *undoStack
	always  map[string]bool // tools that the user allowed for this conversation
	folders []string        // that /root added
	news    string          // what the user did by command, for the model's next prompt
	used    agent.Usage
}

func newConversation() conversation {
	return conversation{actions: &undoStack{}, always: map[string]bool{}}
}

// A record is a conversation in the store. It holds --base-url too, so that
// what was said to a local model is not continued with a remote one by mistake.
type record struct {
	Model   string   `json:"model"`
	BaseURL string   `json:"base_url,omitempty"`
	Actions []action `json:"actions,omitempty"`
	agent.Conversation
}

// Start chooses the model and, if asked to, loads the last conversation.
func Start(ctx context.Context, options Options) (*Session, error) {
	s := &Session{options: options, conversation: newConversation()}
	if terminal.Is(options.Stdin) && terminal.Is(options.Stderr) {
		s.editor = lineedit.New(options.Stdin.(*os.File), options.Stderr.(*os.File))
	}

	model, baseURL := options.Model, options.BaseURL
	if options.Continue {
		saved, err := s.loadLast(ctx)
		if err != nil {
			return nil, err
		}
		if model == "" || model == saved.Model {
			model = saved.Model
			baseURL = cmp.Or(baseURL, saved.BaseURL)
		}
	}
	if err := s.useModel(model, baseURL); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Session) useModel(model, baseURL string) error {
	choice, err := s.options.Choose(model, baseURL)
	if err != nil {
		return err
	}
	s.choice = choice
	s.model = choice.Open()
	s.options.BaseURL = baseURL
	return nil
}

// loadLast makes the conversation that was saved last the session's, and returns its record.
func (s *Session) loadLast(ctx context.Context) (record, error) {
	last, err := lastConversation(ctx, s.options.Store.DB(), s.options.Caller.Owner)
	if err != nil {
		return record{}, err
	}
	if last == nil {
		return record{}, errors.New("there is no conversation to continue")
	}
	var saved record
	if err := json.Unmarshal(last.body, &saved); err != nil {
		return record{}, fmt.Errorf("the last conversation is damaged, so start a new one: %w", err)
	}

	s.stored = *last
	s.history = saved.Conversation
	for _, a := range saved.Actions {
		s.actions.push(a)
	}
	return saved, nil
}

// save only warns of a failure: a model is of use even without the store.
func (s *Session) save(ctx context.Context) {
	body, err := json.Marshal(record{s.choice.String(), s.options.BaseURL, s.actions.snapshot(), s.history})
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

func describeUsage(used agent.Usage) string {
	switch {
	case used == agent.Usage{}:
		return "tokens: not reported"
	case used.Cached > 0:
		return fmt.Sprintf("tokens: %d in (%d cached), %d out", used.Input, used.Cached, used.Output)
	}
	return fmt.Sprintf("tokens: %d in, %d out", used.Input, used.Output)
}
