package todo

import (
	"context"
	"fmt"
	"time"

	"github.com/miniclaw/miniclaw/internal/db"
	"github.com/miniclaw/miniclaw/store"
)

const (
	// reminderKey names the todo and the instant, so it outlasts every edit that leaves the reminder where it is.
	reminderKey = `'reminder ' || uid || ' ' || remind`
	// reminded is true of a todo whose reminder has been delivered.
	reminded = `EXISTS (SELECT 1 FROM keyed_results k WHERE k.owner = todos.owner AND k.key = ` + reminderKey + `)`
	// toRemind chooses the todos, of any owner, whose reminder is still to be delivered.
	toRemind = ` FROM todos WHERE remind > 0 AND NOT done AND NOT ` + reminded
)

// A Reminder is one that has fallen due.
type Reminder struct {
	Owner string
	Key   string // the same for each attempt at this reminder
	Text  string
	At    time.Time
}

// DueReminders returns the reminders of all owners that are due and not yet
// marked as delivered, oldest first.
func DueReminders(ctx context.Context, s *store.Store) ([]Reminder, error) {
	scan := func(row db.Row) (Reminder, error) {
		var r Reminder
		var at int64
		t, err := scanWith(row, &r.Owner, &r.Key, &at)
		r.At = time.UnixMicro(at)
		r.Text = fmt.Sprintf("Reminder: %s (todo %d)", t.Content, t.ID)
		if t.Deadline != "" {
			r.Text = fmt.Sprintf("Reminder: %s (todo %d, due %s)", t.Content, t.ID, t.Deadline)
		}
		return r, err
	}
	return db.Select(ctx, s.DB(), scan,
		`SELECT `+columns+`, owner, `+reminderKey+`, remind`+toRemind+` AND remind <= $1 ORDER BY remind`,
		time.Now().UnixMicro())
}

// MarkDelivered takes the reminder out of those that are due.
func (r Reminder) MarkDelivered(ctx context.Context, s *store.Store) error {
	_, err := s.DB().Exec(ctx, `INSERT INTO keyed_results VALUES ($1, $2, '', 0) ON CONFLICT DO NOTHING`, r.Owner, r.Key)
	return err
}

// HasReminders reports whether any owner has a reminder that is still to be delivered.
func HasReminders(ctx context.Context, s *store.Store) (bool, error) {
	ids, err := db.Select(ctx, s.DB(), db.ScanValue[int64], `SELECT id`+toRemind+` LIMIT 1`)
	return len(ids) > 0, err
}

func markReminded(tx *db.Tx, id int64) error {
	_, err := tx.Exec(`
		INSERT INTO keyed_results SELECT owner, `+reminderKey+`, '', 0 FROM todos WHERE owner = $1 AND id = $2
		ON CONFLICT DO NOTHING`, tx.Owner, id)
	return err
}
