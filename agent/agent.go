// Package agent lets a model use a registry's tools until it has an answer.
//
// Fill in an [Agent] and range over [Agent.Run], or call [Agent.Answer]. The
// packages agent/openai and agent/anthropic supply models, and miniclawtest a
// scripted one.
package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/miniclaw/miniclaw"
)

// An Agent is a model with tools. Model and Registry are required. It keeps no
// state, so one agent can run many conversations at once.
type Agent struct {
	Model    Model
	Registry *miniclaw.Registry
	System   string          // the system prompt
	Caller   miniclaw.Caller // whose rights and data the calls have
	Tools    []string        // patterns that narrow the caller's tools further
	MaxSteps int             // the most model turns after a user's message; 10 if zero

	// Serial runs reads too one at a time, so that every call is made on the
	// goroutine that iterates.
	Serial bool
	// WrapTurn, if not nil, runs in place of each model turn, retries and all.
	// It may call next, which streams the turn's events, or return a reply that
	// it kept from an earlier run.
	WrapTurn func(ctx context.Context, turn int, next func(context.Context) (Reply, error)) (Reply, error)
	// WrapCall, if not nil, runs in place of each Registry.Call. Unless Serial is
	// set, it runs for neighbouring reads at once. An error ends the run and
	// leaves the call unanswered.
	WrapCall func(ctx context.Context, at Place, req miniclaw.Request) (miniclaw.Result, error)
}

// A Place identifies a call among those that follow one message of the user.
// It stays the same when a run is resumed, which a provider's ids do not promise.
type Place struct {
	Turn     int // from 1
	Position int // within the turn, from 0
}

// An EventKind says which fields of an [Event] are set.
type EventKind string

// The kinds of event. By the time of a usage or a result, the conversation holds
// the reply or the result, so those are the moments to save it.
const (
	TextEvent      EventKind = "text"      // Text is a piece of the model's message
	ReasoningEvent EventKind = "reasoning" // Text is a piece of its reasoning
	UsageEvent     EventKind = "usage"     // a turn is complete, and cost Usage
	CallEvent      EventKind = "call"      // Call is about to run
	ResultEvent    EventKind = "result"    // Call ended with Result
	RetryEvent     EventKind = "retry"     // the turn starts over, and what it streamed is void; Text says why
	NoticeEvent    EventKind = "notice"    // Text is for the user, such as that the history was trimmed
)

// An Event is one thing that happened in a run.
type Event struct {
	Kind   EventKind
	Text   string
	Call   Call
	Result miniclaw.Result
	Usage  Usage
}

// ErrStopped is wrapped by the error of a run that the loop ended short of an
// answer. The conversation can go on with another prompt.
var ErrStopped = errors.New("stopped")

// ErrCut is the error of a run whose answer the token limit cut. It wraps
// [ErrStopped], and [Conversation.Answer] returns the part that was written.
var ErrCut = fmt.Errorf("%w: the model reached its token limit before it finished the answer", ErrStopped)

const (
	defaultSteps = 10
	maxFailures  = 3 // of one and the same call
)

// Run adds prompt to the conversation, and lets the model work until it
// answers. An error is the last thing yielded. However the run ends, the
// conversation can be run again.
//
// With an empty prompt, Run resumes: it runs the calls that are still
// unanswered, and goes on from there. With a prompt, those calls are not run;
// each gets a result that says whether it may have run before.
func (a Agent) Run(ctx context.Context, conversation *Conversation, prompt string) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()

		r := &run{Agent: a, history: conversation, failures: map[string]int{}}
		r.Caller = a.Caller.Narrow(a.Tools...)
		r.emit = func(event Event) {
			if r.abandoned {
				return
			}
			more := yield(event, nil)
			if !more {
				r.abandoned = true
				cancel()
			}
		}

		if prompt != "" {
			conversation.Ask(prompt)
		}
		err := r.loop(ctx)
		if err != nil && !r.abandoned {
			yield(Event{}, err)
		}
	}
}

// Answer runs a new conversation, and returns the model's last words.
func (a Agent) Answer(ctx context.Context, prompt string) (string, error) {
	var conversation Conversation
	for _, err := range a.Run(ctx, &conversation, prompt) {
		if err != nil {
			return "", err
		}
	}
	return conversation.Answer(), nil
}

// A run is the state of one call of [Agent.Run].
type run struct {
	Agent
	history   *Conversation
	emit      func(Event)
	abandoned bool           // the caller has stopped ranging over the events
	failures  map[string]int // by tool and arguments
	stuck     error          // set once a call has failed too often
}

func (r *run) loop(ctx context.Context) error {
	if len(r.history.Messages) == 0 {
		return errors.New("the prompt is empty")
	}
	maxSteps := cmp.Or(r.MaxSteps, defaultSteps)
	for {
		if err := r.answerCalls(ctx); err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if r.stuck != nil {
			return r.stuck
		}
		if r.history.last().Role == Assistant {
			return nil
		}

		turn := r.history.latestTurn().Turn + 1
		if turn > maxSteps {
			const format = "%w: the model has had %d turns, which is the limit, and has not finished"
			return fmt.Errorf(format, ErrStopped, maxSteps)
		}
		if err := r.takeTurn(ctx, turn); err != nil {
			return err
		}
	}
}

func (r *run) takeTurn(ctx context.Context, turn int) error {
	req := Request{System: r.System, Messages: r.history.Messages, Tools: r.Registry.List(ctx, r.Caller)}
	next := func(ctx context.Context) (Reply, error) { return r.ask(ctx, req) }
	var reply Reply
	var err error
	if r.WrapTurn != nil {
		reply, err = r.WrapTurn(ctx, turn, next)
	} else {
		reply, err = next(ctx)
	}
	if err != nil {
		return err
	}

	if reply.Rewritten != nil {
		r.history.Messages = reply.Rewritten
	}
	message := normalized(reply, turn)
	r.history.add(message)
	r.emit(Event{Kind: UsageEvent, Usage: reply.Usage})

	switch {
	case len(message.Calls) > 0:
		return nil
	case reply.Cut:
		return ErrCut
	case isCallAsText(message.Text, req.Tools):
		return errCallAsText
	case message.Text == "":
		r.emit(Event{Kind: NoticeEvent, Text: "The model ended its turn without a word."})
	}
	return nil
}
