package store

import (
	"cmp"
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

// An auditKey is what the calls in one row of the audit table have in common.
type auditKey struct {
	owner, via, tool string
	outcome          miniclaw.Outcome
}

// An auditedCall is one item of a row's "calls".
type auditedCall struct {
	At       int64             `json:"t"`
	Took     int64             `json:"us"`
	Args     string            `json:"args"`
	Cut      bool              `json:"cut,omitempty"`
	Rules    []string          `json:"rules,omitempty"`
	Question string            `json:"question,omitempty"`
	Answers  []miniclaw.Answer `json:"answers,omitempty"`
}

// audited returns how a call that came to that result is logged, with up to maxArgs characters of its arguments.
func audited(call *miniclaw.Call, result miniclaw.Result, maxArgs int) (auditKey, auditedCall) {
	tool := call.Tool.Name
	if call.Undo {
		tool = "undo " + tool
	} else if call.Tool.Effect == "" { // an unknown tool, whose name can be anything
		tool = strings.ReplaceAll(strings.ToValidUTF8(tool, "?"), "\x00", "?")
	}
	key := auditKey{call.Caller.Owner, call.Caller.Via, tool, result.Outcome}

	entry := auditedCall{At: call.Started.UnixMicro(), Took: time.Since(call.Started).Microseconds()}
	entry.setArgs(call.MaskedArgs(), maxArgs)
	if approval := call.Approval; approval != nil {
		entry.Rules, entry.Question, entry.Answers = approval.Rules, approval.ID, approval.Answers
	}
	if rule := deniedBy(result); rule != "" {
		entry.Rules = []string{rule}
	}
	return key, entry
}

// deniedBy returns the rule that refused a call, or "".
func deniedBy(result miniclaw.Result) string {
	if denial, ok := errors.AsType[*miniclaw.Denial](result.Err()); ok && result.Outcome == miniclaw.Refused {
		return denial.Rule
	}
	return ""
}

// An auditRow is what is known of the row of one call that may change something.
// It travels in the call's context, so that the change is logged in its own transaction.
type auditRow struct {
	store *Store // nil if no audit hook has seen the call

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

// Audit returns the hook that logs every call: caller, tool, outcome, time, arguments
// and any rule and answers, never the result. An irreversible call is logged before it
// starts, or does not start. Any other change is logged before it is answered. Reads
// are logged in batches, within a second.
func (s *Store) Audit() miniclaw.Hook {
	return miniclaw.Hook{Wrap: s.withAuditRow, Start: s.auditStart, Done: s.auditDone}
}

func (s *Store) withAuditRow(ctx context.Context, call *miniclaw.Call, next func(context.Context) miniclaw.Result) {
	if call.Tool.Effect != miniclaw.Read {
		ctx = context.WithValue(ctx, auditRowKey{}, &auditRow{store: s})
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
	if call.Tool.Effect == miniclaw.Read || !auditRowOf(ctx).started {
		s.auditUnchanged(ctx, call, result)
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
		s.auditLater(audited(call, result, maxChangeArgs))
	case err != nil:
		warnUnlogged(call, err)
	}
}

// auditUnchanged logs a call that changed nothing. It goes into a batch, unless an
// auditor would look for it: one that asked a person, or a change that a rule refused.
func (s *Store) auditUnchanged(ctx context.Context, call *miniclaw.Call, result miniclaw.Result) {
	if call.Kept && result.Outcome == miniclaw.Waiting {
		return // whoever keeps the question logs it
	}
	isDeniedChange := call.Tool.Effect != miniclaw.Read && deniedBy(result) != ""
	if call.Approval == nil && !isDeniedChange {
		s.auditLater(audited(call, result, maxReadArgs))
		return
	}

	ctx, cancel := context.WithTimeout(ctx, bookkeepingTimeout)
	defer cancel()
	err := s.db.Update(ctx, func(tx *db.Tx) error {
		if result.Outcome == miniclaw.Waiting {
			return insertQuestion(tx, *result.Approval, `NOTHING`) // it may have been answered already
		}
		key, entry := audited(call, result, maxChangeArgs)
		_, err := insertAudit(tx, key, []auditedCall{entry}, false, 0)
		return err
	})
	if err != nil {
		warnUnlogged(call, err)
	}
}

func warnUnlogged(call *miniclaw.Call, err error) {
	slog.Warn("a call is missing from the audit log", "tool", call.Tool.Name, "error", err)
}

func (s *Store) auditNow(ctx context.Context, call *miniclaw.Call, outcome miniclaw.Outcome, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return s.db.Update(ctx, func(tx *db.Tx) error { return auditChange(tx, call, outcome, 0) })
}

// auditChange writes or updates the one row of a running change. Change is its id in the journal, or 0.
func auditChange(tx *db.Tx, call *miniclaw.Call, outcome miniclaw.Outcome, change int64) error {
	row := auditRowOf(tx.Context())
	key, entry := audited(call, miniclaw.Result{Outcome: outcome}, maxChangeArgs)
	id, _ := row.get()
	tx.AfterCommit(func() { row.set(id, outcome) })
	if id != 0 {
		_, err := tx.Exec(`
			UPDATE audit SET outcome = $2, calls = $3, change = CASE WHEN $4 > change THEN $4 ELSE change END
			WHERE id = $1`, id, string(outcome), encode([]auditedCall{entry}), change)
		return err
	}

	id, err := insertAudit(tx, key, []auditedCall{entry}, false, change)
	if err == nil && id%changesPerPrune == 0 && row.store != nil { // a store that is only written to is pruned too
		return row.store.prune(tx)
	}
	return err
}

func insertAudit(tx *db.Tx, key auditKey, calls []auditedCall, batched bool, change int64) (id int64, err error) {
	var newest int64
	for _, call := range calls {
		newest = max(newest, call.At)
	}
	_, err = tx.Get(`
		INSERT INTO audit (owner, via, tool, outcome, batched, change, at, count, calls)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) RETURNING id`,
		key.owner, key.via, key.tool, string(key.outcome), batched, change, newest, len(calls), encode(calls)).Into(&id)
	return id, err
}

// LogEvent logs something other than a call, such as a token's creation, in the transaction that does it.
func LogEvent(tx *db.Tx, e Entry) error {
	event := auditedCall{At: time.Now().UnixMicro(), Args: e.Args}
	key := auditKey{e.Owner, e.Via, e.Tool, cmp.Or(e.Outcome, miniclaw.OK)}
	_, err := insertAudit(tx, key, []auditedCall{event}, false, 0)
	return err
}

// LogRestore records in a restored backup where it came from. That entry, and so all later ones, get
// ids above those of the present store, if it is not nil. So no id that a follower or an export has
// seen is used again.
func LogRestore(restored, present *db.Tx, backup string) error {
	args, _ := json.Marshal(map[string]string{"backup": backup}) // strings always encode
	if err := LogEvent(restored, Entry{Via: "cli", Tool: "restore", Args: string(args)}); err != nil {
		return err
	}
	if present == nil {
		return nil
	}

	const margin = 1_000_000 // for the rows that servers add until the backup takes the store's place
	var newest int64
	if _, err := present.Get(`SELECT COALESCE(MAX(id), 0) FROM audit`).Into(&newest); err != nil {
		return err
	}
	_, err := restored.Exec(`UPDATE audit SET id = $1 WHERE id = (SELECT MAX(id) FROM audit) AND id < $1`, newest+margin)
	return err
}
