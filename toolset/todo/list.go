package todo

import (
	"context"
	"fmt"
	"iter"
	"math"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/db"
	"github.com/miniclaw/miniclaw/internal/lib/fold"
	"github.com/miniclaw/miniclaw/internal/lib/zone"
	"github.com/miniclaw/miniclaw/internal/records"
	"github.com/miniclaw/miniclaw/toolset/internal/page"
)

// minViewSize is fewer characters than any todo takes in a listing.
const minViewSize = 50

type listArgs struct {
	Status  string `json:"status" enum:"pending,done,overdue,all" default:"pending"`
	Keyword string `json:"keyword,omitempty" maxLength:"1000" description:"Only tasks with these words" listed:"false"`
	Due     string `json:"due,omitempty" description:"Only if the user says when"`
	ID      int64  `json:"todo_id,omitempty" minimum:"1" description:"Only this task, with its version" listed:"false"`
	page.Request
}

type listing struct {
	Todos []view `json:"todos"`
	DueBy string `json:"due_by,omitempty"` // how the filter was understood
	page.Next
}

func (l list) list(ctx context.Context, args listArgs) (listing, error) {
	now := miniclaw.CallerFrom(ctx).Now()
	dueBy, err := parseDeadline(args.Due, now, now.Location())
	if err != nil {
		return listing{}, fmt.Errorf("due: %w; or leave due out, to list them all", err)
	}

	return db.Read(ctx, l.store.DB(), func(tx *db.Tx) (listing, error) {
		if args.ID != 0 {
			return listOne(tx, args.ID, now)
		}
		// Asking for more than a page holds lets Fill see whether any are left.
		maxRows := args.Room(ctx)/minViewSize + 1
		if args.Limit > 0 && args.Limit < maxRows {
			maxRows = args.Limit + 1
		}
		todos, next, err := page.Fill(ctx, args.Request, args.views(tx, now, dueBy, maxRows))
		return listing{Todos: todos, DueBy: string(dueBy), Next: next}, err
	})
}

func listOne(tx *db.Tx, id int64, now time.Time) (listing, error) {
	t, err := table.Get(tx, id)
	if err != nil {
		return listing{}, err
	}
	v := t.view(now)
	v.Version = records.Version(t)
	if t.Zone != zone.Name(now.Location()) { // even with no date yet, since a new one would be kept in that zone
		v.Timezone = t.Zone
	}
	return listing{Todos: []view{v}}, nil
}

// views yields the todos that args select, from their offset on. It may stop after maxRows.
func (args listArgs) views(tx *db.Tx, now time.Time, dueBy wall, maxRows int) iter.Seq2[view, error] {
	words := fold.Words(args.Keyword)
	rows := inOrder(tx, args.Status, now, int64(maxRows), args.Offset)
	skip := 0
	if len(words) > 0 || dueBy != "" { // the database cannot tell which rows match, so the offset is applied here
		rows = inOrder(tx, args.Status, now, math.MaxInt64, 0)
		skip = args.Offset
	}

	return func(yield func(view, error) bool) {
		for t, err := range rows {
			if err != nil {
				yield(view{}, err)
				return
			}
			if !fold.HasAll(t.Content, words) {
				continue
			}
			if dueBy != "" && !t.isDueBy(dueBy, now.Location()) {
				continue
			}
			if skip > 0 {
				skip--
				continue
			}
			if !yield(t.view(now), nil) {
				return
			}
		}
	}
}
