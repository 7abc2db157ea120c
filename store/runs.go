package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// A RunStatus says where a workflow's run stands.
type RunStatus string

// The statuses. A failed run can be retried; the last three are final.
const (
	RunRunning   RunStatus = "running"
	RunWaiting   RunStatus = "waiting"
	RunFailed    RunStatus = "failed"
	RunDone      RunStatus = "done"
	RunRejected  RunStatus = "rejected"
	RunCancelled RunStatus = "cancelled"
)

// A Run is one run of a workflow.
type Run struct {
	ID       string    `json:"run_id"`
	Workflow string    `json:"workflow"`
	Status   RunStatus `json:"status"`
	RunState
	Owner   string    `json:"owner,omitempty"`
	Created time.Time `json:"created"`
	Updated time.Time `json:"updated"`

	Scope    string `json:"-"` // the config that it belongs to
	Process  string `json:"-"` // who is running it; empty if that is up to a worker
	Announce bool   `json:"-"` // nobody has been told that it waits
	Spec     []byte `json:"-"` // what it was started with; not in listings
}

// RunState is what a run has come to.
type RunState struct {
	Pause   *Pause            `json:"pause,omitempty"` // why it waits or has failed
	Result  json.RawMessage   `json:"result,omitempty"`
	Answers map[string]string `json:"answers,omitempty"` // by the keys of its earlier pauses
}

// A Pause is the point at which a run cannot go on by itself.
type Pause struct {
	Kind  string    `json:"kind"`
	Step  string    `json:"step"`
	Key   string    `json:"key"`
	Text  string    `json:"text"`
	Until time.Time `json:"until,omitzero"`
	Begun bool      `json:"begun,omitempty"` // the step failed after its change had begun
}

// ErrNoRun is wrapped by the error for an id that no run has.
var ErrNoRun = errors.New("there is no run")

const runColumns = `id, owner, scope, workflow, status, process, announce, created, updated, state`

func scanRun(row Row) (r Run, err error) {
	var created, updated int64
	var state []byte
	if err := row.Scan(&r.ID, &r.Owner, &r.Scope, &r.Workflow, &r.Status, &r.Process, &r.Announce, &created, &updated, &state, &r.Spec); err != nil {
		return r, err
	}
	r.Created, r.Updated = time.UnixMicro(created), time.UnixMicro(updated)
	return r, json.Unmarshal(state, &r.RunState)
}

func (s *Store) listRuns(ctx context.Context, where string, args ...any) ([]Run, error) {
	return Read(ctx, s, func(tx *Tx) ([]Run, error) {
		return All(Query(tx, scanRun, `SELECT `+runColumns+`, '' FROM runs WHERE `+where, args...))
	})
}

// Runs returns owner's newest runs with that status, or any for "". The
// machine's owner, "", sees everyone's.
func (s *Store) Runs(ctx context.Context, owner string, status RunStatus, limit int) ([]Run, error) {
	return s.listRuns(ctx, `$1 IN ('', owner) AND $2 IN ('', status) ORDER BY created DESC LIMIT $3`, owner, string(status), limit)
}

// RunsForWorker returns the runs of a scope that may need a worker: some of
// those that are running, that are due to wake, and that are to be announced.
func (s *Store) RunsForWorker(ctx context.Context, scope string) ([]Run, error) {
	return s.listRuns(ctx, `id IN (
		SELECT id FROM (SELECT id FROM runs WHERE scope = $1 AND status = 'running' ORDER BY created LIMIT 2000) AS running UNION ALL
		SELECT id FROM (SELECT id FROM runs WHERE scope = $1 AND wake > 0 AND wake <= $2 ORDER BY wake LIMIT 200) AS due UNION ALL
		SELECT id FROM (SELECT id FROM runs WHERE scope = $1 AND announce LIMIT 200) AS untold
	) ORDER BY created`, scope, time.Now().UnixMicro())
}

// Run returns one of owner's runs. The machine's owner, "", sees everyone's.
func (s *Store) Run(ctx context.Context, owner, id string) (Run, error) {
	return Read(ctx, s, func(tx *Tx) (Run, error) { return tx.run(owner, id) })
}

func (tx *Tx) run(owner, id string) (Run, error) {
	if tx.writes {
		if err := tx.lock("run " + id); err != nil {
			return Run{}, err
		}
	}
	run, err := First(Query(tx, scanRun, `SELECT `+runColumns+`, spec FROM runs WHERE id = $2 AND $1 IN ('', owner)`, owner, id))
	if run == nil {
		if err == nil {
			err = fmt.Errorf("%w %s", ErrNoRun, id)
		}
		return Run{}, err
	}
	return *run, nil
}

