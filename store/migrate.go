package store

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"slices"
	"strings"
	"sync"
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

func (s *Store) migrate(ctx context.Context, db *sql.DB) error {
	// Nearly always there is nothing to do, and finding that out takes no lock.
	var pending []string
	look := func(tx *Tx) (err error) {
		pending, err = tx.pendingMigrations()
		return err
	}
	if tx, err := s.begin(ctx, db, "", false, look); err == nil {
		if err := tx.inner.Rollback(); err != nil || len(pending) == 0 {
			return err
		}
	}
	tx, err := s.begin(ctx, db, "", true, func(tx *Tx) error {
		if err := tx.lock("migrations"); err != nil {
			return err
		}
		if _, err := tx.Exec(`CREATE TABLE IF NOT EXISTS miniclaw_migrations (name TEXT PRIMARY KEY)`); err != nil {
			return err
		}
		return look(tx)
	})
	if err != nil {
		return err
	}
	return tx.finish(func(tx *Tx) error {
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

// pendingMigrations fails if the store has a migration that this release lacks.
func (tx *Tx) pendingMigrations() ([]string, error) {
	pending := slices.Clone(tx.knownMigrations())
	scan := func(row Row) (name string, err error) { return name, row.Scan(&name) }
	for name, err := range Query(tx, scan, `SELECT name FROM miniclaw_migrations`) {
		if err != nil {
			return nil, err
		}
		i := slices.Index(pending, name)
		if i < 0 {
			return nil, fmt.Errorf("a newer release of miniclaw has changed it (migration %s), so this one leaves it untouched; upgrade miniclaw and start it again", name)
		}
		pending = slices.Delete(pending, i, i+1)
	}
	return pending, nil
}

func (tx *Tx) knownMigrations() []string {
	if tx.Postgres() {
		return postgresMigrations()
	}
	return sqliteMigrations()
}

func (tx *Tx) checkRelease() error {
	if tx.writes && tx.Postgres() { // so that no migration commits between this check and our write
		if _, err := tx.Exec(`SELECT pg_advisory_xact_lock_shared(hashtextextended('miniclaw migrations', 0))`); err != nil {
			return err
		}
	}
	_, err := tx.pendingMigrations()
	return err
}
