package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/miniclaw/miniclaw"
)

// A Change is what one call did, in a form that its toolset can take back.
type Change struct {
	Kind    string // chooses the [Undoer]
	Summary string // for people, such as `added todo 3`

	// Before and After mean something only to the toolset.
	Before, After []byte

	undoes int64
}

// An Undoer takes a change back. It is given the change reversed: it checks
// that things stand as in Before, or returns [ErrChangedSince]; makes them as in
// After; and records that same value, as it would any change of its own.
type Undoer func(ctx context.Context, reversed Change) error

// ErrChangedSince stops an undo that would overwrite a later change.
var ErrChangedSince = errors.New("it has been changed again since; undo the later change first")

// OnUndo sets the undoer of one kind of change, unless it has one.
func (s *Store) OnUndo(kind string, undo Undoer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.undoers[kind] == nil {
		s.undoers[kind] = undo
	}
}

// Record journals and audits a change in the transaction that makes it.
func (tx *Tx) Record(change Change) error {
	_, err := tx.record(change, "", miniclaw.OK)
	return err
}

// RecordOutside journals a change to something on this host, such as a file,
// before it is made. If making it fails, the caller calls discard.
func (s *Store) RecordOutside(ctx context.Context, change Change) (discard func() error, err error) {
	host, err := os.Hostname()
	if err != nil {
		return nil, err
	}
	owner := miniclaw.CallerFrom(ctx).Owner
	var id int64
	err = s.writeAs(ctx, owner, func(tx *Tx) (err error) {
		id, err = tx.record(change, host, Started)
		return err
	})
	return func() error {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), bookkeepingTimeout)
		defer cancel()
		return s.writeAs(ctx, owner, func(tx *Tx) error {
			if _, err := tx.Exec(`DELETE FROM journal WHERE owner = $1 AND id = $2`, owner, id); err != nil {
				return err
			}
			return tx.markUndone(change.undoes, false)
		})
	}, err
}

func (tx *Tx) record(change Change, host string, outcome miniclaw.Outcome) (int64, error) {
	call := miniclaw.CallFrom(tx.ctx)
	if call == nil {
		return 0, errors.New("only a running tool can record a change")
	}
	if err := tx.markUndone(change.undoes, true); err != nil {
		return 0, err
	}
	id, err := tx.NextID("change", 0)
	if err != nil {
		return 0, err
	}
	if _, err := tx.Exec(`INSERT INTO journal VALUES ($1, $2, $3, $4, $5, $6, $7, $8, FALSE, $9, $10)`,
		tx.Owner, id, time.Now().UnixMicro(), call.Tool.Name, change.Kind, miniclaw.SecretsFrom(tx.ctx).Mask(change.Summary),
		host, change.undoes, change.Before, change.After); err != nil {
		return 0, err
	}
	return id, tx.auditCall(call, outcome, id)
}

// markUndone also follows the chain: undoing an undo brings back what it took.
func (tx *Tx) markUndone(id int64, undone bool) error {
	for ; id != 0; undone = !undone {
		var was bool
		var next int64
		found, err := tx.Get(`SELECT undone, undoes FROM journal WHERE owner = $1 AND id = $2`, tx.Owner, id).Into(&was, &next)
		if err != nil || !found {
			return err
		}
		if was == undone {
			return ErrChangedSince
		}
		if _, err := tx.Exec(`UPDATE journal SET undone = $3 WHERE owner = $1 AND id = $2`, tx.Owner, id, undone); err != nil {
			return err
		}
		id = next
	}
	return nil
}

type journalEntry struct {
	Change
	id         int64
	tool, host string
	undone     bool
}

// Undo takes back the caller's change with that id or, for 0, their newest one
// that is neither undone nor itself an undo. It passes the gate as the tool that
// made the change; of req, Tool and Args are not used.
func (s *Store) Undo(ctx context.Context, registry *miniclaw.Registry, req miniclaw.Request, id int64) miniclaw.Result {
	entry, undo, err := s.undoable(ctx, req.Caller.Owner, id)
	if err != nil {
		return miniclaw.Result{Outcome: miniclaw.Failed, Text: err.Error()}
	}
	if tool, err := registry.Get(ctx, miniclaw.Caller{}, entry.tool); err != nil || tool.Unlisted {
		return miniclaw.Result{Outcome: miniclaw.Refused, Text: fmt.Sprintf(
			"change %d (%s) was made by %s, which is not set up now; give the same config and folders as then", entry.id, entry.Summary, entry.tool)}
	}
	req.Tool = entry.tool
	req.Args, _ = json.Marshal(map[string]any{"change": entry.id, "was": entry.Summary}) // these always encode
	return registry.Undo(ctx, req, func(ctx context.Context, _ json.RawMessage) (miniclaw.Result, error) {
		summary := fmt.Sprintf("took back change %d (%s)", entry.id, entry.Summary)
		if entry.undoes != 0 {
			summary = fmt.Sprintf("took back change %d, the undo of change %d", entry.id, entry.undoes)
		}
		if err := undo(ctx, Change{Kind: entry.Kind, Summary: summary, Before: entry.After, After: entry.Before, undoes: entry.id}); err != nil {
			return miniclaw.Result{}, fmt.Errorf("cannot take back change %d (%s): %w", entry.id, entry.Summary, err)
		}
		return miniclaw.Result{Text: summary}, nil
	})
}

func (s *Store) undoable(ctx context.Context, owner string, id int64) (*journalEntry, Undoer, error) {
	scan := func(row Row) (e journalEntry, err error) {
		err = row.Scan(&e.id, &e.tool, &e.Kind, &e.Summary, &e.host, &e.undoes, &e.undone, &e.Before, &e.After)
		return e, err
	}
	const entries = `SELECT id, tool, kind, summary, host, undoes, undone, before, after FROM journal WHERE owner = $1 `
	var entry *journalEntry
	err := s.transact(ctx, owner, false, func(tx *Tx) (err error) {
		if id == 0 {
			entry, err = First(Query(tx, scan, entries+`AND undoes = 0 AND NOT undone ORDER BY id DESC LIMIT 1`, owner))
		} else {
			entry, err = First(Query(tx, scan, entries+`AND id = $2`, owner, id))
		}
		return err
	})
	switch {
	case err != nil:
		return nil, nil, err
	case entry == nil && id == 0:
		return nil, nil, errors.New("there is nothing to undo")
	case entry == nil:
		return nil, nil, fmt.Errorf("there is no change %d; the log shows the ids, and changes are kept for %d days", id, retentionDays)
	case entry.undone:
		return nil, nil, fmt.Errorf("change %d (%s) is already undone", id, entry.Summary)
	}
	if host, _ := os.Hostname(); entry.host != "" && entry.host != host {
		return nil, nil, fmt.Errorf("change %d (%s) was made on %s; undo it there", entry.id, entry.Summary, entry.host)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.undoers[entry.Kind] == nil {
		return nil, nil, fmt.Errorf("change %d (%s) needs the %s tools, which are not set up now", entry.id, entry.Summary, entry.Kind)
	}
	return entry, s.undoers[entry.Kind], nil
}
