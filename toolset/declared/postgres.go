package declared

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/miniclaw/miniclaw/toolset/internal/results"
	"github.com/miniclaw/miniclaw/toolset/internal/sqldb"
)

// PostgreSQL's codes for the errors that get special treatment.
const (
	pgStalePlan     = "0A000" // a prepared statement's table was altered
	pgReadOnly      = "25006"
	pgNotGrouped    = "42803"
	pgNotInDistinct = "42P10"
	pgUnknownType   = "42P18"
)

// postgres sends and receives values as text, which is exact for every type.
type postgres struct {
	pool    *sqldb.PostgresPool
	sharing sync.Map // each *query that needs its repeated values to be one parameter
}

func (p *postgres) ping(ctx context.Context) error {
	return p.pool.Use(ctx, func(conn *pgx.Conn) error { return conn.Ping(ctx) })
}

func (p *postgres) close() { p.pool.Close() }

func (p *postgres) prepare(ctx context.Context, q *query) error {
	return p.pool.Use(ctx, func(conn *pgx.Conn) error {
		_, _, err := p.prepareOn(ctx, conn, q, nil)
		return explainPostgres(err)
	})
}

// prepareOn returns q's statement, which the connection keeps, and its values.
//
// Each place of a value is its own parameter, so that it can be a UUID in one and
// text in another. But an expression in GROUP BY must have the very parameters of
// its twin in SELECT. If the server complains of that, such places share one.
func (p *postgres) prepareOn(
	ctx context.Context, conn *pgx.Conn, q *query, args arguments,
) (*pgconn.StatementDescription, []any, error) {
	_, shares := p.sharing.Load(q)
	text, bound := bindPostgres(q, args, shares)
	prepared, err := conn.Prepare(ctx, text, text)

	if !shares && hasCode(err, pgNotGrouped, pgNotInDistinct) {
		p.sharing.Store(q, true)
		return p.prepareOn(ctx, conn, q, args)
	}
	return prepared, bound, err
}

func (p *postgres) run(ctx context.Context, q *query, args arguments) (*sqldb.Table, error) {
	result, retry, err := p.try(ctx, q, args)
	if retry && ctx.Err() == nil {
		p.pool.Reset() // the idle connections have the same fault
		result, _, err = p.try(ctx, q, args)
	}
	return result, err
}

// try runs q once. Retry says that it failed, changed nothing, and may work on a new connection.
func (p *postgres) try(ctx context.Context, q *query, args arguments) (result *sqldb.Table, retry bool, err error) {
	result = sqldb.NewTable(ctx, q.maxRows)
	err = p.pool.Use(ctx, func(conn *pgx.Conn) error {
		if q.writes { // a write is never repeated, so it must not meet a dead connection
			if err := conn.Ping(ctx); err != nil {
				retry = true
				return err
			}
		}

		err := p.exec(ctx, conn, q, args, result)
		switch {
		case err == nil:
			return nil
		case q.writes && conn.IsClosed():
			return results.MayHaveWritten(err)
		}
		retry = conn.IsClosed() || hasCode(err, pgStalePlan)
		return explainPostgres(err)
	})
	return result, retry, err
}

func (p *postgres) exec(ctx context.Context, conn *pgx.Conn, q *query, args arguments, result *sqldb.Table) error {
	prepared, bound, err := p.prepareOn(ctx, conn, q, args)
	if err != nil {
		return err
	}
	values, err := encodePostgres(ctx, conn, bound, prepared.ParamOIDs)
	if err != nil {
		return err
	}
	batch, err := newBatch(ctx, conn, prepared, values, q.writes)
	if err != nil {
		return err
	}
	return result.ReadPostgres(ctx, conn, batch, q.writes)
}

// newBatch puts a read inside a read-only transaction, for one round trip. The
// rollback also takes back any setting that the read changed.
func newBatch(
	ctx context.Context, conn *pgx.Conn, prepared *pgconn.StatementDescription, values [][]byte, writes bool,
) (*pgconn.Batch, error) {
	batch := &pgconn.Batch{}
	if writes {
		batch.ExecStatement(prepared, values, nil, nil)
		return batch, nil
	}

	begin, err := conn.Prepare(ctx, "begin", "BEGIN READ ONLY")
	if err != nil {
		return nil, err
	}
	rollback, err := conn.Prepare(ctx, "rollback", "ROLLBACK")
	if err != nil {
		return nil, err
	}

	batch.ExecPrepared(begin.Name, nil, nil, nil)
	batch.ExecStatement(prepared, values, nil, nil)
	batch.ExecPrepared(rollback.Name, nil, nil, nil)
	return batch, nil
}

func hasCode(err error, codes ...string) bool {
	e, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.Contains(codes, e.Code)
}

func explainPostgres(err error) error {
	switch {
	case hasCode(err, pgReadOnly):
		return fmt.Errorf("%w: %w", errReadOnly, err)
	case hasCode(err, pgUnknownType):
		return fmt.Errorf("%w; name the type in the query, as in {{name}}::text", err)
	}
	return err
}
