package todo

import (
	"context"
	"fmt"
	"time"

	"github.com/miniclaw/miniclaw/store"
)

// A reminder's key names the todo and the instant, so it outlasts every edit but
// that of remind_at.
const reminderKey = `'reminder ' || uid || ' ' || remind`

// reminded is true of a todo whose reminder has been told.
const reminded = `EXISTS (SELECT 1 FROM keyed_results k WHERE k.owner = todos.owner AND k.key = ` + reminderKey + `)`

// Remind calls tell for each reminder that is due, of any owner, and then marks
// it as told. After a crash or on two workers tell may meet a key twice, and has
// to make one delivery of it.
func Remind(ctx context.Context, s *store.Store, tell func(owner, key, text string) error) error {
	const mostAtOnce = 1000
	type reminder struct {
		todo
		owner, key string
	}
	due, err := store.Read(ctx, s, func(tx *store.Tx) ([]reminder, error) {
		return store.All(store.Query(tx, func(row store.Row) (r reminder, err error) {
			r.todo, err = scanWith(row, &r.owner, &r.key)
			return r, err
		}, `SELECT `+columns+`, owner, `+reminderKey+` FROM todos WHERE remind > 0 AND NOT done AND remind <= $1 AND NOT `+reminded+`
			ORDER BY remind LIMIT $2`, time.Now().UnixMicro(), mostAtOnce))
	})
	for _, r := range due {
		text := fmt.Sprintf("Reminder: %s (todo %d)", r.Content, r.ID)
		if r.Deadline != "" {
			text = fmt.Sprintf("Reminder: %s (todo %d, due %s)", r.Content, r.ID, r.Deadline)
		}
		if err := tell(r.owner, r.key, text); err != nil {
			return err
		}
		if _, err := store.Write(ctx, s, func(tx *store.Tx) (bool, error) {
			tx.Owner = r.owner
			return tx.Once(r.key)
		}); err != nil {
			return err
		}
	}
	return err
}

// HasReminders reports whether any owner has a reminder that is still to be told.
func HasReminders(ctx context.Context, s *store.Store) (bool, error) {
	return store.Read(ctx, s, func(tx *store.Tx) (bool, error) {
		return tx.Get(`SELECT id FROM todos WHERE remind > 0 AND NOT done AND NOT ` + reminded + ` LIMIT 1`).Into(new(int64))
	})
}

func markReminded(tx *store.Tx, id int64) error {
	var key string
	_, err := tx.Get(`SELECT `+reminderKey+` FROM todos WHERE owner = $1 AND id = $2`, tx.Owner, id).Into(&key)
	if err == nil {
		_, err = tx.Once(key)
	}
	return err
}
