package declared

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/miniclaw/miniclaw/toolset/internal/sqldb"
	"github.com/miniclaw/miniclaw/toolset/internal/sqliteconn"
)

// A sqliteFile has a pool for reads, opened read-only, and another for writes.
type sqliteFile struct{ readers, writers *sqldb.SQLitePool }

func newSQLite(path string) sqliteFile {
	return sqliteFile{readers: sqldb.NewSQLitePool(path, false), writers: sqldb.NewSQLitePool(path, true)}
}

func (f sqliteFile) close() {
	f.readers.Close()
	f.writers.Close()
}

func (f sqliteFile) ping(ctx context.Context) error {
	return f.check(ctx, "SELECT name FROM sqlite_schema")
}

func (f sqliteFile) prepare(ctx context.Context, q *query) error {
	text, _ := bindSQLite(q, nil)
	return f.check(ctx, text)
}

func (f sqliteFile) check(ctx context.Context, text string) error {
	return f.readers.Use(ctx, func(conn *sqliteconn.Conn) error { return conn.Check(ctx, text) })
}

func (f sqliteFile) run(ctx context.Context, q *query, args arguments) (*sqldb.Table, error) {
	pool := f.readers
	if q.writes {
		pool = f.writers
	}
	text, bound := bindSQLite(q, args)
	result := sqldb.NewTable(ctx, q.maxRows)

	err := pool.Use(ctx, func(conn *sqliteconn.Conn) error { return result.ReadSQLite(ctx, conn, text, bound, q.writes) })
	if !q.writes && errors.Is(err, sqliteconn.ErrReadOnly) {
		return nil, fmt.Errorf("%w: %w", errReadOnly, err)
	}
	return result, err
}

func bindSQLite(q *query, args arguments) (text string, bound []any) {
	text = q.spell(func(_ int, s slot) string {
		value := args[s.name]
		bound = append(bound, boundValue(value))

		number, _ := value.(json.Number)
		switch {
		case s.in != "":
			return " " + s.in + " (SELECT +value FROM json_each(?))"
		case s.jsonType == "number" && strings.ContainsAny(number.String(), ".eE"):
			return "(? + 0.0)" // the float that the same digits would be as a literal
		}
		return "?"
	})
	return text, bound
}
