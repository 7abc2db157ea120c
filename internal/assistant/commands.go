package assistant

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/home"
	"github.com/miniclaw/miniclaw/internal/lib/suggest"
	"github.com/miniclaw/miniclaw/internal/provider"
	"github.com/miniclaw/miniclaw/internal/terminal"
)

const help = `/tools         list the tools
/root DIR      let the tools read a folder, in this conversation
/undo          take back the newest change
/new           start a new conversation
/model [NAME]  show the model, or switch to PROVIDER/NAME
/help          show this
/exit          leave, as Ctrl-D does

Ctrl-C ends a turn. Alt-Enter or Ctrl-J starts a new line, and Up brings back an earlier one.`

// cutCommand tells /root from a message that begins with a path, such as /tmp/a.txt.
func cutCommand(text string) (name, argument string, ok bool) {
	name, argument, _ = strings.Cut(text, " ")
	word, ok := strings.CutPrefix(name, "/")
	return name, strings.TrimSpace(argument), ok && !strings.ContainsAny(word, "/.*") && !strings.Contains(text, "\n")
}

func (s *Session) command(ctx context.Context, name, argument string) error {
	switch name {
	case "/root":
		return s.addFolder(argument)
	case "/model":
		return s.switchModel(argument)
	case "/tools", "/undo", "/new", "/help":
		if argument != "" {
			return fmt.Errorf("%s takes nothing after it", name)
		}
	}
	switch name {
	case "/tools":
		var rows [][]string
		for _, tool := range s.options.Registry.List(ctx, s.options.Caller) {
			rows = append(rows, []string{tool.Name, string(tool.Effect), tool.Description})
		}
		fmt.Fprint(s.options.Stderr, terminal.Table(rows, terminal.Width(s.options.Stderr)))
	case "/undo":
		return s.undo(ctx)
	case "/new":
		s.topic = topic{always: map[string]bool{}}
		s.notef("A new conversation begins.")
	case "/help":
		s.notef("%s", help)
	default:
		return fmt.Errorf("unknown command %s%s", name, suggest.Hint(name, []string{"/tools", "/root", "/undo", "/new", "/model", "/help", "/exit"}))
	}
	return nil
}

func (s *Session) addFolder(typed string) error {
	if typed == "" {
		return errors.New("name a folder, as in /root ~/notes")
	}
	folder, err := home.Expand(strings.Trim(typed, `"'`)) // a dropped folder comes in quotes
	if err == nil {
		folder, err = filepath.Abs(folder)
	}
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

func (s *Session) switchModel(name string) error {
	if name != "" {
		baseURL := "" // --base-url was given for one provider, and must not get another's key
		if provider.Of(name) == s.choice.Provider {
			baseURL = s.options.BaseURL
		}
		if err := s.use(name, baseURL); err != nil {
			return err
		}
	}
	s.notef("%s, by %s at %s", s.choice, s.choice.Format, s.choice.BaseURL)
	return nil
}

func (s *Session) undo(ctx context.Context) error {
	result := s.asking(ctx, miniclaw.Request{Caller: s.options.Caller}, func(ctx context.Context, req miniclaw.Request) miniclaw.Result {
		return s.options.Store.Undo(ctx, s.options.Registry, req, 0)
	}, func() {})
	if result.Outcome == miniclaw.OK {
		s.news += "(The user " + result.Text + ".)\n"
		s.notef("%s", result.Text)
	}
	return result.Err()
}
