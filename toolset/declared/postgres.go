package declared

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"
)

// postgres sends and receives values as text, which is exact for every type.
type postgres struct {
	address string
	once    sync.Once
	pool    *pgxpool.Pool
	err     error
}

func (p *postgres) open() {
	var settings *pgxpool.Config
	if settings, p.err = pgxpool.ParseConfig(p.address); p.err != nil {
		return
	}
	settings.MaxConns = max(settings.MaxConns, connections)
	settings.ConnConfig.ConnectTimeout = cmp.Or(settings.ConnConfig.ConnectTimeout, connectTimeout)
	settings.ConnConfig.RuntimeParams["DateStyle"] = "ISO"
	settings.ConnConfig.RuntimeParams["client_encoding"] = "UTF8"
	p.pool, p.err = pgxpool.NewWithConfig(context.Background(), settings)
}

// use lends do a connection.
func (p *postgres) use(ctx context.Context, do func(*pgx.Conn) error) error {
	if p.once.Do(p.open); p.err != nil {
		return p.err
	}
	return p.pool.AcquireFunc(ctx, func(conn *pgxpool.Conn) error { return do(conn.Conn()) })
}

func (p *postgres) ping(ctx context.Context) error {
	return p.use(ctx, func(conn *pgx.Conn) error { return conn.Ping(ctx) })
}

func (p *postgres) close() {
	if p.once.Do(func() { p.err = errors.New("it is closed") }); p.pool != nil {
		p.pool.Close()
	}
}

func (p *postgres) prepare(ctx context.Context, q *query) error {
	statement, _ := q.bind(nil, bindPostgres)
	return p.use(ctx, func(conn *pgx.Conn) error {
		_, err := conn.Prepare(ctx, "", statement)
		return explainPostgres(err)
	})
}

func (p *postgres) run(ctx context.Context, q *query, args arguments) (result *table, err error) {
	var again bool
	try := func(conn *pgx.Conn) error {
		if q.writes { // a write is never repeated, so it must not meet a dead connection
			if err := conn.Ping(ctx); err != nil {
				again = true
				return err
			}
		}
		if result, err = execPostgres(ctx, conn, q, args); err == nil {
			return nil
		}
		e, refused := errors.AsType[*pgconn.PgError](err)
		stalePlan := refused && e.Code == "0A000" // its table was altered
		if again = stalePlan || !q.writes && conn.IsClosed(); q.writes && conn.IsClosed() {
			return mayHaveWritten(err)
		}
		return explainPostgres(err)
	}
	if err = p.use(ctx, try); again && ctx.Err() == nil {
		p.pool.Reset() // the idle connections share this one's fate
		err = p.use(ctx, try)
	}
	return result, err
}

func execPostgres(ctx context.Context, conn *pgx.Conn, q *query, args arguments) (*table, error) {
	statement, bound := q.bind(args, bindPostgres)
	prepared, err := conn.Prepare(ctx, statement, statement) // kept by the connection
	if err != nil {
		return nil, err
	}
	values := make([][]byte, len(bound))
	for i, value := range bound {
		if value != nil {
			values[i] = []byte(textOf(value))
		}
	}
	var batch pgconn.Batch // one round trip
	if q.writes {
		batch.ExecStatement(prepared, values, nil, nil)
	} else {
		begin, beginErr := conn.Prepare(ctx, "begin", "BEGIN READ ONLY")
		rollback, err := conn.Prepare(ctx, "rollback", "ROLLBACK") // which also takes back any setting that the read changed
		if err = cmp.Or(beginErr, err); err != nil {
			return nil, err
		}
		batch.ExecPrepared(begin.Name, nil, nil, nil)
		batch.ExecStatement(prepared, values, nil, nil)
		batch.ExecPrepared(rollback.Name, nil, nil, nil)
	}
	names := make([]string, len(prepared.Fields))
	for i, field := range prepared.Fields {
		names[i] = field.Name
	}
	result := newTable(q, names)
	for replies := conn.PgConn().ExecBatch(ctx, &batch); ; {
		if !replies.NextResult() {
			return result, replies.Close()
		}
		rows := replies.ResultReader()
		for rows.NextRow() {
			fits := result.add(func(data []byte, i int) []byte {
				return appendPostgres(data, conn.TypeMap(), prepared.Fields[i].DataTypeOID, rows.Values()[i])
			})
			if !fits && !q.writes { // hanging up spares the server the other rows
				_ = conn.PgConn().Conn().Close()
				_ = replies.Close()
				_ = conn.Close(ctx)
				return result, nil
			}
		}
		tag, _ := rows.Close() // replies.Close gives the error
		result.affected += tag.RowsAffected()
	}
}

