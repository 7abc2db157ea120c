package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/go-sql-driver/mysql"
)

// A read-only session in MySQL still allows SET GLOBAL, INTO OUTFILE and statements
// that lift the mode. This file holds a tool that only reads to those that cannot.

// ErrNotQuery is the error for a statement that a read may not run.
var ErrNotQuery = errors.New("a tool that only reads runs a query without INTO, or SHOW, EXPLAIN or CALL")

// readKeywords begin the statements beside queries that a read may run. A CALL
// is safe only inside the transaction that MySQLPool.Run gives it.
var readKeywords = []string{"CALL", "SHOW", "EXPLAIN", "DESCRIBE", "DESC", "CHECKSUM", "HELP"}

// outerOption matches the words that only the outermost SELECT may have.
var outerOption = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\s(SQL_(NO_)?CACHE|SQL_CALC_FOUND_ROWS|SQL_BUFFER_RESULT|HIGH_PRIORITY)\b`)
})

// FirstKeyword returns the word that a statement begins with, in capitals. It
// skips comments, but returns "" at one that the server runs.
func FirstKeyword(statement string) string {
	for {
		statement = strings.TrimLeft(statement, Space)
		switch {
		case strings.HasPrefix(statement, "/*!"), strings.HasPrefix(statement, "/*M!"):
			return ""
		case strings.HasPrefix(statement, "/*"):
			_, statement, _ = strings.Cut(statement[len("/*"):], "*/")
		case strings.HasPrefix(statement, "--"), strings.HasPrefix(statement, "#"):
			_, statement, _ = strings.Cut(statement, "\n")
		default:
			rest := strings.TrimLeftFunc(statement, unicode.IsLetter)
			return strings.ToUpper(strings.TrimSuffix(statement, rest))
		}
	}
}

// verifyRead refuses a statement that a tool which only reads may not run. The
// server judges it: a query is what it can prepare inside EXISTS(…).
func verifyRead(ctx context.Context, conn *sql.Conn, s MySQLStatement) error {
	text := s.Text
	keyword := FirstKeyword(text)
	isPlainSelect := keyword == "SELECT" && !strings.Contains(strings.ToUpper(text), "INTO")
	isKnown := s.IsQuery != nil && s.IsQuery.Load()
	if s.Writes || isPlainSelect || isKnown || slices.Contains(readKeywords, keyword) {
		return nil
	}

	subquery := outerOption().ReplaceAllString(withoutSemicolon(text, MySQL), " ")
	err := tryPrepare(ctx, conn, "SELECT EXISTS("+subquery+"\n)")
	if err == nil {
		if s.IsQuery != nil {
			s.IsQuery.Store(true)
		}
		return nil
	}
	if _, refused := errors.AsType[*mysql.MySQLError](err); !refused {
		return err
	}

	const cannotBePrepared = 1295
	err = tryPrepare(ctx, conn, text)
	if e, refused := errors.AsType[*mysql.MySQLError](err); refused && e.Number != cannotBePrepared {
		return err // which is about the statement as it was written
	}
	return ErrNotQuery
}

func tryPrepare(ctx context.Context, conn *sql.Conn, text string) error {
	statement, err := conn.PrepareContext(ctx, text)
	if err != nil {
		return err
	}
	return statement.Close()
}
