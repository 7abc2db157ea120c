package explore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-sql-driver/mysql"

	"github.com/miniclaw/miniclaw/toolset/internal/sqldb"
)

// A mysqlSession is one login's connections to MySQL or MariaDB.
type mysqlSession struct{ pool *sqldb.MySQLPool }

func (m mysqlSession) close() { m.pool.Close() }

func hasMySQLNumber(err error, numbers ...uint16) bool {
	e, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && slices.Contains(numbers, e.Number)
}

func isMySQLLoginError(err error) bool {
	const noDatabaseAccess, noAccess, noAccessWithoutPassword = 1044, 1045, 1698
	return hasMySQLNumber(err, noDatabaseAccess, noAccess, noAccessWithoutPassword)
}

// implicitJoin matches NATURAL JOIN and USING (…), also with a comment inside. MariaDB compares
// their columns without checking the right to read them. It does not skip quotes, whose ends depend on sql_mode.
var implicitJoin = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)natural[^!-~]*(left|right|inner|full|join|[/#*-])|using[^!-~]*[(/#*-]`)
})

func (m mysqlSession) query(ctx context.Context, text string, result *sqldb.Table) error {
	// Declared tools may run these. A table's checksum is taken of its hidden columns too.
	if keyword := sqldb.FirstKeyword(text); keyword == "CHECKSUM" || keyword == "CALL" {
		return errOnlyQueries
	}

	// A variable, a named lock or LAST_INSERT_ID(n) would outlive the query, into another caller's.
	lower := strings.ToLower(text)
	setsState := slices.ContainsFunc([]string{":=", "get_lock", "last_insert_id"}, func(word string) bool {
		return strings.Contains(lower, word)
	})

	err := m.pool.Run(ctx, sqldb.MySQLStatement{Text: text, SetsState: setsState}, result)
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return queryError{errors.New(e.Message)}
	}
	if errors.Is(err, sqldb.ErrNotQuery) {
		return fmt.Errorf("%w, without INTO", errOnlyQueries)
	}
	return err
}

// selectText returns the rows of one of our own queries as text, in which NULL is empty.
func (m mysqlSession) selectText(ctx context.Context, query string) (all textRows, err error) {
	rows, err := m.pool.DB.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return nil, err
	}

	values := make([]sql.RawBytes, len(columns))
	targets := make([]any, len(columns))
	for i := range values {
		targets[i] = &values[i]
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		row := make([]string, len(values))
		for i, value := range values {
			row[i] = string(value)
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

// A mysqlIdentity says where a session is, and as whom.
type mysqlIdentity struct{ database, user, host, version string }

func (m mysqlSession) identity(ctx context.Context) (mysqlIdentity, error) {
	rows, err := m.selectText(ctx, "SELECT DATABASE(), CURRENT_USER(), VERSION()")
	if err != nil {
		return mysqlIdentity{}, err
	}
	database, account, version := rows[0][0], rows[0][1], rows[0][2]
	if database == "" {
		return mysqlIdentity{}, errors.New("name the database in its URL, as in mysql://USER:PASSWORD@HOST/DATABASE")
	}

	at := strings.LastIndexByte(account, '@')
	return mysqlIdentity{database, account[:max(at, 0)], account[at+1:], version}, nil
}

var (
	quotedName = "(?:`(?:[^`]|``)*`|\"(?:[^\"]|\"\")*\")"
	// columnList matches what follows a right that is for some columns only.
	columnList = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(` \((?:` + quotedName + `|[^)])*\)`) })
	// grantLine matches a line of SHOW GRANTS without such lists: the rights, and their database.
	grantLine = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^GRANT ([A-Z_ ,]+?) ON (?:FUNCTION |PROCEDURE |PACKAGE (?:BODY )?)?` +
			`(\*|` + quotedName + `|\w+)\.`)
	})
	// roleLine matches a line that gives no right itself. Those of the active roles have lines of their own.
	roleLine = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("^(GRANT [`\"']|SET DEFAULT ROLE |REVOKE )")
	})
)

// powers counts any line of SHOW GRANTS that it does not know to be harmless.
func (m mysqlSession) powers(ctx context.Context) (powers []string, err error) {
	identity, err := m.identity(ctx)
	if err != nil {
		return nil, err
	}
	rows, err := m.selectText(ctx, "SHOW GRANTS")
	for _, row := range rows {
		if power := powerOf(row[0], identity.database); power != "" {
			powers = append(powers, power)
		}
	}
	return powers, err
}

