package declared

import (
	"context"
	"crypto/rand"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
)

// killTimeout bounds the attempt to stop a statement that was given up.
const killTimeout = 2 * time.Second

// mysqlServer is MySQL or MariaDB.
type mysqlServer struct {
	db        *sql.DB
	connector driver.Connector
	verified  sync.Map // the *query of each read that is known to be a plain query
}

func newMySQL(address string, file *yamlfile.File) (*mysqlServer, error) {
	settings, err := parseMySQLURL(address, file)
	if err != nil {
		return nil, err
	}
	connector, err := mysql.NewConnector(settings)
	if err != nil {
		return nil, err
	}

	db := sql.OpenDB(connector)
	db.SetMaxOpenConns(maxConnections)
	db.SetMaxIdleConns(maxConnections)
	return &mysqlServer{db: db, connector: connector}, nil
}

func (m *mysqlServer) ping(ctx context.Context) error { return m.db.PingContext(ctx) }

func (m *mysqlServer) close() { _ = m.db.Close() } // every write is committed

func (m *mysqlServer) prepare(ctx context.Context, q *query) error {
	conn, err := m.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()

	text, _ := bindMySQL(q, nil)
	if err := setMode(ctx, conn, q); err != nil {
		return err
	}
	if err := m.verifyRead(ctx, conn, q, text); err != nil {
		return explainMySQL(err, q)
	}
	return explainMySQL(tryPrepare(ctx, conn, text), q)
}

func (m *mysqlServer) run(ctx context.Context, q *query, args arguments) (*table, error) {
	conn, err := m.connect(ctx, q)
	if err != nil {
		return nil, err
	}
	defer conn.Close()

	text, bound := bindMySQL(q, args)
	if err := m.verifyRead(ctx, conn, q, text); err != nil {
		return nil, explainMySQL(err, q)
	}
	limitTime(ctx, conn)
	thread := threadOf(ctx, conn)

	if !q.writes && firstKeyword(text) == "CALL" {
		// A procedure may end an ordinary read-only transaction and begin one that
		// writes. An XA transaction ends only by its name, which it does not know.
		if _, err := conn.ExecContext(ctx, "XA START '"+rand.Text()+"'"); err != nil {
			return nil, err
		}
		defer discard(conn) // with the transaction, and whatever the procedure has set
	}

	result := newTable(ctx, q.maxRows)
	err = queryMySQL(ctx, conn, text, bound, result, q.writes)
	abandoned := ctx.Err() != nil || result.isFull() && !q.writes
	if abandoned {
		discard(conn)
		m.kill(ctx, thread)
	}
	return result, explainMySQL(err, q)
}

// connect returns a live connection that allows no more than q may do.
func (m *mysqlServer) connect(ctx context.Context, q *query) (conn *sql.Conn, err error) {
	for range maxConnections + 1 { // after an outage, every idle one is dead
		conn, err = m.db.Conn(ctx)
		if err != nil {
			return nil, err
		}

		err = setMode(ctx, conn, q)
		if err == nil {
			return conn, nil
		}
		_ = conn.Close()
	}
	return nil, err
}

// setMode sets the mode of the session, since DROP and ALTER would step out of a transaction.
func setMode(ctx context.Context, conn *sql.Conn, q *query) error {
	mode := "READ ONLY"
	if q.writes {
		mode = "READ WRITE"
	}
	_, err := conn.ExecContext(ctx, "SET SESSION TRANSACTION "+mode)
	return err
}

// limitTime has the server keep the deadline too, in case we are killed. MariaDB
// runs the first comment and MySQL the second; other servers may know neither.
func limitTime(ctx context.Context, conn *sql.Conn) {
	const margin = 100 * time.Millisecond // so that our own deadline is the one reported
	deadline, _ := ctx.Deadline()
	limit := time.Until(deadline) + margin

	const set = "SET /*M! max_statement_time=%.3f */ /*!50708 max_execution_time=%d */"
	_, _ = conn.ExecContext(ctx, fmt.Sprintf(set, limit.Seconds(), limit.Milliseconds()))
}

// discard closes a connection for good, where Close would return it to the pool.
func discard(conn *sql.Conn) {
	_ = conn.Raw(func(any) error { return driver.ErrBadConn })
}

// A mysqlThread is a connection as its server knows it.
type mysqlThread struct {
	id     uint64
	server string
}

