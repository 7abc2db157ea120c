package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/db"
)

// maxWaiting is how many questions one caller may have open, so that an agent
// in a loop cannot bury the people who answer.
const maxWaiting = 100

// Approvals returns a place for a registry's questions where any process can answer them.
func (s *Store) Approvals() miniclaw.Approvals { return approvals{s.db} }

type approvals struct{ db *db.DB }

const approvalColumns = `id, fingerprint, owner, member, via, tool, args, asked, expires, reason, rules, approvers, answers`

func scanApproval(row db.Row) (miniclaw.Approval, error) {
	var a miniclaw.Approval
	var asked, expires int64
	var rules, approvers, answers []byte
	err := row.Scan(&a.ID, &a.Fingerprint, &a.Owner, &a.Member, &a.Via, &a.Tool, &a.Args, &asked, &expires, &a.Reason,
		&rules, &approvers, &answers)
	if err != nil {
		return a, err
	}
	a.Asked, a.Expires = time.UnixMicro(asked), time.UnixMicro(expires)
	err = errors.Join(
		json.Unmarshal(rules, &a.Rules), json.Unmarshal(approvers, &a.Approvers), json.Unmarshal(answers, &a.Answers))
	return a, err
}

func (a approvals) Get(ctx context.Context, id string) (miniclaw.Approval, error) {
	found, err := db.Select(ctx, a.db, scanApproval,
		`SELECT `+approvalColumns+` FROM approvals WHERE id = $1 AND expires > $2`, id, time.Now().UnixMicro())
	if err != nil {
		return miniclaw.Approval{}, err
	}
	if len(found) == 0 {
		return miniclaw.Approval{}, miniclaw.ErrNoApproval
	}
	return found[0], nil
}

// Update logs the question as it then stands, in the same transaction.
func (a approvals) Update(ctx context.Context, fingerprint string, change func(*miniclaw.Approval) error) error {
	ctx, cancel := context.WithTimeout(ctx, bookkeepingTimeout)
	defer cancel()
	return a.db.Update(ctx, func(tx *db.Tx) error {
		if err := forgetExpired(tx); err != nil {
			return err
		}
		kept, err := db.First(db.Query(tx, scanApproval,
			`DELETE FROM approvals WHERE fingerprint = $1 RETURNING `+approvalColumns, fingerprint))
		if err != nil {
			return err
		}
		if kept == nil {
			kept = &miniclaw.Approval{}
		}
		if err := change(kept); err != nil {
			return err
		}
		if err := insertApproval(tx, *kept); err != nil {
			return err
		}
		return LogQuestion(tx, *kept)
	})
}

// forgetExpired also takes the lock under which approvals change.
func forgetExpired(tx *db.Tx) error {
	if err := tx.Lock("approvals"); err != nil {
		return err
	}
	now := time.Now().UnixMicro()
	_, err := tx.Exec(`
		UPDATE audit SET outcome = $2
		WHERE question IN (SELECT id FROM approvals WHERE expires <= $1 AND NOT answered)`, now, string(Expired))
	if err != nil {
		return err
	}
	_, err = tx.Exec(`DELETE FROM approvals WHERE expires <= $1`, now)
	return err
}

// ForgetApprovals ends every question and answer, as in a restored backup, whose yeses may have been spent since.
func ForgetApprovals(tx *db.Tx) error {
	if _, err := tx.Exec(`UPDATE approvals SET expires = 0`); err != nil {
		return err
	}
	return forgetExpired(tx)
}

// markExpired keeps the log from showing a question as waiting after its time.
func (s *Store) markExpired(ctx context.Context) error {
	expired, err := db.Select(ctx, s.db, db.ScanValue[string],
		`SELECT id FROM approvals WHERE expires <= $1 AND NOT answered LIMIT 1`, time.Now().UnixMicro())
	if err != nil || len(expired) == 0 {
		return err
	}
	return s.db.Update(ctx, forgetExpired)
}

func insertApproval(tx *db.Tx, a miniclaw.Approval) error {
	if !a.Expires.After(time.Now()) {
		return nil
	}
	var waiting int
	_, err := tx.Get(`SELECT COUNT(*) FROM approvals WHERE owner = $1 AND NOT answered`, a.Owner).Into(&waiting)
	if err != nil {
		return err
	}
	if a.Waiting() && waiting >= maxWaiting {
		return fmt.Errorf("%d questions of this caller are waiting already; have some of them answered first", waiting)
	}

	_, err = tx.Exec(`
		INSERT INTO approvals (`+approvalColumns+`, answered)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)`,
		a.ID, a.Fingerprint, a.Owner, a.Member, a.Via, a.Tool, a.Args, a.Asked.UnixMicro(), a.Expires.UnixMicro(),
		a.Reason, encode(a.Rules), encode(a.Approvers), encode(a.Answers), !a.Waiting())
	return err
}

// Waiting returns the unanswered approvals that the named person has asked or may answer, oldest first.
func (s *Store) Waiting(ctx context.Context, person miniclaw.Caller) ([]miniclaw.Approval, error) {
	waiting, err := db.Select(ctx, s.db, scanApproval, `
		SELECT `+approvalColumns+` FROM approvals
		WHERE NOT answered AND expires > $2 AND ($1 IN ('', owner) OR approvers <> 'null')
		ORDER BY asked`, person.Owner, time.Now().UnixMicro())
	isAnothers := func(a miniclaw.Approval) bool {
		return person.Owner != "" && a.Owner != person.Owner && !a.MayAnswer(person.Name)
	}
	return slices.DeleteFunc(waiting, isAnothers), err
}

// LogQuestion makes the one row of a question in the log say how it stands.
func LogQuestion(tx *db.Tx, a miniclaw.Approval) error {
	return insertQuestion(tx, a, `UPDATE SET outcome = excluded.outcome, calls = excluded.calls`)
}

// insertQuestion takes what to do if the question has its row already.
func insertQuestion(tx *db.Tx, a miniclaw.Approval, ifKnown string) error {
	outcome := miniclaw.Waiting
	if a.Granted() {
		outcome = Approved
	} else if !a.Waiting() {
		outcome = Rejected
	}
	call := auditedCall{At: a.Asked.UnixMicro(), Rules: a.Rules, Question: a.ID, Answers: a.Answers}
	call.setArgs(a.Args, maxChangeArgs)
	_, err := tx.Exec(`
		INSERT INTO audit (owner, via, tool, outcome, batched, change, at, count, calls, question)
		VALUES ($1, $2, $3, $4, FALSE, 0, $5, 1, $6, $7)
		ON CONFLICT (question) WHERE question IS NOT NULL DO `+ifKnown,
		a.Owner, a.Via, a.Tool, string(outcome), call.At, encode([]auditedCall{call}), a.ID)
	return err
}

// LogExpiry makes the log say that a question which is kept elsewhere will get no answer.
func LogExpiry(tx *db.Tx, id string) error {
	_, err := tx.Exec(`UPDATE audit SET outcome = $2 WHERE question = $1`, id, string(Expired))
	return err
}
