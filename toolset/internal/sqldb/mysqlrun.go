package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"
)

// This file runs one statement on a connection to MySQL, and reads what comes of it.

// readMySQL runs a statement that only reads. It calls stop if result is full before the last row.
func readMySQL(ctx context.Context, conn *sql.Conn, s MySQLStatement, result *Table, stop func()) error {
	if FirstKeyword(s.Text) == "CALL" { // a procedure's error follows its rows
		if err := queryMySQL(ctx, conn, s, result); err != nil {
			return err
		}
		return checkConversions(ctx, conn, s)
	}

	queryCtx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	rows, err := conn.QueryContext(queryCtx, s.Text, s.Args...)
	if err != nil {
		return err
	}
	defer rows.Close()

	if err := readMySQLSet(rows, result, false); err != nil {
		return err
	}
	if !result.isFull() {
		if err := rows.Close(); err != nil {
			return err
		}
		return checkConversions(ctx, conn, s)
	}

	// The warnings come after the rows that are on their way. A server that does not stop is hung up on.
	defer discard(conn)
	stop()
	timer := time.AfterFunc(killTimeout, hangUp)
	for rows.Next() {
		continue
	}
	_ = rows.Close() // its error is that it was stopped
	if !timer.Stop() {
		return nil
	}
	return checkConversions(ctx, conn, s)
}

// changeKeywords begin the statements that change rows, and that a transaction can take back.
var changeKeywords = []string{"INSERT", "REPLACE", "UPDATE", "DELETE", "WITH"}

// writeMySQL runs a statement that may write. A change of rows is kept only if its conversions were sound.
func writeMySQL(ctx context.Context, conn *sql.Conn, s MySQLStatement, result *Table) error {
	if !slices.Contains(changeKeywords, FirstKeyword(s.Text)) {
		defer discard(conn) // with its warnings
		return changeMySQL(ctx, conn, s, result)
	}

	if _, err := conn.ExecContext(ctx, "START TRANSACTION"); err != nil {
		return err
	}
	if err := changeMySQL(ctx, conn, s, result); err != nil {
		return err
	}
	if err := checkConversions(ctx, conn, s); err != nil {
		return fmt.Errorf("%w; nothing was changed, unless the table has no transactions, as with MyISAM", err)
	}
	_, err := conn.ExecContext(ctx, "COMMIT")
	return err
}

// changeMySQL puts a statement's rows in result or, if it has none, the number that it changed.
func changeMySQL(ctx context.Context, conn *sql.Conn, s MySQLStatement, result *Table) error {
	keyword := FirstKeyword(s.Text)
	hasNoRows := keyword != "WITH" && slices.Contains(changeKeywords, keyword) &&
		!strings.Contains(strings.ToUpper(s.Text), "RETURNING")
	if hasNoRows { // on MySQL, asking for ROW_COUNT() would clear the warnings
		done, err := conn.ExecContext(ctx, s.Text, s.Args...)
		if err != nil {
			return err
		}
		result.affected, err = done.RowsAffected()
		return err
	}

	if err := queryMySQL(ctx, conn, s, result); err != nil || result.sets > 0 {
		return err
	}
	return conn.QueryRowContext(ctx, "SELECT ROW_COUNT()").Scan(&result.affected)
}

// queryMySQL puts every result set of a statement in result, and reads each to its end.
func queryMySQL(ctx context.Context, conn *sql.Conn, s MySQLStatement, result *Table) error {
	rows, err := conn.QueryContext(ctx, s.Text, s.Args...)
	if err != nil {
		return err
	}
	defer rows.Close()

	for more := true; more; more = rows.NextResultSet() {
		if err := readMySQLSet(rows, result, true); err != nil {
			return err
		}
	}
	return rows.Err()
}

// errLooseConversion does not quote the server, whose text may be from a row that the caller is not to see.
var errLooseConversion = errors.New("the database took some text for a number or a time that it is not, " +
	"so the wrong rows may match; compare text with text in quotes, numbers with numbers, and dates as '2026-03-01'")

// checkConversions fails if s, which has just run, read text loosely, as '1abc' for 1. The server only warns of that.
func checkConversions(ctx context.Context, conn *sql.Conn, s MySQLStatement) error {
	rows, err := conn.QueryContext(ctx, "SHOW WARNINGS")
	if err != nil {
		return err
	}
	defer rows.Close()

	for rows.Next() {
		const truncatedValue = 1292
		var code int
		var level, message string
		if err := rows.Scan(&level, &code, &message); err != nil {
			return err
		}
		if code == truncatedValue && level == "Warning" && isLoose(message, s) {
			return errLooseConversion
		}
	}
	return rows.Err()
}

// isLoose reports whether a warning about a value of s is of a conversion that s has not asked for.
func isLoose(warning string, s MySQLStatement) bool {
	if strings.HasPrefix(warning, "Incorrect") { // a conversion to a date, which gives NULL
		return false
	}

	// This comes from CAST(… AS SIGNED), and on MySQL also from a bound text that is compared with an integer.
	value, isToInteger := strings.CutPrefix(warning, "Truncated incorrect INTEGER value: '")
	value = strings.TrimSuffix(value, "'") // a long one is cut
	isBound := slices.ContainsFunc(s.Args, func(arg any) bool {
		text, isText := arg.(string)
		return isText && strings.HasPrefix(text, value)
	})
	return !isToInteger || isBound || !strings.Contains(strings.ToUpper(s.Text), "SIGNED")
}

// readMySQLSet reads one result set until result is full or, if readsAll, to its end.
func readMySQLSet(rows *sql.Rows, result *Table, readsAll bool) error {
	columns, err := rows.ColumnTypes()
	if err != nil || len(columns) == 0 {
		return err
	}

	names := make([]string, len(columns))
	values := make([]sql.RawBytes, len(columns))
	targets := make([]any, len(columns))
	for i, column := range columns {
		names[i] = column.Name()
		targets[i] = &values[i]
	}
	result.startSet(names)

	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		fits := result.add(func(i int) cell { return mysqlCell(columns[i].DatabaseTypeName(), values[i]) })
		if !fits && !readsAll {
			return nil
		}
	}
	return rows.Err()
}

func mysqlCell(columnType string, text []byte) cell {
	if text == nil {
		return cell{kind: nullCell}
	}

	switch strings.TrimPrefix(columnType, "UNSIGNED ") {
	case "TINYINT", "SMALLINT", "MEDIUMINT", "INT", "BIGINT", "YEAR":
		return cell{kind: integerCell, text: text}
	case "BIT":
		return cell{kind: integerCell, text: new(big.Int).SetBytes(text).Append(nil, 10)}
	case "DECIMAL":
		return cell{kind: decimalCell, text: text}
	case "FLOAT", "DOUBLE":
		f, _ := strconv.ParseFloat(string(text), 64) // database/sql has just formatted it
		return floatCell(f)
	case "DATETIME", "TIMESTAMP":
		return cell{kind: textCell, text: isoTime(text)}
	case "JSON":
		return cell{kind: jsonCell, text: text}
	}
	return cell{kind: binaryCell, text: text}
}
