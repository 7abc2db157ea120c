// Package assistant is the chat command: a conversation with a model that has
// the user's tools. Begin with [Start]. [Session.Interact] then talks with a
// person at a terminal, and [Session.Answer] runs one prompt.
package assistant

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/agent"
	"github.com/miniclaw/miniclaw/internal/db"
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
	History        lineedit.HistoryFile // of what was typed

	Model, BaseURL string
	System         string   // replaces the whole system prompt
	Instructions   string   // are added to the usual one
	Allow          []string // patterns of the irreversible tools that run unasked
	MaxSteps       int
	Tools          []string // the patterns that have narrowed Caller
	NoTools        bool
	Roots          []string // the absolute paths of --root, or the working directory where it stands in for them
	RootsAreNamed  bool     // by the user, so they replace those of a resumed conversation
	NoStream       bool     // print only whole answers, as plain text
	Continue       bool
	Resume         string // the start of a conversation's id
}

// A Session is one run of the assistant. It handles Ctrl-C itself, and ends when its context does.
type Session struct {
	options  Options
	choice   provider.Choice
	model    agent.Model
	editor   *lineedit.Editor // nil if nobody is at a terminal
	archive  Archive
	settings settings
	typed    typedLines
	conversation

	screen     sync.Mutex // one question at a time, and no output across it
	view       view       // of the exchange that is going on, if one is
	careful    bool       // as that exchange's request is
	warnedSave bool
}

// A conversation is the part of a session that /new replaces.
type conversation struct {
	history agent.Conversation
	stored  version
	firstID string // that it gets when it is first saved
	actions *undoStack
	always  map[string]bool // tools that the user allowed for this conversation
	folders []string        // that /root added
	news    string          // what the user did by command, for the model's next prompt
	used    agent.Usage

	attachments []attachment // for the next message
	unanswered  *request     // the last one, if the model never replied to it
	unfinished  string       // the last answer, if it was interrupted or cut
}

func newConversation() conversation {
	return conversation{firstID: db.NewUID(), actions: &undoStack{}, always: map[string]bool{}}
}

// Start chooses the model and, if asked to, loads a conversation.
func Start(ctx context.Context, options Options) (*Session, error) {
	s := &Session{
		options:      options,
		archive:      Archive{options.Store.DB(), options.Caller.Owner, options.Secrets, options.History},
		settings:     settings{}.with(options),
		conversation: newConversation(),
	}
	if terminal.Is(options.Stdin) && terminal.Is(options.Stderr) {
		s.editor = lineedit.New(options.Stdin.(*os.File), options.Stderr.(*os.File))
	}

	var err error
	id := options.Resume
	if options.Continue {
		id, err = s.archive.latest(ctx)
		if err != nil {
			return nil, err
		}
	}
	if id == "" {
		err = s.useModel(options.Model, options.BaseURL)
	} else {
		err = s.resume(ctx, id, options.Model, options.BaseURL)
	}
	if err != nil {
		return nil, err
	}
	return s, s.checkTools(ctx, id != "")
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

// resume makes a stored conversation the session's, on its own model unless another is named.
func (s *Session) resume(ctx context.Context, id, model, baseURL string) error {
	saved, loaded, err := s.archive.load(ctx, id)
	if err != nil {
		return err
	}
	if !s.options.RootsAreNamed && !slices.Equal(saved.Roots, s.options.Roots) {
		return &OtherRootsError{ID: loaded.id, Roots: saved.Roots}
	}
	if model == "" || model == saved.Model {
		model = saved.Model
		baseURL = cmp.Or(baseURL, saved.BaseURL)
	}
	if err := s.useModel(model, baseURL); err != nil {
		return err
	}

	s.settings = saved.with(s.options)
	s.conversation = newConversation()
	s.stored = loaded
	s.history = saved.Conversation
	for _, a := range saved.Actions {
		s.actions.push(a)
	}
	return nil
}

// save only warns of a failure: a model is of use even without the store.
func (s *Session) save(ctx context.Context) {
	r := record{s.choice.String(), s.options.BaseURL, s.actions.snapshot(), s.settings, s.history}
	previous := s.stored
	newID := s.firstID
	if previous.id != "" {
		newID = db.NewUID()
	}
	next, err := s.archive.save(context.WithoutCancel(ctx), r, previous, newID)
	s.stored = next

	s.screen.Lock()
	defer s.screen.Unlock()
	switch {
	case err != nil && !s.warnedSave:
		s.warnedSave = true
		s.notef("This conversation could not be saved: %v", err)
	case previous.id != "" && next.id != previous.id:
		s.notef("Conversation %s was continued or deleted elsewhere. The one here goes on beside it, as %s.",
			shortID(previous.id), shortID(next.id))
	}
}

// notef writes a line for the user to stderr. During an exchange, the screen must be locked.
func (s *Session) notef(format string, args ...any) {
	s.printLine(terminal.Clean(s.options.Secrets.Mask(fmt.Sprintf(format, args...))))
}

// aside is notef for a line of little weight, which is faint and cut to the terminal's width.
func (s *Session) aside(text string) {
	s.printLine(asideRow(s.options.Stderr, s.options.Secrets.Mask(text)))
}

func (s *Session) printLine(line string) {
	if s.view != nil {
		s.view.clear()
	}
	fmt.Fprintln(s.options.Stderr, line)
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
