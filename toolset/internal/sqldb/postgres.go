package sqldb

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/miniclaw/miniclaw/internal/lib/pgwatch"
)

// A PostgresPool lends connections to one PostgreSQL database.
type PostgresPool struct {
	address   string
	configure func(*pgx.ConnConfig)

	once    sync.Once
	pool    *pgxpool.Pool
	watcher *pgwatch.Watcher
	err     error
}

// NewPostgresPool connects to nothing. Configure, if not nil, may change what the URL says.
func NewPostgresPool(address string, configure func(*pgx.ConnConfig)) *PostgresPool {
	return &PostgresPool{address: address, configure: configure}
}

func (p *PostgresPool) open() (*pgxpool.Pool, error) {
	settings, err := pgxpool.ParseConfig(p.address)
	if err != nil {
		return nil, err
	}

	settings.MaxConns = max(settings.MaxConns, maxConnections)
	settings.ConnConfig.ConnectTimeout = cmp.Or(settings.ConnConfig.ConnectTimeout, connectTimeout)
	settings.ConnConfig.RuntimeParams["DateStyle"] = "ISO"
	settings.ConnConfig.RuntimeParams["client_encoding"] = "UTF8"
	if p.configure != nil {
		p.configure(settings.ConnConfig)
	}
	p.watcher = pgwatch.Watch(&settings.ConnConfig.Config)
	return pgxpool.NewWithConfig(context.Background(), settings)
}

// Use calls do with a connection.
func (p *PostgresPool) Use(ctx context.Context, do func(*pgx.Conn) error) error {
	p.once.Do(func() { p.pool, p.err = p.open() })
	if p.err != nil {
		return p.err
	}
	return p.pool.AcquireFunc(ctx, func(conn *pgxpool.Conn) error { return do(conn.Conn()) })
}

// Reset drops the connections, after one of them has shown a fault that they all have.
func (p *PostgresPool) Reset() { p.pool.Reset() }

// Close waits for the connections that are in use, and closes all.
func (p *PostgresPool) Close() {
	p.once.Do(func() { p.err = errors.New("it is closed") })
	if p.pool != nil {
		p.watcher.Close()
		p.pool.Close()
	}
}

// ReadPostgres runs a batch, whose results are text, into t. It stops when t is
// full, unless readsAll is set.
func (t *Table) ReadPostgres(ctx context.Context, conn *pgx.Conn, batch *pgconn.Batch, readsAll bool) error {
	replies := conn.PgConn().ExecBatch(ctx, batch)
	for replies.NextResult() {
		rows := replies.ResultReader()
		fields := rows.FieldDescriptions()
		if len(fields) > 0 {
			t.startSet(fieldNames(fields))
		}

		cellAt := func(i int) cell { return postgresCell(conn.TypeMap(), fields[i].DataTypeOID, rows.Values()[i]) }
		for len(fields) > 0 && rows.NextRow() {
			fits := t.add(cellAt)
			if !fits && !readsAll { // hanging up spares the server the other rows
				_ = conn.PgConn().Conn().Close()
				_ = replies.Close()
				_ = conn.Close(ctx)
				return nil
			}
		}
		tag, _ := rows.Close() // replies.Close gives the error
		t.affected += tag.RowsAffected()
	}
	return replies.Close()
}

func fieldNames(fields []pgconn.FieldDescription) []string {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = field.Name
	}
	return names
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
