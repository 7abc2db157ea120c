package store

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/db"
)

// Started is the logged outcome of a change that is running, or whose process died.
const Started miniclaw.Outcome = "started"

// An auditKey is what the calls in one row of the audit table have in common.
type auditKey struct {
	owner, via, tool string
	outcome          miniclaw.Outcome
}

// An auditedCall is one item of a row's "calls".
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
	key := auditKey{call.Caller.Owner, call.Caller.Via, tool, outcome}
	entry := auditedCall{At: call.Started.UnixMicro(), Took: time.Since(call.Started).Microseconds(), Args: call.Excerpt()}
	return key, entry
}

// An auditRow is what is known of the row of one call that may change something.
// It travels in the call's context, so that the change is logged in its own transaction.
type auditRow struct {
	mu      sync.Mutex
	started bool             // the call has passed the gate's checks
	id      int64            // 0 until the row is written
	outcome miniclaw.Outcome // as the row has it
}

type auditRowKey struct{}

// auditRowOf returns a row that leads nowhere if no audit hook has seen the call.
func auditRowOf(ctx context.Context) *auditRow {
	if row, ok := ctx.Value(auditRowKey{}).(*auditRow); ok {
		return row
	}
	return &auditRow{}
}

func (r *auditRow) get() (id int64, outcome miniclaw.Outcome) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.id, r.outcome
}

func (r *auditRow) set(id int64, outcome miniclaw.Outcome) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.id, r.outcome = id, outcome
}

// Audit returns the hook that logs every call: caller, tool, outcome, time and
// 200 characters of the arguments, never the result. An irreversible call is
// logged before it starts, or does not start. Any other change is logged before
// it is answered. Reads are logged in batches, within a second.
func (s *Store) Audit() miniclaw.Hook {
	return miniclaw.Hook{Wrap: withAuditRow, Start: s.auditStart, Done: s.auditDone}
}

func withAuditRow(ctx context.Context, call *miniclaw.Call, next func(context.Context) miniclaw.Result) {
	if call.Tool.Effect != miniclaw.Read {
		ctx = context.WithValue(ctx, auditRowKey{}, &auditRow{})
	}
	next(ctx)
}

func (s *Store) auditStart(ctx context.Context, call *miniclaw.Call) error {
	if call.Tool.Effect == miniclaw.Read {
		return nil
	}
	if call.Tool.Effect == miniclaw.Irreversible {
		if err := s.auditNow(ctx, call, Started, bookkeepingTimeout); err != nil {
			return err
		}
	}
	auditRowOf(ctx).started = true
	return nil
}

func (s *Store) auditDone(ctx context.Context, call *miniclaw.Call, result miniclaw.Result) {
	if call.Tool.Effect == miniclaw.Read || !auditRowOf(ctx).started { // nothing changed
		s.auditLater(audited(call, result.Outcome))
		return
	}
	id, logged := auditRowOf(ctx).get()
	if logged == result.Outcome {
		return
	}
	// A failed call with no row may have found the store locked. Its caller should not
	// wait for that lock a second time, so try briefly, and then queue the entry.
	const briefTimeout = 250 * time.Millisecond
	unsaved := id == 0 && result.Outcome != miniclaw.OK
	timeout := bookkeepingTimeout
	if unsaved {
		timeout = briefTimeout
	}
	err := s.auditNow(ctx, call, result.Outcome, timeout)
	switch {
	case unsaved && errors.Is(err, context.DeadlineExceeded):
		s.auditLater(audited(call, result.Outcome))
	case err != nil:
		slog.Warn("a call is missing from the audit log", "tool", call.Tool.Name, "error", err)
	}
}

func (s *Store) auditNow(ctx context.Context, call *miniclaw.Call, outcome miniclaw.Outcome, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return s.db.Update(ctx, func(tx *db.Tx) error { return auditChange(tx, call, outcome, 0) })
}

// auditChange writes or updates the one row of a running change. Change is its id in the journal, or 0.
func auditChange(tx *db.Tx, call *miniclaw.Call, outcome miniclaw.Outcome, change int64) error {
	row := auditRowOf(tx.Context())
	key, entry := audited(call, outcome)
	id, _ := row.get()
	tx.AfterCommit(func() { row.set(id, outcome) })
	if id != 0 {
		calls, _ := json.Marshal([]auditedCall{entry}) // plain values always encode
		_, err := tx.Exec(`
			UPDATE audit SET outcome = $2, calls = $3, change = CASE WHEN $4 > change THEN $4 ELSE change END
			WHERE id = $1`, id, string(outcome), string(calls), change)
		return err
	}

	id, err := insertAudit(tx, key, []auditedCall{entry}, false, change)
	if err == nil && id%changesPerPrune == 0 { // a store that is only written to is pruned too
		return prune(tx)
	}
	return err
}

func insertAudit(tx *db.Tx, key auditKey, calls []auditedCall, batched bool, change int64) (id int64, err error) {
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
