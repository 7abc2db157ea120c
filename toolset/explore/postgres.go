package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/miniclaw/miniclaw/toolset/internal/sqldb"
)

const (
	maxPostgresRowBytes = 64 << 20
	// declareCursor takes only a query, so it refuses COPY, SET, LOCK and COMMIT, which a read-only transaction runs.
	declareCursor = "DECLARE explore NO SCROLL CURSOR FOR "
)

var (
	explainPrefix = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^\s*EXPLAIN\b(\s+(ANALY[SZ]E|VERBOSE)\b|\s*\([\w\s,]*\))*`)
	})
	// openFunctions change something, and every login may call them. Refusing their names
	// only prevents an accident: the most that they can do is write to the WAL and end this login's queries.
	openFunctions = []string{"pg_logical_emit_message", "pg_terminate_backend", "pg_cancel_backend"}
)

type postgres struct {
	pool *sqldb.PostgresPool
	// notGranted is the last warning that a GRANT has had no effect, which PostgreSQL does not count as an error.
	notGranted *atomic.Pointer[pgconn.Notice]
}

func newPostgres(address string, login *sqldb.Login) postgres {
	p := postgres{notGranted: new(atomic.Pointer[pgconn.Notice])}
	p.pool = sqldb.NewPostgresPool(address, func(settings *pgx.ConnConfig) {
		if login != nil {
			settings.Database = cmp.Or(settings.Database, settings.User) // the server's default
			settings.User = login.User
			settings.Password = login.Password
		}
		settings.BuildFrontend = func(r io.Reader, w io.Writer) *pgproto3.Frontend {
			frontend := pgproto3.NewFrontend(r, w)
			frontend.SetMaxBodyLen(maxPostgresRowBytes)
			return frontend
		}
		settings.OnNotice = func(_ *pgconn.PgConn, notice *pgconn.Notice) {
			const privilegeNotGranted = "01007"
			if notice.Code == privilegeNotGranted {
				p.notGranted.Store(notice)
			}
		}
	})
	return p
}

func (p postgres) close() { p.pool.Close() }

func isPostgresLoginError(err error) bool {
	e, ok := errors.AsType[*pgconn.PgError](err)
	return ok && strings.HasPrefix(e.Code, "28")
}

// use calls do with a connection, and once more with a new one if that had died while it was idle.
func (p postgres) use(ctx context.Context, mayRepeat func() bool, do func(*pgx.Conn) error) error {
	isDead := false
	err := p.pool.Use(ctx, func(conn *pgx.Conn) error {
		err := do(conn)
		isDead = conn.IsClosed()
		return err
	})

	_, isTooLarge := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err)
	switch {
	case isTooLarge:
		return errors.New("a row has over 64 MiB; ask for less")
	case err == nil || !isDead || ctx.Err() != nil || !mayRepeat():
		return err
	}
	p.pool.Reset()
	return p.pool.Use(ctx, do)
}

func (p postgres) query(ctx context.Context, text string, result *sqldb.Table) error {
	for _, name := range openFunctions {
		if strings.Contains(strings.ToLower(text), name) {
			return fmt.Errorf("exploring only reads, so it does not call %s", name)
		}
	}

	err := p.use(ctx, result.IsUntouched, func(conn *pgx.Conn) error {
		batch, err := newQueryBatch(ctx, conn, text, result.MaxRows())
		if err != nil {
			return err
		}
		return result.ReadPostgres(ctx, conn, batch, result.MaxRows() > 0)
	})

	e, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return err
	}
	const syntaxError = "42601"
	keyword := sqldb.FirstKeyword(text)
	if e.Code == syntaxError && keyword != "" && keyword != "SELECT" && keyword != "WITH" {
		return fmt.Errorf("%w (%s)", errOnlyQueries, e.Message)
	}
	if e.Hint != "" && !strings.HasPrefix(e.Hint, "Perhaps you meant") { // which may name a hidden column
		return queryError{fmt.Errorf("%s. %s", e.Message, e.Hint)}
	}
	return queryError{errors.New(e.Message)}
}

// newQueryBatch runs text in one round trip, inside a read-only transaction. The
// rollback takes back any setting, but not the advisory locks.
func newQueryBatch(ctx context.Context, conn *pgx.Conn, text string, maxRows int) (*pgconn.Batch, error) {
	// The server keeps the deadline too, in case we are killed. It is in whole
	// seconds, so that there are few such statements to prepare, and ours comes first.
	deadline, _ := ctx.Deadline()
	timeout := fmt.Sprintf("SET LOCAL statement_timeout = '%ds'", max(time.Until(deadline), 0)/time.Second+2)
	const begin, rollback, unlock = "BEGIN READ ONLY", "ROLLBACK", "SELECT FROM pg_catalog.pg_advisory_unlock_all()"

	names := map[string]string{}
	for _, statement := range []string{begin, timeout, rollback, unlock} {
		prepared, err := conn.Prepare(ctx, statement, statement)
		if err != nil {
			return nil, err
		}
		names[statement] = prepared.Name
	}

	batch := &pgconn.Batch{}
	add := func(statement string) { batch.ExecParams(statement, nil, nil, nil, nil) }
	addPrepared := func(statement string) { batch.ExecPrepared(names[statement], nil, nil, nil) }
	addPrepared(begin)
	addPrepared(timeout)

	switch explain := explainPrefix().FindString(text); {
	case explain != "":
		add(explain + " " + declareCursor + text[len(explain):])
	case maxRows == 0:
		add(declareCursor + text)
		add("FETCH ALL FROM explore")
	default:
		add(declareCursor + text)
		add("FETCH " + strconv.Itoa(maxRows+1) + " FROM explore") // one more shows that there are more
	}

	addPrepared(rollback)
	addPrepared(unlock)
	return batch, nil
}

// selectAll returns the rows of one of our own queries, each as a T whose fields are its columns.
func selectAll[T any](ctx context.Context, p postgres, query string, args ...any) (all []T, err error) {
	err = p.use(ctx, func() bool { return true }, func(conn *pgx.Conn) error {
		rows, _ := conn.Query(ctx, query, args...) // CollectRows gives the error
		all, err = pgx.CollectRows(rows, pgx.RowToStructByPos[T])
		return err
	})
	return all, err
}

func (p postgres) selectTexts(ctx context.Context, query string, args ...any) (texts []string, err error) {
	rows, err := selectAll[struct{ Text string }](ctx, p, query, args...)
	for _, row := range rows {
		texts = append(texts, row.Text)
	}
	return texts, err
}
