package store

import (
	"context"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/db"
)

// Approvals returns a place for a registry's questions where any process can answer them.
func (s *Store) Approvals() miniclaw.Approvals { return approvals{s.db} }

type approvals struct{ db *db.DB }

const approvalColumns = `id, fingerprint, owner, via, tool, args, expires, answered, granted, reason`

func scanApproval(row db.Row) (a miniclaw.Approval, err error) {
	var expires int64
	err = row.Scan(&a.ID, &a.Fingerprint, &a.Owner, &a.Via, &a.Tool, &a.Args, &expires, &a.Answered, &a.Granted, &a.Reason)
	a.Expires = time.UnixMicro(expires)
	return a, err
}

func (a approvals) Claim(ctx context.Context, fresh miniclaw.Approval) (miniclaw.Approval, error) {
	ctx, cancel := context.WithTimeout(ctx, bookkeepingTimeout)
	defer cancel()
	claimed := fresh
	err := a.db.UpdateAs(ctx, fresh.Owner, func(tx *db.Tx) error {
		_, err := tx.Exec(`DELETE FROM approvals WHERE owner = $1 AND expires < $2`, tx.Owner, time.Now().UnixMicro())
		if err != nil {
			return err
		}
		kept, err := db.First(db.Query(tx, scanApproval,
			`SELECT `+approvalColumns+` FROM approvals WHERE fingerprint = $1`, fresh.Fingerprint))
		if err != nil {
			return err
		}
		if kept == nil {
			_, err = tx.Exec(`INSERT INTO approvals VALUES ($1, $2, $3, $4, $5, $6, $7, FALSE, FALSE, $8)`,
				fresh.ID, fresh.Fingerprint, fresh.Owner, fresh.Via, fresh.Tool, fresh.Args, fresh.Expires.UnixMicro(),
				fresh.Reason)
			return err
		}
		claimed = *kept
		if kept.Answered {
			_, err = tx.Exec(`DELETE FROM approvals WHERE id = $1`, kept.ID)
		}
		return err
	})
	return claimed, err
}

func (a approvals) Answer(ctx context.Context, answer miniclaw.Answer) (miniclaw.Approval, error) {
	var answered *miniclaw.Approval
	err := a.db.Update(ctx, func(tx *db.Tx) (err error) {
		answered, err = db.First(db.Query(tx, scanApproval, `
			UPDATE approvals SET answered = TRUE, granted = $2 WHERE id = $1 AND NOT answered AND expires >= $3
			RETURNING `+approvalColumns, answer.ID, answer.Yes, time.Now().UnixMicro()))
		return err
	})
	if err != nil {
		return miniclaw.Approval{}, err
	}
	if answered == nil {
		return miniclaw.Approval{}, miniclaw.ErrNoApproval
	}
	return *answered, nil
}

// Waiting returns owner's unanswered approvals, oldest first. The machine's
// owner, "", sees everyone's.
func (s *Store) Waiting(ctx context.Context, owner string) ([]miniclaw.Approval, error) {
	return db.Select(ctx, s.db, scanApproval, `
		SELECT `+approvalColumns+` FROM approvals WHERE $1 IN ('', owner) AND NOT answered AND expires >= $2
		ORDER BY expires`, owner, time.Now().UnixMicro())
}
