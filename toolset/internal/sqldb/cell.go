package sqldb

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/miniclaw/miniclaw/toolset/internal/results"
)

// A cellKind says how a value from a database is written as JSON. The column's
// type decides it.
type cellKind int

const (
	nullCell    cellKind = iota
	textCell             // a string
	integerCell          // a number, or a string if a model's client would round it
	decimalCell          // a string for a model, and a number for a program
	jsonCell             // the JSON that it holds, which may be a float or a boolean
	binaryCell           // a string, in hexadecimal unless it is text
	listCell             // a list of items
)

// A cell is one value of a row. Its text may be the driver's own memory, valid
// only until the next row.
type cell struct {
	kind  cellKind
	text  []byte
	items func() (items []cell, ok bool) // of a list; if not ok, the text stands for it
}

func floatCell(f float64) cell {
	if math.IsInf(f, 0) || math.IsNaN(f) {
		return cell{kind: textCell, text: fmt.Append(nil, f)}
	}
	return cell{kind: jsonCell, text: results.AppendJSON(nil, f)}
}

func boolCell(b bool) cell { return cell{kind: jsonCell, text: strconv.AppendBool(nil, b)} }

// isoTime puts ISO 8601's T between the date and the time.
func isoTime(text []byte) []byte {
	const dateLength = len("2006-01-02")
	if len(text) > len("2006-01-02 15:") && text[4] == '-' && text[dateLength] == ' ' && text[dateLength+3] == ':' {
		return bytes.Replace(text, []byte(" "), []byte("T"), 1)
	}
	return text
}

// appendTo writes the cell as JSON. Exact says that the reader rounds no number.
func (c cell) appendTo(data []byte, exact bool) []byte {
	switch c.kind {
	case nullCell:
		return append(data, "null"...)
	case integerCell:
		if exact || isSafeInteger(c.text) {
			return appendNumber(data, c.text)
		}
	case decimalCell:
		if exact {
			return appendNumber(data, c.text)
		}
	case jsonCell:
		return appendDocument(data, c.text)
	case binaryCell:
		if !utf8.Valid(c.text) || bytes.IndexByte(c.text, 0) >= 0 {
			return fmt.Appendf(data, `"\\x%x"`, c.text) // as PostgreSQL spells it
		}
	case listCell:
		if items, ok := c.items(); ok {
			return appendList(data, items, exact)
		}
	case textCell:
	}
	return appendString(data, c.text)
}

// isSafeInteger reports whether a client in JavaScript keeps the number's digits.
func isSafeInteger(digits []byte) bool {
	const maxSafe = 1<<53 - 1
	n, err := strconv.ParseInt(string(digits), 10, 64)
	return err == nil && -maxSafe <= n && n <= maxSafe
}

// appendNumber writes digits as a JSON number. NaN and Infinity become strings.
func appendNumber(data, digits []byte) []byte {
	for len(digits) > 1 && digits[0] == '0' && digits[1] != '.' { // from MySQL's ZEROFILL
		digits = digits[1:]
	}
	return appendDocument(data, digits)
}

// appendDocument writes text as the JSON that it holds, or else as a string.
func appendDocument(data, text []byte) []byte {
	buffer := bytes.NewBuffer(data)
	if !utf8.Valid(text) || json.Compact(buffer, text) != nil {
		return appendString(data, text)
	}
	return buffer.Bytes()
}

func appendList(data []byte, items []cell, exact bool) []byte {
	data = append(data, '[')
	for i, item := range items {
		if i > 0 {
			data = append(data, ',')
		}
		data = item.appendTo(data, exact)
	}
	return append(data, ']')
}

func appendString(data, text []byte) []byte {
	needsEscape := func(r rune) bool { return r < ' ' || r == '"' || r == '\\' || r == utf8.RuneError }
	if bytes.ContainsFunc(text, needsEscape) {
		return results.AppendJSON(data, string(text))
	}

	data = append(data, '"')
	data = append(data, text...)
	return append(data, '"')
}

// head returns the start of a long cell, masked by mask before it is cut.
func (c cell) head(maxChars int, mask func(string) string) cell {
	kept := c.text[:min(len(c.text), results.MaxHeadBytes)]
	if c.kind == binaryCell && (!utf8.Valid(c.text) || bytes.IndexByte(kept, 0) >= 0) {
		return cell{kind: textCell, text: fmt.Appendf(nil, `\x%x…`, kept[:maxChars/2])}
	}

	text := mask(strings.ToValidUTF8(string(kept), "\uFFFD"))
	return cell{kind: textCell, text: []byte(results.Clip(text, maxChars))}
}
