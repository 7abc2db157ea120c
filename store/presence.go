package store

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/jackc/pgx/v5"
)

// A process shows that it lives by holding something that the system takes
// away when it dies: a file lock beside SQLite, a connection to PostgreSQL. A
// heartbeat could not tell a dead process from a paused one.

const applicationPrefix = "miniclaw "

// Appear makes this process one of [Store.Present], under a short name fit for
// a file, until leave is called or the process ends.
func (s *Store) Appear(ctx context.Context, name string) (leave func(), err error) {
	if s.postgres {
		return s.holdConnection(ctx, name)
	}
	if err := os.MkdirAll(s.presenceDir(), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(s.presenceDir(), name))
	return func() {
		_ = lock.Unlock() // the process is leaving, and the lock goes with it anyway
		_ = os.Remove(lock.Path())
	}, lock.Lock()
}

func (s *Store) presenceDir() string { return s.source + "-processes" }

func (s *Store) holdConnection(ctx context.Context, name string) (leave func(), err error) {
	config, err := postgresConfig(s.source)
	if err != nil {
		return nil, err
	}
	config.RuntimeParams["application_name"] = applicationPrefix + name
	connect := func(ctx context.Context) (*pgx.Conn, error) {
		conn, err := pgx.ConnectConfig(ctx, config)
		if err == nil { // so that a machine that vanishes is missed within a minute
			_, err = conn.Exec(ctx, `SET tcp_keepalives_idle = 20; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3`)
		}
		return conn, err
	}
	conn, err := connect(ctx)
	if err != nil {
		return nil, s.describe(err)
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	left := make(chan struct{})
	go func() {
		defer close(left)
		for {
			if conn != nil {
				_, _ = conn.WaitForNotification(ctx) // none is sent, so this waits for the connection's end
				_ = conn.Close(ctx)
			}
			select {
			case <-ctx.Done():
				return
			case <-time.After(250 * time.Millisecond):
				conn, _ = connect(ctx)
			}
		}
	}()
	return func() { cancel(); <-left }, nil
}

// Present returns the names of the processes that are alive on this store.
// After PostgreSQL restarts, a live one is missing for a moment.
func (s *Store) Present(ctx context.Context) (names []string, err error) {
	if s.postgres || s.broken != nil {
		return Read(ctx, s, func(tx *Tx) ([]string, error) {
			return All(Query(tx, func(row Row) (name string, err error) { return name, row.Scan(&name) }, `
				SELECT substr(application_name, length($1::TEXT) + 1) FROM pg_stat_activity
				WHERE datname = current_database() AND starts_with(application_name, $1)`, applicationPrefix))
		})
	}
	files, err := os.ReadDir(s.presenceDir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, file := range files {
		lock := flock.New(filepath.Join(s.presenceDir(), file.Name()), flock.SetFlag(os.O_RDONLY))
		switch free, err := lock.TryRLock(); {
		case free:
			_ = lock.Unlock() // closing the file does it too
			// A new file may be one whose process is about to lock it.
			if info, err := file.Info(); err == nil && time.Since(info.ModTime()) > time.Minute {
				_ = os.Remove(lock.Path())
			}
		case !errors.Is(err, fs.ErrNotExist):
			names = append(names, file.Name())
		}
	}
	return names, err
}

// Beside gives an engine that keeps tables of its own the same database, made
// and migrated: a PostgreSQL URL, or else a SQLite handle for it to close.
func (s *Store) Beside(ctx context.Context) (postgresURL string, sqlite *sql.DB, err error) {
	if err := s.transact(ctx, "", false, func(*Tx) error { return nil }); err != nil || s.postgres {
		return s.source, nil, err
	}
	// NORMAL may lose the last commits to a power cut, but none that came before
	// one of the store's own, whose sync covers the whole log.
	sqlite, err = connectSQLite(s.source, "_synchronous=NORMAL&_busy_timeout=5000&_foreign_keys=1")
	return "", sqlite, err
}
