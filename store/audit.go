package store

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/miniclaw/miniclaw"
)

// Started is the logged outcome of a change that is running, or whose process died.
const Started miniclaw.Outcome = "started"

const (
	retentionDays = 90
	keptReads     = 100_000

	batchDelay         = 250 * time.Millisecond
	largestBatch       = 20_000 // the call that fills a batch waits for it to be written
	callsPerRow        = 500
	pruneEvery         = time.Minute
	bookkeepingTimeout = 30 * time.Second
)

// An auditKey is what the calls in one row of the audit table have in common.
type auditKey struct {
	owner, via, tool string
	outcome          miniclaw.Outcome
}

type auditedCall struct {
	At   int64  `json:"t"`
	Took int64  `json:"us"`
	Args string `json:"args"`
}

func audited(call *miniclaw.Call, outcome miniclaw.Outcome) (auditKey, auditedCall) {
	tool := call.Tool.Name
	if call.Undo {
		tool = "undo " + tool
	} else if call.Tool.Effect == "" { // an unknown tool, whose name can be anything
		tool = strings.ReplaceAll(strings.ToValidUTF8(tool, "?"), "\x00", "?")
	}
	return auditKey{call.Caller.Owner, call.Caller.Via, tool, outcome},
		auditedCall{At: call.Started.UnixMicro(), Took: time.Since(call.Started).Microseconds(), Args: call.Excerpt()}
}

// An auditRow is the row of a running change, once it has one.
type auditRow struct {
	mu      sync.Mutex
	id      int64
	outcome miniclaw.Outcome
}

type auditQueue struct {
	running sync.Map // *miniclaw.Call to *auditRow

	mu      sync.Mutex
	waiting map[auditKey][]auditedCall
	size    int

	flushing sync.Mutex // also guards pruned
	pruned   time.Time
}

// Audit returns the hook that logs every call: caller, tool, outcome, time and
// 200 characters of the arguments, never the result. An irreversible call is
// logged before it starts, or does not start. Any other change is logged before
// it is answered. Reads are logged in batches, within a second.
func (s *Store) Audit() miniclaw.Hook {
	return miniclaw.Hook{Start: s.auditStart, Done: s.auditDone}
}

func (s *Store) auditStart(ctx context.Context, call *miniclaw.Call) error {
	if call.Tool.Effect == miniclaw.Read {
		return nil
	}
	s.audit.running.Store(call, &auditRow{})
	if call.Tool.Effect == miniclaw.Write {
		return nil
	}
	return s.auditNow(ctx, call, Started)
}

func (s *Store) auditDone(ctx context.Context, call *miniclaw.Call, result miniclaw.Result) {
	if call.Tool.Effect == miniclaw.Read {
		s.auditLater(audited(call, result.Outcome))
		return
	}
	if _, started := s.audit.running.Load(call); !started {
		s.auditLater(audited(call, result.Outcome)) // refused, so nothing changed
		return
	}
	defer s.audit.running.Delete(call)
	if _, logged := s.rowOf(call).get(); logged != result.Outcome {
		if err := s.auditNow(ctx, call, result.Outcome); err != nil {
			slog.Warn("a call is missing from the audit log", "tool", call.Tool.Name, "error", err)
		}
	}
}

func (s *Store) rowOf(call *miniclaw.Call) *auditRow {
	if row, ok := s.audit.running.Load(call); ok {
		return row.(*auditRow)
	}
	return &auditRow{}
}

func (r *auditRow) get() (int64, miniclaw.Outcome) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.id, r.outcome
}

func (r *auditRow) set(id int64, outcome miniclaw.Outcome) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.id, r.outcome = id, outcome
}

func (s *Store) auditNow(ctx context.Context, call *miniclaw.Call, outcome miniclaw.Outcome) error {
	ctx, cancel := context.WithTimeout(ctx, bookkeepingTimeout)
	defer cancel()
	return s.transact(ctx, call.Caller.Owner, true, func(tx *Tx) error { return tx.auditCall(call, outcome, 0) })
}

