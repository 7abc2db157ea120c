package assistant

import (
	"context"
	"time"

	"github.com/miniclaw/miniclaw/internal/db"
)

// A storedConversation is a chat as the store keeps it. The zero value is a new one.
type storedConversation struct {
	id    string
	saved int64 // also tells a writer whether another has been there since
	body  []byte
}

// lastConversation returns the one that owner saved last, or nil if there is none.
func lastConversation(ctx context.Context, database *db.DB, owner string) (*storedConversation, error) {
	scan := func(row db.Row) (*storedConversation, error) {
		var c storedConversation
		err := row.Scan(&c.id, &c.saved, &c.body)
		return &c, err
	}
	found, err := db.Select(ctx, database, scan,
		`SELECT id, saved, body FROM conversations WHERE owner = $1 ORDER BY saved DESC LIMIT 1`, owner)
	if len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}

// save keeps c for as long as the log keeps a call. If another process has saved
// it in the meantime, c goes on as a conversation of its own.
func (c *storedConversation) save(ctx context.Context, database *db.DB, owner string) error {
	id := c.id
	saved := max(time.Now().UnixMicro(), c.saved+1)
	err := database.UpdateAs(ctx, owner, func(tx *db.Tx) error {
		changed, err := tx.Exec(`
			UPDATE conversations SET saved = $1, body = $2 WHERE id = $3 AND owner = $4 AND saved = $5`,
			saved, c.body, id, owner, c.saved)
		if err != nil || changed > 0 {
			return err
		}

		_, err = tx.Exec(`DELETE FROM conversations WHERE owner = $1 AND saved < $2`, owner, db.RetentionStart())
		if err != nil {
			return err
		}
		id = db.NewUID()
		_, err = tx.Exec(`INSERT INTO conversations VALUES ($1, $2, $3, $4)`, id, owner, saved, c.body)
		return err
	})
	if err != nil {
		return err
	}
	c.id = id
	c.saved = saved
	return nil
}
