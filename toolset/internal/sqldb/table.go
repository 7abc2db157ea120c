package sqldb

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/toolset/internal/results"
)

// defaultMaxRows limits a model's result if the tool has no max_rows.
const defaultMaxRows = 200

// A Table writes rows as JSON as they arrive, until it is full. The first result
// set is the key "rows", and any others are "rows_2" and so on.
type Table struct {
	// Compact names the columns once, in the key "columns", and writes each row as a list.
	Compact bool
	// Note, if not empty, is something to know about the rows, in the key "note".
	Note string

	maxRows  int // 0 for no limit
	maxChars int
	whole    bool // a program reads it, which needs all of it
	secrets  *miniclaw.Secrets

	data     []byte
	chars    int      // in the rows of data
	names    []string // of the current set's columns
	keys     [][]byte // each name as JSON, with its colon; empty if the table is compact
	sets     int
	rows     int // in all sets
	setRows  int
	affected int64 // by a statement that returns no columns

	notice   string // says what is left out, once the table is full
	overflow bool   // it is wanted whole, and does not fit
}

// NewTable returns a table for the running call's result. MaxRows is 0 for the default.
func NewTable(ctx context.Context, maxRows int) *Table {
	if miniclaw.WantsWhole(ctx) {
		return &Table{maxRows: maxRows, maxChars: miniclaw.ResultLimit(ctx), whole: true}
	}

	if maxRows == 0 {
		maxRows = defaultMaxRows
	}
	return &Table{maxRows: maxRows, maxChars: results.Room, secrets: miniclaw.SecretsFrom(ctx)}
}

func (t *Table) isFull() bool { return t.notice != "" || t.overflow }

// startSet begins a result set that has these columns.
func (t *Table) startSet(columns []string) {
	if t.isFull() {
		return
	}

	t.sets++
	t.setRows = 0
	t.setColumns(columns)
	switch {
	case t.sets > 1:
		t.data = fmt.Appendf(t.data, `],"rows_%d":[`, t.sets)
	case t.Compact:
		t.data = fmt.Appendf(nil, `{"columns":%s,"rows":[`, results.AppendJSON(nil, columns))
		t.chars = utf8.RuneCount(t.data)
	default:
		t.data = append(make([]byte, 0, 256), `{"rows":[`...)
	}
}

func (t *Table) setColumns(columns []string) {
	if t.Compact {
		t.names = columns
		t.keys = make([][]byte, len(columns))
		return
	}

	t.names, t.keys = nil, nil
	for _, column := range columns {
		// A join may repeat a name, and an object would keep only one of them.
		name := column
		for n := 2; slices.Contains(t.names, name); n++ {
			name = column + "_" + strconv.Itoa(n)
		}
		t.names = append(t.names, name)
		t.keys = append(t.keys, append(results.AppendJSON(nil, name), ':'))
	}
}

// add writes a row by calling cellAt for each column. It returns false if the
// table is full, so that the row is left out.
func (t *Table) add(cellAt func(column int) cell) bool {
	if t.isFull() {
		return false
	}
	if t.maxRows > 0 && t.rows == t.maxRows {
		t.cut()
		return false
	}

	data := t.data
	if t.setRows > 0 {
		data = append(data, ',')
	}
	brackets := "{}"
	if t.Compact {
		brackets = "[]"
	}
	data = append(data, brackets[0])

	for i, key := range t.keys {
		value, fits := t.fit(cellAt(i), t.names[i])
		if !fits {
			t.outOfRoom()
			return false
		}
		if i > 0 {
			data = append(data, ',')
		}
		data = append(data, key...)
		data = value.appendTo(data, t.whole)
	}
	data = append(data, brackets[1])

	// A model gets the first row whatever its size, and the gate shortens it.
	t.chars += utf8.RuneCount(data[len(t.data):])
	if t.chars > t.maxChars && (t.whole || t.rows > 0) {
		t.outOfRoom()
		return false
	}

	t.data = data
	t.rows++
	t.setRows++
	return true
}

// fit keeps a huge value from being copied. In a model's first row it is
// shortened, and anywhere else it does not fit.
func (t *Table) fit(value cell, column string) (fitted cell, fits bool) {
	switch {
	case len(value.text) <= results.MaxHeadBytes:
		return value, true
	case t.whole:
		return value, utf8.RuneCount(value.text) <= t.maxChars
	case t.rows > 0:
		return value, false
	}

	t.notice = fmt.Sprintf("cut: %s has %d bytes, so only its start is shown, and no later row; ask for less",
		column, len(value.text))
	return value.head(results.Room/2, t.secrets.MaskResult), true
}

// outOfRoom notes that a row is too large for what is left.
func (t *Table) outOfRoom() {
	if t.whole {
		t.overflow = true
	} else {
		t.cut()
	}
}

// cut notes that rows are left out.
func (t *Table) cut() {
	t.notice = fmt.Sprintf("cut: only the first %d rows fit, and there are more; ask for less", t.rows)
	if t.Compact { // its caller writes the SQL
		t.notice += ", or for the rest with ORDER BY, LIMIT and OFFSET"
	}
}

// MaxRows returns how many rows the table takes, or 0 if only their size limits them.
func (t *Table) MaxRows() int { return t.maxRows }

// IsUntouched reports whether no statement has begun to fill the table.
func (t *Table) IsUntouched() bool { return t.sets == 0 }

// Overflows reports whether the table is wanted whole, and does not fit.
func (t *Table) Overflows() bool { return t.overflow }

// IsEmpty reports whether the statement neither gave nor changed a row.
func (t *Table) IsEmpty() bool { return t.rows == 0 && t.affected == 0 }

// Result returns the table as a tool's result.
func (t *Table) Result() miniclaw.Result {
	if t.sets == 0 {
		return miniclaw.Result{Structured: fmt.Appendf(nil, `{"rows_affected":%d}`, t.affected)}
	}

	data := append(t.data, ']')
	if t.Note != "" {
		data = results.AppendJSON(append(data, `,"note":`...), t.Note)
	}
	if t.notice != "" {
		data = results.AppendJSON(append(data, `,"truncated":`...), t.notice)
	}
	return miniclaw.Result{Structured: append(data, '}'), Partial: t.notice != ""}
}
