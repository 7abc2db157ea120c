package declared

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"time"
)

// This file serves the two databases that are reached through database/sql.

func pool(connector driver.Connector, size int) *sql.DB {
	db := sql.OpenDB(connector)
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	return db
}

// readRows fills a table and closes rows. If they do not all fit, abandon runs
// first; it is nil for a write, which has to run to its end.
func readRows(q *query, rows *sql.Rows, abandon func()) (*table, error) {
	defer rows.Close()
	columns, err := rows.ColumnTypes()
	if err != nil {
		return nil, err
	}
	names, values, targets := make([]string, len(columns)), make([]any, len(columns)), make([]any, len(columns))
	for i, column := range columns {
		names[i], targets[i] = column.Name(), &values[i]
	}
	result := newTable(q, names)
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		fits := result.add(func(data []byte, i int) []byte { return appendColumn(data, columns[i].DatabaseTypeName(), values[i]) })
		if !fits && abandon != nil {
			abandon()
			return result, nil
		}
	}
	return result, rows.Err()
}

// writeOn runs a statement that may write. Count is the query for the rows that it changed.
func writeOn(ctx context.Context, conn *sql.Conn, q *query, text string, bound []any, count string) (*table, error) {
	rows, err := conn.QueryContext(ctx, text, bound...)
	if err != nil {
		return nil, err
	}
	result, err := readRows(q, rows, nil)
	if err == nil && len(result.keys) == 0 {
		err = conn.QueryRowContext(ctx, count).Scan(&result.affected)
	}
	return result, err
}

func appendColumn(data []byte, columnType string, value any) []byte {
	base, size, _ := strings.Cut(columnType, "(")
	base = strings.TrimSpace(base)
	switch v := value.(type) {
	case nil:
		return append(data, "null"...)
	case int64, uint64:
		text := fmt.Sprint(v)
		switch {
		case isDecimal(base, size):
			return appendString(data, withScale(text, size))
		case strings.HasPrefix(base, "BOOL") && (text == "0" || text == "1"):
			return strconv.AppendBool(data, text == "1")
		}
		return appendInteger(data, text)
	case float32:
		return appendJSON(data, v)
	case float64:
		if isDecimal(base, size) {
			return appendString(data, withScale(strconv.FormatFloat(v, 'f', -1, 64), size))
		}
		return appendFloat(data, v)
	case time.Time: // SQLite's driver parses the text in date columns
		text := v.Format(time.RFC3339Nano)
		if v.Location() == time.UTC { // which it gives to text with no offset
			text = strings.TrimSuffix(text, "Z")
		}
		if base == "DATE" {
			text = strings.TrimSuffix(text, "T00:00:00")
		}
		return appendString(data, text)
	case []byte:
		switch {
		case base == "BIT":
			return appendInteger(data, new(big.Int).SetBytes(v).String())
		case strings.HasSuffix(base, "INT"):
			return appendInteger(data, string(v))
		case base == "DATETIME" || base == "TIMESTAMP":
			return appendString(data, strings.Replace(string(v), " ", "T", 1))
		case base == "JSON":
			return appendDocument(data, string(v))
		}
		return appendBinary(data, v)
	}
	if base == "JSON" {
		return appendDocument(data, textOf(value))
	}
	return appendString(data, textOf(value))
}

func isDecimal(base, size string) bool { return base == "DECIMAL" || base == "NUMERIC" && size != "" }

// withScale pads a number to the scale in size, such as "10,2)". SQLite keeps
// 19.90 as a float, and its column's type as a mere name.
func withScale(number, size string) string {
	_, digits, _ := strings.Cut(size, ",")
	scale, _ := strconv.Atoi(strings.Trim(digits, " )"))
	whole, fraction, _ := strings.Cut(number, ".")
	if len(fraction) >= scale {
		return number
	}
	return whole + "." + fraction + strings.Repeat("0", min(scale, 100)-min(len(fraction), 100))
}

// driverValue returns an argument as database/sql takes it. A number that no
// int64 holds stays text, and a list or an object becomes JSON.
func driverValue(value any) any {
	switch v := value.(type) {
	case nil, bool:
		return v
	case json.Number:
		if n, err := v.Int64(); err == nil {
			return n
		}
	}
	return textOf(value)
}
