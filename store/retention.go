package store

import (
	"context"
	"time"

	"github.com/miniclaw/miniclaw/internal/db"
)

const (
	maxReads        = 100_000 // in the log, so that no flood of them fills the disk
	pruneEvery      = time.Minute
	changesPerPrune = 100
)

// Prune deletes what is older than 90 days. A store that is in use does so by
// itself; this is for a process that only waits.
func (s *Store) Prune(ctx context.Context) error { return s.db.Update(ctx, prune) }

func prune(tx *db.Tx) error {
	if err := tx.Lock("prune"); err != nil {
		return err
	}
	for _, query := range []string{
		`DELETE FROM audit WHERE at < $1`,
		`DELETE FROM journal WHERE at < $1`,
		`DELETE FROM keyed_results WHERE at > 0 AND at < $1`,
		`DELETE FROM conversations WHERE saved < $1`,
	} {
		if _, err := tx.Exec(query, db.RetentionStart()); err != nil {
			return err
		}
	}

	var reads int64
	if _, err := tx.Get(`SELECT COALESCE(SUM(count), 0) FROM audit WHERE batched`).Into(&reads); err != nil {
		return err
	}
	if reads <= maxReads {
		return nil
	}
	_, err := tx.Exec(`
		DELETE FROM audit WHERE batched AND at < (
			SELECT MAX(at) FROM (SELECT at, SUM(count) OVER (ORDER BY at DESC) AS newer FROM audit WHERE batched) AS reads
			WHERE newer >= $1)`, maxReads)
	return err
}
