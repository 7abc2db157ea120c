package db_test

import (
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/miniclaw/miniclaw/internal/db"
)

func TestAWriteWaitsWhileARestoreIsPrepared(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	path, backup := filepath.Join(dir, "store.db"), filepath.Join(dir, "backup.db")
	store, other := db.Open(path), db.Open(path)
	defer store.Close()
	defer other.Close()
	if _, err := other.Exec(ctx, `CREATE TABLE marks (name TEXT)`); err != nil {
		t.Fatal(err)
	}
	if err := store.Backup(ctx, backup); err != nil {
		t.Fatal(err)
	}

	written := make(chan error, 1)
	_, err := store.Restore(ctx, backup, func(restored, _ *db.DB) error {
		go func() {
			_, err := other.Exec(ctx, `INSERT INTO marks VALUES ('meanwhile')`)
			written <- err
		}()
		time.Sleep(100 * time.Millisecond) // room for that write, if nothing holds it back
		_, err := restored.Exec(ctx, `INSERT INTO marks VALUES ('prepared')`)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	if err := <-written; err != nil {
		t.Fatal(err)
	}

	marks, err := db.Select(ctx, store, db.ScanValue[string], `SELECT name FROM marks ORDER BY name`)
	if err != nil || !slices.Equal(marks, []string{"meanwhile", "prepared"}) {
		t.Errorf("the store has %q, %v", marks, err)
	}
}
