package miniclaw

import (
	"cmp"
	"context"
)

// A Hook watches, refuses or questions calls. Any of its functions may be nil,
// and they may run for several calls at once. One that panics stops the call.
type Hook struct {
	// Wrap runs around all the rest, also for a call that will be refused. It
	// calls next once, with the context that the other hooks and the handler
	// are to have. It sees the result, and cannot change it.
	Wrap func(ctx context.Context, call *Call, next func(context.Context) Result)
	// Check runs when the arguments are valid. It returns nil to pass the call,
	// a [*Question] to put it to a person, or any other error to refuse it. One
	// hook's refusal beats another's question.
	Check func(context.Context, *Call) error
	// Start runs after any approval, just before the handler. An error refuses the call.
	Start func(context.Context, *Call) error
	// Done sees how every call ended, refused ones too.
	Done func(context.Context, *Call, Result)
}

// A Question is the error with which [Hook.Check] makes a call wait for a yes.
type Question struct {
	// Reason tells the person why they are asked. It may be empty.
	Reason string
}

func (q *Question) Error() string { return cmp.Or(q.Reason, "it needs a person's approval") }
