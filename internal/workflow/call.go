package workflow

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/db"
	"github.com/miniclaw/miniclaw/internal/lib/clip"
	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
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
	byModel    *conversation      // nil for a step's own call
	approval   *miniclaw.Approval // the ID and answers of its latest question; nil if it has none
}

func (x *execution) toolStep(step Step, t task) (json.RawMessage, error) {
	done, err := x.call(call{step: step, label: t.Label, key: t.Label, tool: step.Tool, args: t.Args})
	switch {
	case err != nil || done.Outcome == skipped:
		return null, err
	case done.IsObject:
		return json.RawMessage(done.Output), nil
	case done.Value != nil:
		return done.Value, nil
	}
	return exactjson.Marshal(map[string]string{"text": done.Output})
}

// call tries until the call succeeds or is skipped. A model is given a failure
// to read; a step's own failure stops the run.
func (x *execution) call(c call) (Checkpoint, error) {
	about := Checkpoint{Step: c.label, Action: c.tool, Input: readable(c.args)}
	retries := 0
	for attempt := 1; ; attempt++ {
		key := attemptKey(c.key, attempt)
		done, err := x.checkpoint(key, about, func(kept *Checkpoint) { x.attempt(c, key, kept) })
		if err != nil {
			return done, err
		}

		what := c.tool + " " + done.Input
		if c.approval != nil && len(c.approval.Approvers) > 0 {
			c.approval = nil // an approver's yes is good for one try
		}
		var answer Action
		switch {
		case done.Outcome == miniclaw.Waiting:
			if done.Question != nil { // it has the defaults too; stored format 1 has none
				what = c.tool + " " + readable([]byte(done.Question.Args))
			}
			question := strings.TrimSpace(done.Output + "\nAllow " + what + "?")
			_, err = x.await(Pause{Kind: Approval, Step: c.label, Key: key, Text: question, Question: done.Question})
			c.approval = x.approvalOf(key, done.Question)
		case done.Outcome == uncertain:
			answer, err = x.await(Pause{
				Kind: Uncertain,
				Step: c.label,
				Key:  key,
				Text: what + " may have happened: " + done.Output,
			})
		case done.Outcome == miniclaw.OK || c.byModel != nil:
			return done, nil
		case done.SafeToRepeat && retries < c.step.Retry:
			retries++
			err = x.sleep(c.label, key, backoff(retries))
		default:
			retries = 0
			answer, err = x.await(Pause{Kind: failure, Step: c.label, Key: key, Text: done.Output, Begun: !done.SafeToRepeat})
		}
		if err != nil {
			return done, err
		}
		if answer == Skip {
			const notice = "This call may have happened, and the user chose to go on without it. Do not repeat it."
			return Checkpoint{Outcome: skipped, Output: notice}, nil
		}
	}
}

// approvalOf returns the question of the pause with that key, with the yeses that it got.
func (x *execution) approvalOf(key string, asked *miniclaw.Approval) *miniclaw.Approval {
	approval := &miniclaw.Approval{ID: questionID(x.run.ID, key), Answers: x.run.replies[key]}
	if asked != nil {
		approval.Approvers = asked.Approvers
		approval.Asked = asked.Asked
	}
	if approval.Answers == nil { // stored format 1 does not say who answered
		approval.Answers = []miniclaw.Answer{{Yes: true, InClient: true}}
	}
	return approval
}

func backoff(retry int) time.Duration {
	return min(500*time.Millisecond<<min(retry-1, 7), maxAwakeSleep)
}

// attempt is the inside of a checkpoint, so after a crash it may run again.
func (x *execution) attempt(c call, key string, kept *Checkpoint) {
	// This comes before any refusal, so that a begun change is not forgotten just
	// because the right to make it has gone since.
	kept.SafeToRepeat = x.isRepeatable(c.tool)
	if !kept.SafeToRepeat {
		first, err := x.beginChange(key, *kept)
		if err != nil {
			kept.Outcome = miniclaw.Refused
			kept.Output = err.Error()
			return
		}
		if !first {
			kept.Outcome, kept.Output = uncertain, "the process ended while it was running"
			return
		}
	}

	caller, err := x.rights()
	if err != nil {
		kept.setResult(miniclaw.Failure(miniclaw.Refused, err))
		return
	}
	if c.byModel != nil {
		caller = c.byModel.narrow(caller)
	} else if x.isGranted(caller, c.tool) {
		caller = x.withGrants(caller)
	}
	req := miniclaw.Request{
		Caller: caller,
		Tool:   c.tool,
		Args:   c.args,
		Key:    x.run.ID + "/" + c.key,
		Whole:  c.byModel == nil,
	}
	// The gate's own approvals expire, so the run keeps its questions itself.
	unasked := &miniclaw.Approval{ID: questionID(x.run.ID, key)}
	req.Kept = cmp.Or(c.approval, unasked)
	result := x.callDespiteOutages(c, req, kept.SafeToRepeat)
	if result.Outcome == miniclaw.Waiting {
		question := *result.Approval
		question.ID, question.Answers, question.Expires = unasked.ID, nil, time.Time{}
		kept.Outcome, kept.Output, kept.Question = miniclaw.Waiting, question.Reason, &question
		return
	}
	if req.Whole && !c.step.AllowPartial && !isUsableWhole(result, c.args) {
		result = miniclaw.Failure(miniclaw.Failed, fmt.Errorf("%s gave only a part of its result, "+
			"or one that is not valid text; ask it for less, "+
			"or give the step allow_partial: true to say that a part will do", c.tool))
	}
	kept.setResult(result)
}

