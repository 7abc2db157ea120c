package assistant

import (
	"context"
	"strings"

	"github.com/miniclaw/miniclaw"
)

// asking makes a call and, if it needs an approval and a person is at the
// terminal, asks them and calls again. With nobody there, the result tells how
// to approve it later.
func (s *Session) asking(ctx context.Context, req miniclaw.Request, call func(context.Context, miniclaw.Request) miniclaw.Result, interrupt func()) miniclaw.Result {
	result := call(ctx, req)
	if result.Outcome != miniclaw.Waiting || s.editor == nil {
		return result
	}
	req.Answer = miniclaw.Answer{ID: result.Approval.ID, Yes: s.allowed(ctx, *result.Approval, interrupt)}
	if !req.Answer.Yes {
		ctx = context.WithoutCancel(ctx) // the no has to reach the gate, or the call would stay waiting
	}
	return call(ctx, req)
}

func (s *Session) allowed(ctx context.Context, approval miniclaw.Approval, interrupt func()) bool {
	s.screen.Lock()
	defer s.screen.Unlock()
	if s.always[approval.Tool] || ctx.Err() != nil {
		return ctx.Err() == nil
	}
	s.notef("Allow %s %s", approval.Tool, approval.Args)
	s.editor.History = nil
	for {
		reply, err := s.editor.Read("[y]es, [N]o, or [a]lways in this conversation? ")
		if err != nil {
			interrupt()
			return false
		}
		switch strings.ToLower(strings.TrimSpace(reply)) {
		case "a", "always":
			s.always[approval.Tool] = true
			return true
		case "y", "yes":
			return true
		case "n", "no", "":
			return false
		}
	}
}
