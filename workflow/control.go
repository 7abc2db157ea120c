package workflow

import (
	"context"
	"crypto/sha256"
	"encoding/base32"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"

	"github.com/miniclaw/miniclaw/store"
)

// The kinds of [store.Pause].
const (
	Approval  = "approval"  // a person is to say yes or no
	Uncertain = "uncertain" // a change may have happened; a person is to repeat it, skip it or stop
	Sleep     = "sleep"
	Failure   = "failure"
)

// RunPrefix begins the id of every run.
const RunPrefix = "run-"

// An Action is what a person, or the clock, does to a run.
type Action string

// The actions.
const (
	Approve Action = "approve"
	Reject  Action = "reject"
	Repeat  Action = "repeat"
	Skip    Action = "skip"
	Retry   Action = "retry"
	Cancel  Action = "cancel"
	wake    Action = "wake"
)

// Actions returns what a person can do to a run as it stands.
func Actions(run store.Run) []Action {
	switch {
	case run.Status == store.RunRunning:
		return []Action{Cancel}
	case run.Status == store.RunFailed && run.Pause.Begun:
		return []Action{Retry, Skip, Cancel}
	case run.Status == store.RunFailed:
		return []Action{Retry, Cancel}
	case run.Status != store.RunWaiting:
		return nil
	case run.Pause.Kind == Approval:
		return []Action{Approve, Reject, Cancel}
	case run.Pause.Kind == Uncertain:
		return []Action{Repeat, Skip, Reject, Cancel}
	}
	return []Action{Cancel}
}

// A Decision is a person's action on a run.
type Decision struct {
	Owner  string // who decides; the machine's owner, "", may decide on any run
	Run    string
	Action Action
	// Pause, if not empty, is the key of the pause that the person was shown.
	Pause string
	// Here continues the run in this process even if a worker is alive.
	Here bool
}

// ErrWrongState means that an action does not fit how the run stands.
var ErrWrongState = errors.New("the run is not waiting for that")

// Decide records a decision. If the run can then go on, a live worker continues
// it or else, if it belongs to this config, this process.
func (e *Engine) Decide(ctx context.Context, d Decision) (store.Run, error) {
	run, err := e.options.Store.Run(ctx, d.Owner, d.Run)
	if err != nil {
		return run, err
	}
	present, err := e.Presence(ctx)
	if err != nil {
		return run, err
	}
	ends, process := d.Action == Reject || d.Action == Cancel, ""
	if !ends && run.Scope == e.scope && (d.Here || !present.Worker) {
		if process, err = e.launch(ctx); err != nil {
			return run, err
		}
	}
	seen := run
	run, err = e.options.Store.UpdateRun(ctx, d.Owner, d.Run, func(run *store.Run) error {
		if d.Action == Retry && present.Abandoned(seen) && run.Status == seen.Status && run.Process == seen.Process {
			run.Process = process
			return nil
		}
		if !slices.Contains(Actions(*run), d.Action) || d.Pause != "" && (run.Pause == nil || run.Pause.Key != d.Pause) {
			return ErrWrongState
		}
		switch {
		case d.Action == Cancel:
			run.Status, run.Pause = store.RunCancelled, nil
		case d.Action == Reject:
			run.Status = store.RunRejected
		case isDue(*run): // the question has expired, though no worker has noticed
			answer(run, wake, process)
		default:
			answer(run, d.Action, process)
		}
		return nil
	})
	switch {
	case errors.Is(err, ErrWrongState):
		return seen, err
	case err != nil:
		return run, err
	case d.Action == Cancel:
		return run, e.eachWorkflow(ctx, run.ID, func(d dbos.Context, ids []string) error { return dbos.CancelWorkflows(d, ids) })
	case process != "":
		e.drive(run)
	}
	return run, nil
}

func isDue(run store.Run) bool {
	return run.Status == store.RunWaiting && !run.Pause.Until.IsZero() && !time.Now().Before(run.Pause.Until)
}

// answer ends a run's pause, and gives the run to process.
func answer(run *store.Run, action Action, process string) {
	if run.Answers == nil {
		run.Answers = map[string]string{}
	}
	run.Answers[run.Pause.Key] = string(action)
	run.Status, run.Pause, run.Process = store.RunRunning, nil, process
}

// eachWorkflow gives do the ids of a run's DBOS workflows: its own and its items'.
func (e *Engine) eachWorkflow(ctx context.Context, runID string, do func(dbos.Context, []string) error) error {
	d, err := e.open(ctx)
	if err != nil {
		return err
	}
	found, err := dbos.ListWorkflows(d, dbos.WithFilterWorkflowIDPrefix(runID), dbos.WithFilterLoadInput(false), dbos.WithFilterLoadOutput(false))
	if err != nil || len(found) == 0 {
		return err
	}
	ids := make([]string, len(found))
	for i, workflow := range found {
		ids[i] = workflow.ID
	}
	return do(d, ids)
}

// Wait returns a run once this process is no longer running it, or when ctx is done.
func (e *Engine) Wait(ctx context.Context, id string) (store.Run, error) {
	e.mu.Lock()
	active := e.active[id]
	e.mu.Unlock()
	if active != nil {
		select {
		case <-active.settled:
		case <-ctx.Done():
		}
	}
	return e.options.Store.Run(context.WithoutCancel(ctx), "", id)
}

// create adds a run, for process or, if that is empty, for a worker. Of the runs
// created with one key, only the first exists.
func (e *Engine) create(ctx context.Context, key, owner, workflow, process string, s spec) (id string, err error) {
	sum := sha256.Sum256([]byte(key))
	run := store.Run{
		ID:    RunPrefix + strings.ToLower(base32.StdEncoding.EncodeToString(sum[:])[:14]),
		Owner: owner, Scope: e.scope, Workflow: workflow, Status: store.RunRunning, Process: process,
	}
	s.Setting = e.options.Setting()
	if run.Spec, err = json.Marshal(s); err != nil {
		return "", err
	}
	created, err := e.options.Store.CreateRun(ctx, run)
	if created && process != "" && err == nil {
		e.drive(run)
	}
	return run.ID, err
}

// History returns what each of a run's steps was given and what came of it, in
// the order of their starts.
func (e *Engine) History(ctx context.Context, run store.Run) ([]Checkpoint, error) {
	history := []Checkpoint{}
	err := e.eachWorkflow(ctx, run.ID, func(d dbos.Context, ids []string) error {
		for _, id := range ids {
			steps, err := dbos.GetWorkflowSteps(d, id, dbos.WithStepsLoadOutput(true))
			if err != nil {
				return err
			}
			for _, step := range steps {
				var kept Checkpoint
				if err := json.Unmarshal([]byte(fmt.Sprint(step.Output)), &kept); err != nil {
					return fmt.Errorf("step %s of %s: %w", step.StepName, id, err)
				}
				kept.Reply = nil
				history = append(history, kept)
			}
		}
		return nil
	})
	slices.SortStableFunc(history, func(a, b Checkpoint) int { return a.Started.Compare(b.Started) })
	return history, err
}
