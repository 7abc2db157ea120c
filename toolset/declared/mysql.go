package declared

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
)

// mysqlServer is MySQL or MariaDB.
type mysqlServer struct{ db *sql.DB }

func newMySQL(address string) (database, error) {
	u, err := url.Parse(address)
	if err != nil {
		return nil, fmt.Errorf("this is not a URL; %w", errUnescapedPassword)
	}
	options := u.Query()
	socket := options.Get("socket")
	options.Del("socket")
	if !options.Has("tls") && socket == "" {
		options.Set("tls", "preferred")
	}
	settings, err := mysql.ParseDSN("/?" + options.Encode())
	if err != nil {
		return nil, err
	}
	settings.User, settings.DBName = u.User.Username(), strings.TrimPrefix(u.Path, "/")
	settings.Passwd, _ = u.User.Password()
	settings.Net, settings.Addr = "tcp", net.JoinHostPort(cmp.Or(u.Hostname(), "localhost"), cmp.Or(u.Port(), "3306"))
	if socket != "" {
		settings.Net, settings.Addr = "unix", socket
	}
	settings.TLS = nil // to be made again, for the real host's name
	settings.Timeout = cmp.Or(settings.Timeout, connectTimeout)
	settings.ClientFoundRows, settings.ParseTime, settings.Logger = true, false, &mysql.NopLogger{}
	connector, err := mysql.NewConnector(settings)
	if err != nil {
		return nil, err
	}
	return mysqlServer{pool(connector, connections)}, nil
}

func (m mysqlServer) ping(ctx context.Context) error { return m.db.PingContext(ctx) }

func (m mysqlServer) close() { _ = m.db.Close() } // every write is committed

func (m mysqlServer) prepare(ctx context.Context, q *query) error {
	text, _ := q.bind(nil, bindMySQL)
	statement, err := m.db.PrepareContext(ctx, text)
	if err != nil {
		return err
	}
	return statement.Close()
}

// session returns a live connection that allows no more than q may do. The mode
// is the session's, since DROP and ALTER would step out of a transaction.
func (m mysqlServer) session(ctx context.Context, q *query) (conn *sql.Conn, err error) {
	mode := "SET SESSION TRANSACTION READ ONLY"
	if q.writes {
		mode = "SET SESSION TRANSACTION READ WRITE"
	}
	for range connections + 1 { // after an outage, every idle one is dead
		if conn, err = m.db.Conn(ctx); err != nil {
			return nil, err
		}
		if _, err = conn.ExecContext(ctx, mode); err == nil {
			// Hanging up does not stop a statement. MariaDB runs the first comment and
			// MySQL the second; on a server that knows neither, only we give up.
			deadline, _ := ctx.Deadline()
			limit := time.Until(deadline) + 100*time.Millisecond
			_, _ = conn.ExecContext(ctx, fmt.Sprintf("SET /*M! max_statement_time=%.3f */ /*!50708 max_execution_time=%d */", limit.Seconds(), limit.Milliseconds()))
			return conn, nil
		}
		_ = conn.Close()
	}
	return nil, err
}

func (m mysqlServer) run(ctx context.Context, q *query, args arguments) (*table, error) {
	conn, err := m.session(ctx, q)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	text, bound := q.bind(args, bindMySQL)
	if q.writes {
		result, err := writeOn(ctx, conn, q, text, bound, "SELECT ROW_COUNT()")
		if errors.Is(err, mysql.ErrInvalidConn) {
			err = mayHaveWritten(err)
		}
		return result, err
	}
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	rows, err := conn.QueryContext(ctx, text, bound...)
	const readOnlyTransaction = 1792
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok && e.Number == readOnlyTransaction {
		return nil, fmt.Errorf("%w: %w", errReadOnly, err)
	} else if err != nil {
		return nil, err
	}
	return readRows(q, rows, func() {
		hangUp()
		// Closing the rows would read them all, unless the driver has seen the cancellation.
		for rows.Next() {
			continue
		}
	})
}

func bindMySQL(s slot, value any, bound *[]any) string {
	if s.in == "" {
		*bound = append(*bound, driverValue(value))
		return "?"
	}
	list, _ := value.([]any)
	if len(list) == 0 {
		return " " + s.in + " (SELECT NULL FROM DUAL WHERE FALSE)"
	}
	for _, item := range list {
		*bound = append(*bound, driverValue(item))
	}
	return " " + s.in + " (?" + strings.Repeat(", ?", len(list)-1) + ")"
}
