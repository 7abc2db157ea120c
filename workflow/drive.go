package workflow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/store"
)

// A spec is all that a run was started with. It is stored with the run, so that
// no later change to the config reaches it.
type spec struct {
	Steps    []Step          `json:"steps"`
	Params   json.RawMessage `json:"params"`
	Setting  json.RawMessage `json:"setting,omitempty"`
	Limits   [][]string      `json:"limits,omitempty"` // of the way in that started it
	ReadOnly bool            `json:"read_only,omitempty"`
	Quiet    bool            `json:"quiet,omitempty"` // it is itself an announcement, so its waits get none
}

// An activeRun is a run that this process has claimed.
type activeRun struct {
	store.Run
	spec
	gate    *miniclaw.Registry
	settled chan struct{} // closed when it has ended, paused or been let go
	unsaved sync.Map      // by key, the checkpoints that were done but could not be saved
}

// A job is the input of one DBOS workflow: a whole run or, where items run side
// by side, one of them.
type job struct {
	Run  string `json:"run"`
	Task *task  `json:"task,omitempty"`
}

type outcome struct {
	value json.RawMessage
	err   error
}

// A pause is the error with which a run stops to wait.
type pause struct{ store.Pause }

func (p pause) Error() string { return p.Text }

var errStopping = errors.New("the process is ending")

// drive runs a claimed run in the background, until it ends or pauses.
func (e *Engine) drive(run store.Run) {
	active := &activeRun{Run: run, settled: make(chan struct{})}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.stopping.Err() != nil {
		return // a worker takes it over, as after a crash
	}
	e.active[run.ID] = active
	e.drivers.Go(func() {
		var ended outcome
		if ended.err = json.Unmarshal(run.Spec, &active.spec); ended.err == nil {
			active.gate, ended.err = e.options.Gate(e.stopping, active.Setting)
		}
		if ended.err == nil {
			ended = e.execute(run.ID, job{Run: run.ID})
		}
		e.settle(active, ended)
		e.mu.Lock()
		defer e.mu.Unlock()
		if close(active.settled); e.active[run.ID] == active {
			delete(e.active, run.ID)
		}
	})
}

// execute runs the DBOS workflow with that id in this process, until it ends or
// pauses. DBOS waits out most lost connections, and a replay gets over the rest.
func (e *Engine) execute(id string, j job) outcome {
	ended := e.startOrResume(id, j)
	for e.options.Store.IsOutage(ended.err) && e.stopping.Err() == nil {
		time.Sleep(queuePolling)
		if err := e.checkHeld(j.Run); err != nil {
			return outcome{err: err}
		}
		ended = e.startOrResume(id, j)
	}
	return ended
}

func (e *Engine) startOrResume(id string, j job) outcome {
	ended := make(chan outcome, 1)
	e.mu.Lock()
	e.waiters[id] = ended
	e.mu.Unlock()
	defer func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		delete(e.waiters, id)
	}()

	found, err := dbos.ListWorkflows(e.dbos, dbos.WithFilterWorkflowIDs(id), dbos.WithFilterLoadInput(false), dbos.WithFilterLoadOutput(false))
	switch {
	case err != nil:
	case len(found) == 0:
		_, err = dbos.RunWorkflow(e.dbos, e.interpret, j, dbos.WithWorkflowID(id))
	case found[0].Status == dbos.WorkflowStatusSuccess:
		handle, err := dbos.RetrieveWorkflow[string](e.dbos, id)
		if err != nil {
			return outcome{err: err}
		}
		value, err := handle.GetResult()
		return outcome{json.RawMessage(value), err}
	default:
		_, err = dbos.ResumeWorkflow[string](e.dbos, id, dbos.WithResumeQueue(e.process))
	}
	if err != nil {
		return outcome{err: err}
	}
	// A run that is cancelled while it is in the queue never reports back.
	check := time.NewTicker(5 * time.Second)
	defer check.Stop()
	for {
		select {
		case result := <-ended:
			return result
		case <-check.C:
			if err := e.checkHeld(j.Run); errors.Is(err, store.ErrRunLost) {
				return outcome{err: err}
			}
		}
	}
}

