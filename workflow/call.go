package workflow

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/store"
	"github.com/miniclaw/miniclaw/workflow/internal/formula"
)

// Outcomes that only a run has.
const (
	uncertain miniclaw.Outcome = "uncertain"
	skipped   miniclaw.Outcome = "skipped"
)

// A call is one use of a tool, by a step or by a step's model.
type call struct {
	step       Step
	label, key string
	tool       string
	args       json.RawMessage
	narrow     func(miniclaw.Caller) miniclaw.Caller // nil for a step's own call
	approved   bool
}

func (x *execution) toolStep(step Step, t task) (json.RawMessage, error) {
	done, err := x.call(call{step: step, label: t.Label, key: t.Label, tool: step.Tool, args: t.Args})
	switch {
	case err != nil || done.Outcome == skipped:
		return json.RawMessage("null"), err
	case done.IsObject:
		return json.RawMessage(done.Output), nil
	case done.Value != nil:
		return done.Value, nil
	}
	return json.Marshal(map[string]string{"text": done.Output})
}

// call tries until the call succeeds or is skipped. A model is given a failure
// to read; a step's own failure stops the run.
func (x *execution) call(c call) (Checkpoint, error) {
	for attempt, retries := 1, 0; ; attempt++ {
		key := attemptKey(c.key, attempt)
		done, err := x.checkpoint(key, Checkpoint{Step: c.label, Action: c.tool, Input: readable(c.args)}, func(kept *Checkpoint) { x.attempt(c, key, kept) })
		if err != nil {
			return done, err
		}
		what := c.tool + " " + done.Input
		var answer Action
		switch {
		case done.Outcome == miniclaw.Waiting:
			_, err = x.await(store.Pause{Kind: Approval, Step: c.label, Key: key, Text: "Allow " + what + "?"})
			c.approved = true
		case done.Outcome == uncertain:
			answer, err = x.await(store.Pause{Kind: Uncertain, Step: c.label, Key: key, Text: what + " may have happened: " + done.Output})
		case done.Outcome == miniclaw.OK || c.narrow != nil:
			return done, nil
		case done.Harmless && retries < c.step.Retry:
			retries++
			err = x.sleep(c.label, key, backoff(retries))
		default:
			retries = 0
			answer, err = x.await(store.Pause{Kind: Failure, Step: c.label, Key: key, Text: done.Output, Begun: !done.Harmless})
		}
		if answer == Skip {
			return Checkpoint{Outcome: skipped, Output: "This call may have happened, and the user chose to go on without it. Do not repeat it."}, nil
		}
		if err != nil {
			return done, err
		}
	}
}

func backoff(retry int) time.Duration {
	return min(500*time.Millisecond<<min(retry-1, 7), longestAwake)
}

// attempt is the inside of a checkpoint, so after a crash it may run again.
func (x *execution) attempt(c call, key string, kept *Checkpoint) {
	e, gate := x.engine, x.run.gate
	caller, obstacle := x.rights()
	// This comes before any refusal, so that a begun change is not forgotten just
	// because the right to make it has gone since.
	tool, unknown := gate.Get(context.Background(), miniclaw.Caller{}, c.tool)
	kept.Harmless = unknown == nil && (tool.Effect == miniclaw.Read || e.options.Keyed(c.tool))
	if !kept.Harmless {
		first, try := false, store.NewUID()
		if err := e.patiently(func(ctx context.Context) (err error) {
			first, err = e.options.Store.BeginChange(ctx, x.run.ID, e.process, x.run.ID+"/"+key, try)
			return err
		}); err != nil {
			kept.Outcome, kept.Output = miniclaw.Refused, err.Error()
			return
		}
		if !first {
			kept.Outcome, kept.Output = uncertain, "the process ended while it was running"
			return
		}
	}
	if obstacle != nil {
		kept.Outcome, kept.Output, kept.Harmless = miniclaw.Refused, obstacle.Error(), true
		return
	}
	if c.narrow != nil {
		caller = c.narrow(caller)
	}
	// The gate's own approvals expire, and are not the run's to wait for.
	if _, err := gate.Get(context.Background(), caller, c.tool); err == nil && gate.Asks(tool) && !c.approved {
		kept.Outcome = miniclaw.Waiting
		return
	}

	// An outage of our own store is no failure of the step.
	var result miniclaw.Result
	_ = e.patiently(func(context.Context) error { // if it gives up, result says why
		result = x.passGate(c, caller)
		if err := result.Err(); errors.Is(err, store.ErrUnreachable) && (kept.Harmless || result.Outcome == miniclaw.Refused) {
			return err
		}
		return nil
	})
	kept.keep(result)
	if c.narrow == nil && result.Partial && !setsLimit(c.args) {
		kept.Outcome, kept.IsObject, kept.Value = miniclaw.Failed, false, nil
		kept.Output = fmt.Sprintf("%s gave only a part of its result; ask it for less, or set limit to say that a part will do", c.tool)
	}
}

func (x *execution) passGate(c call, caller miniclaw.Caller) miniclaw.Result {
	ctx, cancel := c.step.deadline()
	defer cancel()
	req := miniclaw.Request{Caller: caller, Tool: c.tool, Args: c.args, Key: x.run.ID + "/" + c.key, Whole: c.narrow == nil}
	result := x.run.gate.Call(ctx, req)
	for c.approved && result.Outcome == miniclaw.Waiting && ctx.Err() == nil { // again if an identical call took the answer
		req.Answer = miniclaw.Answer{ID: result.Approval.ID, Yes: true}
		result = x.run.gate.Call(ctx, req)
	}
	return result
}

// readable spells JSON without needless escapes, which would hide a secret from
// the mask and a message from whoever is to approve it.
func readable(args json.RawMessage) string {
	if bytes.Contains(args, []byte(`\u`)) && json.Valid(args) {
		value, _ := formula.Decode(args) // it is valid
		return formula.AsText(value)
	}
	return string(args)
}

func (c *Checkpoint) keep(result miniclaw.Result) {
	c.Outcome, c.Output = result.Outcome, result.Text
	if c.IsObject = result.Structured != nil && string(result.Structured) == result.Text; !c.IsObject {
		c.Value = result.Structured
	}
	switch result.Outcome {
	case miniclaw.Invalid, miniclaw.Refused:
		c.Harmless = true
	case miniclaw.Interrupted:
		if !c.Harmless {
			c.Outcome = uncertain
		}
	}
}

func setsLimit(args json.RawMessage) bool {
	var given struct{ Limit any }
	return json.Unmarshal(args, &given) == nil && given.Limit != nil
}
