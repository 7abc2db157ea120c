package miniclaw

import (
	"encoding/json"
	"fmt"
)

// An Outcome says how a call ended.
type Outcome string

// The outcomes. After the last three, the handler has not run.
const (
	OK          Outcome = "ok"
	Failed      Outcome = "failed"      // the handler returned an error or panicked
	Interrupted Outcome = "interrupted" // by its deadline or its caller; a change may have happened
	Invalid     Outcome = "invalid"     // no such tool, or wrong arguments
	Refused     Outcome = "refused"     // by the caller's rights, a hook or a person
	Waiting     Outcome = "waiting"     // for a person to answer Result.Approval
)

// MaxResult is the most characters in a result. The gate cuts a longer one.
const MaxResult = 40_000

// A Result is what a call gives back, failures included. Text and Structured
// carry the same facts, because a client shows its model only one of them.
type Result struct {
	Text       string          // Structured as text, if the handler left it empty
	Structured json.RawMessage // a JSON object; nil for bulk text and for failures
	Images     []Image
	Links      []Link // only MCP clients get these, so Text names them too
	Partial    bool   // the result was cut, or is one page of more

	// The gate sets these.
	Outcome  Outcome
	Approval *Approval // what to ask a person, if Outcome is Waiting
	cause    error
}

// An Image is a picture in a result.
type Image struct {
	MIMEType string
	Data     []byte
}

// A Link points to a resource that an MCP client can read.
type Link struct {
	URI, Name, Description, MIMEType string
}

// Err returns nil if the call succeeded, and otherwise its text as an error. That
// wraps the handler's or the hook's own error, whose secrets are not masked.
func (r Result) Err() error {
	if r.Outcome == OK {
		return nil
	}
	return callError{r.Text, r.cause}
}

type callError struct {
	text  string
	cause error
}

func (e callError) Error() string { return e.text }
func (e callError) Unwrap() error { return e.cause }

// Failure returns the result of a call that ended with err before it reached the gate.
func Failure(outcome Outcome, err error) Result {
	return Result{Outcome: outcome, Text: err.Error(), cause: err}
}

func failure(outcome Outcome, format string, args ...any) *Result {
	return new(Failure(outcome, fmt.Errorf(format, args...)))
}
