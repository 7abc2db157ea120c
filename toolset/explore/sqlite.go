package explore

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	sqlite3 "modernc.org/sqlite/lib"

	"github.com/miniclaw/miniclaw/toolset/internal/sqldb"
	"github.com/miniclaw/miniclaw/toolset/internal/sqliteconn"
)

var errOnlyQueries = errors.New("exploring only reads: give one SELECT")

// sqlite explores a file on read-only connections, whose authorizer refuses all but reading what is not hidden.
type sqlite struct {
	source Source
	pool   *sqldb.SQLitePool

	mu      sync.Mutex
	policy  *sqlitePolicy
	version string                    // of the schema that policy was made for
	checked map[*sqliteconn.Conn]bool // the connections that have that schema; a new one may be to a new file
}

func (s *sqlite) close() { s.pool.Close() }

func (s *sqlite) catalog(ctx context.Context, _ bool) (c *catalog, err error) {
	err = s.use(ctx, func(_ *sqliteconn.Conn, policy *sqlitePolicy) error {
		c = policy.catalog
		return nil
	})
	return c, err
}

// slowFunctions take quadratic time on long values, and SQLite cannot be interrupted inside a function.
var slowFunctions = []string{"instr", "replace", "like", "glob", "trim", "unhex"}

// query returns at the deadline. If SQLite may be inside a slow function then, it is left to finish that alone.
func (s *sqlite) query(ctx context.Context, text string, result *sqldb.Table) error {
	lower := strings.ToLower(text)
	if !slices.ContainsFunc(slowFunctions, func(name string) bool { return strings.Contains(lower, name) }) {
		return s.run(ctx, text, result)
	}

	done := make(chan error, 1)
	go func() { done <- s.run(ctx, text, result) }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *sqlite) run(ctx context.Context, text string, result *sqldb.Table) error {
	run := func(conn *sqliteconn.Conn, policy *sqlitePolicy) error {
		if err := policy.checkJoins(text); err != nil {
			return err
		}
		if err := conn.QueryUntrusted(ctx, text, policy.authorize, result.SQLiteReader()); err != nil {
			return queryError{err}
		}
		return nil
	}

	if len(s.source.Hide) == 0 { // the policy then does not depend on the schema
		return s.pool.Use(ctx, func(conn *sqliteconn.Conn) error { return run(conn, &sqlitePolicy{}) })
	}
	return s.use(ctx, run)
}

// use calls do with a connection, and the policy for the schema as it now is.
func (s *sqlite) use(ctx context.Context, do func(*sqliteconn.Conn, *sqlitePolicy) error) error {
	return s.pool.Use(ctx, func(conn *sqliteconn.Conn) error {
		policy, err := s.policyFor(ctx, conn)
		if err != nil {
			return err
		}
		return do(conn, policy)
	})
}

func (s *sqlite) policyFor(ctx context.Context, conn *sqliteconn.Conn) (*sqlitePolicy, error) {
	rows, err := selectText(ctx, conn, "PRAGMA schema_version")
	if err != nil {
		return nil, err
	}
	version := rows[0][0]

	s.mu.Lock()
	defer s.mu.Unlock()
	if version == s.version && s.checked[conn] {
		return s.policy, nil
	}
	policy, err := newSQLitePolicy(ctx, conn, s.source)
	if err != nil {
		return nil, err
	}

	if version != s.version {
		s.checked = map[*sqliteconn.Conn]bool{}
	}
	s.checked[conn] = true
	s.policy = policy
	s.version = version
	return policy, nil
}

// A sqlitePolicy says what a query may do.
type sqlitePolicy struct {
	catalog *catalog
	byName  map[string]*relation // in small letters
	hides   bool                 // something is hidden
}

