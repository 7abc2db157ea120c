package agent

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/miniclaw/miniclaw"
)

const maxParallelCalls = 16

// answerCalls gives each open call of the latest turn its result, in order.
func (r *run) answerCalls(ctx context.Context) error {
	turn := r.history.latestTurn()
	for {
		first := r.history.answered()
		if first >= len(turn.Calls) {
			return nil
		}
		batch := r.nextBatch(ctx, turn.Calls[first:])
		if err := r.answerBatch(ctx, Place{turn.Turn, first}, batch); err != nil {
			return err
		}
	}
}

// nextBatch returns the leading calls that may run at once: neighbouring reads, or else a single call.
func (r *run) nextBatch(ctx context.Context, calls []Call) []Call {
	if r.Serial || len(calls) == 1 || !r.isRead(ctx, calls[0]) {
		return calls[:1]
	}
	end := 1
	for end < min(len(calls), maxParallelCalls) && r.isRead(ctx, calls[end]) {
		end++
	}
	return calls[:end]
}

func (r *run) isRead(ctx context.Context, call Call) bool {
	tool, err := r.Registry.Get(ctx, r.Caller, call.Name)
	return err != nil || tool.Effect == miniclaw.Read // an unknown tool changes nothing either
}

// answerBatch runs calls at once, the first of them on this goroutine.
func (r *run) answerBatch(ctx context.Context, first Place, calls []Call) error {
	for _, call := range calls {
		r.emit(Event{Kind: CallEvent, Call: call})
	}

	results := make([]miniclaw.Result, len(calls))
	errs := make([]error, len(calls))
	answer := func(i int) { results[i], errs[i] = r.call(ctx, Place{first.Turn, first.Position + i}, calls[i]) }
	var others sync.WaitGroup
	for i := 1; i < len(calls); i++ {
		others.Go(func() { answer(i) })
	}
	answer(0)
	others.Wait()

	for i, call := range calls {
		if errs[i] != nil {
			return errs[i]
		}
		r.history.addResult(call, results[i])
		r.countFailures(call, results[i])
		r.emit(Event{Kind: ResultEvent, Call: call, Result: results[i]})
	}
	return nil
}

func (r *run) call(ctx context.Context, at Place, call Call) (miniclaw.Result, error) {
	req := miniclaw.Request{Caller: r.Caller, Tool: call.Name, Args: json.RawMessage(call.Args)}
	switch {
	case call.Fault != "":
		return miniclaw.Result{Outcome: miniclaw.Invalid, Text: call.Name + " was not run: " + call.Fault}, nil
	case ctx.Err() != nil:
		return notRun(call), nil //nolint:nilerr // the call still needs its result; the loop reports the error
	case r.WrapCall != nil:
		return r.WrapCall(ctx, at, req)
	}
	return r.Registry.Call(ctx, req), nil
}

// countFailures notices a model that keeps making a call that keeps failing.
func (r *run) countFailures(call Call, result miniclaw.Result) {
	var args bytes.Buffer
	_ = json.Compact(&args, []byte(call.Args)) // normalized has checked them
	key := call.Name + " " + call.Fault + args.String()
	if result.Outcome == miniclaw.OK {
		delete(r.failures, key)
		return
	}

	r.failures[key]++
	if r.failures[key] == maxFailures {
		const format = "%w: the same call of %s failed %d times: %.300s"
		r.stuck = fmt.Errorf(format, ErrStopped, call.Name, maxFailures, result.Text)
	}
}
