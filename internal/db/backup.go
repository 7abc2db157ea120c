package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"modernc.org/sqlite"
)

// ErrNotSQLite is the error for a backup or a restore of a PostgreSQL store.
var ErrNotSQLite = errors.New("a PostgreSQL store is backed up with pg_dump, and restored with pg_restore")

// Backup writes a checked copy of the store, as it is at one moment, to a new
// file. Others may go on using the store meanwhile.
func (d *DB) Backup(ctx context.Context, path string) error {
	if err := d.checkIsSQLite(); err != nil {
		return err
	}
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s exists already; give a new name, such as one with the date", path)
	}
	if _, err := os.Stat(d.file.path); err != nil {
		return fmt.Errorf("there is no store to back up: %w", err)
	}
	return copyChecked(ctx, d.file.path, path)
}

func (d *DB) checkIsSQLite() error {
	if d.broken == nil && d.Postgres() {
		return ErrNotSQLite
	}
	return d.broken
}

// copyChecked copies the store in one file to another, which appears only once it is whole and on disk.
func copyChecked(ctx context.Context, from, to string) error {
	partial, err := os.CreateTemp(filepath.Dir(to), filepath.Base(to)+".*.partial") // only its owner can read it
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	defer partial.Close()

	err = withFile(from, func(source *sql.DB) error {
		_, err := source.ExecContext(ctx, `VACUUM INTO $1`, partial.Name())
		return err
	})
	if err == nil {
		err = checkFile(ctx, partial.Name())
	}
	if err != nil {
		return fmt.Errorf("%s cannot be copied: %w", from, err)
	}
	if err := errors.Join(partial.Sync(), partial.Close()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), to)
}

// withFile opens a SQLite file for reading, apart from any store.
func withFile(path string, use func(*sql.DB) error) error {
	pool, err := sql.Open("sqlite", sqliteURL(path, "mode=ro&_pragma=busy_timeout(30000)"))
	if err != nil {
		return err
	}
	defer pool.Close()
	return use(pool)
}

// checkFile fails unless the file is a sound store.
func checkFile(ctx context.Context, path string) error {
	return withFile(path, func(pool *sql.DB) error {
		var verdict string
		if err := pool.QueryRowContext(ctx, `PRAGMA integrity_check(1)`).Scan(&verdict); err != nil {
			return err
		}
		if verdict != "ok" {
			return fmt.Errorf("it is damaged: %s", verdict)
		}
		if err := pool.QueryRowContext(ctx, `SELECT name FROM miniclaw_migrations`).Scan(&verdict); err != nil {
			return errors.New("it is not a store of miniclaw's")
		}
		return nil
	})
}

// Restore makes the store what the backup at path holds, also for the processes that
// have it open. It returns where it has kept the store as it was, or "" if there was none.
//
// Before that, prepare may change a copy of the backup. Present is the store that is
// being replaced, or nil if that cannot be read. Nobody can change it from then on.
func (d *DB) Restore(
	ctx context.Context, path string, prepare func(restored, present *DB) error,
) (kept string, err error) {
	if err := d.checkIsSQLite(); err != nil {
		return "", err
	}
	if _, err := os.Stat(path); err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(d.file.path), 0o700); err != nil {
		return "", err
	}
	work, err := os.MkdirTemp(filepath.Dir(d.file.path), "restoring-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(work)

	state, stateErr := d.Inspect(ctx)
	isDamaged := errors.Is(stateErr, errDamaged) || errors.Is(stateErr, errEmptied) || isCorrupt(stateErr)
	if stateErr != nil && !isDamaged {
		return "", stateErr
	}
	staged := filepath.Join(work, "store.db")
	if err := checkFile(ctx, path); err != nil {
		return "", fmt.Errorf("%s cannot be restored: %w", path, err)
	}
	if err := copyChecked(ctx, path, staged); err != nil {
		return "", err
	}
	prepareStaged := func(present *DB) error {
		restored := Open(staged) // which brings it to this release's format
		err := prepare(restored, present)
		return errors.Join(err, restored.Close())
	}

	kept = d.file.path + ".before-restore-" + time.Now().Format("20060102-150405.000")
	if state != Absent && !isDamaged {
		return kept, d.overwrite(ctx, staged, kept, prepareStaged)
	}
	if err := prepareStaged(nil); err != nil {
		return "", err
	}
	whole := filepath.Join(work, "whole.db") // staged may still have changes in its write-ahead log
	if err := copyChecked(ctx, staged, whole); err != nil {
		return "", err
	}
	if isDamaged {
		return kept, d.replaceDamaged(whole, kept)
	}
	return "", os.Rename(whole, d.file.path)
}

// replaceDamaged keeps the bytes of a store that SQLite cannot copy. Running processes go on with the new file.
func (d *DB) replaceDamaged(staged, kept string) error {
	_ = d.Close() // it is damaged anyway
	for _, suffix := range []string{"", "-wal"} {
		if err := os.Rename(d.file.realPath()+suffix, kept+suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if err := d.file.setWALAside(); err != nil {
		return err
	}
	return os.Rename(staged, d.file.realPath())
}

// overwrite copies staged into the store in one transaction. It prepares staged, and keeps
// the store as it was, only once it has the write lock. So neither misses an acknowledged change.
func (d *DB) overwrite(ctx context.Context, staged, kept string, prepareStaged func(present *DB) error) error {
	// Opening the store may migrate it, which could not be done under the lock.
	if err := d.View(ctx, func(*Tx) error { return nil }); err != nil {
		return err
	}
	pool, err := sql.Open("sqlite", sqliteURL(d.file.path, "_synchronous=FULL"))
	if err != nil {
		return err
	}
	defer pool.Close()
	conn, err := pool.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()

	return conn.Raw(func(driverConn any) error {
		type restorer interface {
			NewRestore(source string) (*sqlite.Backup, error)
		}
		copying, err := driverConn.(restorer).NewRestore(sqliteURL(staged, ""))
		if err != nil {
			return err
		}
		err = takeWriteLock(ctx, copying)
		if err == nil {
			err = prepareStaged(d) // SQLite begins the copy again when its source has changed
		}
		if err == nil {
			err = copyChecked(ctx, d.file.path, kept)
		}
		if err == nil {
			_, err = copying.Step(-1) // all other pages
		}
		return errors.Join(err, copying.Finish()) // which rolls an unfinished copy back
	})
}

// takeWriteLock copies the first page, and so begins the transaction.
func takeWriteLock(ctx context.Context, copying *sqlite.Backup) error {
	for {
		_, err := copying.Step(1)
		if !isBusy(err) || ctx.Err() != nil {
			return err
		}
		time.Sleep(time.Millisecond)
	}
}
