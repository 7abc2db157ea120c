package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"iter"
	"strings"

	"github.com/miniclaw/miniclaw"
)

// A Tx is a transaction. Its SQL takes $1, $2… and has to run on both databases.
type Tx struct {
	// Owner is whose rows the transaction is for. Every query filters by it.
	Owner string

	ctx         context.Context
	store       *Store
	inner       *sql.Tx
	writes      bool
	prepared    map[string]*sql.Stmt
	counters    map[counterKey]*counter
	afterCommit []func()
}

// Read runs do on the rows of whoever called the running tool.
func Read[T any](ctx context.Context, s *Store, do func(*Tx) (T, error)) (out T, err error) {
	err = s.transact(ctx, miniclaw.CallerFrom(ctx).Owner, false, func(tx *Tx) (err error) {
		out, err = do(tx)
		return err
	})
	return out, err
}

// Write runs do on the rows of whoever called the running tool, after any other
// write to them. When it returns nil, the change is on disk.
//
// If the call carries a key, the result is kept with the change, and a repeat
// returns it without running do. A handler therefore calls Write once.
func Write[T any](ctx context.Context, s *Store, do func(*Tx) (T, error)) (out T, err error) {
	key := ""
	if call := miniclaw.CallFrom(ctx); call != nil {
		key = call.Key
	}
	err = s.writeAs(ctx, miniclaw.CallerFrom(ctx).Owner, func(tx *Tx) (err error) {
		if key == "" {
			out, err = do(tx)
			return err
		}
		var result []byte
		if found, err := tx.Get(`SELECT result FROM keyed_results WHERE owner = $1 AND key = $2`, tx.Owner, key).Into(&result); err != nil {
			return err
		} else if found {
			return json.Unmarshal(result, &out)
		}
		if out, err = do(tx); err != nil {
			return err
		}
		if result, err = json.Marshal(out); err != nil {
			return err
		}
		_, err = tx.Exec(`INSERT INTO keyed_results VALUES ($1, $2, $3)`, tx.Owner, key, string(result))
		return err
	})
	return out, err
}

func (s *Store) writeAs(ctx context.Context, owner string, do func(*Tx) error) error {
	return s.transact(ctx, owner, true, func(tx *Tx) error {
		if err := tx.lock("owner " + owner); err != nil {
			return err
		}
		return do(tx)
	})
}

func (tx *Tx) finish(do func(*Tx) error) error {
	defer func() { _ = tx.inner.Rollback() }() // does nothing after a commit
	if err := do(tx); err != nil {
		return err
	}
	if err := tx.saveCounters(); err != nil {
		return tx.store.describe(err)
	}
	if err := tx.inner.Commit(); err != nil {
		if tx.writes && tx.Postgres() {
			err = errors.Join(err, errors.New("the change may have been saved; check before repeating it"))
		}
		return tx.store.describe(err)
	}
	for _, run := range tx.afterCommit {
		run()
	}
	return nil
}

// Postgres reports which database this is, for the few queries that differ.
func (tx *Tx) Postgres() bool { return tx.store.postgres }

// Exec runs a statement, and returns how many rows it changed.
func (tx *Tx) Exec(query string, args ...any) (int64, error) {
	var result sql.Result
	statement, err := tx.statement(query, args)
	if statement != nil {
		result, err = statement.ExecContext(tx.ctx, args...)
	} else if err == nil {
		result, err = tx.inner.ExecContext(tx.ctx, query, args...)
	}
	if err != nil {
		return 0, tx.store.describe(err)
	}
	return result.RowsAffected()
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

// statement saves a SQLite writer, such as an import, from parsing the same SQL
// for every row. It is nil where there is nothing to gain: pgx has its own cache.
func (tx *Tx) statement(query string, args []any) (*sql.Stmt, error) {
	for _, arg := range args {
		if text, ok := arg.(string); ok && strings.IndexByte(text, 0) >= 0 {
			return nil, errors.New("text may not hold a NUL character") // PostgreSQL cannot keep one
		}
	}
	if !tx.writes || tx.Postgres() {
		return nil, nil
	}
	statement, seen := tx.prepared[query]
	if statement != nil {
		return statement, nil
	}
	var err error
	if seen {
		statement, err = tx.inner.PrepareContext(tx.ctx, query)
	} else if tx.prepared == nil {
		tx.prepared = map[string]*sql.Stmt{}
	}
	tx.prepared[query] = statement
	return statement, err
}

// A Row is one row of a query's result.
type Row interface{ Scan(into ...any) error }

// Query yields the rows of a query as scan reads them, and ends at an error.
// No other statement may run in the transaction until the loop is over.
func Query[T any](tx *Tx, scan func(Row) (T, error), query string, args ...any) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var none T
		rows, err := tx.query(query, args)
		if err != nil {
			yield(none, tx.store.describe(err))
			return
		}
		defer rows.Close()
		for rows.Next() {
			if item, err := scan(rows); !yield(item, err) || err != nil {
				return
			}
		}
		if err := rows.Err(); err != nil {
			yield(none, tx.store.describe(err))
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
		row, err := First(Query(tx, func(row Row) (bool, error) { return true, row.Scan(into...) }, query, args...))
		return row != nil, err
	}
}
