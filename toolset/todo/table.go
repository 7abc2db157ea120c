package todo

import (
	"iter"
	"math"
	"slices"
	"time"

	"github.com/miniclaw/miniclaw/store"
)

type edit = store.Edit[todo]

var table = store.Table[todo]{Kind: "todo", Lister: "list_todos", Find: find, Insert: insert, Delete: remove}

const columns = `id, uid, content, priority, deadline, zone, repeat, series, slot, created, done, completed, remind_at`

func scan(row store.Row) (todo, error) { return scanWith(row) }

// scanWith reads the usual columns, and then any that follow into more.
func scanWith(row store.Row, more ...any) (t todo, err error) {
	var priority int
	var created, completed int64
	var deadline, series, slot, remindAt string
	err = row.Scan(append([]any{&t.ID, &t.UID, &t.Content, &priority, &deadline, &t.Zone, &t.Repeat, &series, &slot, &created, &t.Done, &completed, &remindAt}, more...)...)
	t.Deadline, t.Series, t.Slot, t.RemindAt = wall(deadline), wall(series), wall(slot), wall(remindAt)
	t.Priority, t.Created, t.Completed = priorities[priority], time.UnixMicro(created).UTC(), time.UnixMicro(completed).UTC()
	return t, err
}

func find(tx *store.Tx, id int64) (*todo, error) {
	return store.First(store.Query(tx, scan, `SELECT `+columns+` FROM todos WHERE owner = $1 AND id = $2`, tx.Owner, id))
}

func insert(tx *store.Tx, t *todo) error {
	due, remind := int64(math.MaxInt64), int64(0)
	if t.RemindAt != "" {
		remind = t.RemindAt.end(t.location()).UnixMicro()
	}
	if t.Deadline != "" {
		due = t.Deadline.end(t.location()).UnixMicro()
	}
	_, err := tx.Exec(`INSERT INTO todos (`+columns+`, owner, due, remind) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16)`,
		t.ID, t.UID, t.Content, slices.Index(priorities, t.Priority), string(t.Deadline), t.Zone, t.Repeat, string(t.Series), string(t.Slot),
		t.Created.UnixMicro(), t.Done, t.Completed.UnixMicro(), string(t.RemindAt), tx.Owner, due, remind)
	return err
}

func remove(tx *store.Tx, t *todo) error {
	_, err := tx.Exec(`DELETE FROM todos WHERE owner = $1 AND id = $2`, tx.Owner, t.ID)
	return err
}

// inOrder yields todos straight from an index.
func inOrder(tx *store.Tx, status string, now time.Time, limit int64, offset int) iter.Seq2[todo, error] {
	where, args := "", []any{tx.Owner, limit, offset}
	switch status {
	case "pending", "done":
		where, args = `AND done = $4`, append(args, status == "done")
	case "overdue": // naming the priorities lets the index seek to each one's past
		where, args = `AND done = FALSE AND priority IN (0, 1, 2) AND due <= $4`, append(args, now.UnixMicro())
	}
	return store.Query(tx, scan, `SELECT `+columns+` FROM todos WHERE owner = $1 `+where+` ORDER BY priority, due, id LIMIT $2 OFFSET $3`, args...)
}
