// Package todo is the toolset for a to-do list with deadlines and repeats.
package todo

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"strings"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/fold"
	"github.com/miniclaw/miniclaw/internal/page"
	"github.com/miniclaw/miniclaw/internal/zone"
	"github.com/miniclaw/miniclaw/store"
)

// Options configure the todo tools.
type Options struct {
	// Undeliverable, if not nil, says why a reminder that the caller sets now
	// would not reach them, or returns "".
	Undeliverable func(context.Context) string
}

// Tools returns the todo tools, and lets s undo their changes.
func Tools(s *store.Store, options Options) []miniclaw.Tool {
	table.EnableUndo(s)
	l := list{s, options}
	describe := func(title string, effect miniclaw.Effect, tool miniclaw.Tool) miniclaw.Tool {
		tool.Title, tool.Category, tool.Effect = title, "todo", effect
		return tool
	}
	return []miniclaw.Tool{
		describe("Add a todo", miniclaw.Write, miniclaw.NewTool("add_todo",
			"Add a task to the user's to-do list: something that they have to do.", l.add)),
		describe("List todos", miniclaw.Read, miniclaw.NewTool("list_todos",
			"List the user's tasks with their ids, by priority and then deadline.", l.list)),
		describe("Complete a todo", miniclaw.Write, miniclaw.NewTool("complete_todo",
			"Mark a task as done; call list_todos first for its id. A repeating task gets its next occurrence.", l.complete)),
		describe("Change a todo", miniclaw.Write, miniclaw.NewTool("update_todo",
			"Change a task; call list_todos first for its id. Give only the fields to change.", l.update)),
		describe("Delete a todo", miniclaw.Write, miniclaw.NewTool("delete_todo",
			"Delete a task that is not wanted; call list_todos first for its id. For a finished one use complete_todo.", l.delete)),
	}
}

type list struct {
	store *store.Store
	Options
}

// A saved todo comes with a warning if its reminder cannot be delivered.
type saved struct {
	view
	Warning string `json:"warning,omitempty"`
}

func (l list) warning(ctx context.Context, remindAt *string) string {
	if remindAt == nil || isNoDate(*remindAt) || l.Undeliverable == nil {
		return ""
	}
	return l.Undeliverable(ctx)
}

type addArgs struct {
	Content  string `json:"content" description:"The task, in the user's words"`
	Priority string `json:"priority" enum:"high,medium,low" default:"medium" description:"medium unless the user says otherwise"`
	Deadline string `json:"deadline,omitempty" description:"Date and optional time, copied as the user said it: 下周五, tomorrow 9am, завтра, or YYYY-MM-DD HH:MM"`
	Repeat   string `json:"repeat,omitempty" enum:"none,daily,weekdays,weekly,monthly,yearly" description:"Only for a recurring task; counted from the deadline"`
	RemindAt string `json:"remind_at,omitempty" description:"Only if the user asks for a reminder: when, as they said it"`
}

func (l list) add(ctx context.Context, args addArgs) (saved, error) {
	now := miniclaw.CallerFrom(ctx).Now()
	t := &todo{UID: store.NewUID(), Zone: zone.Name(now.Location()), Created: stamp(now)}
	if err := t.edit(fields{&args.Content, &args.Priority, &args.Deadline, &args.Repeat, &args.RemindAt}, now); err != nil {
		return saved{}, err
	}
	warning := l.warning(ctx, &args.RemindAt)
	return store.Write(ctx, l.store, func(tx *store.Tx) (_ saved, err error) {
		if t.ID, err = tx.NextID(table.Kind, 0); err != nil {
			return saved{}, err
		}
		return saved{t.view(now), warning}, table.Apply(tx, t.summary("added"), edit{ID: t.ID, After: t})
	})
}

type listArgs struct {
	Status  string `json:"status" enum:"pending,done,overdue,all" default:"pending" description:"pending (the default) includes overdue"`
	Keyword string `json:"keyword,omitempty" maxLength:"1000" description:"Only tasks with these words"`
	page.Request
}

type listing struct {
	Todos []view `json:"todos"`
	page.Next
}

func (l list) list(ctx context.Context, args listArgs) (listing, error) {
	now := miniclaw.CallerFrom(ctx).Now()
	return store.Read(ctx, l.store, func(tx *store.Tx) (out listing, err error) {
		out.Todos, out.Next, err = page.Fill(ctx, args.Request, args.views(tx, now))
		return out, err
	})
}

