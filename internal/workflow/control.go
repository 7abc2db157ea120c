package workflow

import (
	"context"
	"crypto/sha256"
	"encoding/base32"
	"encoding/json"
	"errors"
	"slices"
	"strings"
)

// Runs returns owner's newest runs with that status, or any for "". The machine's
// owner, "", sees everyone's.
func (e *Engine) Runs(ctx context.Context, owner string, status Status, limit int) ([]Run, error) {
	return e.runs.list(ctx, owner, status, limit)
}

// Run returns one of owner's runs. The machine's owner, "", sees everyone's.
func (e *Engine) Run(ctx context.Context, owner, id string) (Run, error) {
	return e.runs.get(ctx, owner, id)
}

// Wait returns a run once this process is no longer running it, or when ctx is done.
func (e *Engine) Wait(ctx context.Context, id string) (Run, error) {
	e.mu.Lock()
	active := e.active[id]
	e.mu.Unlock()
	if active != nil {
		select {
		case <-active.settled:
			if active.saved != nil && active.saved.Status == Done {
				return *active.saved, nil // which spares reading a large result back
			}
		case <-ctx.Done():
		}
	}
	return e.runs.get(context.WithoutCancel(ctx), "", id)
}

// Checkpoints returns what each of a run's steps was given and what came of it,
// in the order of their starts.
func (e *Engine) Checkpoints(ctx context.Context, run Run) ([]Checkpoint, error) {
	history, err := e.openHistory(ctx)
	if err != nil {
		return nil, err
	}
	checkpoints, err := history.checkpoints(run.ID)
	for i := range checkpoints {
		checkpoints[i].Reply = nil
	}
	slices.SortStableFunc(checkpoints, func(a, b Checkpoint) int { return a.Started.Compare(b.Started) })
	return checkpoints, err
}

// create adds a run for the process that it names or, if it names none, for a
// worker. Of the runs created with one key, only the first exists.
func (e *Engine) create(ctx context.Context, key string, run Run, s spec) (id string, err error) {
	sum := sha256.Sum256([]byte(key))
	run.ID = RunPrefix + strings.ToLower(base32.StdEncoding.EncodeToString(sum[:])[:14])
	run.Status, run.scope = Running, e.scope
	s.Format = specFormat
	s.Setting = e.host.Setting()
	if run.spec, err = json.Marshal(s); err != nil {
		return "", err
	}
	created, err := e.runs.create(ctx, run)
	if err != nil {
		return "", err
	}
	if created && run.process != "" {
		e.drive(run)
	}
	return run.ID, nil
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
func (e *Engine) Decide(ctx context.Context, d Decision) (Run, error) {
	seen, err := e.runs.get(ctx, d.Owner, d.Run)
	if err != nil {
		return seen, err
	}
	present, err := e.Presence(ctx)
	if err != nil {
		return seen, err
	}
	process := "" // a worker
	goesOn := d.Action != Reject && d.Action != Cancel
	if goesOn && seen.scope == e.scope && (d.Here || !present.Worker) {
		if process, err = e.launch(ctx); err != nil {
			return seen, err
		}
	}

	run, err := e.runs.update(ctx, d.Owner, d.Run, func(run *Run) error {
		stillAbandoned := present.Abandoned(seen) && run.Status == seen.Status && run.process == seen.process
		if d.Action == Retry && stillAbandoned {
			run.process = process
			return nil
		}
		return d.apply(run, process)
	})
	switch {
	case err != nil:
		return seen, err
	case d.Action == Cancel:
		return run, e.cancelJobs(ctx, run)
	case process != "":
		e.drive(run)
	}
	return run, nil
}

// apply changes run as decided. If it goes on, it does so in process.
func (d Decision) apply(run *Run, process string) error {
	isShownPause := d.Pause == "" || run.Pause != nil && run.Pause.Key == d.Pause
	switch {
	case !isShownPause || !slices.Contains(run.Actions(), d.Action):
		return ErrWrongState
	case d.Action == Cancel:
		run.Status, run.Pause = Cancelled, nil
	case d.Action == Reject:
		run.Status = Rejected
	case run.isDue(): // the question has expired, though no worker has noticed
		run.resume(wake, process)
	default:
		run.resume(d.Action, process)
	}
	return nil
}

func (e *Engine) cancelJobs(ctx context.Context, run Run) error {
	history, err := e.openHistory(ctx)
	if err != nil {
		return err
	}
	return history.cancel(run.ID)
}

// pruneBatch forgets some of the runs that ended over 90 days ago, with all that
// is kept of them, and reports whether there may be more.
func (e *Engine) pruneBatch(ctx context.Context) (more bool, err error) {
	const batchSize = 200
	expired, err := e.runs.expired(ctx, batchSize)
	if err != nil || len(expired) == 0 {
		return false, err
	}
	history, err := e.openHistory(ctx)
	if err != nil {
		return false, err
	}
	ids := make([]string, len(expired))
	for i, run := range expired {
		ids[i] = run.ID
	}
	if err := history.delete(ids); err != nil {
		return false, err
	}
	return len(expired) == batchSize, e.runs.delete(ctx, expired)
}
