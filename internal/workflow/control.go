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

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/db"
	"github.com/miniclaw/miniclaw/internal/lib/tracing"
	"github.com/miniclaw/miniclaw/store"
)

// A Query chooses runs, the newest first.
type Query struct {
	Owner         string // the machine's owner, "", sees everyone's
	Status        Status // any if empty
	Offset, Limit int
	HideNotices   bool // leave out the deliveries of reminders that went as they should
}

// Runs returns the runs that match.
func (e *Engine) Runs(ctx context.Context, q Query) ([]Run, error) { return e.runs.list(ctx, q) }

// Run returns one of owner's runs. The machine's owner, "", sees everyone's.
func (e *Engine) Run(ctx context.Context, owner, id string) (Run, error) {
	return e.runs.get(ctx, owner, id)
}

// CountRuns returns how many runs there are of each status.
func (e *Engine) CountRuns(ctx context.Context) (map[Status]int, error) { return e.runs.count(ctx) }

// Asking returns up to limit of the oldest runs that wait for an answer, and that a person
// has started or may answer. With an id, it looks only at that run.
func (e *Engine) Asking(ctx context.Context, person miniclaw.Caller, id string, limit int) ([]Run, error) {
	return e.runs.asking(ctx, person, id, limit)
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

// create adds a run for the process that it names or, if it names none, for a
// worker. Of the runs created with one key, only the first exists.
func (e *Engine) create(ctx context.Context, key string, run Run, s spec) (id string, err error) {
	sum := sha256.Sum256([]byte(key))
	run.ID = RunPrefix + strings.ToLower(base32.StdEncoding.EncodeToString(sum[:])[:14])
	run.Status, run.scope = Running, e.scope
	s.Format, s.Trace = specFormat, tracing.Current(ctx)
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
	Person miniclaw.Caller // who decides, in person and not through an agent; the zero value is the machine's owner
	Run    string
	Action Action
	Reason string // of a Reject
	// Force skips a step even if a later one needs its result.
	Force bool
	// Pause, if not empty, is the key of the pause that the person was shown.
	Pause string
	// Here continues the run in this process even if a worker is alive.
	Here bool
}

// ErrResultNeeded matches the error for skipping a step without [Decision.Force].
var ErrResultNeeded = errors.New("needs the result of the skipped step")

// ErrExpired means that a question ran out before its answer came. The run goes on as it does without one.
var ErrExpired = errors.New("that question had expired, so the answer does not count")

// ErrWrongState means that an action does not fit how the run stands.
var ErrWrongState = errors.New("the run is not waiting for that")

// Decide records a decision. If the run can then go on, a live worker continues
// it or else, if it belongs to this config, this process.
func (e *Engine) Decide(ctx context.Context, d Decision) (Run, error) {
	seen, err := e.runs.get(ctx, "", d.Run)
	if err != nil {
		return seen, err
	}
	if !seen.isVisibleTo(d.Person) {
		return Run{}, fmt.Errorf("%w %s", ErrNoRun, d.Run)
	}
	d.Reason = e.secrets.Mask(d.Reason)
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

	var isTooLate bool
	run, err := e.runs.update(ctx, d.Run, func(tx *db.Tx, run *Run) error {
		isTooLate = goesOn && run.isDue() // though no worker has noticed
		stillAbandoned := present.Abandoned(seen) && run.Status == seen.Status && run.process == seen.process
		if d.Action == Retry && stillAbandoned {
			run.process = process
			return nil
		}
		return d.apply(tx, run, process, isTooLate)
	})
	switch {
	case err != nil:
		return seen, err
	case d.Action == Cancel:
		return run, e.cancelJobs(ctx, run)
	case process != "" && run.Status == Running:
		e.drive(run)
	}
	if isTooLate {
		return run, ErrExpired
	}
	return run, nil
}

// apply changes run as decided. If it goes on, it does so in process.
func (d Decision) apply(tx *db.Tx, run *Run, process string, isTooLate bool) error {
	isShownPause := d.Pause == "" || run.Pause != nil && run.Pause.Key == d.Pause
	switch {
	case !isShownPause || !slices.Contains(run.Actions(), d.Action):
		return ErrWrongState
	case !slices.Contains(run.ActionsOf(d.Person), d.Action):
		return miniclaw.ErrNotApprover
	case d.Action == Skip && !d.Force && run.neederOfPausedStep() != "":
		return fmt.Errorf("%s will fail for good, since it %w", run.neederOfPausedStep(), ErrResultNeeded)
	case d.Action == Cancel:
		if err := dropQuestion(tx, *run); err != nil {
			return err
		}
		run.Status, run.Pause = Cancelled, nil
	case isTooLate:
		return wakeUp(tx, run, process)
	case run.isAnswer(d.Action):
		return d.answer(tx, run, process)
	case d.Action == Reject:
		run.Status = Rejected
	default:
		run.resume(d.Action, process)
	}
	return d.log(tx, *run)
}

// answer records a yes or no. The run goes on once everyone who has to has said yes.
func (d Decision) answer(tx *db.Tx, run *Run, process string) error {
	answer := miniclaw.Answer{Yes: d.Action == Approve, By: nameOf(d.Person), Reason: d.Reason}
	if err := run.addReply(answer); err != nil {
		return err
	}
	if err := logQuestion(tx, *run); err != nil {
		return err
	}
	if d.Action == Reject {
		run.Status = Rejected
	} else if run.Question().Granted() {
		run.resume(Approve, process)
	}
	return nil
}

// log records a decision that answers no question of the log's, such as to repeat a step.
func (d Decision) log(tx *db.Tx, run Run) error {
	args, _ := json.Marshal(map[string]string{"run": run.ID, "workflow": run.Workflow}) // strings always encode
	event := store.Entry{Owner: d.Person.Owner, Via: d.Person.Via, Tool: "run " + string(d.Action), Args: string(args)}
	return store.LogEvent(tx, event)
}

// wakeUp ends a pause whose time has come.
func wakeUp(tx *db.Tx, run *Run, process string) error {
	err := dropQuestion(tx, *run)
	run.resume(wake, process)
	return err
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
