package store

import (
	"cmp"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

const postgresConnections = 16

func postgresConfig(source string) (*pgx.ConnConfig, error) {
	config, err := pgx.ParseConfig(source)
	if err == nil {
		config.ConnectTimeout = cmp.Or(config.ConnectTimeout, 5*time.Second)
	}
	return config, err
}

func openPostgres(source string) (*sql.DB, error) {
	config, err := postgresConfig(source)
	if err != nil {
		return nil, err
	}
	db := stdlib.OpenDB(*config)
	db.SetMaxOpenConns(postgresConnections)
	db.SetMaxIdleConns(postgresConnections)
	db.SetConnMaxIdleTime(5 * time.Minute)
	return db, nil
}

func isRefused(err error) bool {
	_, refused := errors.AsType[*pgconn.ConnectError](err)
	return refused
}

// isDisconnected reports whether a connection that once worked has died, as
// all idle ones do when the server restarts. A new one may work.
func isDisconnected(err error) bool {
	if isRefused(err) {
		return false
	}
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return strings.HasPrefix(e.Code, "57P0") // shut down by an operator or a crash
	}
	_, network := errors.AsType[*net.OpError](err)
	return network || errors.Is(err, driver.ErrBadConn) || errors.Is(err, pgconn.ErrConnClosed) || errors.Is(err, io.ErrUnexpectedEOF)
}

// lock makes PostgreSQL run the transactions that name the same key in turn,
// as SQLite runs all of its writers.
func (tx *Tx) lock(key string) error {
	if !tx.Postgres() {
		return nil
	}
	_, err := tx.Exec(`SELECT pg_advisory_xact_lock(hashtextextended($1, 0))`, "miniclaw "+key)
	return err
}
