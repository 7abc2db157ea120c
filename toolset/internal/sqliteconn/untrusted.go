package sqliteconn

import (
	"context"
	"errors"
	"strings"
	"sync"
	"unsafe"

	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"
)

// maxValueBytes bounds one string or blob of an untrusted statement.
const maxValueBytes = 64 << 20

// An Action is one thing that a statement is about to do.
type Action struct {
	Code   int32  // such as SQLITE_READ
	First  string // for a read, the table
	Second string // for a read, the column; empty if none of its values is used
	Within string // the innermost view, or "" for the statement's own text
}

// An Authorizer returns nil for an action that it allows.
type Authorizer func(Action) error

// QueryUntrusted is [Conn.Query] for text from outside, which must be one statement
// with no parameters. SQLite puts each of its actions to authorize, and the first
// refusal is returned. With a nil reader the statement is only prepared.
func (c *Conn) QueryUntrusted(ctx context.Context, text string, authorize Authorizer, reader Reader) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	defer c.watch(ctx)()
	c.distrust()

	var refusal error
	defer c.setAuthorizer(func(action Action) error {
		err := authorize(action)
		if refusal == nil {
			refusal = err
		}
		return err
	})()

	statement, err := c.prepareOne(text)
	defer sqlite3.Xsqlite3_finalize(c.tls, statement)
	if err == nil && reader != nil {
		err = c.read(Row{c.tls, statement}, reader)
	}
	if err != nil && refusal != nil {
		return refusal
	}
	return err
}

// distrust bounds values, and makes a misspelt "name" an error, where it would be read as text.
func (c *Conn) distrust() {
	sqlite3.Xsqlite3_limit(c.tls, c.db, sqlite3.SQLITE_LIMIT_LENGTH, maxValueBytes)

	args := c.tls.Alloc(2 * pointerSize)
	defer c.tls.Free(2 * pointerSize)
	sqlite3.Xsqlite3_db_config(c.tls, c.db, sqlite3.SQLITE_DBCONFIG_DQS_DML, libc.VaList(args, int32(0), uintptr(0)))
}

// prepareOne returns a statement to finalize, even with an error.
func (c *Conn) prepareOne(text string) (statement uintptr, err error) {
	if strings.ContainsRune(text, 0) {
		return 0, errors.New("the statement holds a NUL character")
	}
	statement, rest, err := c.prepareFirst(text)
	switch {
	case err != nil:
		return statement, err
	case statement == 0:
		return 0, errors.New("give a statement")
	case sqlite3.Xsqlite3_bind_parameter_count(c.tls, statement) > 0:
		return statement, errors.New("write the values into the statement; it has no parameters")
	}

	second, _, err := c.prepareFirst(rest)
	sqlite3.Xsqlite3_finalize(c.tls, second)
	if second != 0 || err != nil {
		return statement, errors.New("give one statement; nothing may follow the ;")
	}
	return statement, nil
}

// authorizers holds the Authorizer of each running statement by its database
// handle, since SQLite can pass a callback only a number.
var authorizers sync.Map

func (c *Conn) setAuthorizer(authorize Authorizer) (remove func()) {
	callback := callAuthorizer
	address := *(*uintptr)(unsafe.Pointer(&callback)) // how the translated library takes a C function

	authorizers.Store(c.db, authorize)
	sqlite3.Xsqlite3_set_authorizer(c.tls, c.db, address, c.db)
	return func() {
		sqlite3.Xsqlite3_set_authorizer(c.tls, c.db, 0, 0)
		authorizers.Delete(c.db)
	}
}

func callAuthorizer(_ *libc.TLS, db uintptr, code int32, first, second, _, within uintptr) int32 {
	authorize, _ := authorizers.Load(db)
	action := Action{code, libc.GoString(first), libc.GoString(second), libc.GoString(within)}
	if authorize.(Authorizer)(action) != nil {
		return sqlite3.SQLITE_DENY
	}
	return sqlite3.SQLITE_OK
}
