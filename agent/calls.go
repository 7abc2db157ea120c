package agent

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/miniclaw/miniclaw"
)

const mostAtOnce = 16

// answerCalls gives each open call of the latest turn its result, in order.
func (r *run) answerCalls(ctx context.Context) error {
	turn := r.history.latestTurn()
	for first := r.history.answered(); first < len(turn.Calls); first = r.history.answered() {
		end := first + 1
		for !r.Serial && end < min(len(turn.Calls), first+mostAtOnce) && r.reads(ctx, turn.Calls[end-1]) && r.reads(ctx, turn.Calls[end]) {
			end++
		}
		if err := r.answerTogether(ctx, Place{turn.Turn, first}, turn.Calls[first:end]); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) reads(ctx context.Context, call Call) bool {
	tool, err := r.Registry.Get(ctx, r.Caller, call.Name)
	return err != nil || tool.Effect == miniclaw.Read // an unknown tool changes nothing either
}

// answerTogether runs calls at once: the first on this goroutine.
func (r *run) answerTogether(ctx context.Context, first Place, calls []Call) error {
	for _, call := range calls {
		r.emit(Event{Kind: CallEvent, Call: call})
	}
	results, errs := make([]miniclaw.Result, len(calls)), make([]error, len(calls))
	do := func(i int) { results[i], errs[i] = r.call(ctx, Place{first.Turn, first.Position + i}, calls[i]) }
	var others sync.WaitGroup
	for i := 1; i < len(calls); i++ {
		others.Go(func() { do(i) })
	}
	do(0)
	others.Wait()
	for i, call := range calls {
		if errs[i] != nil {
			return errs[i]
		}
		r.history.addResult(call, results[i])
		r.count(call, results[i])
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

// count notices a model that keeps making a call that keeps failing.
func (r *run) count(call Call, result miniclaw.Result) {
	key := bytes.NewBufferString(call.Name + " " + call.Fault)
	_ = json.Compact(key, []byte(call.Args)) // settled has checked it
	if result.Outcome == miniclaw.OK {
		delete(r.failures, key.String())
		return
	}
	if r.failures[key.String()]++; r.failures[key.String()] == mostFailures {
		r.stuck = fmt.Errorf("%w: the same call of %s failed %d times: %.300s", ErrStopped, call.Name, mostFailures, result.Text)
	}
}
