package sqldb

import (
	"context"
	"crypto/rand"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
)

// killTimeout bounds the attempt to stop a statement that was given up.
const killTimeout = 2 * time.Second

// A MySQLPool holds the connections to one MySQL or MariaDB database.
type MySQLPool struct {
	DB        *sql.DB
	connector driver.Connector
}

// A MySQLStatement is a statement with its values.
type MySQLStatement struct {
	Text   string
	Args   []any
	Writes bool
	// IsQuery, if not nil, remembers that the server has found a read to be a plain query.
	IsQuery *atomic.Bool
	// SetsState says that it may leave something in its session, which then ends with it.
	SetsState bool
}

// NewMySQLPool connects to nothing. Login may be nil. Files that the URL names lie beside file.
func NewMySQLPool(address string, file *yamlfile.File, login *Login) (*MySQLPool, error) {
	settings, err := parseMySQLURL(address, file)
	if err != nil {
		return nil, err
	}
	if login != nil {
		settings.User = login.User
		settings.Passwd = login.Password
	}
	connector, err := mysql.NewConnector(settings)
	if err != nil {
		return nil, err
	}

	db := sql.OpenDB(connector)
	db.SetMaxOpenConns(maxConnections)
	db.SetMaxIdleConns(maxConnections)
	return &MySQLPool{DB: db, connector: connector}, nil
}

// Close closes the connections.
func (m *MySQLPool) Close() { _ = m.DB.Close() } // every write is committed

// Prepare has the server check a statement without running it.
func (m *MySQLPool) Prepare(ctx context.Context, s MySQLStatement) error {
	conn, err := m.DB.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()

	if err := setMode(ctx, conn, s); err != nil {
		return err
	}
	if err := verifyRead(ctx, conn, s); err != nil {
		return err
	}
	return tryPrepare(ctx, conn, s.Text)
}

// Run runs a statement into result. A read stops when that is full, and a write runs to its end.
func (m *MySQLPool) Run(ctx context.Context, s MySQLStatement, result *Table) error {
	conn, err := m.connect(ctx, s)
	if err != nil {
		return err
	}
	defer conn.Close()

	if err := verifyRead(ctx, conn, s); err != nil {
		return err
	}
	limitTime(ctx, conn)
	thread := threadOf(ctx, conn)

	if !s.Writes && FirstKeyword(s.Text) == "CALL" {
		// A procedure may end an ordinary read-only transaction and begin one that
		// writes. An XA transaction ends only by its name, which it does not know.
		if _, err := conn.ExecContext(ctx, "XA START '"+rand.Text()+"'"); err != nil {
			return err
		}
		s.SetsState = true // the transaction, and whatever the procedure has set
	}
	if s.SetsState {
		defer discard(conn)
	}

	if s.Writes {
		err = writeMySQL(ctx, conn, s, result)
	} else {
		err = readMySQL(ctx, conn, s, result, func() { m.kill(ctx, thread) })
	}
	if err != nil { // it may be in a transaction, or hold warnings that the next statement would inherit
		discard(conn)
	}
	if ctx.Err() != nil {
		discard(conn)
		m.kill(ctx, thread)
	}
	return err
}

// connect returns a live connection that allows no more than s may do.
func (m *MySQLPool) connect(ctx context.Context, s MySQLStatement) (conn *sql.Conn, err error) {
	for range maxConnections + 1 { // after an outage, every idle one is dead
		conn, err = m.DB.Conn(ctx)
		if err != nil {
			return nil, err
		}

		err = setMode(ctx, conn, s)
		if err == nil {
			return conn, nil
		}
		_ = conn.Close()
	}
	return nil, err
}

// setMode sets the mode of the session, since DROP and ALTER would step out of a transaction.
func setMode(ctx context.Context, conn *sql.Conn, s MySQLStatement) error {
	mode := "READ ONLY"
	if s.Writes {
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
func (m *MySQLPool) kill(ctx context.Context, thread mysqlThread) {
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
