package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/host"
)

// A verdict is what the gate would do with a call.
type verdict struct {
	Verdict   string     `json:"verdict"` // pass, ask or deny
	Rule      string     `json:"rule,omitempty"`
	Approvers [][]string `json:"approvers,omitempty"`
	Reason    string     `json:"reason"`
}

// dryRun prints the verdict on a call by the named member, or by the owner for "".
// It fails only if there is no verdict, as for arguments that are not valid.
func (p *program) dryRun(ctx context.Context, r *host.Runtime, req miniclaw.Request, member string, asJSON bool) (err error) {
	if req.Caller, err = r.Access.RightsByName(ctx, cmp.Or(member, miniclaw.OwnerName)); err != nil {
		return err
	}
	req.Caller.Via = "cli"
	if req.Caller.Owner != "" {
		req.Caller.Via = "http" // as a member's agent arrives
	}

	var v verdict
	switch result := r.Registry.Preview(ctx, req); result.Outcome {
	case miniclaw.OK:
		v = verdict{Verdict: "pass", Reason: req.Tool + " would run"}
	case miniclaw.Waiting:
		q := result.Approval
		v = verdict{Verdict: "ask", Rule: cmp.Or(strings.Join(q.Rules, "; "), "ask"), Approvers: q.Approvers}
		v.Reason = fmt.Sprintf("%s would wait for %s, by %s", q.Tool, q.WaitsFor(), cmp.Or(q.Reason, "the config's `ask`"))
	case miniclaw.Refused:
		v = verdict{Verdict: "deny", Reason: result.Text}
		if denial, ok := errors.AsType[*miniclaw.Denial](result.Err()); ok {
			v.Rule = denial.Rule
		}
	default:
		return result.Err()
	}

	if asJSON {
		return p.printJSON(v)
	}
	return p.printText(v.Verdict + ": " + v.Reason)
}
