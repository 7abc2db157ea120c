package todo

import (
	"iter"
	"math"
	"slices"
	"time"

	"github.com/miniclaw/miniclaw/internal/db"
	"github.com/miniclaw/miniclaw/internal/records"
)

type edit = records.Edit[todo]

var table = records.Table[todo]{Kind: "todo", Lister: "list_todos", Find: find, Insert: insert, Delete: remove}

const columns = `id, uid, content, priority, deadline, zone, repeat, series, slot, created, done, completed, remind_at`

func scan(row db.Row) (todo, error) { return scanWith(row) }

// scanWith reads the usual columns, and then any that follow into more.
func scanWith(row db.Row, more ...any) (todo, error) {
	var (
		t                                todo
		priority                         int
		created, completed               int64
		deadline, series, slot, remindAt string
	)
	targets := []any{
		&t.ID, &t.UID, &t.Content, &priority, &deadline, &t.Zone, &t.Repeat, &series, &slot,
		&created, &t.Done, &completed, &remindAt,
	}
	if err := row.Scan(append(targets, more...)...); err != nil {
		return todo{}, err
	}

	t.Priority = priorities[priority]
	t.Deadline = wall(deadline)
	t.RemindAt = wall(remindAt)
	t.Series = wall(series)
	t.Slot = wall(slot)
	t.Created = time.UnixMicro(created).UTC()
	t.Completed = time.UnixMicro(completed).UTC()
	return t, nil
}

func find(tx *db.Tx, id int64) (*todo, error) {
	const query = `SELECT ` + columns + ` FROM todos WHERE owner = $1 AND id = $2`
	return db.First(db.Query(tx, scan, query, tx.Owner, id))
}

func insert(tx *db.Tx, t *todo) error {
	due := int64(math.MaxInt64) // so that a todo with no deadline sorts last
	if t.Deadline != "" {
		due = t.Deadline.end(t.location()).UnixMicro()
	}
	var remind int64
	if t.RemindAt != "" {
		remind = t.RemindAt.end(t.location()).UnixMicro()
	}

	const statement = `INSERT INTO todos (` + columns + `, owner, due, remind)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16)`
	_, err := tx.Exec(statement,
		t.ID, t.UID, t.Content, slices.Index(priorities, t.Priority), string(t.Deadline), t.Zone,
		t.Repeat, string(t.Series), string(t.Slot), t.Created.UnixMicro(), t.Done, t.Completed.UnixMicro(),
		string(t.RemindAt), tx.Owner, due, remind)
	return err
}

func remove(tx *db.Tx, t *todo) error {
	_, err := tx.Exec(`DELETE FROM todos WHERE owner = $1 AND id = $2`, tx.Owner, t.ID)
	return err
}

// inOrder yields the todos that have a status, by priority and then deadline, straight from an index.
func inOrder(tx *db.Tx, status string, now time.Time, limit int64, offset int) iter.Seq2[todo, error] {
	query := `SELECT ` + columns + ` FROM todos WHERE owner = $1`
	args := []any{tx.Owner, limit, offset}
	switch status {
	case "pending", "done":
		query += ` AND done = $4`
		args = append(args, status == "done")
	case "overdue": // naming the priorities lets the index seek to each one's past
		query += ` AND done = FALSE AND priority IN (0, 1, 2) AND due <= $4`
		args = append(args, now.UnixMicro())
	}
	return db.Query(tx, scan, query+` ORDER BY priority, due, id LIMIT $2 OFFSET $3`, args...)
}

// outlines yields the id, content and deadline alone of the pending, the done or all todos.
// That is several times as fast as reading them whole.
func outlines(tx *db.Tx, status string) iter.Seq2[todo, error] {
	query := `SELECT id, content, deadline FROM todos WHERE owner = $1`
	args := []any{tx.Owner}
	if status != "all" {
		query += ` AND done = $2`
		args = append(args, status == "done")
	}
	scanOutline := func(row db.Row) (t todo, err error) {
		var deadline string
		err = row.Scan(&t.ID, &t.Content, &deadline)
		t.Deadline = wall(deadline)
		return t, err
	}
	return db.Query(tx, scanOutline, query+` ORDER BY priority, due, id`, args...)
}
