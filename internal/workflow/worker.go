package workflow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/db"
)

const (
	// takeoverDelay is how long a process must be gone before its runs are taken.
	// A live one is missed for a moment when PostgreSQL restarts.
	takeoverDelay = 3 * time.Second
	// maxActiveRuns bounds the runs that a worker has going at once.
	maxActiveRuns = 256
	// roundTimeout keeps a store that hangs from holding the worker for good.
	roundTimeout = 2 * time.Minute
	// pruneTime is how much of each round may go to old runs.
	pruneTime = 500 * time.Millisecond
)

// A Notifier is how a worker reaches people.
type Notifier interface {
	// Announce tells people that a run waits for an answer, once for each of its pauses.
	Announce(context.Context, Run) error
	// EachMinute is called at the start, and whenever the wall clock's minute changes.
	EachMinute(context.Context) error
}

// A worker is the state of [Engine.Work] between its rounds.
type worker struct {
	*Engine
	notifier   Notifier
	unregister func()               // nil until the worker has made itself known
	missing    map[string]time.Time // since when each process has been seen to be gone
	ticks      map[*schedule]string // the last tick that each is known to have a run for
	minute     time.Time            // the last one whose work was done
	pruned     time.Time            // when no old run was left
}

// Work runs schedules, wakes sleeping runs and takes over those of dead
// processes, until ctx is done. It outlasts a store that is down.
func (e *Engine) Work(ctx context.Context, notifier Notifier) {
	e.isWorker.Store(true)
	w := &worker{Engine: e, notifier: notifier, ticks: map[*schedule]string{}}
	seconds := time.Tick(time.Second)
	lastError := ""
	for ctx.Err() == nil {
		err := w.round(ctx)
		if err != nil && err.Error() != lastError && ctx.Err() == nil {
			slog.Error("the worker is held up, and will try again", "error", err)
		}
		lastError = fmt.Sprint(err)
		select {
		case <-seconds:
		case <-ctx.Done():
		}
	}
	if w.unregister != nil {
		w.unregister()
	}
}

func (w *worker) round(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, roundTimeout)
	defer cancel()
	if w.unregister == nil {
		if w.unregister, err = w.db.RegisterProcess(ctx, w.scope+workerMark+db.NewUID()[:12]); err != nil {
			return err
		}
	}
	minuteErr := w.eachMinute(ctx)
	sweepErr := w.sweep(ctx)
	return errors.Join(minuteErr, sweepErr, w.prune(ctx))
}

func (w *worker) eachMinute(ctx context.Context) error {
	now := time.Now().Round(0) // the wall clock, which goes on while a laptop sleeps
	if now.Truncate(time.Minute).Equal(w.minute) {
		return nil
	}
	for _, s := range w.schedules {
		if err := w.startDue(ctx, s, now); err != nil {
			return fmt.Errorf("schedule of %s: %w", s.name, err)
		}
	}
	if err := w.notifier.EachMinute(ctx); err != nil {
		return err
	}
	w.minute = now.Truncate(time.Minute)
	return nil
}

// prune looks for old runs once an hour, and goes on in each round until none is left.
func (w *worker) prune(ctx context.Context) error {
	for start := time.Now(); time.Since(w.pruned) > time.Hour && time.Since(start) < pruneTime; {
		more, err := w.pruneBatch(ctx)
		if err != nil {
			return err
		}
		if !more {
			w.pruned = time.Now()
		}
	}
	return nil
}

// startDue names a run after its tick, so however many workers try, there is one.
func (w *worker) startDue(ctx context.Context, s *schedule, now time.Time) error {
	latest := s.latest(time.Time{}, now)
	if last, seen := w.ticks[s]; seen && last == latest {
		return nil
	}
	since, err := w.runs.scheduledSince(ctx, w.scope, s.name, s.rule)
	if err != nil {
		return err
	}
	if tick := s.latest(since, now); tick != "" {
		if err := w.startTick(ctx, s, tick); err != nil {
			return err
		}
	}
	w.ticks[s] = latest
	return nil
}