func explainPostgres(err error) error {
	e, ok := errors.AsType[*pgconn.PgError](err)
	switch {
	case ok && e.Code == "25006":
		return fmt.Errorf("%w: %w", errReadOnly, err)
	case ok && e.Code == "42P18":
		return fmt.Errorf("%w; name the type in the query, as in {{name}}::text", err)
	}
	return err
}

// bindPostgres gives a value the type that it would have as a literal, so that
// a string can be a date or a UUID, and a huge number simply matches no row.
func bindPostgres(s slot, value any, bound *[]any) string {
	cast := ""
	switch {
	case s.kind == "integer":
		cast = "::int4"
		if _, err := strconv.ParseInt(textOf(value), 10, 64); err != nil && value != nil {
			cast = "::numeric"
		} else if _, err := strconv.ParseInt(textOf(value), 10, 32); err != nil && value != nil {
			cast = "::int8"
		}
	case s.kind == "number":
		cast = "::numeric"
	case s.kind == "boolean":
		cast = "::bool"
	case s.item == "integer" && s.in != "":
		cast = "::int8[]"
	case s.nullTest, s.kind == "string" && isConcatenated(s.before):
		cast = "::text"
	}
	if list, ok := value.([]any); ok && s.item != "object" || value == nil && s.in != "" {
		value = postgresArray(list)
	}
	*bound = append(*bound, value)
	placeholder := "($" + strconv.Itoa(len(*bound)) + cast + ")"
	switch s.in {
	case "IN":
		return " = ANY" + placeholder
	case "NOT IN":
		return " <> ALL" + placeholder
	}
	return placeholder
}

// isConcatenated reports whether text ends inside CONCAT(, which infers no types.
func isConcatenated(text string) bool {
	open := strings.LastIndexByte(text, '(')
	return open > strings.LastIndexByte(text, ')') && strings.HasSuffix(strings.ToUpper(text[:open]), "CONCAT")
}

func postgresArray(list []any) string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	items := make([]string, len(list))
	for i, item := range list {
		if items[i] = "NULL"; item != nil {
			items[i] = `"` + escape.Replace(textOf(item)) + `"`
		}
	}
	return "{" + strings.Join(items, ",") + "}"
}

func appendPostgres(data []byte, types *pgtype.Map, oid uint32, value []byte) []byte {
	if value == nil {
		return append(data, "null"...)
	}
	text := string(value)
	switch oid {
	case pgtype.BoolOID:
		return strconv.AppendBool(data, text == "t")
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.OIDOID:
		return appendInteger(data, text)
	case pgtype.Float4OID, pgtype.Float8OID, pgtype.JSONOID, pgtype.JSONBOID:
		return appendDocument(data, text)
	case pgtype.TimestampOID, pgtype.TimestamptzOID:
		if strings.LastIndexAny(text, "+-") == len(text)-len("+08") {
			text += ":00"
		}
		return appendString(data, strings.Replace(text, " ", "T", 1))
	}
	if t, known := types.TypeForOID(oid); known {
		var list pgtype.Array[*string]
		codec, isArray := t.Codec.(*pgtype.ArrayCodec)
		if isArray && types.Scan(pgtype.TextArrayOID, pgtype.TextFormatCode, value, &list) == nil && len(list.Dims) <= 1 {
			data = append(data, '[')
			for i, item := range list.Elements {
				if i > 0 {
					data = append(data, ',')
				}
				var element []byte
				if item != nil {
					element = []byte(*item)
				}
				data = appendPostgres(data, types, codec.ElementType.OID, element)
			}
			return append(data, ']')
		}
	}
	return appendString(data, text)
}
