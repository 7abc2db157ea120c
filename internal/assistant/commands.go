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

const help = `/tools         list the tools
/root DIR      let the tools read a folder, in this conversation
/undo          take back this conversation's newest change
/new           start a new conversation
/model [NAME]  show the model, or switch to PROVIDER/NAME
/help          show this
/exit          leave, as Ctrl-D does

Ctrl-C ends a turn. Alt-Enter or Ctrl-J starts a new line, and Up brings back an earlier one.`

var commandNames = []string{"/tools", "/root", "/undo", "/new", "/model", "/help", "/exit"}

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
	switch {
	case !slices.Contains(commandNames, name):
		return fmt.Errorf("unknown command %s%s", name, suggest.Hint(name, commandNames))
	case name == "/root":
		return s.addFolder(argument)
	case name == "/model":
		return s.switchModel(argument)
	case argument != "":
		return fmt.Errorf("%s takes nothing after it", name)
	case name == "/undo":
		return s.undo(ctx)
	case name == "/tools":
		s.listTools(ctx)
	case name == "/new":
		s.conversation = newConversation()
		s.notef("A new conversation begins.")
	case name == "/help":
		s.notef("%s", help)
	}
	return nil
}

func (s *Session) listTools(ctx context.Context) {
	var rows [][]string
	for _, tool := range s.options.Registry.List(ctx, s.options.Caller) {
		rows = append(rows, []string{tool.Name, string(tool.Effect), tool.Description})
	}
	fmt.Fprint(s.options.Stderr, terminal.Table(rows, terminal.Width(s.options.Stderr)))
}

func (s *Session) addFolder(typed string) error {
	if typed == "" {
		return errors.New("name a folder, as in /root ~/notes")
	}
	folder, err := home.Abs(strings.Trim(typed, `"'`)) // a dropped folder comes in quotes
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
		if err := s.useModel(name, baseURL); err != nil {
			return err
		}
	}
	s.notef("%s, by %s at %s", s.choice, s.choice.Format, s.choice.BaseURL)
	return nil
}
