package workflow

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/agent"
	"github.com/miniclaw/miniclaw/internal/formula"
	"github.com/miniclaw/miniclaw/internal/lib/tracing"
	"github.com/miniclaw/miniclaw/internal/lib/when"
)

// maxAwakeSleep is the longest sleep that a process sits through itself.
const maxAwakeSleep = time.Minute

var null = json.RawMessage("null")

// An execution is one pass through a job. It replays what is done and then goes
// on, so outside its checkpoints it may depend only on the spec, the answers and
// earlier checkpoints.
type execution struct {
	engine  *Engine
	run     *activeRun
	runStep stepRunner
}

// A Checkpoint is one thing that a run did.
type Checkpoint struct {
	Step    string           `json:"step"`
	Action  string           `json:"action"` // a tool's name, or agent, approve or sleep
	Input   string           `json:"input,omitempty"`
	Outcome miniclaw.Outcome `json:"outcome"`
	Output  string           `json:"output,omitempty"`
	Started time.Time        `json:"started"`
	Took    time.Duration    `json:"took_ns"`

	key string // under which it is kept

	// What a replay needs besides.
	Value        json.RawMessage    `json:"value,omitempty"`     // a structured result that differs from Output
	IsObject     bool               `json:"is_object,omitempty"` // Output is the structured result
	SafeToRepeat bool               `json:"harmless,omitempty"`  // trying again cannot double a change
	Reply        *agent.Reply       `json:"reply,omitempty"`
	Question     *miniclaw.Approval `json:"question,omitempty"` // what the gate asked, if Outcome is Waiting
}

// checkpoint lets do fill in a copy of about, and saves that under key. A replay
// of the run gets the saved copy, and does not call do.
func (x *execution) checkpoint(key string, about Checkpoint, do func(*Checkpoint)) (Checkpoint, error) {
	if x.engine.stopping.Err() != nil {
		return about, errStopping
	}
	var fresh *Checkpoint // stays nil in a replay
	kept, err := x.runStep(key, func() Checkpoint {
		if unsaved, ok := x.run.unsaved.LoadAndDelete(key); ok {
			fresh = unsaved.(*Checkpoint)
			return *fresh
		}
		c := about
		c.Input = x.engine.secrets.MaskResult(c.Input)
		c.Outcome, c.Started = miniclaw.OK, time.Now()
		defer x.noteDoing(Doing{Step: c.Step, Action: c.Action, Since: c.Started})()
		do(&c)
		c.Took = time.Since(c.Started)
		fresh = &c
		return c
	})
	follower := x.engine.follower.Load()
	switch {
	case fresh != nil && err != nil:
		x.run.unsaved.Store(key, fresh)
	case fresh != nil && follower != nil:
		follower.OnStep(kept)
	}
	return kept, err
}

// startSpan begins the span of one call or model turn of the step with that label.
func (x *execution) startSpan(label string) (context.Context, tracing.End) {
	step, _, _ := strings.Cut(label, "[") // the items of a for_each share a name
	return tracing.Start(x.run.traced, tracing.Internal, "step "+step)
}

// await returns the answer to a pause or, while there is none, the pause as an error.
func (x *execution) await(p Pause) (Action, error) {
	if answer, ok := x.run.answers[p.Key]; ok {
		return answer, nil
	}
	p.Text = x.engine.secrets.MaskResult(p.Text)
	return "", pauseError{p}
}

// fail stops the run, until a person retries it.
func (x *execution) fail(label, key, text string) error {
	_, err := x.await(Pause{Kind: failure, Step: label, Key: key + " failed", Text: text})
	return err
}

func (x *execution) do(j job) (ended outcome) {
	defer func() {
		if cause := recover(); cause != nil {
			ended = outcome{err: fmt.Errorf("the run crashed: %v", cause)}
		}
	}()
	if j.Task != nil {
		ended.value, ended.err = x.perform(*j.Task)
	} else {
		ended.value, ended.err = x.allSteps()
	}
	return ended
}

// allSteps returns the value of the last step that had one.
func (x *execution) allSteps() (json.RawMessage, error) {
	params, err := formula.Decode(x.run.spec.Params)
	if err != nil {
		return nil, err
	}
	values := map[string]any{}
	scope := formula.Scope{
		Values:       map[string]any{"params": params, "steps": values},
		TextIsNumber: x.run.spec.Format < specFormat,
	}
	var last stepResult
	for i, step := range x.run.spec.Steps {
		tasks, err := step.tasks(i, scope)
		if err != nil { // it depends on nothing that a retry could change
			return nil, pauseError{Pause{Kind: failure, Step: step.label(i), Text: x.engine.secrets.Mask(err.Error())}}
		}
		result := stepResult{isList: step.ForEach != nil}
		if result.items, err = x.performAll(step, tasks); err != nil {
			return nil, err
		}
		if !result.isNull() {
			last = result
		}
		if step.ID == "" || i == len(x.run.spec.Steps)-1 { // no step can refer to it
			continue
		}
		if values[step.ID], err = result.decode(); err != nil {
			return nil, err
		}
	}
	return last.encode(), nil
}

