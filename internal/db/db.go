// Package db is the SQL plumbing under the store: one database, in SQLite or
// PostgreSQL, with its migrations and transactions.
//
// A tool uses [Read] and [Write], which act for its caller. Other code uses
// [DB.View] and [DB.Update]. Each package keeps the SQL of its own tables.
package db

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	mathrand "math/rand/v2"
	"strings"
	"sync/atomic"
	"time"

	"github.com/miniclaw/miniclaw/internal/lib/pgwatch"
)

// RetentionDays is how long the log, undo records, runs and conversations are kept.
const RetentionDays = 90

// RetentionStart returns the oldest moment that is still kept, as the tables hold times.
func RetentionStart() int64 { return time.Now().AddDate(0, 0, -RetentionDays).UnixMicro() }

// A DB is one database. Any number of goroutines and processes may share it.
type DB struct {
	source string
	broken error       // why the database can never be reached
	file   *sqliteFile // nil for PostgreSQL

	writer  lock // held by this process's one SQLite writer
	opening lock // held while connecting, and guards watcher
	pool    atomic.Pointer[sql.DB]
	watcher *pgwatch.Watcher
}

// Open returns the database at source: a postgres:// URL or the path of a SQLite
// file. It connects, creates and migrates on first use, and tries again on each
// use until that works.
func Open(source string) *DB {
	d := &DB{source: source, writer: newLock(), opening: newLock()}
	if !IsPostgres(source) {
		d.file = newSQLiteFile(source)
	}
	return d
}

// Unavailable returns a database whose every use fails with err.
func Unavailable(err error) *DB {
	d := Open("")
	d.broken = err
	return d
}

// IsPostgres reports whether source is a PostgreSQL URL.
func IsPostgres(source string) bool {
	return strings.HasPrefix(source, "postgres://") || strings.HasPrefix(source, "postgresql://")
}

// Postgres reports which database this is.
func (d *DB) Postgres() bool { return d.file == nil }

// Close disconnects. A later use connects again.
func (d *DB) Close() error {
	_ = d.opening.acquire(context.Background()) // only its context could make it fail
	defer d.opening.release()
	if d.watcher != nil {
		d.watcher.Close()
		d.watcher = nil
	}
	if d.file != nil {
		d.file.cancelCheckpoint()
	}
	if pool := d.pool.Swap(nil); pool != nil {
		return pool.Close()
	}
	return nil
}

// connect returns the pool of connections, which makes them as they are needed.
func (d *DB) connect(ctx context.Context) (*sql.DB, error) {
	if d.broken != nil {
		return nil, d.broken
	}
	if pool := d.pool.Load(); pool != nil {
		return pool, nil
	}
	if err := d.opening.acquire(ctx); err != nil {
		return nil, d.describe(err)
	}
	defer d.opening.release()
	if pool := d.pool.Load(); pool != nil {
		return pool, nil
	}

	pool, err := d.newPool()
	if err != nil {
		return nil, d.describe(err)
	}
	d.pool.Store(pool)
	return pool, nil
}

func (d *DB) newPool() (*sql.DB, error) {
	if d.Postgres() {
		return d.newPostgresPool()
	}
	// FULL syncs each commit, so that an acknowledged change survives a power cut.
	return d.file.newPool("_synchronous=FULL")
}

// View runs do in a transaction that only reads.
func (d *DB) View(ctx context.Context, do func(*Tx) error) error { return d.transact(ctx, false, do) }

// Update runs do in a transaction, and commits if do returns nil. When Update
// returns nil, the change is on disk.
func (d *DB) Update(ctx context.Context, do func(*Tx) error) error { return d.transact(ctx, true, do) }

// UpdateAs is Update for one owner's rows, after any other write to them.
func (d *DB) UpdateAs(ctx context.Context, owner string, do func(*Tx) error) error {
	return d.Update(ctx, func(tx *Tx) error {
		if err := tx.SetOwner(owner); err != nil {
			return err
		}
		return do(tx)
	})
}

// Exec runs one statement in a transaction of its own, and returns how many rows it changed.
func (d *DB) Exec(ctx context.Context, query string, args ...any) (changed int64, err error) {
	err = d.Update(ctx, func(tx *Tx) error {
		changed, err = tx.Exec(query, args...)
		return err
	})
	return changed, err
}

// Select returns all rows of one query, as scan reads them.
func Select[T any](ctx context.Context, d *DB, scan func(Row) (T, error), query string, args ...any) (rows []T, err error) {
	err = d.View(ctx, func(tx *Tx) error {
		rows, err = All(Query(tx, scan, query, args...))
		return err
	})
	return rows, err
}

func (d *DB) transact(ctx context.Context, writes bool, do func(*Tx) error) error {
	pool, err := d.connect(ctx)
	if err != nil {
		return err
	}
	if writes && !d.Postgres() {
		if err := d.writer.acquire(ctx); err != nil {
			return d.describe(err)
		}
		defer d.writer.release()
		defer d.file.afterWrite(ctx, pool)
	}
	tx, err := d.beginMigrated(ctx, pool, writes)
	if err != nil {
		return d.describe(err)
	}
	return tx.finish(do)
}

// begin starts a transaction with its first statements, and waits out other
// processes' locks for as long as ctx allows. SQLite's own wait backs off so
// far that a busy neighbour would starve us.
func (d *DB) begin(ctx context.Context, pool *sql.DB, writes bool, first func(*Tx) error) (*Tx, error) {
	for deadConnections := 0; ; {
		tx, err := d.tryBegin(ctx, pool, writes, first)
		switch {
		case err == nil:
			return tx, nil
		case ctx.Err() != nil:
			return nil, fmt.Errorf("gave up waiting for the database: %w", ctx.Err())
		case d.Postgres() && isDisconnected(err) && deadConnections < postgresConnections:
			deadConnections++
		case isBusy(err):
			time.Sleep(100*time.Microsecond + mathrand.N(time.Millisecond))
		default:
			return nil, err
		}
	}
}

func (d *DB) tryBegin(ctx context.Context, pool *sql.DB, writes bool, first func(*Tx) error) (*Tx, error) {
	inner, err := pool.BeginTx(ctx, &sql.TxOptions{ReadOnly: !writes})
	if err != nil {
		return nil, err
	}
	tx := &Tx{ctx: ctx, db: d, inner: inner, writes: writes}
	if err := first(tx); err != nil {
		_ = inner.Rollback() // the first error is the one to tell
		return nil, err
	}
	return tx, nil
}

// A lock is a mutex whose wait ends with a context.
type lock chan struct{}

func newLock() lock { return make(lock, 1) }

func (l lock) acquire(ctx context.Context) error {
	select {
	case l <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l lock) release() { <-l }

// NewUID returns a random name, such as a row keeps across exports and imports.
func NewUID() string { return strings.ToLower(rand.Text()) }
