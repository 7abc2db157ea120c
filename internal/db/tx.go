package db

import (
	"context"
	"database/sql"
	"errors"
	"iter"
	"strings"
)

// A Tx is a transaction. Its SQL takes $1, $2… and has to run on both databases.
type Tx struct {
	// Owner is whose rows the transaction is for. Every query filters by it.
	Owner string

	ctx         context.Context
	db          *DB
	inner       *sql.Tx
	writes      bool
	locked      map[string]bool // by owner
	prepared    map[string]*sql.Stmt
	counters    map[counterKey]*counter
	afterCommit []func()
}

// Context returns the context that the transaction began with.
func (tx *Tx) Context() context.Context { return tx.ctx }

// SetOwner makes the transaction one for owner's rows, after any other write to them.
func (tx *Tx) SetOwner(owner string) error {
	tx.Owner = owner
	if tx.locked[owner] {
		return nil
	}
	if tx.locked == nil {
		tx.locked = map[string]bool{}
	}
	tx.locked[owner] = true
	return tx.Lock("owner " + owner)
}

// AfterCommit has run called once the transaction is on disk.
func (tx *Tx) AfterCommit(run func()) { tx.afterCommit = append(tx.afterCommit, run) }

func (tx *Tx) finish(do func(*Tx) error) error {
	defer func() { _ = tx.inner.Rollback() }() // does nothing after a commit
	if err := do(tx); err != nil {
		return err
	}
	if err := tx.saveCounters(); err != nil {
		return tx.db.describe(err)
	}
	if err := tx.inner.Commit(); err != nil {
		if tx.writes && tx.Postgres() {
			err = errors.Join(err, errors.New("the change may have been saved; check before repeating it"))
		}
		return tx.db.describe(err)
	}
	for _, run := range tx.afterCommit {
		run()
	}
	return nil
}

// Postgres reports which database this is, for the few queries that differ.
func (tx *Tx) Postgres() bool { return tx.db.Postgres() }

// Exec runs a statement, and returns how many rows it changed.
func (tx *Tx) Exec(query string, args ...any) (int64, error) {
	result, err := tx.exec(query, args)
	if err != nil {
		return 0, tx.db.describe(err)
	}
	return result.RowsAffected()
}

func (tx *Tx) exec(query string, args []any) (sql.Result, error) {
	statement, err := tx.statement(query, args)
	switch {
	case err != nil:
		return nil, err
	case statement != nil:
		return statement.ExecContext(tx.ctx, args...)
	}
	return tx.inner.ExecContext(tx.ctx, query, args...)
}

func (tx *Tx) query(query string, args []any) (*sql.Rows, error) {
	statement, err := tx.statement(query, args)
	switch {
	case err != nil:
		return nil, err
	case statement != nil:
		return statement.QueryContext(tx.ctx, args...)
	}
	return tx.inner.QueryContext(tx.ctx, query, args...)
}

// statement prepares a query the second time that a SQLite writer runs it, which
// saves an import from parsing the same SQL for every row. Otherwise it returns
// nil, since there is nothing to gain: pgx has its own cache.
func (tx *Tx) statement(query string, args []any) (*sql.Stmt, error) {
	for _, arg := range args {
		if text, ok := arg.(string); ok && strings.Contains(text, "\x00") {
			return nil, errors.New("text may not hold a NUL character") // PostgreSQL cannot keep one
		}
	}
	if !tx.writes || tx.Postgres() {
		return nil, nil
	}
	if tx.prepared == nil {
		tx.prepared = map[string]*sql.Stmt{}
	}
	statement, seen := tx.prepared[query]
	var err error
	if seen && statement == nil {
		statement, err = tx.inner.PrepareContext(tx.ctx, query)
	}
	tx.prepared[query] = statement
	return statement, err
}

// A Row is one row of a query's result.
type Row interface{ Scan(into ...any) error }

// ScanValue reads a row of one column.
func ScanValue[T any](row Row) (T, error) {
	var value T
	err := row.Scan(&value)
	return value, err
}

// Query yields the rows of a query as scan reads them, and ends at an error.
// No other statement may run in the transaction until the loop is over.
func Query[T any](tx *Tx, scan func(Row) (T, error), query string, args ...any) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var none T
		rows, err := tx.query(query, args)
		if err != nil {
			yield(none, tx.db.describe(err))
			return
		}
		defer rows.Close()
		for rows.Next() {
			item, err := scan(rows)
			if !yield(item, err) || err != nil {
				return
			}
		}
		if err := rows.Err(); err != nil {
			yield(none, tx.db.describe(err))
		}
	}
}

// First returns the first of rows, or nil if there is none.
func First[T any](rows iter.Seq2[T, error]) (*T, error) {
	for row, err := range rows {
		if err != nil {
			return nil, err
		}
		return &row, nil
	}
	return nil, nil
}

// All returns all of rows.
func All[T any](rows iter.Seq2[T, error]) ([]T, error) {
	all := []T{}
	for row, err := range rows {
		if err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, nil
}

// A Getter is a query for at most one row.
type Getter func(into ...any) (found bool, err error)

// Into runs the query, and reads the row if there is one.
func (g Getter) Into(into ...any) (found bool, err error) { return g(into...) }

// Get returns a query for a few plain values.
func (tx *Tx) Get(query string, args ...any) Getter {
	return func(into ...any) (bool, error) {
		scan := func(row Row) (struct{}, error) { return struct{}{}, row.Scan(into...) }
		row, err := First(Query(tx, scan, query, args...))
		return row != nil, err
	}
}
