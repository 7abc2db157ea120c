package host

import (
	"context"

	"github.com/miniclaw/miniclaw/internal/access"
	"github.com/miniclaw/miniclaw/internal/db"
	"github.com/miniclaw/miniclaw/internal/workflow"
	"github.com/miniclaw/miniclaw/store"
)

// Restore puts a backup in the store's place, and returns where it has kept the store
// as it was. It brings back data, and nothing that would let someone in again, or let
// something happen twice.
func (r *Runtime) Restore(ctx context.Context, path string) (kept string, err error) {
	return r.Store.DB().Restore(ctx, path, func(restored, present *db.DB) error {
		err := restored.Update(ctx, func(tx *db.Tx) error {
			if present == nil {
				return reconcile(tx, nil, path)
			}
			return present.View(ctx, func(presentTx *db.Tx) error { return reconcile(tx, presentTx, path) })
		})
		if err != nil {
			return err
		}
		return workflow.CreateTables(ctx, restored) // a server that is running has done so only once
	})
}

// reconcile makes the backup at path safe to use. Present is nil if there is no store that can be read.
func reconcile(restored, present *db.Tx, path string) error {
	if err := store.ForgetApprovals(restored); err != nil {
		return err
	}
	if err := access.KeepRevoked(restored, present); err != nil {
		return err
	}
	if err := workflow.HoldRestored(restored, present); err != nil {
		return err
	}
	return store.LogRestore(restored, present, path)
}