func (w *worker) startTick(ctx context.Context, s *schedule, tick string) error {
	gate, err := w.host.Gate(w.host.Setting())
	if err != nil {
		return err
	}
	steps := s.steps
	verdict := gate.Preview(ctx, miniclaw.Request{Caller: miniclaw.Caller{Via: Via}, Tool: s.name, Args: s.params})
	switch {
	case errors.Is(verdict.Err(), db.ErrUnreachable):
		return verdict.Err()
	case verdict.Outcome == miniclaw.Waiting:
		steps = slices.Concat(approvalSteps(*verdict.Approval), steps)
	case verdict.Outcome != miniclaw.OK:
		slog.Warn("a scheduled run was not started", "workflow", s.name, "reason", verdict.Text)
		return nil
	}
	_, err = w.create(ctx, "schedule "+w.scope+" "+s.name+" "+tick,
		Run{Workflow: s.name}, spec{Steps: steps, Params: s.params, Grants: s.grants})
	return err
}

// approvalSteps put the gate's question about a scheduled run to the same people.
func approvalSteps(question miniclaw.Approval) []Step {
	steps := []Step{{ID: "schedule-approval", Approve: "Run " + question.Tool + " now?"}}
	for i, approvers := range question.Approvers {
		if i > 0 {
			steps = append(steps, Step{ID: fmt.Sprint(steps[0].ID, "-", i+1), Approve: steps[0].Approve})
		}
		steps[i].Approvers = approvers
	}
	return steps
}

// sweep attends to each run that needs a worker.
func (w *worker) sweep(ctx context.Context) error {
	missing := w.missing
	w.missing = map[string]time.Time{}
	// The runs are read first, since a process registers before it claims one.
	runs, err := w.runs.forWorker(ctx, w.scope)
	if err != nil || len(runs) == 0 {
		return err
	}
	present, err := w.Presence(ctx)
	if err != nil {
		return err
	}

	for _, run := range runs {
		switch {
		case run.announce:
			err = w.announce(ctx, run)
		case run.isDue() || run.Status == Running && run.process == "":
			err = w.claim(ctx, run)
		case present.Abandoned(run):
			since, noted := missing[run.process]
			if !noted {
				since = time.Now()
			}
			w.missing[run.process] = since
			if time.Since(since) >= takeoverDelay {
				err = w.claim(ctx, run)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// claim takes a run that is still as it was seen.
func (w *worker) claim(ctx context.Context, seen Run) error {
	w.mu.Lock()
	busy := len(w.active) >= maxActiveRuns || w.active[seen.ID] != nil
	w.mu.Unlock()
	if busy {
		return nil
	}
	process, err := w.launch(ctx)
	if err != nil {
		return err
	}
	run, err := w.runs.update(ctx, seen.ID, func(tx *db.Tx, run *Run) error {
		switch {
		case run.isDue():
			return wakeUp(tx, run, process)
		case run.Status == Running && run.process == seen.process:
			run.process = process
		default:
			return errRunLost
		}
		return nil
	})
	if errors.Is(err, errRunLost) {
		return nil
	}
	if err != nil {
		return err
	}

	slog.Info("running", "run", run.ID, "workflow", run.Workflow, "taken_over", seen.process != "")
	w.drive(run)
	if seen.process != "" {
		w.history.dropQueue(seen.process)
	}
	return nil
}

func (w *worker) announce(ctx context.Context, run Run) error {
	if err := w.notifier.Announce(ctx, run); err != nil {
		return err
	}
	_, err := w.runs.update(ctx, run.ID, func(_ *db.Tx, now *Run) error {
		now.announce = now.announce && now.Pause.Key != run.Pause.Key
		return nil
	})
	return err
}

// NoticeWorkflow is the workflow of the runs that [Engine.SendNotice] starts.
const NoticeWorkflow = "reminder"

// SendNotice gives owner a text through the config's `reminders` tool, once for
// each key. That is a run of its own, for a worker and with owner's rights, so a
// failure shows among the runs.
func (e *Engine) SendNotice(ctx context.Context, owner, key, text string) error {
	params, _ := json.Marshal(map[string]string{"text": text}) // strings always encode
	notice := spec{Steps: []Step{*e.channel}, Params: params, IsNotice: true}
	_, err := e.create(ctx, owner+" "+key, Run{Owner: owner, Workflow: NoticeWorkflow}, notice)
	return err
}
