package explore

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// mysqlIndex holds relations by their names.
type mysqlIndex map[string]*relation

func (m mysqlSession) readCatalog(ctx context.Context) (*catalog, error) {
	identity, err := m.identity(ctx)
	if err != nil {
		return nil, err
	}
	rows, err := m.selectText(ctx, `
		SELECT table_name, table_type, table_comment, table_rows, engine FROM information_schema.tables
		WHERE table_schema = DATABASE() AND table_type <> 'SEQUENCE' ORDER BY table_name`)
	if err != nil {
		return nil, err
	}

	c := &catalog{product: "MySQL", login: identity.user, isPartial: true}
	if strings.Contains(identity.version, "MariaDB") {
		c.product = "MariaDB"
	}
	byName := mysqlIndex{}
	for _, row := range rows {
		r := &relation{name: row[0], label: quoteIfNeeded(row[0], "`"), comment: row[2]}
		r.rows, _ = strconv.ParseInt(row[3], 10, 64) // a view has none
		r.isOpaque = slices.Contains([]string{"MRG_MYISAM", "FEDERATED", "CONNECT", "SPIDER"}, strings.ToUpper(row[4]))
		if row[1] == "VIEW" {
			r.kind = "view"
			r.comment = ""
			r.isOpaque = true // until its definition is read
		}
		byName[r.name] = r
		c.relations = append(c.relations, r)
	}

	if err := m.readColumns(ctx, byName); err != nil {
		return nil, err
	}
	if err := m.readKeys(ctx, byName); err != nil {
		return nil, err
	}
	if err := m.readViews(ctx, byName, identity.database); err != nil {
		return nil, err
	}
	return c, nil
}

var (
	// displayWidth matches the (11) of int(11), which says nothing about the values.
	displayWidth = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^((?:small|medium|big)?int)\(\d+\)`) })
	anyName      = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(quotedName) })
	// tableInFrom matches the database of a table in a view's definition, where MySQL always writes it.
	tableInFrom = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:from|join) \(*(` + quotedName + `)\.`)
	})
)

func (m mysqlSession) readColumns(ctx context.Context, byName mysqlIndex) error {
	rows, err := m.selectText(ctx, `
		SELECT table_name, column_name, column_type, column_comment, is_nullable, column_key, privileges,
			generation_expression
		FROM information_schema.columns WHERE table_schema = DATABASE() ORDER BY table_name, ordinal_position`)

	expressions := map[*relation]string{}
	for _, row := range rows {
		r := byName[row[0]]
		if r == nil {
			continue
		}
		r.columns = append(r.columns, &column{
			name:      row[1],
			label:     quoteIfNeeded(row[1], "`"),
			dataType:  displayWidth().ReplaceAllString(row[2], "$1"),
			comment:   row[3],
			nullable:  row[4] == "YES" && r.kind == "",
			isKey:     row[5] == "PRI",
			granted:   strings.Contains(row[6], "select"),
			generated: row[7] != "",
		})
		expressions[r] += row[7]
	}

	// A column may be computed from one that this login cannot see.
	for r, text := range expressions {
		for _, name := range anyName().FindAllString(text, -1) {
			isSeen := slices.ContainsFunc(r.columns, func(col *column) bool {
				return strings.EqualFold(col.name, name[1:len(name)-1])
			})
			r.isOpaque = r.isOpaque || !isSeen
		}
	}
	return err
}

func (m mysqlSession) readKeys(ctx context.Context, byName mysqlIndex) error {
	rows, err := m.selectText(ctx, `
		SELECT table_name, constraint_name, column_name, referenced_table_name, referenced_column_name
		FROM information_schema.key_column_usage WHERE table_schema = DATABASE() AND referenced_table_name IS NOT NULL
		ORDER BY table_name, constraint_name, ordinal_position`)

	var keys []keyRow
	for _, row := range rows {
		keys = append(keys, keyRow{byName[row[0]], row[1], row[2], quoteIfNeeded(row[3], "`"), row[4]})
	}
	addForeignKeys(keys)
	return err
}

// readViews goes by the definitions as the server has rewritten them: every name is quoted, and * is spelled out.
func (m mysqlSession) readViews(ctx context.Context, byName mysqlIndex, database string) error {
	routines, err := m.routines(ctx)
	if err != nil {
		return err
	}
	rows, err := m.selectText(ctx,
		"SELECT table_name, view_definition FROM information_schema.views WHERE table_schema = DATABASE()")

	for _, row := range rows {
		view, definition := byName[row[0]], strings.ToLower(row[1])
		if view == nil || definition == "" { // the login may not see it
			continue
		}
		uses := func(name string) bool { return strings.Contains(definition, quote(strings.ToLower(name), "`")) }

		callsRoutine := strings.Contains(definition, "`(") || slices.ContainsFunc(routines, uses)
		tables := tableInFrom().FindAllStringSubmatch(definition, -1)
		usesOtherDatabase := slices.ContainsFunc(tables, func(match []string) bool {
			return match[1] != quote(strings.ToLower(database), "`")
		})
		view.isOpaque = callsRoutine || usesOtherDatabase
		view.reveals = func(other *relation) bool {
			usesHidden := slices.ContainsFunc(other.columns, func(col *column) bool { return col.hidden && uses(col.name) })
			return uses(other.name) && (other.hidden || usesHidden)
		}
	}
	return err
}