func (args listArgs) views(tx *store.Tx, now time.Time) iter.Seq2[view, error] {
	const mostInPage = 1000
	words, limit, offset, skip := fold.Words(args.Keyword), int64(mostInPage), args.Offset, 0
	if len(words) > 0 { // the database cannot tell which rows count
		limit, offset, skip = math.MaxInt64, 0, args.Offset
	}
	return func(yield func(view, error) bool) {
		for t, err := range inOrder(tx, args.Status, now, limit, offset) {
			if err == nil && !fold.HasAll(t.Content, words) {
				continue
			}
			if skip--; (skip < 0 || err != nil) && !yield(t.view(now), err) {
				return
			}
		}
	}
}

type idArgs struct {
	ID int64 `json:"todo_id" minimum:"1" description:"The task's id, from list_todos"`
}

type completion struct {
	view
	Message string `json:"message,omitempty"`
	Next    *view  `json:"next,omitempty"`
}

func (l list) complete(ctx context.Context, args idArgs) (completion, error) {
	now := miniclaw.CallerFrom(ctx).Now()
	return store.Write(ctx, l.store, func(tx *store.Tx) (completion, error) {
		before, err := table.Get(tx, args.ID)
		if err != nil {
			return completion{}, err
		}
		if before.Done {
			return completion{view: before.view(now), Message: fmt.Sprintf("todo %d was already done; nothing changed", args.ID)}, nil
		}
		after := *before
		after.Done, after.Completed = true, stamp(now)
		out, edits := completion{view: after.view(now)}, []edit{{ID: args.ID, Before: before, After: &after}}
		if before.Repeat != "" {
			next, err := before.following(now)
			if err == nil {
				next.ID, err = tx.NextID(table.Kind, 0)
			}
			if err != nil {
				return completion{}, err
			}
			out.Next, edits = new(next.view(now)), append(edits, edit{ID: next.ID, After: next})
		}
		return out, table.Apply(tx, after.summary("completed"), edits...)
	})
}

// fields are what a user may set. Nil keeps a field as it is.
type fields struct {
	Content  *string `json:"content" description:"New wording"`
	Priority *string `json:"priority" enum:"high,medium,low"`
	Deadline *string `json:"deadline" description:"New date and optional time, as the user said it; empty for none. A repeating task moves this once only"`
	Repeat   *string `json:"repeat" enum:"none,daily,weekdays,weekly,monthly,yearly" description:"Restarts the repeats from the deadline"`
	RemindAt *string `json:"remind_at" description:"When to remind the user; empty for never"`
}

type updateArgs struct {
	idArgs
	fields
}

func (l list) update(ctx context.Context, args updateArgs) (saved, error) {
	if args.fields == (fields{}) {
		return saved{}, errors.New("nothing to change; give content, priority, deadline, repeat or remind_at")
	}
	if args.Content != nil && strings.Contains(*args.Content, miniclaw.Masked) {
		return saved{}, fmt.Errorf("content holds %s, which would replace the secret that it stands for", miniclaw.Masked)
	}
	now := miniclaw.CallerFrom(ctx).Now()
	warning := l.warning(ctx, args.RemindAt)
	return store.Write(ctx, l.store, func(tx *store.Tx) (saved, error) {
		before, err := table.Get(tx, args.ID)
		if err != nil {
			return saved{}, err
		}
		after := *before
		if err := after.edit(args.fields, now); err != nil {
			return saved{}, err
		}
		return saved{after.view(now), warning}, table.Apply(tx, after.summary("changed"), edit{ID: args.ID, Before: before, After: &after})
	})
}

type deletion struct {
	Deleted view `json:"deleted"`
}

func (l list) delete(ctx context.Context, args idArgs) (deletion, error) {
	now := miniclaw.CallerFrom(ctx).Now()
	return store.Write(ctx, l.store, func(tx *store.Tx) (deletion, error) {
		t, err := table.Get(tx, args.ID)
		if err != nil {
			return deletion{}, err
		}
		return deletion{t.view(now)}, table.Apply(tx, t.summary("deleted"), edit{ID: args.ID, Before: t})
	})
}
