package db

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path/filepath"
	"strings"
	"syscall"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

const sqliteConnections = 4

func sqliteURL(path, options string) string {
	source := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: options}
	return source.String()
}

// newPool returns connections that are only ever to the file that is now at the store's path.
func (f *sqliteFile) newPool(options string) (*sql.DB, error) {
	// secure_delete keeps what has passed its retention out of the file's free pages.
	// Each connection's cache is 512 KiB, since the system caches the file for all of them.
	const always = "_txlock=immediate&_journal_mode=WAL&_pragma=journal_size_limit(16777216)&" +
		"_pragma=secure_delete(1)&_pragma=cache_size(-512)&"
	inner, err := sqlite.NewConnector(sqliteURL(f.path, always+options))
	if err != nil {
		return nil, err
	}
	pool := sql.OpenDB(fileConnector{inner, f})
	pool.SetMaxOpenConns(sqliteConnections)
	pool.SetMaxIdleConns(sqliteConnections)
	return pool, nil
}

type fileConnector struct {
	driver.Connector
	file *sqliteFile
}

// driverConn is what database/sql uses of the SQLite driver's connections.
type driverConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.SessionResetter
	driver.Validator
}

func (c fileConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.open(ctx)
	if err != nil {
		return nil, err
	}
	return &pooledConn{fileConn: conn, connector: c}, nil
}

func (c fileConnector) open(ctx context.Context) (*fileConn, error) {
	return c.file.claim(ctx, func() (driverConn, error) {
		opened, err := c.Connector.Connect(ctx)
		if err != nil {
			return nil, err
		}
		conn := opened.(driverConn)
		// The first read makes the side files.
		if _, err := conn.ExecContext(ctx, `SELECT count(*) FROM sqlite_schema`, nil); err != nil {
			return nil, errors.Join(err, conn.Close())
		}
		return conn, nil
	})
}

// A pooledConn reconnects when the file has changed, as it does with each checkpoint
// of another process. The pool would replace it too, but gives up after three.
type pooledConn struct {
	*fileConn // nil if it could not reconnect
	connector fileConnector
}

// ResetSession runs before each use of a pooled connection.
func (c *pooledConn) ResetSession(ctx context.Context) error {
	if c.file.isCurrent(c.version) && !c.side.areGone() {
		return c.fileConn.ResetSession(ctx)
	}
	_ = c.fileConn.Close() // it is of no more use either way

	var err error
	c.fileConn, err = c.connector.open(ctx)
	if err != nil {
		// The pool tries two more connections. The cause stays, so that a caller waits out a busy file.
		return fmt.Errorf("%w: %w", driver.ErrBadConn, err)
	}
	return nil
}

func (c *pooledConn) Close() error {
	if c.fileConn == nil {
		return nil
	}
	return c.fileConn.Close()
}

// A fileConn is a connection to one version of the store's file.
type fileConn struct {
	driverConn
	file    *sqliteFile
	version *fileVersion
	side    sideFiles
}

// Close completes a file that has been moved away, which SQLite would leave
// without the changes that are still in its log.
func (c *fileConn) Close() error {
	c.file.release(c) // first, since the last connection deletes the side files
	if c.file.hasMoved(c.version) {
		_, _ = c.ExecContext(context.Background(), emptyWAL, nil) // if it is busy, another connection does it
	}
	return c.driverConn.Close()
}

func (c *fileConn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	tx, err := c.driverConn.BeginTx(ctx, options)
	if err != nil || options.ReadOnly {
		return tx, err
	}
	return fileTx{tx, c}, nil
}

type fileTx struct {
	driver.Tx
	conn *fileConn
}

// Commit acknowledges nothing that went into a file that is no longer the store.
func (t fileTx) Commit() error {
	if err := t.Tx.Commit(); err != nil {
		return err
	}
	if t.conn.file.hasMoved(t.conn.version) {
		return errors.New("the file was moved or replaced during this change, which went into the old file")
	}
	if t.conn.side.areGone() {
		return fmt.Errorf("this change may be lost: %w", errSideFileGone)
	}
	return nil
}

// sqliteCode returns the primary result code of a SQLite error, and 0 for any other.
func sqliteCode(err error) int {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return e.Code() & 0xff
	}
	return 0
}

func isBusy(err error) bool { return sqliteCode(err) == sqlite3.SQLITE_BUSY }

func isCorrupt(err error) bool {
	return sqliteCode(err) == sqlite3.SQLITE_CORRUPT || sqliteCode(err) == sqlite3.SQLITE_NOTADB
}

// isUnwritable reports whether err comes of a disk that takes no writing.
func isUnwritable(err error) bool {
	switch sqliteCode(err) {
	case sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN:
		return true
	}
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) || errors.Is(err, syscall.ENOSPC)
}

// sqliteCure says what a code of SQLite's means to a user, or returns "".
func sqliteCure(err error) string {
	switch sqliteCode(err) {
	case sqlite3.SQLITE_FULL:
		return "the disk is full; free some space"
	case sqlite3.SQLITE_IOERR:
		return "the disk is full or failing; free some space, or check it"
	case sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN:
		return "it, its -wal and -shm files and its folder must be writable, on a disk that has room"
	case sqlite3.SQLITE_CORRUPT:
		return "the file is damaged; put a backup in its place with `miniclaw restore FILE`"
	}
	return ""
}
