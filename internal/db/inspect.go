package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// A State is how far a database has been set up.
type State int

// The states.
const (
	Absent   State = iota // its first use makes it
	Outdated              // its next use migrates it
	Ready
)

// Inspect checks the database, and neither makes nor migrates it.
func (d *DB) Inspect(ctx context.Context) (State, error) {
	pool, err := d.poolForInspecting(ctx)
	if pool == nil {
		return Absent, err
	}
	if !d.Postgres() {
		defer pool.Close()
	}

	var pending []string
	tx, err := d.begin(ctx, pool, false, func(tx *Tx) error {
		if pending, err = tx.pendingMigrations(); err != nil {
			return err
		}
		return tx.checkPages()
	})
	switch {
	case isMissingTable(err) && d.Postgres():
		return Absent, nil
	case isMissingTable(err):
		return Absent, d.describe(errEmptied)
	case err != nil:
		return Absent, d.describe(err)
	case len(pending) > 0:
		return Outdated, tx.inner.Rollback()
	}
	return Ready, tx.inner.Rollback()
}

// poolForInspecting returns nil and no error if there is no SQLite file yet.
func (d *DB) poolForInspecting(ctx context.Context) (*sql.DB, error) {
	if d.Postgres() || d.broken != nil {
		return d.connect(ctx)
	}
	info, err := os.Stat(d.file.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, d.describe(err)
	case info.Size() == 0:
		return nil, d.describe(errEmptied)
	}
	return d.file.newPool("_query_only=1")
}

var errDamaged = errors.New("the file is damaged")

func (tx *Tx) checkPages() error {
	if tx.Postgres() {
		return nil
	}
	var verdict string
	if _, err := tx.Get(`PRAGMA quick_check(1)`).Into(&verdict); err != nil {
		return err
	}
	if verdict != "ok" {
		return fmt.Errorf("%w: %s", errDamaged, verdict)
	}
	return nil
}

// Rescue is [DB.View] for getting data out. It also works on a full or read-only
// disk, where SQLite cannot make the side files that it needs even to read.
func (d *DB) Rescue(ctx context.Context, do func(*Tx) error) error {
	started := false
	err := d.View(ctx, func(tx *Tx) error {
		started = true
		return do(tx)
	})
	if err == nil || started || d.Postgres() || !isUnwritable(err) {
		return err
	}

	options := "mode=ro&readonly_shm=1"
	if log, statErr := os.Stat(d.file.realPath() + "-wal"); statErr != nil || log.Size() == 0 {
		options = "mode=ro&immutable=1" // the file holds everything
	}
	pool, openErr := sql.Open("sqlite", sqliteURL(d.file.path, options))
	if openErr != nil {
		return err
	}
	defer pool.Close()
	tx, openErr := d.begin(ctx, pool, false, func(tx *Tx) error {
		_, err := tx.pendingMigrations()
		return err
	})
	if openErr != nil {
		return err
	}
	return tx.finish(do)
}
