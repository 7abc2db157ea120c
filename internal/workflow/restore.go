package workflow

import (
	"context"
	"errors"
	"time"

	"github.com/miniclaw/miniclaw/internal/db"
)

// CreateTables makes the tables of runs' checkpoints, or brings them up to date.
func CreateTables(ctx context.Context, database *db.DB) error {
	h, err := openHistory(ctx, ctx, database)
	if err != nil {
		return err
	}
	return errors.Join(h.addIndex(ctx), h.close())
}

// HoldRestored keeps a restored backup from doing again what has been done since it
// was made. A run that may have gone on fails, for a person to retry or cancel.
// Present is the store that the backup replaces, or nil.
func HoldRestored(restored, present *db.Tx) error {
	if _, err := restored.Exec(`UPDATE schedules SET since = $1`, time.Now().UnixMicro()); err != nil {
		return err
	}
	open, err := db.All(db.Query(restored, scanRun, listedRuns+`WHERE status IN ('running', 'waiting')`))
	if err != nil {
		return err
	}
	for _, run := range open {
		hasMoved, err := mayHaveMoved(run, present)
		if err != nil {
			return err
		}
		if !hasMoved {
			continue
		}
		if err := dropQuestion(restored, run); err != nil {
			return err
		}
		run.Status, run.process, run.announce = Failed, "", false
		run.Pause = &Pause{Kind: failure, Text: "it was restored from a backup, and its later steps may have happened since"}
		if err := saveRun(restored, run); err != nil {
			return err
		}
	}
	return nil
}

func mayHaveMoved(run Run, present *db.Tx) (bool, error) {
	if run.Status == Running || run.isDue() {
		return true, nil
	}
	if present == nil {
		return false, nil
	}
	latest, err := findRun(present, "", run.ID)
	if errors.Is(err, ErrNoRun) {
		return false, nil
	}
	return latest.Status != Waiting || latest.Pause.Key != run.Pause.Key, err
}
