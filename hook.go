package miniclaw

import (
	"cmp"
	"context"
	"errors"
)

// A Hook watches, refuses or questions calls. Any of its functions may be nil,
// and they may run for several calls at once. One that panics stops the call.
type Hook struct {
	// Wrap runs around all the rest, also for a call that will be refused. It
	// calls next once, with the context that the other hooks and the handler
	// are to have. It sees the result, and cannot change it.
	Wrap func(ctx context.Context, call *Call, next func(context.Context) Result)
	// Check runs when the arguments are valid. It returns nil to pass the call,
	// a [*Question] to put it to a person, or any other error to refuse it.
	// [errors.Join] asks several questions. A refusal beats every question.
	Check func(context.Context, *Call) error
	// Start runs after any approval, just before the handler. It answers as Check
	// does, for what can be decided only then, and runs again after a yes.
	Start func(context.Context, *Call) error
	// Done sees how every call ended, refused ones too.
	Done func(context.Context, *Call, Result)
}

// A Question is the error with which [Hook.Check] makes a call wait for a yes.
type Question struct {
	// Reason tells the person why they are asked. It may be empty.
	Reason string
	// Rule names the rule that asks, for the record. It may be empty.
	Rule string
	// Approvers are the names of the members of whom one must answer, if not the
	// machine's owner. With none, the caller's own user confirms.
	Approvers []string
}

func (q *Question) Error() string { return cmp.Or(q.Reason, "it needs a person's approval") }

// A Denial is an error with which a hook refuses a call, and names the rule for the record.
type Denial struct {
	Rule string
	Err  error // what the caller is told
}

func (d *Denial) Error() string { return d.Err.Error() }

// Unwrap returns Err.
func (d *Denial) Unwrap() error { return d.Err }

// splitQuestions sorts a hook's error into questions, or else a refusal.
func splitQuestions(err error) (questions []Question, refusal error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, part := range joined.Unwrap() {
			more, refusal := splitQuestions(part)
			if refusal != nil {
				return nil, err
			}
			questions = append(questions, more...)
		}
		return questions, nil
	}
	if question, ok := errors.AsType[*Question](err); ok {
		return []Question{*question}, nil
	}
	return nil, err
}
