package workflow

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"
	"golang.org/x/sync/errgroup"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/agent"
	"github.com/miniclaw/miniclaw/internal/when"
	"github.com/miniclaw/miniclaw/store"
	"github.com/miniclaw/miniclaw/workflow/internal/formula"
)

const mostItems = 10_000

// An execution is one pass through a DBOS workflow. It replays what is done and
// then goes on, so outside its checkpoints it may depend only on the spec, the
// answers and earlier checkpoints.
type execution struct {
	engine *Engine
	run    *activeRun
	ctx    dbos.Context
}

// A task is one step for one item, with its templates filled in.
type task struct {
	Step  int             `json:"step"`
	Label string          `json:"label"` // such as draft or send[2]; unique in the run
	Args  json.RawMessage `json:"args,omitempty"`
	Text  string          `json:"text,omitempty"` // the prompt, the question or the duration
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

	// What a replay needs besides.
	Value    json.RawMessage `json:"value,omitempty"`     // a structured result that differs from Output
	IsObject bool            `json:"is_object,omitempty"` // Output is the structured result
	Harmless bool            `json:"harmless,omitempty"`  // trying again cannot double a change
	Reply    *agent.Reply    `json:"reply,omitempty"`
}

// checkpoint returns what do returned the first time that the run came this way.
func (x *execution) checkpoint(key string, about Checkpoint, do func(*Checkpoint)) (Checkpoint, error) {
	if x.engine.stopping.Err() != nil {
		return about, errStopping
	}
	var fresh *Checkpoint
	kept, err := dbos.RunAsStep(x.ctx, func(context.Context) (Checkpoint, error) {
		if done, ok := x.run.unsaved.LoadAndDelete(key); ok {
			fresh = done.(*Checkpoint)
			return *fresh, nil
		}
		c := about
		c.Input, c.Outcome, c.Started = x.engine.options.Secrets.MaskResult(c.Input), miniclaw.OK, time.Now()
		do(&c)
		c.Took, fresh = time.Since(c.Started), &c
		return c, nil
	}, dbos.WithStepName(key))
	if fresh != nil && err != nil {
		x.run.unsaved.Store(key, fresh)
	} else if fresh != nil {
		x.engine.options.OnStep(kept)
	}
	return kept, err
}

// await returns the answer to a pause or, while there is none, the pause as an error.
func (x *execution) await(p store.Pause) (Action, error) {
	if answer, ok := x.run.Answers[p.Key]; ok {
		return Action(answer), nil
	}
	p.Text = x.engine.options.Secrets.MaskResult(p.Text)
	return "", pause{p}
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
	params, err := formula.Decode(x.run.Params)
	if err != nil {
		return nil, err
	}
	values := map[string]any{}
	scope := map[string]any{"params": params, "steps": values}
	result := json.RawMessage("null")
	for i, step := range x.run.Steps {
		tasks, err := step.tasks(i, scope)
		if err != nil { // it depends on nothing that a retry could change
			return nil, pause{store.Pause{Kind: Failure, Step: step.label(i), Text: x.engine.options.Secrets.Mask(err.Error())}}
		}
		results, err := x.performAll(step, tasks)
		if err != nil {
			return nil, err
		}
		value := json.RawMessage("null")
		if step.ForEach != nil {
			value, _ = json.Marshal(results) // each is JSON already
		} else if len(results) == 1 {
			value = results[0]
		}
		if string(value) != "null" {
			result = value
		}
		if step.ID != "" {
			if values[step.ID], err = formula.Decode(value); err != nil {
				return nil, err
			}
		}
	}
	return result, nil
}

// tasks returns a task for each item that the step's condition lets through.
func (s Step) tasks(index int, scope map[string]any) (tasks []task, err error) {
	items := []any{nil}
	if s.ForEach != nil {
		// A condition that is not about the items may guard their very list.
		if !s.conditionUsesItem() {
			if holds, err := s.holds(scope); !holds {
				return nil, err
			}
		}
		if items, err = s.items(scope); err != nil {
			return nil, fmt.Errorf("for_each: %w", err)
		}
	}
	for i, item := range items {
		t := task{Step: index, Label: s.label(index)}
		if scope["item"] = item; s.ForEach != nil {
			t.Label += "[" + strconv.Itoa(i) + "]"
		}
		holds, err := s.holds(scope)
		if holds {
			t.Args, t.Text, err = s.fill(scope)
			tasks = append(tasks, t)
		}
		if err != nil && s.ForEach != nil {
			return nil, fmt.Errorf("item %d: %w", i, err)
		} else if err != nil {
			return nil, err
		}
	}
	return tasks, nil
}

