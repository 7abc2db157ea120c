package db

import (
	"context"
	"database/sql"

	"github.com/jackc/pgx/v5/pgxpool"
)

// EnginePools gives the workflow engine, which keeps tables of its own, the same
// database, made and migrated. One of the two pools is nil, and the caller closes the other.
func (d *DB) EnginePools(ctx context.Context) (*pgxpool.Pool, *sql.DB, error) {
	if err := d.View(ctx, func(*Tx) error { return nil }); err != nil {
		return nil, nil, err
	}
	if !d.Postgres() {
		// NORMAL may lose the last commits to a power cut, but none that came before
		// one of the store's own, whose sync covers the whole log.
		pool, err := d.file.newPool("_synchronous=NORMAL&_busy_timeout=5000&_foreign_keys=1")
		return nil, pool, err
	}
	config, err := d.watchedConfig(ctx)
	if err != nil {
		return nil, nil, err
	}
	config.MaxConns = postgresConnections
	pool, err := pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
	return pool, nil, err
}
