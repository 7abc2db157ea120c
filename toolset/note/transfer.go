package note

import (
	"cmp"
	"iter"
	"time"

	"github.com/miniclaw/miniclaw/internal/db"
	"github.com/miniclaw/miniclaw/internal/records"
)

// collection exports and imports notes.
var collection = records.Collection{Rows: table, Export: exportLines, Import: importLine, Tidy: tidyIndex}

// A line is a note in an export.
type line struct {
	records.Line
	note
}

func exportLines(tx *db.Tx) iter.Seq2[any, error] {
	scanLine := func(row db.Row) (_ any, err error) {
		l := line{Line: records.Line{Type: table.Kind}}
		l.note, err = scanWith(row, &l.Owner)
		return l, err
	}
	return db.Query(tx, scanLine, `SELECT `+columns+`, owner FROM notes ORDER BY owner, id`)
}

func importLine(tx *db.Tx, decode func(any) error) (id int64, added bool, err error) {
	var l line
	if err := decode(&l); err != nil {
		return 0, false, err
	}
	if err := l.edit(fields{Tags: (*[]string)(&l.Tags)}); err != nil {
		return 0, false, err
	}
	if l.Created, err = freeInstant(tx, cmp.Or(l.Created, time.Now())); err != nil {
		return 0, false, err
	}
	added, err = table.Import(tx, &l.note, &l.ID, &l.UID)
	return l.ID, added, err
}