// performAll keeps the order of the tasks in its results.
func (x *execution) performAll(step Step, tasks []task) (results []json.RawMessage, err error) {
	if step.Parallel > 1 {
		return x.performInParallel(tasks, step.Parallel)
	}
	results = make([]json.RawMessage, len(tasks))
	for i, t := range tasks {
		if results[i], err = x.perform(t); err != nil {
			return nil, err
		}
	}
	return results, nil
}

// performInParallel makes each task a job of its own, since they finish in no set
// order. After a failure it starts no more, and returns the earliest task's error.
func (x *execution) performInParallel(tasks []task, limit int) ([]json.RawMessage, error) {
	outcomes := make([]outcome, len(tasks))
	var halted atomic.Bool
	var group errgroup.Group
	group.SetLimit(limit)
	for i, t := range tasks {
		group.Go(func() error {
			if halted.Load() {
				return nil
			}
			outcomes[i] = x.engine.execute(x.run.ID+"/"+t.Label, job{x.run.ID, &t})
			if outcomes[i].err != nil {
				halted.Store(true)
			}
			return nil
		})
	}
	_ = group.Wait() // the errors are in outcomes

	results := make([]json.RawMessage, len(tasks))
	for i, ended := range outcomes {
		if ended.err != nil {
			return nil, ended.err
		}
		results[i] = ended.value
	}
	return results, nil
}

func (x *execution) perform(t task) (json.RawMessage, error) {
	step := x.run.spec.Steps[t.Step]
	switch {
	case step.Tool != "":
		return x.toolStep(step, t)
	case step.Agent != "":
		return x.agentStep(step, t)
	case step.Approve != "":
		return null, x.approveStep(step, t)
	}
	duration, _ := when.ParseDuration(t.Text) // checked when the task was made
	return null, x.sleep(t.Label, t.Label, duration)
}

func (x *execution) approveStep(step Step, t task) error {
	for attempt := 1; ; attempt++ {
		key := attemptKey(t.Label, attempt)
		about := Checkpoint{Step: t.Label, Action: "approve", Input: t.Text}
		asked, err := x.checkpoint(key, about, func(c *Checkpoint) { c.Outcome = miniclaw.Waiting })
		if err != nil {
			return err
		}
		question := Pause{Kind: Approval, Step: t.Label, Key: key, Text: t.Text}
		if len(step.Approvers) > 0 {
			question.Approvers = [][]string{step.Approvers}
		}
		if step.timeout() > 0 {
			question.Until = asked.Started.Add(step.timeout())
		}
		answer, err := x.await(question)
		if err != nil {
			return err
		}
		if answer == Approve {
			about.Input = ""
			_, err := x.checkpoint(key+" answered", about, func(c *Checkpoint) {
				c.Output = "approved"
				if replies := x.run.replies[key]; len(replies) > 0 {
					c.Output += " by " + replies[0].By
				}
			})
			return err
		}
		if attempt > step.Retry {
			if err := x.fail(t.Label, key, "nobody answered within "+step.Timeout); err != nil {
				return err
			}
		}
	}
}

func attemptKey(key string, attempt int) string { return key + "#" + strconv.Itoa(attempt) }

// sleep counts from when the run first came here, by the wall clock.
func (x *execution) sleep(label, key string, duration time.Duration) error {
	key += " sleep"
	began, err := x.checkpoint(key, Checkpoint{Step: label, Action: "sleep", Input: duration.String()},
		func(*Checkpoint) {})
	if err != nil {
		return err
	}
	until := began.Started.Add(duration).Round(0)
	if time.Until(until) > maxAwakeSleep {
		_, err := x.await(Pause{
			Kind:  sleeping,
			Step:  label,
			Key:   key,
			Text:  "sleeping for " + duration.String(),
			Until: until,
		})
		return err
	}
	defer x.noteDoing(Doing{Step: label, Action: "sleep", Since: began.Started, Until: until})()
	select {
	case <-time.After(time.Until(until)):
		return nil
	case <-x.engine.stopping.Done():
		return errStopping
	}
}

// rights returns who the run acts as at this moment: its owner, within the limits
// of both the way in that started it and the process that runs it.
func (x *execution) rights() (caller miniclaw.Caller, err error) {
	err = x.engine.untilStoreWorks(func(ctx context.Context) error {
		caller, err = x.engine.host.Rights(ctx, x.run.Owner)
		return err
	})
	caller.Via = Via
	if x.run.spec.IsNotice { // --tools chooses what is offered, and must not silence reminders
		caller.Limits = nil
	}
	caller.Limits = slices.Concat(caller.Limits, x.run.spec.Limits)
	caller.ReadOnly = caller.ReadOnly || x.run.spec.ReadOnly
	return caller, err
}

// withGrants returns a caller who may use the workflow's grants, in place of their own tools.
func (x *execution) withGrants(caller miniclaw.Caller) miniclaw.Caller {
	caller.Tools = append([]string{}, x.run.spec.Grants...) // never nil, which would allow all
	caller.Limits = nil
	return caller
}

// isGranted reports whether the workflow's grants let caller use the named tool.
func (x *execution) isGranted(caller miniclaw.Caller, tool string) bool {
	if len(x.run.spec.Grants) == 0 {
		return false
	}
	_, err := x.run.gate.Get(context.Background(), x.withGrants(caller), tool)
	return err == nil
}