// performAll keeps the order of the tasks in its results. Tasks that run side by
// side finish in no set order, so each is a DBOS workflow with its own history.
func (x *execution) performAll(step Step, tasks []task) (results []json.RawMessage, err error) {
	results = make([]json.RawMessage, len(tasks))
	if step.Parallel <= 1 {
		for i, t := range tasks {
			if results[i], err = x.perform(t); err != nil {
				return nil, err
			}
		}
		return results, nil
	}
	errs := make([]error, len(tasks))
	var halted atomic.Bool
	var group errgroup.Group
	group.SetLimit(step.Parallel)
	for i, t := range tasks {
		group.Go(func() error {
			if !halted.Load() {
				ended := x.engine.execute(x.run.ID+"/"+t.Label, job{x.run.ID, &t})
				if results[i], errs[i] = ended.value, ended.err; ended.err != nil {
					halted.Store(true)
				}
			}
			return nil
		})
	}
	_ = group.Wait() // the errors are in errs, in order
	for _, err := range errs {
		if err != nil {
			return nil, err
		}
	}
	return results, nil
}

func (x *execution) perform(t task) (json.RawMessage, error) {
	switch step := x.run.Steps[t.Step]; {
	case step.Tool != "":
		return x.toolStep(step, t)
	case step.Agent != "":
		return x.agentStep(step, t)
	case step.Approve != "":
		return json.RawMessage("null"), x.approveStep(step, t)
	}
	duration, _ := when.ParseDuration(t.Text) // checked when the task was made
	return json.RawMessage("null"), x.sleep(t.Label, t.Label, duration)
}

func (x *execution) approveStep(step Step, t task) error {
	for attempt := 1; ; attempt++ {
		key := attemptKey(t.Label, attempt)
		asked, err := x.checkpoint(key, Checkpoint{Step: t.Label, Action: "approve", Input: t.Text}, func(c *Checkpoint) { c.Outcome = miniclaw.Waiting })
		if err != nil {
			return err
		}
		question := store.Pause{Kind: Approval, Step: t.Label, Key: key, Text: t.Text}
		if step.timeout() > 0 {
			question.Until = asked.Started.Add(step.timeout())
		}
		answer, err := x.await(question)
		if err != nil {
			return err
		}
		if answer == Approve {
			_, err := x.checkpoint(key+" answered", Checkpoint{Step: t.Label, Action: "approve"}, func(c *Checkpoint) { c.Output = "approved" })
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

// fail stops the run, until a person retries it.
func (x *execution) fail(label, key, text string) error {
	_, err := x.await(store.Pause{Kind: Failure, Step: label, Key: key + " failed", Text: text})
	return err
}

// longestAwake is the longest sleep that a process sits through itself.
const longestAwake = time.Minute

// sleep counts from when the run first came here, by the wall clock.
func (x *execution) sleep(label, key string, duration time.Duration) error {
	began, err := x.checkpoint(key+" sleep", Checkpoint{Step: label, Action: "sleep", Input: duration.String()}, func(*Checkpoint) {})
	if err != nil {
		return err
	}
	until := began.Started.Add(duration).Round(0)
	if time.Until(until) > longestAwake {
		_, err := x.await(store.Pause{Kind: Sleep, Step: label, Key: key + " sleep", Text: "sleeping for " + duration.String(), Until: until})
		return err
	}
	select {
	case <-time.After(time.Until(until)):
		return nil
	case <-x.engine.stopping.Done():
		return errStopping
	}
}

// rights returns who the run acts as, at this moment.
func (x *execution) rights() (caller miniclaw.Caller, err error) {
	err = x.engine.patiently(func(ctx context.Context) (err error) {
		caller, err = x.engine.options.Rights(ctx, x.run.Owner)
		return err
	})
	caller.Via, caller.Limits, caller.ReadOnly = "workflow", x.run.Limits, caller.ReadOnly || x.run.ReadOnly
	return caller, err
}
