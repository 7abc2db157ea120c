// Package sqliteconn runs statements on a user's SQLite file, through SQLite's
// own interface. Begin with [Open] and [Conn.Query].
//
// The database/sql driver cannot serve here. It stops watching a deadline after
// the first row, and it parses the text in date columns, which loses its zone.
package sqliteconn

import (
	"context"
	"errors"
	"fmt"
	"time"

	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"
)

const (
	// maxLockWait is how long a statement waits for another program's lock.
	maxLockWait = 5 * time.Second
	// interruptInterval is how often a cancelled statement is told to stop.
	interruptInterval = 10 * time.Millisecond

	pointerSize = 8 // or less
)

// ErrReadOnly matches the error for a write on a connection that may only read.
var ErrReadOnly = errors.New("the connection is read-only")

// A Conn is one connection. It is not safe for concurrent use.
type Conn struct {
	tls        *libc.TLS
	db         uintptr
	statements map[string]uintptr // prepared, by their text
}

// Open opens a database that exists. Unless writable is set, the connection can
// change no file.
func Open(path string, writable bool) (*Conn, error) {
	name, err := libc.CString(path)
	if err != nil {
		return nil, err
	}

	mode := int32(sqlite3.SQLITE_OPEN_READONLY)
	setup := "PRAGMA query_only = 1"
	if writable {
		mode, setup = sqlite3.SQLITE_OPEN_READWRITE, "PRAGMA foreign_keys = 1"
	}

	c := &Conn{tls: libc.NewTLS(), statements: map[string]uintptr{}}
	c.db, err = c.receive(func(db uintptr) int32 {
		return sqlite3.Xsqlite3_open_v2(c.tls, name, db, mode|sqlite3.SQLITE_OPEN_NOMUTEX, 0)
	})
	libc.Xfree(c.tls, name)
	if err == nil {
		_, err = c.Query(context.Background(), setup, nil, nil)
	}
	if err != nil {
		c.Close()
		return nil, err
	}

	if !writable { // ATTACH and VACUUM INTO create files even on a read-only connection
		sqlite3.Xsqlite3_limit(c.tls, c.db, sqlite3.SQLITE_LIMIT_ATTACHED, 0)
	}
	return c, nil
}

// Close closes the connection, which must not be used again.
func (c *Conn) Close() {
	for _, statement := range c.statements {
		sqlite3.Xsqlite3_finalize(c.tls, statement)
	}
	sqlite3.Xsqlite3_close_v2(c.tls, c.db)
	c.tls.Close()
}

// Check prepares a statement without running it.
func (c *Conn) Check(ctx context.Context, text string) error {
	defer c.watch(ctx)()

	statement, _, err := c.prepareFirst(text)
	sqlite3.Xsqlite3_finalize(c.tls, statement)
	return err
}

// A Reader receives the result of a statement that has columns.
type Reader interface {
	// Columns is called once, before any row.
	Columns([]Column)
	// Row returns false to stop the statement.
	Row(Row) bool
}

// Query runs one statement until it ends, reader stops it or ctx ends, and then
// releases its locks. Each of args is nil, an int64, a bool or a string. It
// returns how many rows the statement changed.
func (c *Conn) Query(ctx context.Context, text string, args []any, reader Reader) (changed int64, err error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	defer c.watch(ctx)()

	statement, ok := c.statements[text]
	if !ok {
		statement, _, err = c.prepareFirst(text)
		if err != nil {
			return 0, err
		}
		c.statements[text] = statement
	}
	defer sqlite3.Xsqlite3_clear_bindings(c.tls, statement)
	defer sqlite3.Xsqlite3_reset(c.tls, statement)

	for i, arg := range args {
		if err := c.bind(statement, int32(i+1), arg); err != nil {
			return 0, err
		}
	}

	before := sqlite3.Xsqlite3_total_changes64(c.tls, c.db)
	if err := c.read(Row{c.tls, statement}, reader); err != nil {
		return 0, err
	}
	if sqlite3.Xsqlite3_total_changes64(c.tls, c.db) == before {
		return 0, nil // the count below would be that of an earlier statement
	}
	return sqlite3.Xsqlite3_changes64(c.tls, c.db), nil
}

