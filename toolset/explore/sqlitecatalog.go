package explore

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/miniclaw/miniclaw/toolset/internal/sqliteconn"
)

// textRows gathers a result as text, in which NULL is empty.
type textRows [][]string

func (*textRows) Columns([]sqliteconn.Column) {}

func (t *textRows) Row(row sqliteconn.Row) bool {
	values := make([]string, row.Len())
	for i := range values {
		switch value := row.Value(i).(type) {
		case sqliteconn.Text:
			values[i] = string(value)
		case int64:
			values[i] = strconv.FormatInt(value, 10)
		}
	}
	*t = append(*t, values)
	return true
}

func selectText(ctx context.Context, conn *sqliteconn.Conn, text string, args ...any) (textRows, error) {
	var rows textRows
	_, err := conn.Query(ctx, text, args, &rows)
	return rows, err
}

func readSQLiteCatalog(ctx context.Context, conn *sqliteconn.Conn) (*catalog, error) {
	tables, err := selectText(ctx, conn, `
		SELECT s.name, l.type, s.sql FROM pragma_table_list l JOIN sqlite_schema s ON s.name = l.name
		WHERE l.schema = 'main' AND s.type IN ('table', 'view') AND s.name NOT LIKE 'sqlite\_%' ESCAPE '\'
		ORDER BY s.name`)
	if err != nil {
		return nil, err
	}
	triggers, err := selectText(ctx, conn, "SELECT sql FROM sqlite_schema WHERE type = 'trigger'")
	if err != nil {
		return nil, err
	}

	c := &catalog{product: "SQLite"}
	for _, row := range tables {
		name, kind, definition := row[0], row[1], row[2]
		r := &relation{name: name, label: quoteIfNeeded(name, `"`)}
		setSQLiteKind(r, kind, strings.ToLower(definition), triggers)
		err := readSQLiteColumns(ctx, conn, r)
		if err != nil && r.kind == "" { // a view may be broken, and a virtual table may lack its module
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		readComments(r, definition)
		c.relations = append(c.relations, r)
	}
	return c, ctx.Err()
}

// setSQLiteKind also says how r can reveal another relation behind the authorizer's back.
func setSQLiteKind(r *relation, kind, definition string, triggers textRows) {
	switch kind {
	case "view":
		r.kind = "view"
		if hasUnreportedRead(definition) {
			r.reveals = func(other *relation) bool { return mentions(definition, strings.ToLower(other.name)) }
		}
	case "virtual": // such as a full-text index, which is a copy of the table that fills it
		r.kind = "virtual table"
		for _, row := range triggers {
			if trigger := strings.ToLower(row[0]); mentions(trigger, strings.ToLower(r.name)) {
				definition += " " + trigger
			}
		}
		r.reveals = func(other *relation) bool {
			return mentions(definition, strings.ToLower(other.name)) || sharesHiddenColumn(r, other)
		}
	case "shadow":
		r.isPart = true
		r.reveals = func(other *relation) bool {
			isNamedAfterIt := strings.HasPrefix(strings.ToLower(r.name), strings.ToLower(other.name)+"_")
			return other.kind == "virtual table" && isNamedAfterIt
		}
	}
}

func sharesHiddenColumn(r, other *relation) bool {
	for _, theirs := range other.columns {
		for _, own := range r.columns {
			if theirs.hidden && !theirs.generated && strings.EqualFold(own.name, theirs.name) {
				return true
			}
		}
	}
	return false
}

func readSQLiteColumns(ctx context.Context, conn *sqliteconn.Conn, r *relation) error {
	rows, err := selectText(ctx, conn, `SELECT name, type, "notnull", pk, hidden FROM pragma_table_xinfo(?)`, r.name)
	if err != nil {
		return err
	}
	for _, row := range rows {
		r.columns = append(r.columns, &column{
			name:      row[0],
			label:     quoteIfNeeded(row[0], `"`),
			dataType:  strings.ToLower(row[1]),
			nullable:  row[2] == "0" && r.kind == "",
			isKey:     row[3] != "0",
			generated: row[4] != "0", // or a virtual table's own, which searches all the others
			granted:   true,
		})
	}

	rows, err = selectText(ctx, conn,
		`SELECT id, "from", "table", "to" FROM pragma_foreign_key_list(?) ORDER BY id, seq`, r.name)
	var keys []keyRow
	for _, row := range rows {
		keys = append(keys, keyRow{r, row[0], row[1], quoteIfNeeded(row[2], `"`), row[3]})
	}
	addForeignKeys(keys)
	return err
}

// commentedLine matches a line of CREATE TABLE that ends in a comment: its first word, and the comment.
var commentedLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^[ \t,]*("[^"]+"|[^\s,(]+)(?:'[^'\n]*'|[^'\n])*?(?:--(.*)|/\*(.*)\*/.*)$`)
})

// readComments takes comments from a definition, since SQLite has no other place for them.
func readComments(r *relation, definition string) {
	if !strings.Contains(definition, "--") && !strings.Contains(definition, "/*") {
		return
	}
	for _, match := range commentedLine().FindAllStringSubmatch(definition, -1) {
		comment := match[2] + match[3]
		if col := r.column(strings.Trim(match[1], "\"`[]")); col != nil {
			col.comment = comment
		} else if match[1] == "CREATE" && strings.Contains(definition, "\n") {
			r.comment = comment
		}
	}
}
