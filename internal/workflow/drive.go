package workflow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/access"
	"github.com/miniclaw/miniclaw/internal/db"
	"github.com/miniclaw/miniclaw/internal/lib/tracing"
)

// storeTimeout bounds one try at the store.
const storeTimeout = 30 * time.Second

var errStopping = errors.New("the process is ending")

// An activeRun is a run that this process has claimed.
type activeRun struct {
	Run
	spec    spec
	gate    *miniclaw.Registry
	traced  context.Context // holds its span, and is never done
	unsaved sync.Map        // by key, the checkpoints that were done but could not be saved

	settled chan struct{} // closed when it has ended, paused or been let go
	saved   *Run          // how it then stood, if this process saved that
}

// A job is what has a history of its own: a whole run or, where items run side
// by side, one of them.
type job struct {
	Run  string `json:"run"`
	Task *task  `json:"task,omitempty"`
}

// An outcome is how a job ended.
type outcome struct {
	value json.RawMessage
	err   error
}

// A pauseError is the error with which a job stops to wait.
type pauseError struct{ Pause }

func (p pauseError) Error() string { return p.Text }

// drive runs a claimed run in the background, until it ends or pauses.
func (e *Engine) drive(run Run) {
	active := &activeRun{Run: run, settled: make(chan struct{})}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.stopping.Err() != nil {
		return // a worker takes it over, as after a crash
	}
	e.active[run.ID] = active
	e.drivers.Go(func() {
		e.settle(active, e.executeRun(active))

		e.mu.Lock()
		defer e.mu.Unlock()
		close(active.settled)
		if e.active[run.ID] == active { // else it has been claimed again already
			delete(e.active, run.ID)
		}
	})
}

func (e *Engine) executeRun(run *activeRun) outcome {
	if err := json.Unmarshal(run.Run.spec, &run.spec); err != nil {
		return outcome{err: err}
	}
	gate, err := e.host.Gate(run.spec.Setting)
	if err != nil {
		return outcome{err: err}
	}
	run.gate = gate

	const operation = "invoke_workflow"
	ctx := tracing.Continue(tracing.With(context.Background(), e.tracer), run.spec.Trace)
	var end tracing.End
	run.traced, end = tracing.Start(ctx, tracing.Internal, operation+" "+run.Workflow,
		slog.String(tracing.Operation, operation), slog.String(tracing.Workflow, run.Workflow), slog.String(tracing.Run, run.ID))
	ended := e.execute(run.ID, job{Run: run.ID})
	if p, paused := errors.AsType[pauseError](ended.err); paused && p.Kind != failure {
		end()
	} else {
		end(tracing.Failure(ended.err))
	}
	return ended
}

// execute runs the job with that id in this process, until it ends or pauses. The
// history waits out most lost connections, and a replay gets over the rest.
func (e *Engine) execute(id string, j job) outcome {
	ended := e.startAndWait(id, j)
	for e.db.IsOutage(ended.err) && e.stopping.Err() == nil {
		time.Sleep(queuePolling)
		if err := e.checkHeld(j.Run); err != nil {
			return outcome{err: err}
		}
		ended = e.startAndWait(id, j)
	}
	return ended
}

func (e *Engine) startAndWait(id string, j job) outcome {
	waiter := make(chan outcome, 1)
	e.mu.Lock()
	e.waiters[id] = waiter
	e.mu.Unlock()
	defer func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		delete(e.waiters, id)
	}()

	value, ended, err := e.history.start(id, j)
	if ended || err != nil {
		return outcome{value, err}
	}
	// A run that is cancelled while it is in the queue never reports back.
	check := time.NewTicker(5 * time.Second)
	defer check.Stop()
	for {
		select {
		case result := <-waiter:
			return result
		case <-check.C:
			if err := e.checkHeld(j.Run); errors.Is(err, errRunLost) {
				return outcome{err: err}
			}
		}
	}
}