func newSQLitePolicy(ctx context.Context, conn *sqliteconn.Conn, source Source) (*sqlitePolicy, error) {
	c, err := readSQLiteCatalog(ctx, conn)
	if err != nil {
		return nil, err
	}
	if err := c.hide(source); err != nil {
		return nil, fmt.Errorf("exploring is refused: %w", err)
	}

	p := &sqlitePolicy{catalog: c, byName: map[string]*relation{}, hides: len(source.Hide) > 0}
	for _, r := range c.relations {
		p.byName[strings.ToLower(r.name)] = r
	}
	if !p.hides {
		return p, nil
	}

	// The authorizer refuses a view of hidden columns anyway. This keeps it out of the schema.
	for _, r := range c.relations {
		if r.kind != "view" {
			continue
		}
		err := conn.QueryUntrusted(ctx, "SELECT * FROM "+quote(r.name, `"`), p.authorizeTables, nil)
		r.hidden = r.hidden || err != nil
	}
	return p, ctx.Err()
}

var (
	// rawTables begin the names of SQLite's own tables that show the file's pages, or samples of its values.
	rawTables = []string{"sqlite_db", "sqlite_stat", "sqlite_seq", "dbstat"}
	// openTables are SQLite's own that show no stored value.
	openTables = []string{"sqlite_master", "sqlite_schema", "json_each", "json_tree", "jsonb_each", "jsonb_tree"}
	// readPragmas describe the schema. Full-text search needs data_version.
	readPragmas = []string{
		"table_info", "table_xinfo", "table_list", "foreign_key_list", "index_list", "index_info", "data_version",
	}
)

func (p *sqlitePolicy) authorize(action sqliteconn.Action) error {
	if view := p.byName[strings.ToLower(action.Within)]; view != nil && view.hidden {
		return fmt.Errorf("%s is hidden", view.name)
	}

	switch action.Code {
	case sqlite3.SQLITE_SELECT, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE:
		return nil
	case sqlite3.SQLITE_READ:
		return p.authorizeRead(action.First, action.Second)
	case sqlite3.SQLITE_PRAGMA:
		if slices.Contains(readPragmas, strings.ToLower(action.First)) {
			return nil
		}
	}
	return errOnlyQueries
}

// authorizeTables is authorize, but lets a view's own columns be read.
func (p *sqlitePolicy) authorizeTables(action sqliteconn.Action) error {
	if action.Code == sqlite3.SQLITE_READ && action.Within == "" {
		return nil
	}
	return p.authorize(action)
}

func (p *sqlitePolicy) authorizeRead(table, name string) error {
	if !p.hides {
		return nil
	}

	table = strings.ToLower(table)
	r := p.byName[table]
	if r == nil {
		isRaw := slices.ContainsFunc(rawTables, func(start string) bool { return strings.HasPrefix(table, start) })
		mayBeOwnQuery := name == "" && !isRaw // count(*) of a WITH query looks like that of a table
		if mayBeOwnQuery || slices.Contains(openTables, table) || strings.HasPrefix(table, "pragma_") {
			return nil
		}
		return fmt.Errorf("%s is hidden", table)
	}

	col := r.column(name)
	switch {
	case r.hidden:
		return fmt.Errorf("%s is hidden", r.name)
	case col != nil && col.hidden, col == nil && name != "" && name != "ROWID": // it may have just been added
		return fmt.Errorf("%s.%s is hidden", r.name, name)
	}
	return nil
}

// checkJoins refuses the ways to compare or order by a column that SQLite does not put to the authorizer.
func (p *sqlitePolicy) checkJoins(text string) error {
	text = strings.ToLower(text)
	if !p.hides || !hasUnreportedRead(text) {
		return nil
	}

	usesRaw := slices.ContainsFunc(rawTables, func(name string) bool { return mentions(text, name) })
	if usesRaw || p.catalog.mayUseHidden(text) {
		return fmt.Errorf("%w, and without INDEXED BY", errImplicitJoin)
	}
	return nil
}

var (
	quotesAndComments = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`'[^']*'|"[^"]*"|` + "`[^`]*`" + `|\[[^\]]*\]|--[^\n]*|/\*(?s:.*?)(?:\*/|$)`)
	})
	unreportedRead = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b(natural|using|indexed)\b`) })
)

// hasUnreportedRead takes SQL in small letters.
func hasUnreportedRead(text string) bool {
	words := unreportedRead()
	return words.MatchString(text) && words.MatchString(quotesAndComments().ReplaceAllString(text, " "))
}