// isRepeatable reports whether calling the named tool twice cannot double a change.
func (x *execution) isRepeatable(name string) bool {
	tool, err := x.run.gate.Get(context.Background(), miniclaw.Caller{}, name)
	return err == nil && (tool.Effect == miniclaw.Read || tool.Keyed)
}

// beginChange reports whether this is the first process to begin the attempt with that key.
func (x *execution) beginChange(key string, about Checkpoint) (first bool, err error) {
	about.Input = clip.Text(about.Input, maxBegunInput)
	record, _ := json.Marshal(begunChange{db.NewUID(), about}) // plain values always encode
	e, try := x.engine, string(record)
	err = e.untilStoreWorks(func(ctx context.Context) error {
		first, err = e.runs.beginChange(ctx, x.run.Run, e.process, key, try)
		return err
	})
	return first, err
}

// callDespiteOutages does not count an outage of our own store as a failure of the step.
func (x *execution) callDespiteOutages(c call, req miniclaw.Request, repeatable bool) (result miniclaw.Result) {
	_ = x.engine.untilStoreWorks(func(context.Context) error { // if it gives up, result says why
		result = x.callGate(c, req)
		if err := result.Err(); errors.Is(err, db.ErrUnreachable) && (repeatable || result.Outcome == miniclaw.Refused) {
			return err
		}
		return nil
	})
	return result
}

func (x *execution) callGate(c call, req miniclaw.Request) miniclaw.Result {
	ctx, end := x.startSpan(c.label)
	defer end()
	ctx, cancel := c.step.deadline(ctx)
	defer cancel()
	return x.run.gate.Call(ctx, req)
}

// readable spells JSON without needless escapes, which would hide a secret from
// the mask and a message from whoever is to approve it.
func readable(args json.RawMessage) string {
	if bytes.Contains(args, []byte(`\u`)) {
		if plain, err := exactjson.Rewrite(args, func(value any) any { return value }); err == nil {
			return string(plain)
		}
	}
	return string(args)
}

// setResult records a call's result.
func (c *Checkpoint) setResult(result miniclaw.Result) {
	c.Outcome, c.Output = result.Outcome, result.Text
	c.IsObject = result.Structured != nil && string(result.Structured) == result.Text
	if !c.IsObject {
		c.Value = result.Structured
	}
	switch {
	case result.Outcome == miniclaw.Invalid, result.Outcome == miniclaw.Refused:
		c.SafeToRepeat = true
	case result.Outcome == miniclaw.Interrupted && !c.SafeToRepeat:
		c.Outcome = uncertain
	}
}

// isUsableWhole reports whether the next step can take result for all that args asked for.
func isUsableWhole(result miniclaw.Result, args json.RawMessage) bool {
	if result.Images != nil && result.Text == "" { // a step passes on no image
		return false
	}
	return !result.Partial || fillsLimit(result, args)
}

// fillsLimit reports whether a partial result has all that the call's own limit asked for.
func fillsLimit(result miniclaw.Result, args json.RawMessage) bool {
	var given struct{ Limit json.Number }
	_ = json.Unmarshal(args, &given) // any other shape gives no limit
	limit, err := given.Limit.Int64()
	if err != nil || limit < 1 { // 0 and -1 often mean "all"
		return false
	}
	var value any
	if json.Unmarshal(result.Structured, &value) != nil {
		return false // only the tool can count what a text holds
	}
	return int64(maxListLength(value)) >= limit
}

// maxListLength returns the length of the longest list that lies in no other list.
func maxListLength(value any) (length int) {
	switch v := value.(type) {
	case []any:
		return len(v)
	case map[string]any:
		for _, field := range v {
			length = max(length, maxListLength(field))
		}
	}
	return length
}
