// Package store keeps miniclaw's data in SQLite or PostgreSQL.
//
// Begin with [Open], and give the store to the toolsets that keep data. A
// registry uses [Store.Audit] as a hook and [Store.Approvals] for its questions.
// [Store.Log] then shows what was called, and [Store.Undo] takes a change back.
package store

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/miniclaw/miniclaw/internal/db"
)

const (
	// bookkeepingTimeout bounds a write that the store makes on its own account.
	bookkeepingTimeout = 30 * time.Second
	// closeTimeout bounds the wait for those writes when the store is closed.
	closeTimeout = 5 * time.Second
)

// A Store is one database. Any number of goroutines and processes may share it.
type Store struct {
	db        *db.DB
	audit     auditQueue
	settled   settledTallies
	retention atomic.Int64 // of the log, in seconds; zero leaves it as the database has it

	mu      sync.Mutex
	undoers map[string]Undoer
}

// Open returns the store at source: a postgres:// URL or the path of a SQLite
// file. It connects, creates and migrates on first use, and tries again on each
// use until that works.
func Open(source string) *Store { return newStore(db.Open(source)) }

// Unavailable returns a store whose every use fails with err, so that a wrong
// setting stops only what needs the store.
func Unavailable(err error) *Store { return newStore(db.Unavailable(err)) }

func newStore(database *db.DB) *Store {
	return &Store{db: database, undoers: map[string]Undoer{}, settled: settledTallies{byOwner: map[string][]Tally{}}}
}

// DB returns the database, for the packages of this module that keep tables in it.
func (s *Store) DB() *db.DB { return s.db }

// Close writes the log entries that are still in memory, and disconnects.
func (s *Store) Close() error {
	flushErr := s.flushAudit(closeTimeout)
	return errors.Join(flushErr, s.db.Close())
}
