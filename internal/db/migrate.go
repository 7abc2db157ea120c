package db

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5/pgconn"
)

// Each file is one migration, applied in the order of the names and never
// edited after a release. One named *.sqlite.sql or *.postgres.sql is for that
// database alone.
//
//go:embed migrations/*.sql
var migrationFiles embed.FS

var (
	sqliteMigrations   = sync.OnceValue(func() []string { return migrationsWithout(".postgres.sql") })
	postgresMigrations = sync.OnceValue(func() []string { return migrationsWithout(".sqlite.sql") })
)

func migrationsWithout(suffix string) (names []string) {
	files, _ := migrationFiles.ReadDir("migrations") // embedded, so it is there
	for _, file := range files {
		if !strings.HasSuffix(file.Name(), suffix) {
			names = append(names, strings.TrimSuffix(file.Name(), ".sql"))
		}
	}
	return names
}

var errOutdated = errors.New("the store needs migrating")

// beginMigrated starts a transaction on a database of this release's format. It
// looks every time, since a newer release may have migrated the database since
// the last, or an older file may have been put in its place.
func (d *DB) beginMigrated(ctx context.Context, pool *sql.DB, writes bool) (*Tx, error) {
	tx, err := d.begin(ctx, pool, writes, (*Tx).checkFormat)
	if !errors.Is(err, errOutdated) && !isMissingTable(err) {
		return tx, err
	}
	if err := d.migrate(ctx, pool); err != nil {
		return nil, err
	}
	return d.begin(ctx, pool, writes, (*Tx).checkFormat)
}

func (tx *Tx) checkFormat() error {
	if tx.writes && tx.Postgres() { // so that no migration commits between this check and our write
		_, err := tx.Exec(`SELECT pg_advisory_xact_lock_shared(hashtextextended('miniclaw migrations', 0))`)
		if err != nil {
			return err
		}
	}
	pending, err := tx.pendingMigrations()
	if len(pending) > 0 {
		return errOutdated
	}
	return err
}

func isMissingTable(err error) bool {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return e.Code == "42P01"
	}
	return sqliteCode(err) != 0 && strings.Contains(err.Error(), "no such table")
}

func (d *DB) migrate(ctx context.Context, pool *sql.DB) error {
	tx, err := d.begin(ctx, pool, true, func(tx *Tx) error { return tx.Lock("migrations") })
	if err != nil {
		return err
	}
	return tx.finish(func(tx *Tx) error {
		if _, err := tx.Exec(`CREATE TABLE IF NOT EXISTS miniclaw_migrations (name TEXT PRIMARY KEY)`); err != nil {
			return err
		}
		pending, err := tx.pendingMigrations()
		if err != nil {
			return err
		}
		for _, name := range pending {
			if err := tx.apply(name); err != nil {
				return fmt.Errorf("migration %s: %w", name, err)
			}
		}
		return nil
	})
}

func (tx *Tx) apply(migration string) error {
	script, err := migrationFiles.ReadFile("migrations/" + migration + ".sql")
	if err != nil {
		return err
	}
	types := strings.NewReplacer("SERIAL_KEY", "INTEGER PRIMARY KEY", "BYTES", "BLOB")
	if tx.Postgres() {
		types = strings.NewReplacer("SERIAL_KEY", "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY", "BYTES", "BYTEA")
	}
	if _, err := tx.inner.ExecContext(tx.ctx, types.Replace(string(script))); err != nil {
		return err
	}
	_, err = tx.Exec(`INSERT INTO miniclaw_migrations VALUES ($1)`, migration)
	return err
}

// pendingMigrations fails if the database has a migration that this release lacks.
func (tx *Tx) pendingMigrations() ([]string, error) {
	known := sqliteMigrations
	if tx.Postgres() {
		known = postgresMigrations
	}
	pending := slices.Clone(known())
	for name, err := range Query(tx, ScanValue[string], `SELECT name FROM miniclaw_migrations`) {
		if err != nil {
			return nil, err
		}
		i := slices.Index(pending, name)
		if i < 0 {
			return nil, fmt.Errorf("a newer release of miniclaw has changed it (migration %s), "+
				"so this one leaves it untouched; upgrade miniclaw and start it again", name)
		}
		pending = slices.Delete(pending, i, i+1)
	}
	return pending, nil
}
