package workflow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/store"
)

const (
	// missingFor is how long a process must be gone before its runs are taken. A
	// live one is missed for a moment when PostgreSQL restarts.
	missingFor = 3 * time.Second
	// mostActive bounds the runs that a worker has going at once.
	mostActive = 256
)

// Chores are what a worker does besides runs.
type Chores struct {
	// EachMinute is called at the start, and whenever the wall clock's minute changes.
	EachMinute func(context.Context) error
	// Desktop shows the machine's owner a text, where the config names no tool for that.
	Desktop func(ctx context.Context, text string) error
}

type worker struct {
	*Engine
	missing map[string]time.Time // since when each process has been seen to be gone
	ticks   map[*schedule]string // the last tick that each is known to have a run for
	minute  time.Time            // the last one whose chores were done
	pruned  time.Time
}

// Work runs schedules, wakes sleeping runs and takes over those of dead
// processes, until ctx is done. It outlasts a store that is down.
func (e *Engine) Work(ctx context.Context, chores Chores) {
	e.chores = chores
	e.working.Store(true)
	w := &worker{Engine: e, missing: map[string]time.Time{}, ticks: map[*schedule]string{}}
	var leave func()
	var complaint string
	for second := time.Tick(time.Second); ctx.Err() == nil; {
		var err error
		if leave == nil {
			if leave, err = e.options.Store.Appear(ctx, e.scope+workerMark+store.NewUID()[:12]); err != nil {
				leave = nil
			}
		}
		if err == nil {
			err = errors.Join(w.eachMinute(ctx), w.sweep(ctx))
		}
		if text := fmt.Sprint(err); text != complaint && ctx.Err() == nil {
			if complaint = text; err != nil {
				slog.Error("the worker is held up, and will try again", "error", err)
			}
		}
		select {
		case <-second:
		case <-ctx.Done():
		}
	}
	if leave != nil {
		leave()
	}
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
	if err := w.chores.EachMinute(ctx); err != nil {
		return err
	}
	if w.minute = now.Truncate(time.Minute); now.Sub(w.pruned) < time.Hour {
		return nil
	}
	w.pruned = now
	return w.options.Store.PruneRuns(ctx, func(id string) error {
		return w.eachWorkflow(ctx, id, func(d dbos.Context, ids []string) error { return dbos.DeleteWorkflows(d, ids) })
	})
}

// startDue names a run after its tick, so however many workers try, there is one.
func (w *worker) startDue(ctx context.Context, s *schedule, now time.Time) error {
	if last, seen := w.ticks[s]; seen && last == s.latest(time.Time{}, now) {
		return nil
	}
	since, err := w.options.Store.ScheduledSince(ctx, w.scope, s.name, s.rule)
	if err != nil {
		return err
	}
	if tick := s.latest(since, now); tick != "" {
		gate, err := w.options.Gate(ctx, w.options.Setting())
		if err != nil {
			return err
		}
		run := spec{Steps: s.steps, Params: s.params}
		if tool, err := gate.Get(ctx, miniclaw.Caller{}, s.name); err == nil && gate.Asks(tool) {
			run.Steps = append([]Step{{ID: "schedule-approval", Approve: "Run " + s.name + " now?"}}, s.steps...)
		}
		if _, err := w.create(ctx, "schedule "+w.scope+" "+s.name+" "+tick, "", s.name, "", run); err != nil {
			return err
		}
	}
	w.ticks[s] = s.latest(time.Time{}, now)
	return nil
}

func (w *worker) sweep(ctx context.Context) error {
	// The runs are read first: a process appears before it claims one.
	runs, err := w.options.Store.RunsForWorker(ctx, w.scope)
	var present Presence
	if err == nil && len(runs) > 0 {
		present, err = w.Presence(ctx)
	}
	stillMissing := map[string]time.Time{}
	defer func() { w.missing = stillMissing }()
	for _, run := range runs {
		if err != nil {
			break
		}
		switch gone, noted := w.missing[run.Process]; {
		case run.Announce:
			err = w.announce(ctx, run)
		case isDue(run) || run.Status == store.RunRunning && run.Process == "":
			err = w.claim(ctx, run)
		case !present.Abandoned(run):
		case !noted:
			stillMissing[run.Process] = time.Now()
		default:
			if stillMissing[run.Process] = gone; time.Since(gone) >= missingFor {
				err = w.claim(ctx, run)
			}
		}
	}
	return err
}

// claim takes a run that is still as it was seen.
func (w *worker) claim(ctx context.Context, seen store.Run) error {
	w.mu.Lock()
	busy := len(w.active) >= mostActive || w.active[seen.ID] != nil
	w.mu.Unlock()
	if busy {
		return nil
	}
	process, err := w.launch(ctx)
	if err != nil {
		return err
	}
	run, err := w.options.Store.UpdateRun(ctx, "", seen.ID, func(run *store.Run) error {
		switch {
		case isDue(*run):
			answer(run, wake, process)
		case run.Status == store.RunRunning && run.Process == seen.Process:
			run.Process = process
		default:
			return store.ErrRunLost
		}
		return nil
	})
	if errors.Is(err, store.ErrRunLost) {
		return nil
	}
	if err == nil {
		slog.Info("running", "run", run.ID, "workflow", run.Workflow, "taken_over", seen.Process != "")
		if w.drive(run); seen.Process != "" {
			w.dropQueue(seen.Process)
		}
	}
	return err
}

// announce leaves out what is asked: it may be the very message that is not to
// be sent until someone says yes.
func (w *worker) announce(ctx context.Context, run store.Run) error {
	text := fmt.Sprintf("The workflow %s is waiting for an answer. To see it: miniclaw runs %s", run.Workflow, run.ID)
	if err := w.Tell(ctx, run.Owner, "announcement "+run.ID+" "+run.Pause.Key, text); err != nil {
		return err
	}
	_, err := w.options.Store.UpdateRun(ctx, "", run.ID, func(now *store.Run) error {
		now.Announce = now.Announce && now.Pause.Key != run.Pause.Key
		return nil
	})
	return err
}

// Tell gives owner a text, once for each key. Through the config's tool it is a
// run of its own, with that owner's rights, so a failure shows among the runs.
// Only a worker may call it.
func (e *Engine) Tell(ctx context.Context, owner, key, text string) error {
	if e.channel != nil {
		params, _ := json.Marshal(map[string]string{"text": text}) // strings always encode
		_, err := e.create(ctx, owner+" "+key, owner, "reminder", "", spec{Steps: []Step{*e.channel}, Params: params, Quiet: true})
		return err
	}
	if owner != "" { // a member does not sit at this machine
		return nil
	}
	first, err := store.Write(ctx, e.options.Store, func(tx *store.Tx) (bool, error) { return tx.Once("told " + key) })
	if first && err == nil {
		if err := e.chores.Desktop(ctx, e.options.Secrets.MaskResult(text)); err != nil {
			slog.Warn("no desktop notification could be shown; name a tool under `reminders` in the config", "text", text, "error", err)
		}
	}
	return err
}
