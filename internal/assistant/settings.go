package assistant

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/agent"
	"github.com/miniclaw/miniclaw/internal/lib/pattern"
	"github.com/miniclaw/miniclaw/internal/lib/suggest"
)

// settings are the flags that a conversation keeps. Those that let the model change
// more, --allow and --write-root, hold only for the run that names them.
type settings struct {
	System  string     `json:"system,omitempty"`
	Tools   [][]string `json:"tools,omitempty"` // each run's --tools; a tool has to match them all
	NoTools bool       `json:"no_tools,omitempty"`
	Roots   []string   `json:"roots,omitempty"`
}

// with returns the settings after a command line, which can only take tools away.
func (s settings) with(options Options) settings {
	s.Roots = options.Roots
	s.System = cmp.Or(options.System, s.System)
	s.NoTools = s.NoTools || options.NoTools
	isKnown := slices.ContainsFunc(s.Tools, func(list []string) bool { return slices.Equal(list, options.Tools) })
	if len(options.Tools) > 0 && !isKnown {
		s.Tools = append(slices.Clip(s.Tools), options.Tools)
	}
	return s
}

// An OtherRootsError means that a conversation was to be resumed with folders that are not its
// own. The tools' folders are fixed when they are made, so it needs new tools and a new session.
type OtherRootsError struct {
	ID    string
	Roots []string // the conversation's, as in [Options]
}

func (e *OtherRootsError) Error() string {
	return "conversation " + shortID(e.ID) + " reads other folders"
}

// caller returns whose rights the model's calls have.
func (s *Session) caller() miniclaw.Caller {
	caller := s.options.Caller
	for _, patterns := range s.settings.Tools {
		caller = caller.Narrow(patterns...)
	}
	if s.settings.NoTools {
		caller.Tools = []string{}
	}
	return caller
}

// ErrNoSuchTool is wrapped by the error of [Start] for a pattern in --tools that offers nothing.
var ErrNoSuchTool = errors.New("matches no tool")

// checkTools catches what the config alone cannot: a name that another server
// turns out not to have, and a tool that the conversation began without.
func (s *Session) checkTools(ctx context.Context, resumed bool) error {
	registry := s.options.Registry
	for _, p := range s.options.Tools {
		_, isOfServer := pattern.Server(p)
		_, excludes := pattern.Exclusion(p)
		if excludes || !isOfServer && !resumed {
			continue
		}
		_, err := registry.Get(ctx, s.caller(), p) // unlike a listing, it waits for a slow server
		if err == nil || len(registry.All(ctx, s.caller().Narrow(p))) > 0 {
			continue
		}

		if len(registry.Loaded(s.options.Caller.Narrow(p))) > 0 || !isOfServer {
			return fmt.Errorf("%q %w of this conversation; start a new one to offer more", p, ErrNoSuchTool)
		}
		if !errors.Is(err, miniclaw.ErrUnknownTool) {
			return err // the server did not start
		}
		var names []string
		for _, tool := range registry.Loaded(miniclaw.Caller{}) {
			names = append(names, tool.Name)
		}
		return fmt.Errorf("%q %w%s", p, ErrNoSuchTool, suggest.Hint(p, names))
	}
	return nil
}

// A toolless model is told of earlier calls in words. One that cannot call tools may refuse them in a history too.
type toolless struct{ agent.Model }

func (m toolless) Reply(ctx context.Context, req agent.Request, stream func(agent.Event)) (agent.Reply, error) {
	if !slices.ContainsFunc(req.Messages, func(m agent.Message) bool { return len(m.Calls) > 0 }) {
		return m.Model.Reply(ctx, req, stream)
	}

	var messages []agent.Message
	for _, message := range req.Messages {
		if message.Role == agent.User {
			messages = append(messages, message)
			continue
		}
		if len(messages) == 0 || messages[len(messages)-1].Role == agent.User {
			messages = append(messages, agent.Message{Role: agent.Assistant})
		}
		answer := &messages[len(messages)-1]
		answer.Text = strings.TrimSpace(answer.Text + "\n" + inWords(message))
	}
	req.Messages = messages
	return m.Model.Reply(ctx, req, stream)
}

func inWords(message agent.Message) string {
	if message.Role == agent.Tool {
		return "(The tool returned: " + message.Text + ")"
	}
	text := message.Text
	for _, call := range message.Calls {
		text += "\n(I used the tool " + call.Name + " with " + call.Args + ".)"
	}
	return text
}
