package db

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/miniclaw/miniclaw/internal/lib/pgwatch"
)

const postgresConnections = 16

func postgresConfig(source string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(source)
	if err != nil {
		return nil, err
	}
	config.ConnConfig.ConnectTimeout = cmp.Or(config.ConnConfig.ConnectTimeout, 5*time.Second)
	return config, nil
}

// newPostgresPool is called with d.opening held.
func (d *DB) newPostgresPool() (*sql.DB, error) {
	config, err := postgresConfig(d.source)
	if err != nil {
		return nil, err
	}
	d.watcher = pgwatch.Watch(&config.ConnConfig.Config)
	pool := stdlib.OpenDB(*config.ConnConfig)
	pool.SetMaxOpenConns(postgresConnections)
	pool.SetMaxIdleConns(postgresConnections)
	pool.SetConnMaxIdleTime(5 * time.Minute)
	return pool, nil
}

// watchedConfig returns a config for connections outside the pool, which fail over with it.
func (d *DB) watchedConfig(ctx context.Context) (*pgxpool.Config, error) {
	if _, err := d.connect(ctx); err != nil {
		return nil, err
	}
	config, err := postgresConfig(d.source)
	if err != nil {
		return nil, d.describe(err)
	}
	if err := d.opening.acquire(ctx); err != nil {
		return nil, d.describe(err)
	}
	defer d.opening.release()
	if d.watcher != nil { // else the database has just been closed
		config.ConnConfig.DialFunc = d.watcher.Dial
	}
	return config, nil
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
	return network || errors.Is(err, driver.ErrBadConn) || errors.Is(err, pgconn.ErrConnClosed) ||
		errors.Is(err, io.ErrUnexpectedEOF)
}

// Lock makes PostgreSQL run the transactions that name the same key in turn,
// as SQLite runs all of its writers.
func (tx *Tx) Lock(key string) error {
	if !tx.Postgres() {
		return nil
	}
	_, err := tx.Exec(`SELECT pg_advisory_xact_lock(hashtextextended($1, 0))`, "miniclaw "+key)
	return err
}
