package declared

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// A sqliteFile has a pool for reads, opened read-only, and another for writes.
type sqliteFile struct {
	path     string
	timeless sync.Map // the queries that return no times

	mu             sync.Mutex
	opened         fs.FileInfo
	reader, writer *sql.DB
	statements     map[string]*sql.Stmt // of reads
}

// pools opens the file anew if another has taken its place, as an export does.
func (f *sqliteFile) pools() (reader, writer *sql.DB, err error) {
	info, err := os.Stat(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, fmt.Errorf("%s does not exist; create it, or correct the path in sources", f.path)
	} else if err != nil {
		return nil, nil, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.opened == nil || !os.SameFile(info, f.opened) {
		f.closePools()
		f.opened, f.statements = info, map[string]*sql.Stmt{}
		f.reader, f.writer = pool(oneFile{f.connector("mode=ro&_query_only=1")}, connections), pool(f.connector("mode=rw&_foreign_keys=1"), 1)
	}
	return f.reader, f.writer, nil
}

func (f *sqliteFile) connector(options string) driver.Connector {
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(f.path), "/"), RawQuery: options + "&_busy_timeout=5000"}
	connector, _ := sqlite.NewConnector(address.String()) // the options are ours, and it connects later
	return connector
}

// oneFile has SQLite refuse ATTACH and VACUUM INTO, which create files even on
// a read-only connection.
type oneFile struct{ driver.Connector }

func (o oneFile) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := o.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	err = conn.(sqlite.AuthorizerRegisterer).RegisterAuthorizer(func(action sqlite.AuthorizerActionCode, _, _, _, _ string) sqlite.AuthorizerReturnCode {
		if action == sqlite.AuthAttach {
			return sqlite.AuthorizerDeny
		}
		return sqlite.AuthorizerOK
	})
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

func (f *sqliteFile) close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.closePools()
}

func (f *sqliteFile) closePools() {
	if f.opened != nil {
		_, _ = f.reader.Close(), f.writer.Close() // every write is committed
	}
}

// prepared returns a read's statement, which is parsed once.
func (f *sqliteFile) prepared(ctx context.Context, text string) (*sql.Stmt, error) {
	reader, _, err := f.pools()
	if err != nil {
		return nil, err
	}
	f.mu.Lock()
	statements := f.statements
	statement := statements[text]
	f.mu.Unlock()
	if statement == nil {
		if statement, err = reader.PrepareContext(ctx, text); err == nil {
			f.mu.Lock()
			statements[text] = statement
			f.mu.Unlock()
		}
	}
	return statement, err
}

// forReading looks at a query with times anew for each call, since its columns may have changed.
func (f *sqliteFile) forReading(ctx context.Context, q *query, text string) (*sql.Stmt, error) {
	if _, known := f.timeless.Load(q); known {
		return f.prepared(ctx, text)
	}
	reader, _, err := f.pools()
	if err != nil {
		return nil, err
	}
	rewritten, err := withStoredTimes(ctx, reader, text)
	if err != nil {
		return nil, err
	}
	if rewritten == "" {
		f.timeless.Store(q, true)
	} else if statement, err := f.prepared(ctx, rewritten); err == nil { // a write cannot be wrapped, and is refused below
		return statement, nil
	}
	return f.prepared(ctx, text)
}

func (f *sqliteFile) ping(ctx context.Context) error {
	_, err := f.prepared(ctx, "SELECT name FROM sqlite_schema")
	return err
}

func (f *sqliteFile) prepare(ctx context.Context, q *query) error {
	text, _ := q.bind(nil, bindSQLite)
	_, err := f.prepared(ctx, "EXPLAIN "+text)
	return err
}

func (f *sqliteFile) run(ctx context.Context, q *query, args arguments) (*table, error) {
	text, bound := q.bind(args, bindSQLite)
	if q.writes {
		return f.write(ctx, q, text, bound)
	}
	statement, err := f.forReading(ctx, q, text)
	if err != nil {
		return nil, err
	}
	rows, err := statement.QueryContext(ctx, bound...)
	if e, ok := errors.AsType[*sqlite.Error](err); ok && e.Code() == sqlite3.SQLITE_READONLY {
		return nil, fmt.Errorf("%w: %w", errReadOnly, err)
	} else if err != nil {
		return nil, err
	}
	return readRows(q, rows, func() {})
}

func (f *sqliteFile) write(ctx context.Context, q *query, text string, bound []any) (*table, error) {
	_, writer, err := f.pools()
	if err != nil {
		return nil, err
	}
	conn, err := writer.Conn(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	return writeOn(ctx, conn, q, text, bound, "SELECT changes()")
}

func bindSQLite(s slot, value any, bound *[]any) string {
	if number, ok := value.(json.Number); ok && s.kind == "number" && strings.ContainsAny(number.String(), ".eE") {
		*bound = append(*bound, number.String())
		return "(? + 0.0)" // the float that the same digits would be as a literal
	}
	if *bound = append(*bound, driverValue(value)); s.in != "" {
		return " " + s.in + " (SELECT +value FROM json_each(?))"
	}
	return "?"
}
