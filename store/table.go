package store

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"
)

// A Table gives rows that have ids their journal records and their undo. Rows
// are kept in the journal as JSON, so a field added later must be omitted when empty.
type Table[T any] struct {
	Kind   string // such as "todo", for the SQL table "todos"
	Lister string // the tool that shows the rows' ids
	// Find returns the owner's row, or nil.
	Find   func(tx *Tx, id int64) (*T, error)
	Insert func(tx *Tx, row *T) error
	Delete func(tx *Tx, row *T) error
}

// An Edit takes the row with that ID from Before to After. Nil is no row.
type Edit[T any] struct {
	ID            int64
	Before, After *T
}

// Get is Find for a row that must exist.
func (t Table[T]) Get(tx *Tx, id int64) (*T, error) {
	row, err := t.Find(tx, id)
	if row == nil && err == nil {
		err = fmt.Errorf("there is no %s %d; call %s to find the id", t.Kind, id, t.Lister)
	}
	return row, err
}

// Apply makes the edits and records them as one change.
func (t Table[T]) Apply(tx *Tx, summary string, edits ...Edit[T]) error {
	before, after := map[int64]*T{}, map[int64]*T{}
	for _, edit := range edits {
		before[edit.ID], after[edit.ID] = edit.Before, edit.After
		if err := t.replace(tx, edit.Before, edit.After); err != nil {
			return err
		}
	}
	change := Change{Kind: t.Kind, Summary: summary}
	var err error
	if change.Before, err = json.Marshal(before); err != nil {
		return err
	}
	if change.After, err = json.Marshal(after); err != nil {
		return err
	}
	return tx.Record(change)
}

func (t Table[T]) replace(tx *Tx, before, after *T) error {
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

// EnableUndo lets s take back the changes that Apply recorded.
func (t Table[T]) EnableUndo(s *Store) {
	s.OnUndo(t.Kind, func(ctx context.Context, change Change) error {
		var before map[int64]json.RawMessage
		var after map[int64]*T
		if err := json.Unmarshal(change.Before, &before); err != nil {
			return err
		}
		if err := json.Unmarshal(change.After, &after); err != nil {
			return err
		}
		_, err := Write(ctx, s, func(tx *Tx) (struct{}, error) {
			for id, expected := range before {
				if err := t.restore(tx, id, expected, after[id]); err != nil {
					return struct{}{}, err
				}
			}
			return struct{}{}, tx.Record(change)
		})
		return err
	})
}

func (t Table[T]) restore(tx *Tx, id int64, expected []byte, row *T) error {
	current, err := t.Find(tx, id)
	if err != nil {
		return err
	}
	if actual, err := json.Marshal(current); err != nil {
		return err
	} else if !bytes.Equal(actual, expected) {
		return ErrChangedSince
	}
	return t.replace(tx, current, row)
}

// Import inserts row, whose id and uid fields are given, unless the owner has
// that uid already. The row keeps its id if the owner has never had it.
func (t Table[T]) Import(tx *Tx, row *T, id *int64, uid *string) (added bool, err error) {
	const largestKeptID = 1 << 30 // a larger one would make every later id unwieldy
	if *uid == "" {
		*uid = NewUID()
	} else if found, err := tx.Get(`SELECT id FROM `+t.Kind+`s WHERE owner = $1 AND uid = $2`, tx.Owner, *uid).Into(id); found || err != nil {
		return false, err
	}
	if *id > largestKeptID {
		*id = 0
	}
	if *id, err = tx.NextID(t.Kind, *id); err != nil {
		return false, err
	}
	return true, t.Insert(tx, row)
}

// NewUID returns the name that a row keeps across exports and imports.
func NewUID() string { return strings.ToLower(rand.Text()) }
