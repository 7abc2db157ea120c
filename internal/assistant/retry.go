package assistant

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/agent"
)

// againText stands for the user's message when its first answer cannot be dropped.
const againText = "(Answer my last request again. What the tools have already done stands, " +
	"unless I undid it: do not repeat that.)"

// retry has the last message answered anew. An answer that only read is replaced. One
// that made changes stays in the history, where the model sees them, and each further change asks first.
func (s *Session) retry(ctx context.Context) error {
	messages := s.history.Messages
	last := lastPrompt(messages)
	switch {
	case s.unanswered != nil:
		return s.converse(ctx, *s.unanswered)
	case last < 0:
		return errors.New("there is no message to retry")
	}

	prompt := messages[last]
	changed := s.changingTools(ctx, messages[last:])
	if len(changed) == 0 {
		return s.converse(ctx, request{
			message:  message{prompt.Text, prompt.Images},
			replaces: len(messages) - last,
			careful:  strings.HasSuffix(prompt.Text, againText),
		})
	}
	s.notef("The last answer ran %s, which a retry does not take back. Any further change asks first.",
		strings.Join(changed, ", "))
	return s.converse(ctx, request{message: message{text: againText}, careful: true})
}

// changingTools names the tools in messages that may have changed something.
func (s *Session) changingTools(ctx context.Context, messages []agent.Message) []string {
	var names []string
	for i, m := range messages {
		for j, call := range m.Calls {
			if result := i + 1 + j; result < len(messages) && neverRan(messages[result].Outcome) {
				continue
			}
			tool, err := s.options.Registry.Get(ctx, s.caller(), call.Name)
			if (err != nil || tool.Effect != miniclaw.Read) && !slices.Contains(names, call.Name) {
				names = append(names, call.Name)
			}
		}
	}
	return names
}

func neverRan(outcome miniclaw.Outcome) bool {
	return outcome == miniclaw.Invalid || outcome == miniclaw.Refused || outcome == miniclaw.Waiting
}
