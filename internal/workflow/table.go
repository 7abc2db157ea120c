package workflow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/db"
)

var (
	// ErrNoRun matches the error for an id that no run has.
	ErrNoRun = errors.New("there is no run")
	// errRunLost means that a run was cancelled, or is now another process's.
	errRunLost = errors.New("the run is no longer this process's to run")
)

// A runTable is the SQL of runs and schedules. Its methods that take an owner see
// only that owner's runs, except that the machine's owner, "", sees everyone's.
type runTable struct{ db *db.DB }

// runState is the "state" column.
type runState struct {
	Pause   *Pause                       `json:"pause,omitempty"`
	Answers map[string]Action            `json:"answers,omitempty"`
	Replies map[string][]miniclaw.Answer `json:"replies,omitempty"`
	Result  json.RawMessage              `json:"result,omitempty"`
}

const (
	runColumns = `id, owner, scope, workflow, status, process, announce, created, updated`
	memberName = `COALESCE((SELECT name FROM members WHERE members.owner = runs.owner), owner)`
	wholeRuns  = `SELECT ` + runColumns + `, ` + memberName + `, state, spec, doing FROM runs `
	listedRuns = `SELECT ` + runColumns + `, ` + memberName + `,
		CASE WHEN status = 'done' AND octet_length(state) > 65536 THEN '{}' ELSE state END, '', '' FROM runs `
)

func scanRun(row db.Row) (Run, error) {
	var r Run
	var created, updated int64
	var encoded, doing []byte
	err := row.Scan(&r.ID, &r.Owner, &r.scope, &r.Workflow, &r.Status, &r.process, &r.announce, &created, &updated,
		&r.Member, &encoded, &r.spec, &doing)
	if err != nil {
		return Run{}, err
	}
	var state runState
	if err := json.Unmarshal(encoded, &state); err != nil {
		return Run{}, err
	}
	if r.Status == Running {
		_ = json.Unmarshal(doing, &r.Doing) // it is empty unless a step is taking a while
	}
	r.Created, r.Updated = time.UnixMicro(created), time.UnixMicro(updated)
	r.Pause, r.Result = state.Pause, state.Result
	r.answers, r.replies = state.Answers, state.Replies
	return r, nil
}

// encodeState spares a result, which is JSON already and may be very large, the encoder's copies.
func encodeState(r Run) (string, error) {
	if r.Result != nil { // an ended run needs neither a pause nor answers
		return `{"result":` + string(r.Result) + `}`, nil
	}
	state, err := json.Marshal(runState{Pause: r.Pause, Answers: r.answers, Replies: r.replies})
	return string(state), err
}

func (t runTable) list(ctx context.Context, q Query) ([]Run, error) {
	return db.Select(ctx, t.db, scanRun, listedRuns+`WHERE id IN (
		SELECT id FROM runs WHERE $1 IN ('', owner) AND $2 IN ('', status)
			AND NOT ($3 AND workflow = $4 AND status IN ('running', 'done'))
		ORDER BY created DESC LIMIT $5 OFFSET $6
	) ORDER BY created DESC`, q.Owner, string(q.Status), q.HideNotices, NoticeWorkflow, q.Limit, q.Offset)
}

func (t runTable) count(ctx context.Context) (map[Status]int, error) {
	counts := map[Status]int{}
	scan := func(row db.Row) (status Status, err error) {
		var count int
		err = row.Scan(&status, &count)
		counts[status] = count
		return status, err
	}
	_, err := db.Select(ctx, t.db, scan, `SELECT status, COUNT(*) FROM runs GROUP BY status`)
	return counts, err
}