// CreateRun adds a running run, unless there is one with its id.
func (s *Store) CreateRun(ctx context.Context, run Run) (created bool, err error) {
	err = s.transact(ctx, run.Owner, true, func(tx *Tx) error {
		added, err := tx.Exec(`
			INSERT INTO runs (`+runColumns+`, spec, wake) VALUES ($1, $2, $3, $4, 'running', $5, FALSE, $6, $6, '{}', $7, 0)
			ON CONFLICT DO NOTHING`, run.ID, run.Owner, run.Scope, run.Workflow, run.Process, time.Now().UnixMicro(), string(run.Spec))
		created = added > 0
		return err
	})
	return created, err
}

// UpdateRun lets change alter one of owner's runs, while nobody else can.
func (s *Store) UpdateRun(ctx context.Context, owner, id string, change func(*Run) error) (run Run, err error) {
	err = s.transact(ctx, owner, true, func(tx *Tx) (err error) {
		if run, err = tx.run(owner, id); err != nil {
			return err
		}
		if err := change(&run); err != nil {
			return err
		}
		var wake int64
		if run.Status == RunWaiting && !run.Pause.Until.IsZero() {
			wake = run.Pause.Until.UnixMicro()
		}
		state, err := json.Marshal(run.RunState)
		if err != nil {
			return err
		}
		run.Updated, run.Announce = time.Now(), run.Announce && run.Status == RunWaiting
		_, err = tx.Exec(`UPDATE runs SET status = $2, process = $3, wake = $4, announce = $5, updated = $6, state = $7 WHERE id = $1`,
			id, string(run.Status), run.Process, wake, run.Announce, run.Updated.UnixMicro(), string(state))
		return err
	})
	return run, err
}

// ErrRunLost means that a run was cancelled, or is now another process's.
var ErrRunLost = errors.New("the run is no longer this process's to run")

// BeginChange records, on disk, that process is about to make the change that
// key names. It reports false if another try had begun that change. The same try
// may ask again, when it does not know whether its record was saved.
func (s *Store) BeginChange(ctx context.Context, runID, process, key, try string) (first bool, err error) {
	err = s.transact(ctx, "", true, func(tx *Tx) error {
		run, err := tx.run("", runID)
		if err != nil {
			return err
		}
		if run.Status != RunRunning || run.Process != process {
			return ErrRunLost
		}
		_, err = tx.Get(`
			INSERT INTO keyed_results VALUES ($1, $2, $3) ON CONFLICT (owner, key) DO UPDATE SET result = keyed_results.result
			RETURNING result = $3`, run.Owner, "began "+key, try).Into(&first)
		return err
	})
	return first, err
}

// Once reports true the first time that it is given key for this owner, and never again.
func (tx *Tx) Once(key string) (bool, error) {
	added, err := tx.Exec(`INSERT INTO keyed_results VALUES ($1, $2, '') ON CONFLICT DO NOTHING`, tx.Owner, key)
	return added > 0, err
}

// PruneRuns forgets some runs that ended longer ago than the log is kept, after
// forget has removed whatever else is kept of them.
func (s *Store) PruneRuns(ctx context.Context, forget func(id string) error) error {
	old, err := s.listRuns(ctx, `created < $1 AND updated < $1 AND status NOT IN ('running', 'waiting') LIMIT 1000`,
		time.Now().AddDate(0, 0, -retentionDays).UnixMicro())
	for _, run := range old {
		if err := forget(run.ID); err != nil {
			return err
		}
		if err := s.transact(ctx, "", true, func(tx *Tx) error {
			_, err := tx.Exec(`DELETE FROM runs WHERE id = $1`, run.ID)
			return err
		}); err != nil {
			return err
		}
	}
	return err
}

// ScheduledSince returns when a workflow's schedule was first seen with this
// rule, which is now if it is new.
func (s *Store) ScheduledSince(ctx context.Context, scope, workflow, rule string) (time.Time, error) {
	var since int64
	err := s.transact(ctx, "", true, func(tx *Tx) error {
		_, err := tx.Get(`
			INSERT INTO schedules VALUES ($1, $2, $3, $4) ON CONFLICT (scope, workflow) DO UPDATE
			SET rule = excluded.rule, since = CASE WHEN schedules.rule = excluded.rule THEN schedules.since ELSE excluded.since END
			RETURNING since`, scope, workflow, rule, time.Now().UnixMicro()).Into(&since)
		return err
	})
	return time.UnixMicro(since), err
}