// powerOf words what a line of SHOW GRANTS allows beside reading the database, or returns "".
func powerOf(line, database string) string {
	if roleLine().MatchString(line) {
		return ""
	}
	match := grantLine().FindStringSubmatch(columnList().ReplaceAllString(line, ""))
	if match == nil {
		start, _, _ := strings.Cut(line, " TO ") // the rest may hold a password's hash
		return "has " + strings.TrimPrefix(start, "GRANT ")
	}

	rights := strings.Split(strings.ReplaceAll(match[1], ", ", ","), ",")
	place := strings.NewReplacer("`", "", `"`, "", `\`, "").Replace(match[2])
	harmless := []string{"USAGE"}
	if place == database {
		harmless = append(harmless, "SELECT", "SHOW VIEW", "EXECUTE") // hazards judges the routines
	}
	rights = slices.DeleteFunc(rights, func(right string) bool { return slices.Contains(harmless, right) })

	// MariaDB is installed with test databases that are open to all.
	isScratch := place != database && (place == "test" || place == "test_%") && strings.HasSuffix(line, " TO PUBLIC")
	switch {
	case len(rights) == 0, isScratch:
		return ""
	case place == "*":
		place = "the whole server"
	}
	return fmt.Sprintf("has %s on %s", listSome(rights, 3), place)
}

func (m mysqlSession) hazards(ctx context.Context, source Source, c *catalog) (hazards []string, err error) {
	routines, err := m.routines(ctx) // this login sees only those that it may run
	if err != nil {
		return nil, err
	}
	routines = slices.DeleteFunc(routines, func(name string) bool {
		return slices.ContainsFunc(source.Trust, func(pattern string) bool { return matches(pattern, name) })
	})
	if len(routines) > 0 {
		hazards = append(hazards, fmt.Sprintf("the login may run %s, which can act with other rights; "+
			"revoke its EXECUTE, or add the harmless ones to `trust`", listSome(routines, 10)))
	}
	if len(source.Hide) == 0 || c.product != "MySQL" {
		return hazards, nil
	}

	// MySQL shows a histogram, which holds values, to whoever may read any column of its table.
	histograms, err := m.selectText(ctx,
		"SELECT table_name, column_name FROM information_schema.column_statistics WHERE schema_name = DATABASE()")
	const unknownTable = 1109 // before MySQL 8
	if err != nil && !hasMySQLNumber(err, unknownTable) {
		return nil, err
	}
	for _, row := range histograms {
		if !c.canRead(row[0], row[1]) {
			hazards = append(hazards, fmt.Sprintf("a histogram shows the values of %s.%s; "+
				"run `ANALYZE TABLE %[1]s DROP HISTOGRAM ON %[2]s`", row[0], row[1]))
		}
	}
	return hazards, nil
}

func (c *catalog) canRead(table, name string) bool {
	return slices.ContainsFunc(c.relations, func(r *relation) bool {
		return r.name == table && slices.Contains(r.readable(), r.column(name))
	})
}

func (m mysqlSession) routines(ctx context.Context) (names []string, err error) {
	rows, err := m.selectText(ctx, "SELECT routine_name FROM information_schema.routines WHERE routine_schema = DATABASE()")
	for _, row := range rows {
		names = append(names, row[0])
	}
	return names, err
}

// grants lets the login come from the same hosts as the session's own.
func (m mysqlSession) grants(ctx context.Context, c *catalog, login sqldb.Login) ([]string, error) {
	identity, err := m.identity(ctx)
	if err != nil {
		return nil, err
	}
	if strings.Contains(login.Password, `\`) { // which the server's sql_mode may or may not take for an escape
		return nil, errors.New("the exploring login's password cannot hold a backslash")
	}

	account := quote(login.User, "`") + "@" + quote(identity.host, "`")
	password := quote(login.Password, "'")
	statements := []string{
		fmt.Sprintf("CREATE USER IF NOT EXISTS %s IDENTIFIED BY %s", account, password),
		fmt.Sprintf("ALTER USER %s IDENTIFIED BY %s", account, password),
		"REVOKE ALL PRIVILEGES, GRANT OPTION FROM " + account,
	}
	for _, r := range c.relations {
		if right := selectRight(r, "`"); right != "" {
			table := quote(identity.database, "`") + "." + quote(r.name, "`")
			statements = append(statements, fmt.Sprintf("GRANT %s ON %s TO %s", right, table, account))
		}
	}
	return statements, nil
}

// run stops at the first error. MySQL cannot take these statements back, but each leaves no more than was meant.
func (m mysqlSession) run(ctx context.Context, statements []string) error {
	for _, statement := range statements {
		if _, err := m.pool.DB.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}
