package store

import (
	"context"
	"time"
)

// A Conversation is a chat as the store keeps it. The zero value is a new one.
type Conversation struct {
	Body []byte

	id    string
	saved int64
}

// LastConversation returns the one that owner saved last, or nil if there is none.
func (s *Store) LastConversation(ctx context.Context, owner string) (last *Conversation, err error) {
	scan := func(row Row) (c Conversation, err error) {
		err = row.Scan(&c.id, &c.saved, &c.Body)
		return c, err
	}
	err = s.transact(ctx, owner, false, func(tx *Tx) (err error) {
		last, err = First(Query(tx, scan, `SELECT id, saved, body FROM conversations WHERE owner = $1 ORDER BY saved DESC LIMIT 1`, owner))
		return err
	})
	return last, err
}

// SaveConversation keeps c for as long as the log keeps a call. If another
// process has saved it in the meantime, c goes on as a conversation of its own.
func (s *Store) SaveConversation(ctx context.Context, owner string, c *Conversation) error {
	now := time.Now()
	id, saved := c.id, max(now.UnixMicro(), c.saved+1)
	err := s.writeAs(ctx, owner, func(tx *Tx) error {
		changed, err := tx.Exec(`UPDATE conversations SET saved = $1, body = $2 WHERE id = $3 AND owner = $4 AND saved = $5`, saved, c.Body, id, owner, c.saved)
		if err != nil || changed > 0 {
			return err
		}
		if _, err := tx.Exec(`DELETE FROM conversations WHERE owner = $1 AND saved < $2`, owner, now.AddDate(0, 0, -retentionDays).UnixMicro()); err != nil {
			return err
		}
		id = NewUID()
		_, err = tx.Exec(`INSERT INTO conversations VALUES ($1, $2, $3, $4)`, id, owner, saved, c.Body)
		return err
	})
	if err == nil {
		c.id, c.saved = id, saved
	}
	return err
}