// runJob is the jobRunner of this process.
func (e *Engine) runJob(id string, j job, step stepRunner) (json.RawMessage, error) {
	e.mu.Lock()
	run, waiter := e.active[j.Run], e.waiters[id]
	e.mu.Unlock()
	if run == nil || waiter == nil {
		return nil, errRunLost
	}

	// A cancellation reaches the jobs that the history has at that moment. One
	// that starts or resumes later has to look for itself.
	ended := outcome{err: e.checkHeld(j.Run)}
	if ended.err == nil {
		ended = (&execution{engine: e, run: run, runStep: step}).do(j)
	}
	select {
	case waiter <- ended:
	default: // it has an outcome already
	}
	if j.Task != nil || ended.err != nil {
		return ended.value, ended.err
	}
	// A run's result can be large, so only the run's own row keeps it. The job
	// ends once that is saved, and is otherwise replayed.
	<-run.settled
	if run.saved == nil || run.saved.Status != Done {
		return nil, errRunLost
	}
	return json.RawMessage("null"), nil
}

// checkHeld fails if a run has been cancelled or taken over.
func (e *Engine) checkHeld(id string) error {
	return e.untilStoreWorks(func(ctx context.Context) error {
		return e.db.View(ctx, func(tx *db.Tx) error { return checkHeld(tx, id, e.process) })
	})
}

// settle records how a run stands, unless it has been cancelled or taken over.
func (e *Engine) settle(active *activeRun, ended outcome) {
	var run Run
	err := e.untilStoreWorks(func(ctx context.Context) (err error) {
		run, err = e.runs.update(ctx, active.ID, func(tx *db.Tx, run *Run) error {
			if run.Status != Running || run.process != e.process {
				return errRunLost
			}
			e.applyOutcome(run, ended, active.spec.IsNotice)
			return logQuestion(tx, *run)
		})
		return err
	})
	if err != nil {
		if !errors.Is(err, errRunLost) {
			slog.Error("a run's state was not saved; a worker will take it over", "run", active.ID, "error", err)
		}
		return
	}

	active.saved = &run
	switch {
	case run.Status == Running:
		notice := fmt.Errorf("%s has stopped before its end. A worker goes on with it, as does: "+
			"miniclaw runs retry %[1]s", run.ID)
		e.mu.Lock()
		defer e.mu.Unlock()
		e.interrupted = append(e.interrupted, notice)
	case run.announce && e.onAsk != nil:
		e.onAsk(run)
	case run.Status == Failed && e.isWorker.Load(): // perhaps with nobody to see it
		slog.Warn("a run failed", "run", run.ID, "workflow", run.Workflow, "step", run.Pause.Step, "error", run.Pause.Text)
	}
}

// applyOutcome leaves a run that a shutdown has stopped as running, for a worker.
func (e *Engine) applyOutcome(run *Run, ended outcome, quiet bool) {
	run.process = ""
	p, paused := errors.AsType[pauseError](ended.err)
	switch {
	case ended.err == nil:
		run.Status, run.Result = Done, ended.value
	case paused && p.Kind == failure:
		run.Status, run.Pause = Failed, &p.Pause
	case paused:
		run.Status, run.Pause = Waiting, &p.Pause
		run.Pause.Asked = time.Now()
		follower := e.follower.Load()
		isAskedHere := follower != nil && follower.Attended && !run.NeedsApprover()
		run.announce = run.Asks() && !quiet && !isAskedHere
	case e.stopping.Err() == nil:
		run.Status = Failed
		run.Pause = &Pause{Kind: failure, Text: e.secrets.Mask(ended.err.Error())}
	}
}

// untilStoreWorks repeats do while the store is down or full, and says so.
func (e *Engine) untilStoreWorks(do func(context.Context) error) error {
	for try := 1; ; try++ {
		ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
		err := do(ctx)
		cancel()
		if err == nil || errors.Is(err, errRunLost) || errors.Is(err, ErrNoRun) || errors.Is(err, access.ErrNoAccess) {
			return err
		}
		if try == 1 {
			slog.Warn("a run is held up until the store works again", "error", err)
		}
		select {
		case <-e.stopping.Done():
			return fmt.Errorf("%w: %w", errStopping, err)
		case <-time.After(time.Second):
		}
	}
}
