package host

import (
	"context"
	"errors"
	"fmt"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/guard"
	"github.com/miniclaw/miniclaw/toolset"
)

// guardHook applies the guard's rules in the gate, whose own log has the refusals.
// An ask becomes a question for the machine's owner. A member's call is refused,
// since what the guard protects is not a member's to give up.
func guardHook(g *guard.Guard, sets []toolset.Set) miniclaw.Hook {
	ownGuards := map[string]func(context.Context, *miniclaw.Call) error{}
	for _, set := range sets {
		for _, tool := range set.All {
			ownGuards[tool.Name] = set.Guard
		}
	}
	judge := func(ctx context.Context, call *miniclaw.Call) error {
		own, isOfASet := ownGuards[call.Tool.Name]
		if !isOfASet {
			own = sourceGuard(sets, call.Tool)
		}
		if own != nil {
			return own(ctx, call)
		}
		if denial := g.Call(call.Tool.Name, call.Args); denial != nil {
			return denial
		}
		return nil
	}

	return miniclaw.Hook{Check: func(ctx context.Context, call *miniclaw.Call) error {
		err := judge(ctx, call)
		denial, ok := errors.AsType[*guard.Denial](err)
		if !ok {
			return err
		}
		rule := "guard " + denial.Rule
		if !denial.Ask || call.Caller.Owner != "" {
			denial.Ask = false
			return &miniclaw.Denial{Rule: rule, Err: denial}
		}
		reason := fmt.Sprintf("the guard's rule %s asks about `%s`. %s", denial.Rule, denial.Part, denial.Reason)
		return &miniclaw.Question{Reason: reason, Rule: rule}
	}}
}
