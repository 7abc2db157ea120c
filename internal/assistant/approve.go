package assistant

import (
	"context"
	"strings"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/lineedit"
)

// A gateFunc passes a request through the gate.
type gateFunc func(context.Context, miniclaw.Request) miniclaw.Result

// withApproval makes a call and, if it needs an approval and a person is at the
// terminal, asks them and calls again. With nobody there, the result tells how
// to approve it later. Ctrl-C at the question is a no, and also calls interrupt.
func (s *Session) withApproval(
	ctx context.Context, req miniclaw.Request, call gateFunc, interrupt func(),
) miniclaw.Result {
	req.Attended = s.editor != nil
	result := call(ctx, req)
	if result.Outcome != miniclaw.Waiting || !req.Attended || len(result.Approval.Approvers) > 0 {
		return result
	}

	yes, err := s.ask(ctx, *result.Approval)
	if err != nil {
		interrupt()
	}
	if !yes {
		ctx = context.WithoutCancel(ctx) // the no has to reach the gate, or the call would stay waiting
	}
	req.Answer = miniclaw.Answer{ID: result.Approval.ID, Yes: yes}
	return call(ctx, req)
}

// ask reports whether the user allows a call.
func (s *Session) ask(ctx context.Context, approval miniclaw.Approval) (bool, error) {
	s.screen.Lock()
	defer s.screen.Unlock()
	if err := ctx.Err(); err != nil {
		return false, err
	}
	// A yes to a tool for good is no answer to a rule's doubt about one call of it.
	if s.always[approval.Tool] && approval.Reason == "" && !s.careful {
		return true, nil
	}

	if approval.Reason != "" {
		s.notef("%s", approval.Reason)
	}
	s.notef("Allow %s %s", approval.Tool, approval.Args)
	for {
		reply, err := s.editor.Read(ctx, lineedit.Prompt{Text: "[y]es, [N]o, or [a]lways in this conversation? "})
		if err != nil {
			return false, err
		}
		switch strings.ToLower(strings.TrimSpace(reply)) {
		case "a", "always":
			s.always[approval.Tool] = true
			return true, nil
		case "y", "yes":
			return true, nil
		case "n", "no", "":
			return false, nil
		}
	}
}
