package todo

import (
	"cmp"
	"fmt"
	"iter"
	"time"

	"github.com/miniclaw/miniclaw/internal/zone"
	"github.com/miniclaw/miniclaw/store"
)

type line struct {
	store.Line
	todo
	Reminded bool `json:"reminded,omitempty"` // so that it does not fire again in another store
}

// Collection exports and imports todos. A line that names no time zone is read
// in the zone of now, which is also what its relative dates count from.
func Collection(now time.Time) store.Collection {
	return store.Collection{
		Type: table.Kind,
		Export: func(tx *store.Tx) iter.Seq2[any, error] {
			return store.Query(tx, func(row store.Row) (_ any, err error) {
				l := line{Line: store.Line{Type: table.Kind}}
				l.todo, err = scanWith(row, &l.Owner, &l.Reminded)
				return l, err
			}, `SELECT `+columns+`, owner, `+reminded+` FROM todos ORDER BY owner, id`)
		},
		Import: func(tx *store.Tx, decode func(any) error) (bool, error) {
			var l line
			if err := decode(&l); err != nil {
				return false, err
			}
			t, err := l.checked(now)
			if err != nil {
				return false, err
			}
			added, err := table.Import(tx, t, &t.ID, &t.UID)
			if added && err == nil && l.Reminded {
				err = markReminded(tx, t.ID)
			}
			return added, err
		},
	}
}

// checked returns the todo that a line stands for, by the rules of add_todo.
func (l line) checked(now time.Time) (*todo, error) {
	location, err := zone.Load(cmp.Or(l.Zone, zone.Name(now.Location())))
	if err != nil {
		return nil, err
	}
	t := l.todo
	t.Zone, t.Created, t.Completed = zone.Name(location), stamp(cmp.Or(l.Created, now)), stamp(l.Completed)
	f := fields{Content: &l.Content, Priority: new(cmp.Or(l.Priority, "medium")), Repeat: &l.Repeat}
	if !l.Deadline.valid() { // an exported one is kept, even in an hour that a clock change skips
		f.Deadline = new(string(l.Deadline))
	}
	if !l.RemindAt.valid() || len(l.RemindAt) == len(time.DateOnly) {
		f.RemindAt = new(string(l.RemindAt))
	}
	if err := t.edit(f, now.In(location)); err != nil || t.Repeat == "" {
		return &t, err
	}
	t.Series, t.Slot = cmp.Or(l.Series, t.Series), cmp.Or(l.Slot, t.Slot)
	if !t.Series.valid() || !t.Slot.valid() {
		return nil, fmt.Errorf("repeat_from and repeat_slot must look like %s", minuteLayout)
	}
	return &t, nil
}
