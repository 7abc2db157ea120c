package store

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/db"
)

// A Change is what one call did, in a form that its toolset can take back.
type Change struct {
	Kind    string // chooses the [Undoer]
	Summary string // for people, such as `added todo 3`

	// Before and After mean something only to the toolset.
	Before, After []byte

	undoes int64 // the id of the change that this one takes back, or 0
}

// Record journals and logs a change in the transaction that makes it.
func Record(tx *db.Tx, change Change) error {
	id, err := record(tx, change, "", miniclaw.OK)
	if err == nil {
		tx.AfterCommit(func() { reportChange(tx.Context(), id, true) })
	}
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
	err = s.db.UpdateAs(ctx, owner, func(tx *db.Tx) error {
		id, err = record(tx, change, host, Started)
		return err
	})
	if err != nil {
		return nil, err
	}
	reportChange(ctx, id, true)

	return func() error {
		reportChange(ctx, id, false)
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), bookkeepingTimeout)
		defer cancel()
		return s.db.UpdateAs(ctx, owner, func(tx *db.Tx) error {
			if _, err := tx.Exec(`DELETE FROM journal WHERE owner = $1 AND id = $2`, owner, id); err != nil {
				return err
			}
			return markUndone(tx, change.undoes, false)
		})
	}, nil
}

// record returns the change's id. Host is "" for a change inside the store.
func record(tx *db.Tx, change Change, host string, outcome miniclaw.Outcome) (int64, error) {
	call := miniclaw.CallFrom(tx.Context())
	if call == nil {
		return 0, errors.New("only a running tool can record a change")
	}
	if err := markUndone(tx, change.undoes, true); err != nil {
		return 0, err
	}
	shared := host != "" && tx.Owner != ""
	id, err := nextChangeID(tx, shared)
	if err != nil {
		return 0, err
	}
	summary := miniclaw.SecretsFrom(tx.Context()).Mask(change.Summary)
	_, err = tx.Exec(`INSERT INTO journal VALUES ($1, $2, $3, $4, $5, $6, $7, $8, FALSE, $9, $10, $11)`,
		tx.Owner, id, time.Now().UnixMicro(), call.Tool.Name, change.Kind, summary,
		host, change.undoes, change.Before, change.After, shared)
	if err != nil {
		return 0, err
	}
	return id, auditChange(tx, call, outcome, id)
}

// nextChangeID returns an id that the transaction's owner has never had nor, for a
// shared change, the machine's owner.
func nextChangeID(tx *db.Tx, shared bool) (int64, error) {
	const kind = "change"
	id, err := tx.NextID(kind, 0)
	if err != nil || !shared {
		return id, err
	}

	member := tx.Owner
	if err := tx.SetOwner(""); err != nil {
		return 0, err
	}
	common, err := tx.NextID(kind, id)
	tx.Owner = member
	if err != nil || common == id {
		return common, err
	}
	return tx.NextID(kind, common)
}

// ownChange chooses, of the changes that the owner $1 may undo, the one with the id $2.
const ownChange = `(owner = $1 AND id = $2 OR $1 = '' AND shared AND id = $2)`

// markUndone also follows the chain: undoing an undo brings back what it took.
func markUndone(tx *db.Tx, id int64, undone bool) error {
	for id != 0 {
		var wasUndone bool
		var undoes int64
		found, err := tx.Get(`SELECT undone, undoes FROM journal WHERE `+ownChange, tx.Owner, id).
			Into(&wasUndone, &undoes)
		if err != nil || !found {
			return err
		}
		if wasUndone == undone {
			return ErrChangedSince
		}
		_, err = tx.Exec(`UPDATE journal SET undone = $3 WHERE `+ownChange, tx.Owner, id, undone)
		if err != nil {
			return err
		}
		id, undone = undoes, !undone
	}
	return nil
}

type changeWatcherKey struct{}

// WatchChanges returns a context in which calls tell watch the id of each change
// that they journal, for [Store.Undo]. If a change then fails to be made, watch
// gets its id again, with made false. It may be called from another goroutine.
func WatchChanges(ctx context.Context, watch func(id int64, made bool)) context.Context {
	return context.WithValue(ctx, changeWatcherKey{}, watch)
}

func reportChange(ctx context.Context, id int64, made bool) {
	if watch, ok := ctx.Value(changeWatcherKey{}).(func(int64, bool)); ok {
		watch(id, made)
	}
}
