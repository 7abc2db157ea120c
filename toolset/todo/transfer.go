package todo

import (
	"cmp"
	"fmt"
	"iter"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/db"
	"github.com/miniclaw/miniclaw/internal/lib/zone"
	"github.com/miniclaw/miniclaw/internal/records"
)

type line struct {
	records.Line
	todo
	Reminded bool `json:"reminded,omitempty"` // so that it does not fire again in another store
}

// collection exports and imports todos.
var collection = records.Collection{Rows: table, Export: exportLines, Import: importLine}

func exportLines(tx *db.Tx) iter.Seq2[any, error] {
	scanLine := func(row db.Row) (_ any, err error) {
		l := line{Line: records.Line{Type: table.Kind}}
		l.todo, err = scanWith(row, &l.Owner, &l.Reminded)
		return l, err
	}
	return db.Query(tx, scanLine, `SELECT `+columns+`, owner, `+reminded+` FROM todos ORDER BY owner, id`)
}

// importLine reads a line that names no time zone in that of whoever imports it.
func importLine(tx *db.Tx, decode func(any) error) (id int64, added bool, err error) {
	var l line
	if err := decode(&l); err != nil {
		return 0, false, err
	}
	t, err := l.checked(miniclaw.CallerFrom(tx.Context()).Now())
	if err != nil {
		return 0, false, err
	}
	added, err = table.Import(tx, t, &t.ID, &t.UID)
	if added && err == nil && l.Reminded {
		err = markReminded(tx, t.ID)
	}
	return t.ID, added, err
}

// checked returns the todo that a line stands for, by the rules of add_todo.
func (l line) checked(now time.Time) (*todo, error) {
	location, err := zone.Load(cmp.Or(l.Zone, zone.Name(now.Location())))
	if err != nil {
		return nil, err
	}
	t := l.todo
	t.Zone = zone.Name(location)
	t.Created = stamp(cmp.Or(l.Created, now))
	t.Completed = stamp(l.Completed)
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