// asking lets the database rule out most runs by the text of their states, which begin with the kind of their pause.
func (t runTable) asking(ctx context.Context, person miniclaw.Caller, id string, limit int) (runs []Run, err error) {
	const query = listedRuns + `WHERE status = 'waiting' AND $2 IN ('', id) AND state NOT LIKE '{"pause":{"kind":"sleep"%'
		AND ($1 IN ('', owner) OR replace(state, $3, '') <> state) ORDER BY created LIMIT $4 OFFSET $5`
	quotedName, _ := json.Marshal(nameOf(person)) // a string always encodes
	for offset := 0; len(runs) < limit; offset += limit {
		found, err := db.Select(ctx, t.db, scanRun, query, person.Owner, id, string(quotedName), limit, offset)
		if err != nil {
			return nil, err
		}
		isLast := len(found) < limit
		runs = append(runs, slices.DeleteFunc(found, func(run Run) bool { return !run.isVisibleTo(person) })...)
		if isLast {
			break
		}
	}
	return runs[:min(len(runs), limit)], nil
}

// forWorker returns the runs of a scope that may need a worker: some of those
// that are running, that are due to wake, and that are to be announced.
func (t runTable) forWorker(ctx context.Context, scope string) ([]Run, error) {
	return db.Select(ctx, t.db, scanRun, listedRuns+`WHERE id IN (
		SELECT id FROM (
			SELECT id FROM runs WHERE scope = $1 AND status = 'running' ORDER BY created LIMIT 2000) AS running
		UNION ALL SELECT id FROM (
			SELECT id FROM runs WHERE scope = $1 AND wake > 0 AND wake <= $2 ORDER BY wake LIMIT 200) AS due
		UNION ALL SELECT id FROM (
			SELECT id FROM runs WHERE scope = $1 AND announce LIMIT 200) AS untold
	) ORDER BY created`, scope, time.Now().UnixMicro())
}

func (t runTable) get(ctx context.Context, owner, id string) (run Run, err error) {
	err = t.db.View(ctx, func(tx *db.Tx) error {
		run, err = findRun(tx, owner, id)
		return err
	})
	return run, err
}

func findRun(tx *db.Tx, owner, id string) (Run, error) {
	run, err := db.First(db.Query(tx, scanRun, wholeRuns+`WHERE id = $2 AND $1 IN ('', owner)`, owner, id))
	if err != nil {
		return Run{}, err
	}
	if run == nil {
		return Run{}, fmt.Errorf("%w %s", ErrNoRun, id)
	}
	return *run, nil
}

// create adds a running run, unless there is one with its id.
func (t runTable) create(ctx context.Context, run Run) (created bool, err error) {
	added, err := t.db.Exec(ctx, `
		INSERT INTO runs (`+runColumns+`, state, spec, wake)
		VALUES ($1, $2, $3, $4, 'running', $5, FALSE, $6, $6, '{}', $7, 0)
		ON CONFLICT DO NOTHING`, run.ID, run.Owner, run.scope, run.Workflow, run.process, time.Now().UnixMicro(),
		string(run.spec))
	return added > 0, err
}

// update lets change alter a run, while nobody else can.
func (t runTable) update(ctx context.Context, id string, change func(*db.Tx, *Run) error) (run Run, err error) {
	err = t.db.Update(ctx, func(tx *db.Tx) error {
		if err := tx.Lock("run " + id); err != nil {
			return err
		}
		if run, err = findRun(tx, "", id); err != nil {
			return err
		}
		if err := change(tx, &run); err != nil {
			return err
		}
		run.Updated = time.Now()
		run.announce = run.announce && run.Status == Waiting
		return saveRun(tx, run)
	})
	return run, err
}

func saveRun(tx *db.Tx, run Run) error {
	var wakeAt int64
	if run.Status == Waiting && !run.Pause.Until.IsZero() {
		wakeAt = run.Pause.Until.UnixMicro()
	}
	state, err := encodeState(run)
	if err != nil {
		return err
	}
	_, err = tx.Exec(`
		UPDATE runs SET status = $2, process = $3, wake = $4, announce = $5, updated = $6, state = $7, doing = ''
		WHERE id = $1`,
		run.ID, string(run.Status), run.process, wakeAt, run.announce, run.Updated.UnixMicro(), state)
	return err
}

