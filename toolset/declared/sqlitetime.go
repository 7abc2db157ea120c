package declared

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"modernc.org/sqlite"
)

// withStoredTimes returns a query whose DATETIME and TIMESTAMP columns have no
// declared type, or "" if it has none. The driver parses the text in such
// columns, and then a time that ends in Z looks like one with no zone.
func withStoredTimes(ctx context.Context, db *sql.DB, query string) (string, error) {
	conn, err := db.Conn(ctx)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	// A connection learns of a changed table only by running a statement.
	if _, err := conn.ExecContext(ctx, "SELECT 1 FROM sqlite_schema LIMIT 0"); err != nil {
		return "", err
	}
	var columns []sqlite.ColumnInfo
	if err := conn.Raw(func(driverConn any) error {
		columns, err = driverConn.(interface {
			ColumnInfo(string) ([]sqlite.ColumnInfo, error)
		}).ColumnInfo(query)
		return err
	}); err != nil {
		return "", err
	}
	hasTimes := false
	inner, outer := make([]string, len(columns)), make([]string, len(columns))
	for i, column := range columns {
		inner[i] = fmt.Sprint("c", i)
		value := inner[i]
		if strings.EqualFold(column.DeclType, "DATETIME") || strings.EqualFold(column.DeclType, "TIMESTAMP") {
			hasTimes = true
			value = fmt.Sprintf("iif(%s GLOB '????-??-?? ??:??*', substr(%[1]s, 1, 10) || 'T' || substr(%[1]s, 12), %[1]s)", value)
		}
		outer[i] = value + ` AS "` + strings.ReplaceAll(column.Name, `"`, `""`) + `"`
	}
	if !hasTimes {
		return "", nil
	}
	return fmt.Sprintf("WITH miniclaw_rows(%s) AS (%s\n) SELECT %s FROM miniclaw_rows", strings.Join(inner, ", "), strings.TrimRight(query, space+";"), strings.Join(outer, ", ")), nil
}
