package store

import (
	"context"
	"math"
	"strconv"
	"time"

	"github.com/miniclaw/miniclaw/internal/db"
)

const (
	maxReads        = 100_000 // in the log, so that no flood of them fills the disk
	pruneEvery      = time.Minute
	changesPerPrune = 100
	maxRowsPerPrune = 5000 // so that a call that prunes is not held up for long

	// retentionSetting holds the log's retention in seconds.
	retentionSetting = "log retention"
)

// KeepLogFor sets how long the log is kept. The database
// remembers it, so that a process with another config does not prune by its own default.
func (s *Store) KeepLogFor(retention time.Duration) { s.retention.Store(int64(retention.Seconds())) }

// Prune deletes what is past its time. A store that is in use does so by itself;
// this is for a process that only waits.
func (s *Store) Prune(ctx context.Context) error {
	for {
		var pruned int64
		err := s.db.Update(ctx, func(tx *db.Tx) (err error) {
			pruned, err = s.pruneLog(tx)
			return err
		})
		if err != nil {
			return err
		}
		if pruned < maxRowsPerPrune {
			return s.db.Update(ctx, s.prune)
		}
	}
}

func (s *Store) prune(tx *db.Tx) error {
	if _, err := s.pruneLog(tx); err != nil {
		return err
	}
	for _, query := range []string{
		`DELETE FROM journal WHERE at < $1`,
		`DELETE FROM keyed_results WHERE at > 0 AND at < $1`,
		`DELETE FROM conversations WHERE saved < $1`,
		`DELETE FROM limit_uses WHERE at < $1`,
		`DELETE FROM notices WHERE created < $1`,
	} {
		if _, err := tx.Exec(query, db.RetentionStart()); err != nil {
			return err
		}
	}
	return pruneReads(tx)
}

// pruneLog deletes some of the rows that are past the retention, and returns how many.
func (s *Store) pruneLog(tx *db.Tx) (int64, error) {
	if err := tx.Lock("prune"); err != nil {
		return 0, err
	}
	start, err := s.logStart(tx)
	if err != nil {
		return 0, err
	}
	pruned, err := tx.Exec(`DELETE FROM audit WHERE id IN (SELECT id FROM audit WHERE at < $1 ORDER BY at LIMIT $2)`,
		start, maxRowsPerPrune)
	if err != nil || pruned == 0 {
		return 0, err
	}

	oldest := int64(math.MaxInt64)
	if _, err := tx.Get(`SELECT id FROM audit ORDER BY id LIMIT 1`).Into(&oldest); err != nil {
		return 0, err
	}
	_, err = tx.Exec(`DELETE FROM audit_grams WHERE rowid < $1`, oldest/rowsPerBlock)
	return pruned, err
}

// logStart returns the oldest moment that the log keeps, as the tables hold times.
func (s *Store) logStart(tx *db.Tx) (int64, error) {
	if seconds := s.retention.Load(); seconds != 0 {
		if err := tx.SetSetting(retentionSetting, strconv.FormatInt(seconds, 10)); err != nil {
			return 0, err
		}
	}
	setting, err := tx.Setting(retentionSetting)
	if err != nil || setting == "" {
		return db.RetentionStart(), err
	}
	seconds, err := strconv.ParseInt(setting, 10, 64)
	return time.Now().Add(-time.Duration(seconds) * time.Second).UnixMicro(), err
}

func pruneReads(tx *db.Tx) error {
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
