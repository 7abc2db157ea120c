package db

import (
	"context"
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

// RegisterProcess makes this process one of [DB.LiveProcesses], under a short
// name fit for a file, until unregister is called or the process ends.
func (d *DB) RegisterProcess(ctx context.Context, name string) (unregister func(), err error) {
	switch {
	case d.broken != nil:
		return nil, d.broken
	case d.Postgres():
		return d.holdConnection(ctx, name)
	}
	if err := os.MkdirAll(d.processDir(), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(d.processDir(), name))
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	return func() {
		_ = lock.Unlock() // the process is leaving, and the lock goes with it anyway
		_ = os.Remove(lock.Path())
	}, nil
}

func (d *DB) processDir() string { return d.file.path + "-processes" }

func (d *DB) holdConnection(ctx context.Context, name string) (release func(), err error) {
	config, err := d.watchedConfig(ctx)
	if err != nil {
		return nil, err
	}
	config.ConnConfig.RuntimeParams["application_name"] = applicationPrefix + name
	conn, err := connectWithKeepAlive(ctx, config.ConnConfig)
	if err != nil {
		return nil, d.describe(err)
	}

	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	released := make(chan struct{})
	go func() {
		defer close(released)
		keepConnected(ctx, conn, config.ConnConfig)
	}()
	return func() {
		cancel()
		<-released
	}, nil
}

// connectWithKeepAlive lets the server miss a machine that vanishes within a minute.
func connectWithKeepAlive(ctx context.Context, config *pgx.ConnConfig) (*pgx.Conn, error) {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	_, err = conn.Exec(ctx, `SET tcp_keepalives_idle = 20; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3`)
	if err != nil {
		return nil, errors.Join(err, conn.Close(ctx))
	}
	return conn, nil
}

// keepConnected holds conn, and replaces it whenever it ends, until ctx is done.
func keepConnected(ctx context.Context, conn *pgx.Conn, config *pgx.ConnConfig) {
	for {
		if conn != nil {
			_, _ = conn.WaitForNotification(ctx) // none is sent, so this waits for the connection's end
			_ = conn.Close(ctx)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(250 * time.Millisecond):
			conn, _ = connectWithKeepAlive(ctx, config) // nil until the server is back
		}
	}
}

// LiveProcesses returns the names of the registered processes that are alive.
// After PostgreSQL restarts, a live one is missing for a moment.
func (d *DB) LiveProcesses(ctx context.Context) ([]string, error) {
	if d.Postgres() || d.broken != nil {
		return Select(ctx, d, ScanValue[string], `
			SELECT substr(application_name, length($1::TEXT) + 1) FROM pg_stat_activity
			WHERE datname = current_database() AND starts_with(application_name, $1)`, applicationPrefix)
	}
	files, err := os.ReadDir(d.processDir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var names []string
	for _, file := range files {
		if isLocked(filepath.Join(d.processDir(), file.Name())) {
			names = append(names, file.Name())
		}
	}
	return names, err
}

// isLocked also removes the file of a process that has died.
func isLocked(path string) bool {
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	if !free {
		return !errors.Is(err, fs.ErrNotExist)
	}
	_ = lock.Unlock() // closing the file does it too
	// A new file may be one whose process is about to lock it.
	if info, err := os.Stat(path); err == nil && time.Since(info.ModTime()) > time.Minute {
		_ = os.Remove(path)
	}
	return false
}
