package declared

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/miniclaw/miniclaw"
)

// A table writes rows as JSON as they arrive, until it is full.
type table struct {
	maxRows  int
	keys     [][]byte // each column's name as JSON, with its colon
	data     []byte
	size     int // of data, in characters
	rows     int
	cut      bool
	affected int64 // by a statement that returns no columns
}

func newTable(q *query, columns []string) *table {
	t := &table{maxRows: q.maxRows, keys: make([][]byte, len(columns)), data: append(make([]byte, 0, 256), `{"rows":[`...)}
	for i, name := range columns {
		// A join may repeat a name, and an object would keep only one of them.
		for n := 2; slices.Contains(columns[:i], columns[i]); n++ {
			columns[i] = name + "_" + strconv.Itoa(n)
		}
		t.keys[i] = append(appendString(nil, columns[i]), ':')
	}
	return t
}

// add writes a row by calling cell for each column. It reports whether the row fitted.
func (t *table) add(cell func(data []byte, column int) []byte) bool {
	if t.cut = t.cut || t.rows == t.maxRows; t.cut {
		return false
	}
	data := t.data
	if t.rows > 0 {
		data = append(data, ',')
	}
	data = append(data, '{')
	for i, key := range t.keys {
		if i > 0 {
			data = append(data, ',')
		}
		data = cell(append(data, key...), i)
	}
	data = append(data, '}')
	t.size += utf8.RuneCount(data[len(t.data):])
	if t.cut = t.size > resultRoom && t.rows > 0; t.cut { // the gate shortens a first row that is too long
		return false
	}
	t.data = data
	t.rows++
	return true
}

func (t *table) finish() miniclaw.Result {
	switch {
	case len(t.keys) == 0:
		return miniclaw.Result{Structured: fmt.Appendf(nil, `{"rows_affected":%d}`, t.affected)}
	case t.cut:
		return miniclaw.Result{Structured: fmt.Appendf(t.data, `],"truncated":"cut: only the first %d rows fit, and there are more; ask for less"}`, t.rows), Partial: true}
	}
	return miniclaw.Result{Structured: append(t.data, "]}"...)}
}

func appendString(data []byte, text string) []byte {
	if strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r == '"' || r == '\\' || r == utf8.RuneError }) {
		return appendJSON(data, text)
	}
	return append(append(append(data, '"'), text...), '"')
}

// appendInteger quotes a number that a client in JavaScript would round.
func appendInteger(data []byte, digits string) []byte {
	const largestExact = 1<<53 - 1
	if n, err := strconv.ParseInt(digits, 10, 64); err == nil && -largestExact <= n && n <= largestExact {
		return strconv.AppendInt(data, n, 10)
	}
	return appendString(data, digits)
}

func appendFloat(data []byte, f float64) []byte {
	if math.IsInf(f, 0) || math.IsNaN(f) {
		return appendString(data, fmt.Sprint(f))
	}
	return appendJSON(data, f)
}

// appendDocument writes text as the JSON that it holds, or else as a string.
func appendDocument(data []byte, text string) []byte {
	buffer := bytes.NewBuffer(data)
	if !utf8.ValidString(text) || json.Compact(buffer, []byte(text)) != nil {
		return appendString(data, text)
	}
	return buffer.Bytes()
}

// appendBinary writes bytes in hexadecimal, as PostgreSQL does, unless they are text.
func appendBinary(data, value []byte) []byte {
	if utf8.Valid(value) && bytes.IndexByte(value, 0) < 0 {
		return appendString(data, string(value))
	}
	return fmt.Appendf(data, `"\\x%x"`, value)
}
