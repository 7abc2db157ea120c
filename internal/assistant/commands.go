package assistant

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw/internal/lib/home"
	"github.com/miniclaw/miniclaw/internal/lib/suggest"
	"github.com/miniclaw/miniclaw/internal/lib/terminal"
	"github.com/miniclaw/miniclaw/internal/provider"
)

// A command is a line that begins with a slash, and that the model does not see.
type command struct {
	name, argument, about string
	run                   func(s *Session, ctx context.Context, argument string) error
}

// commands is a function because /help, which is one of them, lists them.
func commands() []command {
	return []command{
		{"/attach", "FILE", "send a text, document or image with the next message", (*Session).attachTyped},
		{"/retry", "", "have the last message answered again", bare((*Session).retry)},
		{"/undo", "", "take back this conversation's newest change", bare((*Session).undo)},
		{"/tools", "", "list the tools", bare((*Session).listTools)},
		{"/root", "DIR", "let the tools read a folder, in this conversation", (*Session).addFolder},
		{"/model", "[NAME]", "show the model, or switch to PROVIDER/NAME", (*Session).switchModel},
		{"/new", "", "start a new conversation", bare((*Session).startAnew)},
		{"/list", "", "list the latest conversations", bare((*Session).listConversations)},
		{"/resume", "ID", "go on with one of them", (*Session).switchConversation},
		{"/show", "[ID]", "print one, or this one", (*Session).showConversation},
		{"/delete", "ID", "delete one", (*Session).deleteConversation},
		{"/help", "", "show this", bare((*Session).help)},
		{"/exit", "", "leave, as Ctrl-D does", func(*Session, context.Context, string) error { return errExit }},
	}
}

// bare adapts a command that takes no argument.
func bare(run func(*Session, context.Context) error) func(*Session, context.Context, string) error {
	return func(s *Session, ctx context.Context, _ string) error { return run(s, ctx) }
}

var errExit = errors.New("the user has left")

// cutCommand tells a command, such as /root, from a message that begins with a path, such as /tmp/a.txt.
func cutCommand(text string) (name, argument string, ok bool) {
	name, argument, _ = strings.Cut(text, " ")
	word, slashed := strings.CutPrefix(name, "/")
	if !slashed || strings.ContainsAny(word, "/.*") || strings.Contains(text, "\n") {
		return "", "", false
	}
	return name, strings.TrimSpace(argument), true
}

func (s *Session) runCommand(ctx context.Context, name, argument string) error {
	if name == "/quit" {
		return errExit
	}
	var names []string
	for _, c := range commands() {
		switch {
		case c.name != name:
			names = append(names, c.name)
		case c.argument == "" && argument != "":
			return fmt.Errorf("%s takes nothing after it", name)
		default:
			return c.run(s, ctx, argument)
		}
	}
	return fmt.Errorf("unknown command %s%s", name, suggest.Hint(name, names))
}

func (s *Session) help(context.Context) error {
	var rows [][]string
	for _, c := range commands() {
		rows = append(rows, []string{c.name + " " + c.argument, c.about})
	}
	const keys = "Ctrl-C ends a turn. Alt-Enter or Ctrl-J starts a new line. Tab completes.\n" +
		"Up brings back an earlier message, and Ctrl-R searches for one."
	s.notef("%s\n%s", terminal.Table(rows, 0), keys)
	return nil
}

func (s *Session) attachTyped(ctx context.Context, typed string) error {
	if typed == "" {
		return errors.New("name a file, as in /attach ~/report.pdf")
	}
	ctx, cancel := cancelOnCtrlC(ctx)
	defer cancel(nil)
	if err := s.AttachFile(ctx, typedPath(typed)); err != nil {
		return err
	}
	s.notef("%s goes with your next message.", s.attachments[len(s.attachments)-1].name)
	return nil
}

func (s *Session) startAnew(context.Context) error {
	s.conversation = newConversation()
	s.notef("A new conversation begins.")
	return nil
}

func (s *Session) listConversations(ctx context.Context) error {
	const maxListed = 20
	all, err := s.archive.List(ctx, s.options.Caller.Location())
	if err != nil {
		return err
	}
	if len(all) == 0 {
		return errors.New("there are no conversations yet")
	}
	fmt.Fprint(s.options.Stderr, Table(all[:min(len(all), maxListed)], terminal.Width(s.options.Stderr)))
	if len(all) > maxListed {
		s.notef("chat --list shows all %d.", len(all))
	}
	return nil
}

func (s *Session) switchConversation(ctx context.Context, id string) error {
	if err := s.resume(ctx, id, "", ""); err != nil {
		return err
	}
	s.notef("%s, %d tools.", s.choice, len(s.options.Registry.List(ctx, s.caller())))
	s.recap()
	return nil
}

func (s *Session) showConversation(ctx context.Context, id string) (err error) {
	transcript := Transcript{Messages: s.history.Messages}
	if id != "" {
		transcript, err = s.archive.Transcript(ctx, id)
		if err != nil {
			return err
		}
	}
	return transcript.Print(s.options.Stdout, s.options.Secrets)
}

func (s *Session) deleteConversation(ctx context.Context, id string) error {
	deleted, err := s.archive.Delete(ctx, id)
	if err != nil {
		return err
	}
	s.typed.entries = slices.DeleteFunc(s.typed.entries, isOf(deleted))
	s.notef("Deleted %s.", shortID(deleted))
	if deleted == s.stored.id {
		return s.startAnew(ctx)
	}
	return nil
}

func (s *Session) listTools(ctx context.Context) error {
	var rows [][]string
	for _, tool := range s.options.Registry.List(ctx, s.caller()) {
		rows = append(rows, []string{tool.Name, string(tool.Effect), tool.Description})
	}
	if len(rows) == 0 {
		return errors.New("this conversation has no tools")
	}
	fmt.Fprint(s.options.Stderr, terminal.Table(rows, terminal.Width(s.options.Stderr)))
	return nil
}

func (s *Session) addFolder(_ context.Context, typed string) error {
	if typed == "" {
		return errors.New("name a folder, as in /root ~/notes")
	}
	folder, err := home.Abs(typedPath(typed))
	if err != nil {
		return err
	}
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		return fmt.Errorf("%s is not a folder", folder)
	}

	s.folders = append(s.folders, folder)
	s.news += "(The file tools may now read " + folder + ".)\n"
	s.notef("The tools may read %s in this conversation.", folder)
	return nil
}

func (s *Session) switchModel(_ context.Context, name string) error {
	if name != "" {
		baseURL := "" // --base-url was given for one provider, and must not get another's key
		if provider.Of(name) == s.choice.Provider {
			baseURL = s.options.BaseURL
		}
		if err := s.useModel(name, baseURL); err != nil {
			return err
		}
	}
	s.notef("%s, by %s at %s", s.choice, s.choice.Format, s.choice.BaseURL)
	return nil
}