// threadOf returns the zero thread if the server does not say.
func threadOf(ctx context.Context, conn *sql.Conn) mysqlThread {
	var thread mysqlThread
	row := conn.QueryRowContext(ctx, "SELECT CONNECTION_ID(), CONCAT(@@hostname, ':', @@port)")
	if err := row.Scan(&thread.id, &thread.server); err != nil {
		return mysqlThread{}
	}
	return thread
}

// kill stops a thread's statement, which hanging up does not. The server's own
// time limit is no substitute: MySQL applies it only to a SELECT with no hint.
func (m *mysqlServer) kill(ctx context.Context, thread mysqlThread) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), killTimeout)
	defer cancel()

	db := sql.OpenDB(m.connector) // the pool may be taken up by slow statements
	defer db.Close()
	conn, err := db.Conn(ctx)
	if err != nil {
		return
	}
	defer conn.Close()

	// Behind a load balancer, this may be another server, where the id is a stranger's.
	own := threadOf(ctx, conn)
	if thread.id != 0 && own.server == thread.server {
		_, _ = conn.ExecContext(ctx, fmt.Sprint("KILL QUERY ", thread.id)) // it may have ended
	}
}

// queryMySQL puts every result set of a statement in result.
func queryMySQL(ctx context.Context, conn *sql.Conn, text string, bound []any, result *table, writes bool) error {
	queryCtx, hangUp := context.WithCancel(ctx)
	defer hangUp()

	rows, err := conn.QueryContext(queryCtx, text, bound...)
	if err != nil {
		return err
	}
	defer rows.Close()

	readsAll := writes || firstKeyword(text) == "CALL" // a procedure's error follows its rows
	for more := true; more; more = rows.NextResultSet() {
		if err := readMySQLSet(rows, result, readsAll); err != nil {
			return err
		}
		if result.isFull() && !readsAll {
			hangUp()
			// Closing the rows would read them all, unless the driver has seen the cancellation.
			for rows.Next() {
				continue
			}
			return nil
		}
	}
	if err := rows.Err(); err != nil {
		return err
	}

	if writes && result.sets == 0 {
		return conn.QueryRowContext(ctx, "SELECT ROW_COUNT()").Scan(&result.affected)
	}
	return nil
}

// readMySQLSet reads one result set until result is full or, if readsAll, to its end.
func readMySQLSet(rows *sql.Rows, result *table, readsAll bool) error {
	columns, err := rows.ColumnTypes()
	if err != nil || len(columns) == 0 {
		return err
	}

	names := make([]string, len(columns))
	values := make([]sql.RawBytes, len(columns))
	targets := make([]any, len(columns))
	for i, column := range columns {
		names[i] = column.Name()
		targets[i] = &values[i]
	}
	result.startSet(names)

	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		fits := result.add(func(i int) cell { return mysqlCell(columns[i].DatabaseTypeName(), values[i]) })
		if !fits && !readsAll {
			return nil
		}
	}
	return rows.Err()
}

func mysqlCell(columnType string, text []byte) cell {
	if text == nil {
		return cell{kind: nullCell}
	}

	switch strings.TrimPrefix(columnType, "UNSIGNED ") {
	case "TINYINT", "SMALLINT", "MEDIUMINT", "INT", "BIGINT", "YEAR":
		return cell{kind: integerCell, text: text}
	case "BIT":
		return cell{kind: integerCell, text: new(big.Int).SetBytes(text).Append(nil, 10)}
	case "DECIMAL":
		return cell{kind: decimalCell, text: text}
	case "FLOAT", "DOUBLE":
		f, _ := strconv.ParseFloat(string(text), 64) // database/sql has just formatted it
		return floatCell(f)
	case "DATETIME", "TIMESTAMP":
		return cell{kind: textCell, text: isoTime(text)}
	case "JSON":
		return cell{kind: jsonCell, text: text}
	}
	return cell{kind: binaryCell, text: text}
}

func explainMySQL(err error, q *query) error {
	const (
		readOnlyTransaction = 1792
		insideXA            = 1399
	)
	e, refused := errors.AsType[*mysql.MySQLError](err)

	switch {
	case q.writes && errors.Is(err, mysql.ErrInvalidConn):
		return mayHaveWritten(err)
	case q.writes || !refused:
		return err
	case e.Number == readOnlyTransaction:
		return fmt.Errorf("%w: %w", errReadOnly, err)
	case e.Number == insideXA:
		return fmt.Errorf("%w: the procedure begins or ends a transaction, or changes a table", errReadOnly)
	}
	return err
}

func bindMySQL(q *query, args arguments) (text string, bound []any) {
	text = q.spell(func(_ int, s slot) string {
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
	return text, bound
}
