package store

import (
	"database/sql"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// FULL syncs each commit, so that an acknowledged change survives a power cut.
func openSQLite(path string) (*sql.DB, error) { return connectSQLite(path, "_synchronous=FULL") }

func connectSQLite(path, options string) (*sql.DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := createPrivate(path); err != nil {
		return nil, err
	}
	source := url.URL{
		Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: "_txlock=immediate&_journal_mode=WAL&_pragma=journal_size_limit(16777216)&" + options,
	}
	db, err := sql.Open("sqlite", source.String())
	if err != nil {
		return nil, err
	}
	const connections = 4
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	return db, nil
}

// createPrivate makes the file before SQLite would make it readable by all;
// SQLite gives its side files the same mode. An existing file is not opened,
// since closing it would drop this process's locks on it.
func createPrivate(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return file.Close()
}

func isBusy(err error) bool     { return hasCode(err, sqlite3.SQLITE_BUSY) }
func isReadOnly(err error) bool { return hasCode(err, sqlite3.SQLITE_READONLY) }

func hasCode(err error, code int) bool {
	const primaryCode = 0xff
	e, ok := errors.AsType[*sqlite.Error](err)
	return ok && e.Code()&primaryCode == code
}