func (e *Engine) holds(run store.Run) bool {
	return run.Status == store.RunRunning && run.Process == e.process
}

// checkHeld fails if a run has been cancelled or taken over.
func (e *Engine) checkHeld(id string) error {
	return e.patiently(func(ctx context.Context) error {
		run, err := e.options.Store.Run(ctx, "", id)
		if err == nil && !e.holds(run) {
			return store.ErrRunLost
		}
		return err
	})
}

// interpret is the one function that DBOS knows. Its value is JSON in a string,
// since DBOS would round big numbers in anything else.
func (e *Engine) interpret(ctx dbos.Context, j job) (string, error) {
	id, err := dbos.GetWorkflowID(ctx)
	if err != nil {
		return "", err
	}
	e.mu.Lock()
	run, waiter := e.active[j.Run], e.waiters[id]
	e.mu.Unlock()
	ended := outcome{err: store.ErrRunLost}
	if run != nil {
		// A cancellation reaches the workflows that DBOS has at that moment. One
		// that starts or resumes later has to look for itself.
		if ended.err = e.checkHeld(j.Run); ended.err == nil {
			ended = (&execution{engine: e, run: run, ctx: ctx}).do(j)
		}
	}
	select {
	case waiter <- ended:
	default: // nobody is waiting any more
	}
	if ended.err != nil { // DBOS would keep any other error for good, and never resume
		return "", dbos.ErrWorkflowSuspended
	}
	return string(ended.value), nil
}

// settle records how a run stands, unless it has been cancelled or taken over.
func (e *Engine) settle(active *activeRun, ended outcome) {
	var run store.Run
	err := e.patiently(func(ctx context.Context) (err error) {
		run, err = e.options.Store.UpdateRun(ctx, "", active.ID, func(run *store.Run) error {
			if !e.holds(*run) {
				return store.ErrRunLost
			}
			p, paused := errors.AsType[pause](ended.err)
			switch run.Process = ""; {
			case ended.err == nil:
				run.Status, run.Result = store.RunDone, ended.value
			case paused && p.Kind != Failure:
				run.Status, run.Pause, run.Announce = store.RunWaiting, &p.Pause, p.Kind != Sleep && !active.Quiet && !e.options.Attended()
			case paused:
				run.Status, run.Pause = store.RunFailed, &p.Pause
			case e.stopping.Err() == nil:
				run.Status, run.Pause = store.RunFailed, &store.Pause{Kind: Failure, Text: e.options.Secrets.Mask(ended.err.Error())}
			}
			return nil
		})
		return err
	})
	switch {
	case errors.Is(err, store.ErrRunLost):
	case err != nil:
		slog.Error("a run's state was not saved; a worker will take it over", "run", active.ID, "error", err)
	case run.Status == store.RunRunning:
		e.mu.Lock()
		defer e.mu.Unlock()
		e.letGo = append(e.letGo, fmt.Errorf("%s has stopped before its end. A worker goes on with it, as does: miniclaw runs retry %[1]s", run.ID))
	case run.Status == store.RunFailed && e.working.Load(): // perhaps with nobody to see it
		slog.Warn("a run failed", "run", run.ID, "workflow", run.Workflow, "step", run.Pause.Step, "error", run.Pause.Text)
	}
}

// patiently waits out a store that is down or full, and says so.
func (e *Engine) patiently(do func(context.Context) error) error {
	for first := true; ; first = false {
		ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
		err := do(ctx)
		cancel()
		if err == nil || errors.Is(err, store.ErrRunLost) || errors.Is(err, store.ErrNoRun) || errors.Is(err, ErrNoRights) {
			return err
		}
		if first {
			slog.Warn("a run is held up until the store works again", "error", err)
		}
		select {
		case <-e.stopping.Done():
			return fmt.Errorf("%w: %w", errStopping, err)
		case <-time.After(time.Second):
		}
	}
}

// ErrNoRights is wrapped by the error of [Options.Rights] for someone who may no
// longer do anything. After any other error it is asked again.
var ErrNoRights = errors.New("the run's owner has no access")