// checkHeld fails if a run has been cancelled, or is no longer process's.
func checkHeld(tx *db.Tx, id, process string) error {
	held, err := tx.Get(`SELECT id FROM runs WHERE id = $1 AND status = 'running' AND process = $2`, id, process).Into(&id)
	if err == nil && !held {
		return errRunLost
	}
	return err
}

// beginChange records, on disk, that process is about to make the change that key
// names. It reports false if another try had begun that change. The same try may
// ask again, when it does not know whether its record was saved.
func (t runTable) beginChange(ctx context.Context, run Run, process, key, try string) (first bool, err error) {
	err = t.db.Update(ctx, func(tx *db.Tx) error {
		if err := tx.Lock("run " + run.ID); err != nil {
			return err
		}
		if err := checkHeld(tx, run.ID, process); err != nil {
			return err
		}
		// The update changes nothing. It makes RETURNING compare the try that is stored already.
		_, err := tx.Get(`
			INSERT INTO keyed_results VALUES ($1, $2, $3, 0)
			ON CONFLICT (owner, key) DO UPDATE SET result = keyed_results.result
			RETURNING result = $3`, run.Owner, "began "+run.ID+"/"+key, try).Into(&first)
		return err
	})
	return first, err
}

// begunChanges returns the record of each change that a run has begun, by its key.
func (t runTable) begunChanges(ctx context.Context, run Run) (map[string]string, error) {
	prefix := "began " + run.ID + "/"
	records := map[string]string{}
	scan := func(row db.Row) (key string, err error) {
		var record string
		err = row.Scan(&key, &record)
		records[strings.TrimPrefix(key, prefix)] = record
		return key, err
	}
	_, err := db.Select(ctx, t.db, scan, `SELECT key, result`+keysWithPrefix, keyRange(run.Owner, prefix)...)
	return records, err
}

// keysWithPrefix takes a keyRange. The range lets the index find them in any collation, and LIKE makes it exact.
const keysWithPrefix = ` FROM keyed_results WHERE owner = $1 AND key > $2 AND key < $3 AND key LIKE $4`

func keyRange(owner, prefix string) []any {
	afterAllKeys := strings.TrimSuffix(prefix, "/") + "zzzzzzzz"
	return []any{owner, prefix, afterAllKeys, prefix + "%"}
}

// expired returns some of the runs that ended longer ago than the log is kept.
func (t runTable) expired(ctx context.Context, limit int) ([]Run, error) {
	return db.Select(ctx, t.db, scanRun,
		listedRuns+`WHERE created < $1 AND updated < $1 AND status NOT IN ('running', 'waiting') LIMIT $2`,
		db.RetentionStart(), limit)
}

// delete removes runs, with the keys of their changes.
func (t runTable) delete(ctx context.Context, runs []Run) error {
	return t.db.Update(ctx, func(tx *db.Tx) error {
		for _, run := range runs {
			if _, err := tx.Exec(`DELETE FROM runs WHERE id = $1`, run.ID); err != nil {
				return err
			}
			for _, prefix := range []string{run.ID + "/", "began " + run.ID + "/"} {
				if _, err := tx.Exec(`DELETE`+keysWithPrefix, keyRange(run.Owner, prefix)...); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// scheduledSince returns when a workflow's schedule was first seen with this
// rule, which is now if it is new.
func (t runTable) scheduledSince(ctx context.Context, scope, workflow, rule string) (time.Time, error) {
	var since int64
	err := t.db.Update(ctx, func(tx *db.Tx) error {
		_, err := tx.Get(`
			INSERT INTO schedules VALUES ($1, $2, $3, $4) ON CONFLICT (scope, workflow) DO UPDATE
			SET rule = excluded.rule,
				since = CASE WHEN schedules.rule = excluded.rule THEN schedules.since ELSE excluded.since END
			RETURNING since`, scope, workflow, rule, time.Now().UnixMicro()).Into(&since)
		return err
	})
	return time.UnixMicro(since), err
}
