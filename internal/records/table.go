// Package records gives rows that users own, such as todos and notes, their
// undo, export and import.
//
// A toolset describes its rows with a [Table], and their lines in an export with
// a [Collection]. A [Folder] reads and writes notes as Markdown files.
package records

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/miniclaw/miniclaw/internal/db"
	"github.com/miniclaw/miniclaw/store"
)

// A Table gives rows that have ids their journal records and their undo. Rows
// are kept in the journal as JSON, so a field added later must be omitted when empty.
type Table[T any] struct {
	Kind   string // such as "todo", for the SQL table "todos"
	Lister string // the tool that shows the rows' ids
	// Find returns the owner's row, or nil.
	Find   func(tx *db.Tx, id int64) (*T, error)
	Insert func(tx *db.Tx, row *T) error
	Delete func(tx *db.Tx, row *T) error
}

// An Edit takes the row with that ID from Before to After. Nil is no row.
type Edit[T any] struct {
	ID            int64
	Before, After *T
}

// Get is Find for a row that must exist.
func (t Table[T]) Get(tx *db.Tx, id int64) (*T, error) {
	row, err := t.Find(tx, id)
	if row == nil && err == nil {
		return nil, fmt.Errorf("there is no %s %d; call %s to find the id", t.Kind, id, t.Lister)
	}
	return row, err
}

// ErrStale matches the error for a change to a row that someone else has changed first.
var ErrStale = errors.New("has been changed since that version")

// Version returns a short text that changes whenever a row does.
func Version(row any) string {
	encoded, _ := json.Marshal(row) // it does for the journal too
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:5])
}

// GetVersion is Get for a row that must still have that version, unless it is "".
func (t Table[T]) GetVersion(tx *db.Tx, id int64, version string) (*T, error) {
	row, err := t.Get(tx, id)
	if err == nil && version != "" && version != Version(row) {
		return nil, fmt.Errorf("nothing was saved: %s %d %w; read it again, and make your change to that", t.Kind, id, ErrStale)
	}
	return row, err
}

// Apply makes the edits and records them as one change.
func (t Table[T]) Apply(tx *db.Tx, summary string, edits ...Edit[T]) error {
	before, after := map[int64]*T{}, map[int64]*T{}
	for _, edit := range edits {
		before[edit.ID], after[edit.ID] = edit.Before, edit.After
		if err := t.replace(tx, edit.Before, edit.After); err != nil {
			return err
		}
	}
	change := store.Change{Kind: t.Kind, Summary: summary}
	var err error
	if change.Before, err = json.Marshal(before); err != nil {
		return err
	}
	if change.After, err = json.Marshal(after); err != nil {
		return err
	}
	return store.Record(tx, change)
}

func (t Table[T]) replace(tx *db.Tx, before, after *T) error {
	if before != nil {
		if err := t.Delete(tx, before); err != nil {
			return err
		}
	}
	if after == nil {
		return nil
	}
	return t.Insert(tx, after)
}

// ChangedSince reports whether the journal has a change after that time to a row that was, or became,
// one that matters. Any import counts, since the journal does not hold its rows.
func (t Table[T]) ChangedSince(tx *db.Tx, since time.Time, matters func(*T) bool) (bool, error) {
	scan := func(row db.Row) (store.Change, error) {
		var change store.Change
		err := row.Scan(&change.Kind, &change.Before, &change.After)
		return change, err
	}
	const query = `SELECT kind, before, after FROM journal WHERE owner = $1 AND at > $2 AND kind IN ($3, $4)`
	for change, err := range db.Query(tx, scan, query, tx.Owner, since.UnixMicro(), t.Kind, importKind) {
		if err != nil {
			return false, err
		}
		if change.Kind == importKind {
			return true, nil
		}
		for _, side := range [][]byte{change.Before, change.After} {
			var rows map[int64]*T
			if err := json.Unmarshal(side, &rows); err != nil {
				return false, err
			}
			for _, row := range rows {
				if row != nil && matters(row) {
					return true, nil
				}
			}
		}
	}
	return false, nil
}

// EnableUndo lets s take back the changes that Apply recorded.
func (t Table[T]) EnableUndo(s *store.Store) {
	onUndo(s, t.Kind, func(tx *db.Tx, change *store.Change) error {
		var before, after map[int64]json.RawMessage
		if err := json.Unmarshal(change.Before, &before); err != nil {
			return err
		}
		if err := json.Unmarshal(change.After, &after); err != nil {
			return err
		}
		for id, expected := range before {
			isExpected := func(current json.RawMessage) bool { return bytes.Equal(current, expected) }
			if err := t.swap(tx, id, isExpected, after[id]); err != nil {
				return err
			}
		}
		return nil
	})
}

// onUndo makes an undoer of restore, which is given a change reversed, and may amend what is recorded of it.
func onUndo(s *store.Store, kind string, restore func(*db.Tx, *store.Change) error) {
	s.OnUndo(kind, func(ctx context.Context, change store.Change) error {
		_, err := db.Write(ctx, s.DB(), func(tx *db.Tx) (struct{}, error) {
			if err := restore(tx, &change); err != nil {
				return struct{}{}, err
			}
			return struct{}{}, store.Record(tx, change)
		})
		return err
	})
}

// Rows are a [Table] of any type, with each row as JSON. No row is null.
type Rows interface {
	kind() string
	load(tx *db.Tx, id int64) (json.RawMessage, error)
	swap(tx *db.Tx, id int64, isExpected func(json.RawMessage) bool, next json.RawMessage) error
}

func (t Table[T]) kind() string { return t.Kind }

func (t Table[T]) load(tx *db.Tx, id int64) (json.RawMessage, error) {
	row, err := t.Find(tx, id)
	if err != nil {
		return nil, err
	}
	return json.Marshal(row)
}

// swap replaces a row with next, unless it is not as expected.
func (t Table[T]) swap(tx *db.Tx, id int64, isExpected func(json.RawMessage) bool, next json.RawMessage) error {
	current, err := t.Find(tx, id)
	if err != nil {
		return err
	}
	encoded, err := json.Marshal(current)
	if err != nil {
		return err
	}
	if !isExpected(encoded) {
		return store.ErrChangedSince
	}
	var row *T
	if err := json.Unmarshal(next, &row); err != nil {
		return err
	}
	return t.replace(tx, current, row)
}

// Import inserts row, whose id and uid fields are given, unless the owner has
// that uid already. The row keeps its id if the owner has never had it.
func (t Table[T]) Import(tx *db.Tx, row *T, id *int64, uid *string) (added bool, err error) {
	const maxKeptID = 1 << 30 // a larger one would make every later id unwieldy
	if *uid == "" {
		*uid = db.NewUID()
	} else {
		found, err := tx.Get(`SELECT id FROM `+t.Kind+`s WHERE owner = $1 AND uid = $2`, tx.Owner, *uid).Into(id)
		if found || err != nil {
			return false, err
		}
	}
	if *id > maxKeptID {
		*id = 0
	}
	if *id, err = tx.NextID(t.Kind, *id); err != nil {
		return false, err
	}
	return true, t.Insert(tx, row)
}