// auditCall writes or updates the one row of a running change.
func (tx *Tx) auditCall(call *miniclaw.Call, outcome miniclaw.Outcome, change int64) error {
	row := tx.store.rowOf(call)
	key, entry := audited(call, outcome)
	id, _ := row.get()
	var err error
	if id == 0 {
		id, err = tx.insertAudit(key, []auditedCall{entry}, false, change)
		if err == nil && id%1000 == 0 { // a store that is only written to is pruned too
			err = tx.prune()
		}
	} else {
		calls, _ := json.Marshal([]auditedCall{entry}) // plain values always encode
		_, err = tx.Exec(`UPDATE audit SET outcome = $2, calls = $3, change = CASE WHEN $4 > change THEN $4 ELSE change END WHERE id = $1`,
			id, string(outcome), string(calls), change)
	}
	tx.afterCommit = append(tx.afterCommit, func() { row.set(id, outcome) })
	return err
}

func (tx *Tx) insertAudit(key auditKey, calls []auditedCall, batched bool, change int64) (id int64, err error) {
	var newest int64
	for _, call := range calls {
		newest = max(newest, call.At)
	}
	encoded, _ := json.Marshal(calls) // plain values always encode
	_, err = tx.Get(`
		INSERT INTO audit (owner, via, tool, outcome, batched, change, at, count, calls)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) RETURNING id`,
		key.owner, key.via, key.tool, string(key.outcome), batched, change, newest, len(calls), string(encoded)).Into(&id)
	return id, err
}

func (s *Store) auditLater(key auditKey, call auditedCall) {
	flush := func() {
		if err := s.flushAudit(); err != nil {
			slog.Warn(err.Error())
		}
	}
	q := &s.audit
	q.mu.Lock()
	if q.size == 0 {
		q.waiting = map[auditKey][]auditedCall{}
		time.AfterFunc(batchDelay, flush)
	}
	q.waiting[key] = append(q.waiting[key], call)
	q.size++
	full := q.size >= largestBatch
	q.mu.Unlock()
	if full {
		flush()
	}
}

func (s *Store) flushAudit() error {
	q := &s.audit
	q.flushing.Lock()
	defer q.flushing.Unlock()
	q.mu.Lock()
	waiting, size := q.waiting, q.size
	q.waiting, q.size = nil, 0
	q.mu.Unlock()
	if size == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), bookkeepingTimeout)
	defer cancel()
	err := s.transact(ctx, "", true, func(tx *Tx) error {
		for key, calls := range waiting {
			for ; len(calls) > 0; calls = calls[min(len(calls), callsPerRow):] {
				if _, err := tx.insertAudit(key, calls[:min(len(calls), callsPerRow)], true, 0); err != nil {
					return err
				}
			}
		}
		if time.Since(q.pruned) < pruneEvery {
			return nil
		}
		q.pruned = time.Now()
		return tx.prune()
	})
	if err != nil {
		return fmt.Errorf("%d reads or refusals are missing from the audit log: %w", size, err)
	}
	return nil
}

// prune applies the retention: by age, and for reads and refusals also by
// number, so that no flood of them pushes a change out.
func (tx *Tx) prune() error {
	if err := tx.lock("prune"); err != nil {
		return err
	}
	oldest := time.Now().AddDate(0, 0, -retentionDays).UnixMicro()
	for _, query := range []string{`DELETE FROM audit WHERE at < $1`, `DELETE FROM journal WHERE at < $1`} {
		if _, err := tx.Exec(query, oldest); err != nil {
			return err
		}
	}
	var reads int64
	if _, err := tx.Get(`SELECT COALESCE(SUM(count), 0) FROM audit WHERE batched`).Into(&reads); err != nil || reads <= keptReads {
		return err
	}
	_, err := tx.Exec(`
		DELETE FROM audit WHERE batched AND at < (
			SELECT MAX(at) FROM (SELECT at, SUM(count) OVER (ORDER BY at DESC) AS newer FROM audit WHERE batched) AS reads
			WHERE newer >= $1)`, keptReads)
	return err
}
