package sqliteconn

import (
	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"
)

// A Column is one column of a result.
type Column struct {
	Name string
	Type string // as its table declares it; empty for an expression
}

// A Row is the row at which a statement stands.
type Row struct {
	tls       *libc.TLS
	statement uintptr
}

// Text is a text value. Like a blob, it is SQLite's memory.
type Text []byte

// Len returns the number of columns.
func (r Row) Len() int { return int(sqlite3.Xsqlite3_column_count(r.tls, r.statement)) }

// Value returns nil, an int64, a float64, [Text] or, for a blob, a []byte. The
// last two are not copied, and are valid only until [Reader.Row] returns.
func (r Row) Value(column int) any {
	i := int32(column)
	switch sqlite3.Xsqlite3_column_type(r.tls, r.statement, i) {
	case sqlite3.SQLITE_INTEGER:
		return sqlite3.Xsqlite3_column_int64(r.tls, r.statement, i)
	case sqlite3.SQLITE_FLOAT:
		return sqlite3.Xsqlite3_column_double(r.tls, r.statement, i)
	case sqlite3.SQLITE_TEXT:
		return Text(r.bytes(sqlite3.Xsqlite3_column_text(r.tls, r.statement, i), i))
	case sqlite3.SQLITE_BLOB:
		return r.bytes(sqlite3.Xsqlite3_column_blob(r.tls, r.statement, i), i)
	}
	return nil
}

func (r Row) bytes(start uintptr, column int32) []byte {
	if start == 0 {
		return []byte{}
	}
	return libc.GoBytes(start, int(sqlite3.Xsqlite3_column_bytes(r.tls, r.statement, column)))
}

func (r Row) columns() []Column {
	columns := make([]Column, r.Len())
	for i := range columns {
		columns[i] = Column{
			Name: libc.GoString(sqlite3.Xsqlite3_column_name(r.tls, r.statement, int32(i))),
			Type: libc.GoString(sqlite3.Xsqlite3_column_decltype(r.tls, r.statement, int32(i))),
		}
	}
	return columns
}