func (c *Conn) read(row Row, reader Reader) error {
	for first := true; ; first = false {
		code := sqlite3.Xsqlite3_step(c.tls, row.statement)
		if code != sqlite3.SQLITE_ROW && code != sqlite3.SQLITE_DONE {
			return c.errorOf(code)
		}

		// The first step prepares the statement again if its tables were altered.
		if first && row.Len() > 0 {
			reader.Columns(row.columns())
		}
		if code == sqlite3.SQLITE_DONE || !reader.Row(row) {
			return nil
		}
	}
}

// watch makes ctx end whatever the connection does, until stop is called.
func (c *Conn) watch(ctx context.Context) (stop func()) {
	lockWait := maxLockWait
	if deadline, ok := ctx.Deadline(); ok { // an interrupt does not end this wait
		lockWait = min(lockWait, time.Until(deadline)+interruptInterval)
	}
	sqlite3.Xsqlite3_busy_timeout(c.tls, c.db, int32(lockWait.Milliseconds()))

	finished, stopped := make(chan struct{}), make(chan struct{})
	cancel := context.AfterFunc(ctx, func() {
		defer close(stopped)
		c.interruptUntil(finished)
	})
	return func() {
		close(finished)
		if !cancel() {
			<-stopped
		}
	}
}

// interruptUntil repeats itself, since SQLite forgets an interrupt when a statement starts.
func (c *Conn) interruptUntil(finished <-chan struct{}) {
	tls := libc.NewTLS() // c.tls belongs to the running statement
	defer tls.Close()

	for {
		sqlite3.Xsqlite3_interrupt(tls, c.db)
		select {
		case <-finished:
			return
		case <-time.After(interruptInterval):
		}
	}
}

// prepareFirst prepares the first statement in text. It returns 0 if there are only comments.
func (c *Conn) prepareFirst(text string) (statement uintptr, rest string, err error) {
	sql, err := libc.CString(text)
	if err != nil {
		return 0, "", err
	}
	defer libc.Xfree(c.tls, sql)
	tail := c.tls.Alloc(pointerSize)
	defer c.tls.Free(pointerSize)

	statement, err = c.receive(func(statement uintptr) int32 {
		return sqlite3.Xsqlite3_prepare_v2(c.tls, c.db, sql, -1, statement, tail)
	})
	if err != nil {
		return 0, "", err
	}
	return statement, text[libc.AtomicLoadPUintptr(tail)-sql:], nil
}

func (c *Conn) bind(statement uintptr, index int32, value any) error {
	switch value := value.(type) {
	case nil:
		return c.errorOf(sqlite3.Xsqlite3_bind_null(c.tls, statement, index))
	case int64:
		return c.errorOf(sqlite3.Xsqlite3_bind_int64(c.tls, statement, index, value))
	case bool:
		return c.errorOf(sqlite3.Xsqlite3_bind_int(c.tls, statement, index, libc.Bool32(value)))
	case string:
		text, err := libc.CString(value)
		if err != nil {
			return err
		}
		defer libc.Xfree(c.tls, text)

		const copyIt = sqlite3.SQLITE_TRANSIENT
		return c.errorOf(sqlite3.Xsqlite3_bind_text(c.tls, statement, index, text, int32(len(value)), copyIt))
	}
	return fmt.Errorf("a %T cannot be bound", value)
}

// receive calls a function of SQLite that hands back a pointer through its argument.
func (c *Conn) receive(call func(out uintptr) int32) (uintptr, error) {
	out := c.tls.Alloc(pointerSize)
	defer c.tls.Free(pointerSize)

	code := call(out)
	return libc.AtomicLoadPUintptr(out), c.errorOf(code)
}

// errorOf returns the error for the result code of the last call, or nil.
func (c *Conn) errorOf(code int32) error {
	if code == sqlite3.SQLITE_OK {
		return nil
	}

	message := libc.GoString(sqlite3.Xsqlite3_errstr(c.tls, code))
	if c.db != 0 {
		message = libc.GoString(sqlite3.Xsqlite3_errmsg(c.tls, c.db))
	}
	return sqliteError{code, message}
}

type sqliteError struct {
	code    int32
	message string
}

func (e sqliteError) Error() string { return e.message }

func (e sqliteError) Is(target error) bool {
	return target == ErrReadOnly && e.code == sqlite3.SQLITE_READONLY
}
