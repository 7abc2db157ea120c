package rules

import (
	"sync"

	"github.com/cockroachdb/apd/v3"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/formula"
	"github.com/miniclaw/miniclaw/internal/lib/pattern"
)

// A judgement evaluates rules for one call. It decodes the arguments once, if a rule reads them.
type judgement struct {
	call         *miniclaw.Call
	values       map[string]any // that expressions read
	caller       map[string]any // among the values
	isDecoded    bool
	alternatives []string // the tool's parameters that stand in for each other
}

// judgements are reused, since making their maps costs as much as evaluating several rules.
var judgements = sync.Pool{New: func() any {
	caller := map[string]any{}
	return &judgement{caller: caller, values: map[string]any{"caller": caller}}
}}

// newJudgement returns a judgement, which its user releases.
func newJudgement(call *miniclaw.Call, alternatives []string) *judgement {
	j := judgements.Get().(*judgement)
	j.call = call
	j.alternatives = alternatives
	j.caller["name"] = call.Caller.Name
	j.caller["via"] = call.Caller.Via
	return j
}

func (j *judgement) release() {
	j.values["args"] = nil
	*j = judgement{values: j.values, caller: j.caller}
	judgements.Put(j)
}

// applies reports whether a rule that is about the call's tool is also about its caller and arguments.
func (j *judgement) applies(r *rule) (bool, error) {
	// An undo has no arguments of the tool's, and only takes back what has been counted.
	if j.call.Undo && (len(r.params) > 0 || r.hasLimit()) {
		return false, nil
	}
	isCaller := func(member string) bool { return isMember(member, j.call.Caller.Name) }
	if r.Members != nil && !pattern.Select(r.Members, isCaller) {
		return false, nil
	}
	if err := j.prepareArgs(r); err != nil {
		return false, err
	}
	if r.condition == nil {
		return true, nil
	}
	return r.condition.Holds(j.values)
}

func isMember(member, name string) bool { return member == name || pattern.MatchGlob(member, name) }

// prepareArgs puts the arguments among the values, if r reads them. It fails
// if the tool could take from them something that r would not see.
func (j *judgement) prepareArgs(r *rule) error {
	if len(r.params) == 0 {
		return nil
	}
	if err := j.decodeArgs(); err != nil {
		return err
	}
	args, _ := j.values["args"].(map[string]any)
	if err := checkAlternatives(r, args, j.alternatives); err != nil {
		return err
	}
	return checkSpelling(r, args, j.call.Tool.InputSchema)
}

func (j *judgement) decodeArgs() error {
	if j.isDecoded {
		return nil
	}
	args, err := formula.Decode(j.call.Args)
	if err != nil {
		return err
	}
	j.values["args"] = args
	j.isDecoded = true
	return nil
}

// useOf returns what the call would use of the limit of a rule that applies to it.
func (j *judgement) useOf(r *rule) (use, error) {
	u := use{rule: r, counter: r.limit.key + " " + j.call.Caller.Owner, amount: apd.New(1, 0)}
	if r.amount == nil {
		return u, nil
	}
	amount, err := r.amount.Number(j.values)
	if err != nil {
		return u, err
	}
	if amount.Negative { // it gives nothing back
		amount = apd.New(0, 0)
	}
	u.amount = amount
	return u, nil
}
