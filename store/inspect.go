package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// Inspect checks the store, and neither makes nor migrates it. Ready is false if
// its next use would do either.
func (s *Store) Inspect(ctx context.Context) (ready bool, err error) {
	if s.broken != nil {
		return false, s.broken
	}
	open, tables := openExisting, `SELECT count(*) FROM sqlite_schema WHERE name = 'miniclaw_migrations'`
	if s.postgres {
		open, tables = openPostgres, `SELECT count(to_regclass('miniclaw_migrations'))`
	}
	db, err := open(s.source)
	if errors.Is(err, fs.ErrNotExist) && !s.postgres {
		return false, nil
	} else if err != nil {
		return false, s.describe(err)
	}
	defer db.Close()
	tx, err := s.begin(ctx, db, "", false, func(tx *Tx) error {
		var found int
		if _, err := tx.Get(tables).Into(&found); err != nil || found == 0 {
			return err
		}
		pending, err := tx.pendingMigrations()
		ready = len(pending) == 0
		return cmp.Or(err, tx.checkPages())
	})
	if err != nil {
		return false, s.describe(err)
	}
	return ready, tx.inner.Rollback()
}

// openExisting does not use mode=ro, in which SQLite leaves its side files behind.
func openExisting(path string) (*sql.DB, error) {
	path, err := filepath.Abs(path)
	if err == nil {
		_, err = os.Stat(path)
	}
	if err != nil {
		return nil, err
	}
	source := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: "mode=rw&_query_only=1"}
	return sql.Open("sqlite", source.String())
}

func (tx *Tx) checkPages() error {
	if tx.Postgres() {
		return nil
	}
	var verdict string
	if _, err := tx.Get(`PRAGMA quick_check(1)`).Into(&verdict); err != nil || verdict == "ok" {
		return err
	}
	return fmt.Errorf("the file is damaged: %s", verdict)
}
