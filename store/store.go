// Package store keeps miniclaw's data in SQLite or PostgreSQL: the toolsets'
// rows, the audit log, the undo journal and waiting approvals.
//
// Toolsets use [Read] and [Write]. A registry uses [Store.Audit] as a hook and
// [Store.Approvals] for its questions.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// A Store is one database. Any number of goroutines and processes may share it.
type Store struct {
	source   string
	postgres bool
	broken   error         // why the store can never be reached
	writer   chan struct{} // held by this process's one SQLite writer
	audit    auditQueue

	opening chan struct{} // held while connecting
	db      atomic.Pointer[sql.DB]

	mu      sync.Mutex
	undoers map[string]Undoer
}

// Open returns the store at source: a postgres:// URL or the path of a SQLite
// file. It connects, creates and migrates on first use, and tries again on each
// use until that works.
func Open(source string) *Store {
	return &Store{
		source: source, postgres: IsPostgres(source),
		writer: make(chan struct{}, 1), opening: make(chan struct{}, 1),
		undoers: map[string]Undoer{},
	}
}

// Unavailable returns a store whose every use fails with err, so that a wrong
// setting stops only what needs the store.
func Unavailable(err error) *Store {
	s := Open("")
	s.broken = err
	return s
}

// IsPostgres reports whether source is a PostgreSQL URL.
func IsPostgres(source string) bool {
	return strings.HasPrefix(source, "postgres://") || strings.HasPrefix(source, "postgresql://")
}

// Close writes the audit entries that are still in memory, and disconnects.
func (s *Store) Close() error {
	err := s.flushAudit()
	if db := s.db.Swap(nil); db != nil {
		err = errors.Join(err, db.Close())
	}
	return err
}

func (s *Store) connect(ctx context.Context) (*sql.DB, error) {
	if db := s.db.Load(); db != nil {
		return db, nil
	}
	release, err := acquire(ctx, s.opening)
	if err != nil {
		return nil, err
	}
	defer release()
	if db := s.db.Load(); db != nil {
		return db, nil
	}
	open := openSQLite
	if s.postgres {
		open = openPostgres
	}
	db, err := open(s.source)
	if err != nil {
		return nil, err
	}
	if err := s.migrate(ctx, db); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	s.db.Store(db)
	return db, nil
}

// transact runs do in a transaction, and commits if do returns nil.
func (s *Store) transact(ctx context.Context, owner string, writes bool, do func(*Tx) error) error {
	if s.broken != nil {
		return s.broken
	}
	db, err := s.connect(ctx)
	if err != nil {
		return s.describe(err)
	}
	if writes && !s.postgres {
		release, err := acquire(ctx, s.writer)
		if err != nil {
			return s.describe(err)
		}
		defer release()
	}
	// Checking inside the transaction also stops a process that was already
	// running when a newer release migrated the store.
	tx, err := s.begin(ctx, db, owner, writes, (*Tx).checkRelease)
	if err != nil {
		return s.describe(err)
	}
	return tx.finish(do)
}

// begin starts a transaction with its first statements, and waits out other
// processes' locks for as long as ctx allows. SQLite's own wait backs off so
// far that a busy neighbour would starve us.
func (s *Store) begin(ctx context.Context, db *sql.DB, owner string, writes bool, first func(*Tx) error) (*Tx, error) {
	for staleConnections := 0; ; {
		inner, err := db.BeginTx(ctx, &sql.TxOptions{ReadOnly: !writes})
		if err == nil {
			tx := &Tx{Owner: owner, ctx: ctx, store: s, inner: inner, writes: writes}
			if err = first(tx); err == nil {
				return tx, nil
			}
			_ = inner.Rollback() // the first error is the one to tell
		}
		switch {
		case s.postgres && isDisconnected(err) && staleConnections < postgresConnections:
			staleConnections++
		case isBusy(err):
			time.Sleep(100*time.Microsecond + rand.N(time.Millisecond))
		case ctx.Err() != nil:
			return nil, fmt.Errorf("gave up waiting for the database: %w", ctx.Err())
		default:
			return nil, err
		}
	}
}

// ErrUnreachable matches the errors of a PostgreSQL that is down or restarting.
var ErrUnreachable = errors.New("the store cannot be reached")

// A databaseError is one of the database itself, with the store's name.
type databaseError struct {
	error
	unreachable bool
}

func (e databaseError) Unwrap() error        { return e.error }
func (e databaseError) Is(target error) bool { return e.unreachable && target == ErrUnreachable }

// IsOutage reports whether an error of the database, such as one met through
// [Store.Beside], is of the kind that [ErrUnreachable] matches.
func (s *Store) IsOutage(err error) bool {
	return s.postgres && (isRefused(err) || isDisconnected(err))
}

// describe names the store, once, in an error of the database itself.
func (s *Store) describe(err error) error {
	switch _, named := errors.AsType[databaseError](err); {
	case err == nil || named:
		return err
	case s.postgres: // its URL may hold a password
		return databaseError{fmt.Errorf("PostgreSQL store: %w", err), s.IsOutage(err)}
	case isReadOnly(err): // SQLite gives these the mode that the store had when it made them
		err = fmt.Errorf("%w; it, its -wal and -shm files and its folder must be writable", err)
	}
	return databaseError{error: fmt.Errorf("store %s: %w", s.source, err)}
}

func acquire(ctx context.Context, lock chan struct{}) (release func(), err error) {
	select {
	case lock <- struct{}{}:
		return func() { <-lock }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
