package sqldb

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/miniclaw/miniclaw/toolset/internal/sqliteconn"
)

// A SQLitePool lends connections to one file.
type SQLitePool struct {
	path     string
	writable bool
	inUse    chan struct{} // holds a token for each connection that is lent

	mu   sync.Mutex
	idle []pooledConn
}

type pooledConn struct {
	*sqliteconn.Conn
	file fs.FileInfo // the one that it opened
}

// NewSQLitePool returns a pool of connections that only read, or else of one that may write.
func NewSQLitePool(path string, writable bool) *SQLitePool {
	size := maxConnections
	if writable {
		size = 1
	}
	return &SQLitePool{path: path, writable: writable, inUse: make(chan struct{}, size)}
}

// Use calls do with a connection.
func (p *SQLitePool) Use(ctx context.Context, do func(*sqliteconn.Conn) error) error {
	select {
	case p.inUse <- struct{}{}:
		defer func() { <-p.inUse }()
	case <-ctx.Done():
		return ctx.Err()
	}

	conn, err := p.take()
	if err != nil {
		return err
	}
	defer p.putBack(conn)
	return do(conn.Conn)
}

// take opens the file anew if another has taken its place, as an export does.
func (p *SQLitePool) take() (pooledConn, error) {
	file, err := os.Stat(p.path)
	if errors.Is(err, fs.ErrNotExist) {
		return pooledConn{}, fmt.Errorf("%s does not exist; create it, or correct the path in sources", p.path)
	}
	if err != nil {
		return pooledConn{}, err
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.idle) > 0 {
		last := len(p.idle) - 1
		conn := p.idle[last]
		p.idle = p.idle[:last]
		if os.SameFile(file, conn.file) {
			return conn, nil
		}
		conn.Close()
	}

	conn, err := sqliteconn.Open(p.path, p.writable)
	return pooledConn{conn, file}, err
}

func (p *SQLitePool) putBack(conn pooledConn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, conn)
}

// Close closes the connections that are not in use.
func (p *SQLitePool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()

	for _, conn := range p.idle {
		conn.Close()
	}
	p.idle = nil
}

// ReadSQLite runs a statement into t. A read stops when t is full, and a write runs to its end.
func (t *Table) ReadSQLite(ctx context.Context, conn *sqliteconn.Conn, text string, args []any, writes bool) error {
	affected, err := conn.Query(ctx, text, args, &sqliteReader{table: t, readsAll: writes})
	t.affected = affected
	return err
}

// SQLiteReader returns a reader that puts a query's rows in t, until it is full.
func (t *Table) SQLiteReader() sqliteconn.Reader { return &sqliteReader{table: t} }

// A sqliteReader puts a statement's rows in a table.
type sqliteReader struct {
	table    *Table
	readsAll bool // even past the table's room, since a write commits after its last row
	types    []sqliteType
}

func (r *sqliteReader) Columns(columns []sqliteconn.Column) {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
		r.types = append(r.types, parseSQLiteType(column.Type))
	}
	r.table.startSet(names)
}

func (r *sqliteReader) Row(row sqliteconn.Row) bool {
	fits := r.table.add(func(i int) cell { return r.types[i].cell(row.Value(i)) })
	return fits || r.readsAll
}

// A sqliteType is a column's declared type. To SQLite it is a mere name: a
// DECIMAL(10,2) holds floats, and a DATETIME holds text.
type sqliteType struct {
	name      string // in capitals, without its size
	isDecimal bool
	scale     int
}

func parseSQLiteType(declared string) sqliteType {
	const maxScale = 100

	name, size, _ := strings.Cut(strings.ToUpper(declared), "(")
	name = strings.TrimSpace(name)
	_, digits, _ := strings.Cut(size, ",")
	scale, _ := strconv.Atoi(strings.Trim(digits, " )")) // 0 if there is none

	return sqliteType{
		name:      name,
		isDecimal: name == "DECIMAL" || name == "NUMERIC" && size != "",
		scale:     min(scale, maxScale),
	}
}

func (t sqliteType) cell(value any) cell {
	switch v := value.(type) {
	case int64:
		if t.isDecimal {
			return t.decimal(strconv.FormatInt(v, 10))
		}
		if strings.HasPrefix(t.name, "BOOL") && (v == 0 || v == 1) {
			return boolCell(v == 1)
		}
		return cell{kind: integerCell, text: strconv.AppendInt(nil, v, 10)}
	case float64:
		if t.isDecimal {
			return t.decimal(strconv.FormatFloat(v, 'f', -1, 64))
		}
		return floatCell(v)
	case sqliteconn.Text:
		return t.text(v)
	case []byte:
		if t.name == "JSON" {
			return cell{kind: jsonCell, text: v}
		}
		return cell{kind: binaryCell, text: v}
	}
	return cell{kind: nullCell}
}

// decimal pads a number with zeros to the column's scale.
func (t sqliteType) decimal(number string) cell {
	whole, fraction, _ := strings.Cut(number, ".")
	if missing := t.scale - len(fraction); missing > 0 {
		number = whole + "." + fraction + strings.Repeat("0", missing)
	}
	return cell{kind: decimalCell, text: []byte(number)}
}

func (t sqliteType) text(text []byte) cell {
	switch t.name {
	case "JSON":
		return cell{kind: jsonCell, text: text}
	case "DATETIME", "TIMESTAMP":
		text = isoTime(text)
	case "DATE": // which many programs store with a time of midnight
		text = isoTime(text)
		day, clock, _ := bytes.Cut(text, []byte("T"))
		isMidnight := len(clock) > 0 && len(bytes.Trim(clock, "0:.Z")) == 0
		if isMidnight {
			text = day
		}
	}
	return cell{kind: textCell, text: text}
}
