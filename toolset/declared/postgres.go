package declared

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/miniclaw/miniclaw/internal/lib/pgwatch"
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
	address string

	once    sync.Once
	pool    *pgxpool.Pool
	watcher *pgwatch.Watcher
	err     error

	sharing sync.Map // each *query that needs its repeated values to be one parameter
}

func (p *postgres) open() (*pgxpool.Pool, error) {
	settings, err := pgxpool.ParseConfig(p.address)
	if err != nil {
		return nil, err
	}

	settings.MaxConns = max(settings.MaxConns, maxConnections)
	settings.ConnConfig.ConnectTimeout = cmp.Or(settings.ConnConfig.ConnectTimeout, connectTimeout)
	settings.ConnConfig.RuntimeParams["DateStyle"] = "ISO"
	settings.ConnConfig.RuntimeParams["client_encoding"] = "UTF8"
	p.watcher = pgwatch.Watch(&settings.ConnConfig.Config)
	return pgxpool.NewWithConfig(context.Background(), settings)
}

// use calls do with a connection from the pool.
func (p *postgres) use(ctx context.Context, do func(*pgx.Conn) error) error {
	p.once.Do(func() { p.pool, p.err = p.open() })
	if p.err != nil {
		return p.err
	}
	return p.pool.AcquireFunc(ctx, func(conn *pgxpool.Conn) error { return do(conn.Conn()) })
}

func (p *postgres) ping(ctx context.Context) error {
	return p.use(ctx, func(conn *pgx.Conn) error { return conn.Ping(ctx) })
}

func (p *postgres) close() {
	p.once.Do(func() { p.err = errors.New("it is closed") })
	if p.pool != nil {
		p.watcher.Close()
		p.pool.Close()
	}
}

func (p *postgres) prepare(ctx context.Context, q *query) error {
	return p.use(ctx, func(conn *pgx.Conn) error {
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

func (p *postgres) run(ctx context.Context, q *query, args arguments) (*table, error) {
	result, retry, err := p.try(ctx, q, args)
	if retry && ctx.Err() == nil {
		p.pool.Reset() // the idle connections have the same fault
		result, _, err = p.try(ctx, q, args)
	}
	return result, err
}

// try runs q once. Retry says that it failed, changed nothing, and may work on a new connection.
func (p *postgres) try(ctx context.Context, q *query, args arguments) (result *table, retry bool, err error) {
	result = newTable(ctx, q.maxRows)
	err = p.use(ctx, func(conn *pgx.Conn) error {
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
			return mayHaveWritten(err)
		}
		retry = conn.IsClosed() || hasCode(err, pgStalePlan)
		return explainPostgres(err)
	})
	return result, retry, err
}

func (p *postgres) exec(ctx context.Context, conn *pgx.Conn, q *query, args arguments, result *table) error {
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

	if len(prepared.Fields) > 0 {
		names := make([]string, len(prepared.Fields))
		for i, field := range prepared.Fields {
			names[i] = field.Name
		}
		result.startSet(names)
	}

	replies := conn.PgConn().ExecBatch(ctx, batch)
	for replies.NextResult() {
		rows := replies.ResultReader()
		cellAt := func(i int) cell {
			return postgresCell(conn.TypeMap(), prepared.Fields[i].DataTypeOID, rows.Values()[i])
		}
		for rows.NextRow() {
			fits := result.add(cellAt)
			if !fits && !q.writes { // hanging up spares the server the other rows
				_ = conn.PgConn().Conn().Close()
				_ = replies.Close()
				_ = conn.Close(ctx)
				return nil
			}
		}
		tag, _ := rows.Close() // replies.Close gives the error
		result.affected += tag.RowsAffected()
	}
	return replies.Close()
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

func postgresCell(types *pgtype.Map, oid uint32, text []byte) cell {
	if text == nil {
		return cell{kind: nullCell}
	}

	switch oid {
	case pgtype.BoolOID:
		return boolCell(string(text) == "t")
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.OIDOID:
		return cell{kind: integerCell, text: text}
	case pgtype.NumericOID:
		return cell{kind: decimalCell, text: text}
	case pgtype.Float4OID, pgtype.Float8OID, pgtype.JSONOID, pgtype.JSONBOID:
		return cell{kind: jsonCell, text: text}
	case pgtype.TimestampOID, pgtype.TimestamptzOID:
		if bytes.LastIndexAny(text, "+-") == len(text)-len("+08") {
			text = slices.Concat(text, []byte(":00"))
		}
		return cell{kind: textCell, text: bytes.Replace(text, []byte(" "), []byte("T"), 1)}
	}

	if t, known := types.TypeForOID(oid); known {
		if codec, isArray := t.Codec.(*pgtype.ArrayCodec); isArray {
			items := func() ([]cell, bool) { return postgresItems(types, codec.ElementType.OID, text) }
			return cell{kind: listCell, text: text, items: items}
		}
	}
	return cell{kind: textCell, text: text}
}

// postgresItems reads an array, unless it has several dimensions.
func postgresItems(types *pgtype.Map, itemOID uint32, text []byte) (items []cell, ok bool) {
	var array pgtype.Array[*string]
	err := types.Scan(pgtype.TextArrayOID, pgtype.TextFormatCode, text, &array)
	if err != nil || len(array.Dims) > 1 {
		return nil, false
	}

	for _, element := range array.Elements {
		var itemText []byte
		if element != nil {
			itemText = []byte(*element)
		}
		items = append(items, postgresCell(types, itemOID, itemText))
	}
	return items, true
}
