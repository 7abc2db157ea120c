package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/db"
)

// An Undoer takes a change back. It is given the change reversed: it checks
// that things stand as in Before, or returns [ErrChangedSince]; makes them as in
// After; and records that same value, as it would any change of its own.
type Undoer func(ctx context.Context, reversed Change) error

var (
	// ErrChangedSince stops an undo that would overwrite a later change.
	ErrChangedSince = errors.New("it has been changed again since; undo the later change first")
	// ErrUndone matches the error for a change that has been taken back already.
	ErrUndone = errors.New("is already undone")
)

// OnUndo sets the undoer of one kind of change, unless it has one.
func (s *Store) OnUndo(kind string, undo Undoer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.undoers[kind] == nil {
		s.undoers[kind] = undo
	}
}

type journalEntry struct {
	Change
	id         int64
	tool, host string
	undone     bool
}

func (e *journalEntry) String() string { return fmt.Sprintf("change %d (%s)", e.id, e.Summary) }

// reversed returns the change that takes e back.
func (e *journalEntry) reversed() Change {
	summary := "took back " + e.String()
	if e.undoes != 0 {
		summary = fmt.Sprintf("took back change %d, the undo of change %d", e.id, e.undoes)
	}
	return Change{Kind: e.Kind, Summary: summary, Before: e.After, After: e.Before, undoes: e.id}
}

// Undo takes back the caller's change with that id or, for 0, their newest one
// that is neither undone nor itself an undo. It passes the gate as the tool that
// made the change. The machine's owner may also name a member's change to a file.
// Of req, Tool and Args are not used.
func (s *Store) Undo(ctx context.Context, registry *miniclaw.Registry, req miniclaw.Request, id int64) miniclaw.Result {
	entry, err := s.findChange(ctx, req.Caller.Owner, id)
	if err != nil {
		return miniclaw.Failure(miniclaw.Failed, err)
	}
	undo, err := s.undoerOf(entry)
	if err != nil {
		return miniclaw.Failure(miniclaw.Failed, err)
	}
	if _, err := registry.Get(ctx, miniclaw.Caller{}, entry.tool); err != nil {
		err = fmt.Errorf("%s was made by %s, which is not set up now; give the same config and folders as then",
			entry, entry.tool)
		return miniclaw.Failure(miniclaw.Refused, err)
	}

	req.Tool = entry.tool
	req.Args, _ = json.Marshal(map[string]any{"change": entry.id, "was": entry.Summary}) // these always encode
	return registry.Undo(ctx, req, func(ctx context.Context, _ json.RawMessage) (miniclaw.Result, error) {
		reversed := entry.reversed()
		if err := undo(ctx, reversed); err != nil {
			return miniclaw.Result{}, fmt.Errorf("cannot take back %s: %w", entry, err)
		}
		return miniclaw.Result{Text: reversed.Summary}, nil
	})
}

func (s *Store) findChange(ctx context.Context, owner string, id int64) (*journalEntry, error) {
	scan := func(row db.Row) (*journalEntry, error) {
		var e journalEntry
		err := row.Scan(&e.id, &e.tool, &e.Kind, &e.Summary, &e.host, &e.undoes, &e.undone, &e.Before, &e.After)
		return &e, err
	}
	condition, args := ownChange, []any{owner, id}
	if id == 0 {
		condition, args = `owner = $1 AND undoes = 0 AND NOT undone ORDER BY id DESC LIMIT 1`, []any{owner}
	}
	found, err := db.Select(ctx, s.db, scan, `
		SELECT id, tool, kind, summary, host, undoes, undone, before, after FROM journal
		WHERE `+condition, args...)
	switch {
	case err != nil:
		return nil, err
	case len(found) > 0:
		return found[0], nil
	case id == 0:
		return nil, errors.New("there is nothing to undo")
	}
	return nil, fmt.Errorf("there is no change %d; the log shows the ids, and changes are kept for %d days",
		id, db.RetentionDays)
}

// undoerOf returns what takes a change back, or why this process cannot.
func (s *Store) undoerOf(entry *journalEntry) (Undoer, error) {
	if entry.undone {
		return nil, fmt.Errorf("%s %w", entry, ErrUndone)
	}
	if host, _ := os.Hostname(); entry.host != "" && entry.host != host {
		return nil, fmt.Errorf("%s was made on %s; undo it there", entry, entry.host)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	undo := s.undoers[entry.Kind]
	if undo == nil {
		return nil, fmt.Errorf("%s needs the %s tools, which are not set up now", entry, entry.Kind)
	}
	return undo, nil
}
