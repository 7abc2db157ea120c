package modeltest

import (
	"encoding/json"
	"fmt"
)

// A ledger checks that each call gets one result, in order and before all else. It keeps the first fault.
type ledger struct {
	unanswered []string
	seen       map[string]bool
	fault      error
}

func (l *ledger) require(ok bool, format string, args ...any) {
	if !ok && l.fault == nil {
		l.fault = fmt.Errorf(format, args...)
	}
}

func (l *ledger) call(id, name, args string) {
	var decoded object
	err := json.Unmarshal([]byte(args), &decoded)
	l.require(err == nil && decoded != nil, "the arguments of %s are not an object", id)
	l.require(id != "" && name != "" && !l.seen[id], "call %q has no name, or no id of its own", id)

	if l.seen == nil {
		l.seen = map[string]bool{}
	}
	l.seen[id] = true
	l.unanswered = append(l.unanswered, id)
}

func (l *ledger) result(id string) {
	isNext := len(l.unanswered) > 0 && l.unanswered[0] == id
	l.require(isNext, "result %q answers no open call", id)
	if isNext {
		l.unanswered = l.unanswered[1:]
	}
}

func (l *ledger) requireAnswered() {
	l.require(len(l.unanswered) == 0, "calls %q have no results", l.unanswered)
}

// close returns the first fault of the whole history.
func (l *ledger) close() error {
	l.requireAnswered()
	return l.fault
}
