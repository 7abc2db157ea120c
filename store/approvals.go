package store

import (
	"context"
	"time"

	"github.com/miniclaw/miniclaw"
)

// Approvals keeps a registry's questions in the store, where any process can
// answer them. It implements [miniclaw.Approvals].
type Approvals struct{ store *Store }

// Approvals returns the store's approvals.
func (s *Store) Approvals() Approvals { return Approvals{s} }

const approvalColumns = `id, fingerprint, owner, via, tool, args, expires, answered, granted`

func scanApproval(row Row) (a miniclaw.Approval, err error) {
	var expires int64
	err = row.Scan(&a.ID, &a.Fingerprint, &a.Owner, &a.Via, &a.Tool, &a.Args, &expires, &a.Answered, &a.Granted)
	a.Expires = time.UnixMicro(expires)
	return a, err
}

// Claim implements [miniclaw.Approvals].
func (a Approvals) Claim(ctx context.Context, fresh miniclaw.Approval) (miniclaw.Approval, error) {
	ctx, cancel := context.WithTimeout(ctx, bookkeepingTimeout)
	defer cancel()
	claimed := fresh
	err := a.store.writeAs(ctx, fresh.Owner, func(tx *Tx) error {
		if _, err := tx.Exec(`DELETE FROM approvals WHERE owner = $1 AND expires < $2`, tx.Owner, time.Now().UnixMicro()); err != nil {
			return err
		}
		kept, err := First(Query(tx, scanApproval, `SELECT `+approvalColumns+` FROM approvals WHERE fingerprint = $1`, fresh.Fingerprint))
		switch {
		case err != nil:
		case kept == nil:
			_, err = tx.Exec(`INSERT INTO approvals VALUES ($1, $2, $3, $4, $5, $6, $7, FALSE, FALSE)`,
				fresh.ID, fresh.Fingerprint, fresh.Owner, fresh.Via, fresh.Tool, fresh.Args, fresh.Expires.UnixMicro())
		default:
			if claimed = *kept; kept.Answered {
				_, err = tx.Exec(`DELETE FROM approvals WHERE id = $1`, kept.ID)
			}
		}
		return err
	})
	return claimed, err
}

// Answer implements [miniclaw.Approvals].
func (a Approvals) Answer(ctx context.Context, answer miniclaw.Answer) (approval miniclaw.Approval, err error) {
	err = a.store.transact(ctx, "", true, func(tx *Tx) error {
		answered, err := First(Query(tx, scanApproval, `
			UPDATE approvals SET answered = TRUE, granted = $2 WHERE id = $1 AND NOT answered AND expires >= $3
			RETURNING `+approvalColumns, answer.ID, answer.Yes, time.Now().UnixMicro()))
		if err != nil {
			return err
		}
		if answered == nil {
			return miniclaw.ErrNoApproval
		}
		approval = *answered
		return nil
	})
	return approval, err
}

// Waiting returns owner's unanswered approvals, oldest first. The machine's
// owner, "", sees everyone's.
func (a Approvals) Waiting(ctx context.Context, owner string) ([]miniclaw.Approval, error) {
	return Read(ctx, a.store, func(tx *Tx) ([]miniclaw.Approval, error) {
		return All(Query(tx, scanApproval, `
			SELECT `+approvalColumns+` FROM approvals WHERE $1 IN ('', owner) AND NOT answered AND expires >= $2
			ORDER BY expires`, owner, time.Now().UnixMicro()))
	})
}
