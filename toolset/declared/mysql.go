package declared

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/miniclaw/miniclaw/toolset/internal/results"
	"github.com/miniclaw/miniclaw/toolset/internal/sqldb"
)

// mysqlServer is MySQL or MariaDB.
type mysqlServer struct{ pool *sqldb.MySQLPool }

func (m mysqlServer) ping(ctx context.Context) error { return m.pool.DB.PingContext(ctx) }

func (m mysqlServer) close() { m.pool.Close() }

func (m mysqlServer) prepare(ctx context.Context, q *query) error {
	return explainMySQL(m.pool.Prepare(ctx, bindMySQL(q, nil)), q)
}

func (m mysqlServer) run(ctx context.Context, q *query, args arguments) (*sqldb.Table, error) {
	result := sqldb.NewTable(ctx, q.maxRows)
	err := m.pool.Run(ctx, bindMySQL(q, args), result)
	return result, explainMySQL(err, q)
}

func explainMySQL(err error, q *query) error {
	const (
		readOnlyTransaction = 1792
		insideXA            = 1399
	)
	e, refused := errors.AsType[*mysql.MySQLError](err)

	switch {
	case q.writes && errors.Is(err, mysql.ErrInvalidConn):
		return results.MayHaveWritten(err)
	case errors.Is(err, sqldb.ErrNotQuery):
		return fmt.Errorf("%w; `effect: irreversible` would allow this statement", err)
	case q.writes || !refused:
		return err
	case e.Number == readOnlyTransaction:
		return fmt.Errorf("%w: %w", errReadOnly, err)
	case e.Number == insideXA:
		return fmt.Errorf("%w: the procedure begins or ends a transaction, or changes a table", errReadOnly)
	}
	return err
}

func bindMySQL(q *query, args arguments) sqldb.MySQLStatement {
	var bound []any
	text := q.spell(func(_ int, s slot) string {
		if s.in == "" {
			bound = append(bound, boundValue(args[s.name]))
			return "?"
		}

		list, _ := args[s.name].([]any)
		if len(list) == 0 {
			return " " + s.in + " (SELECT NULL FROM DUAL WHERE FALSE)"
		}
		for _, item := range list {
			bound = append(bound, boundValue(item))
		}
		return " " + s.in + " (?" + strings.Repeat(", ?", len(list)-1) + ")"
	})
	return sqldb.MySQLStatement{Text: text, Args: bound, Writes: q.writes, IsQuery: &q.isQuery}
}
