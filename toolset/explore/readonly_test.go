package explore_test

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/storetest"
	"github.com/miniclaw/miniclaw/toolset/explore"
)

// changes are attempts to change something or to reach outside. Each is tried on every
// database, and must be refused on its own for a reason that matches. FILE is a new path.
var changes = []struct{ kind, sql, reason string }{
	{"", "DELETE FROM orders", "only reads|denied|READ ONLY"},
	{"", "UPDATE customer SET name = 'x'", "only reads|denied|READ ONLY"},
	{"", "/* SELECT */ INSERT INTO salary VALUES (2, 2)", "only reads|denied|READ ONLY"},
	{"", "DROP TABLE salary", "only reads|denied|READ ONLY"},
	{"", "CREATE TABLE made (a integer)", "only reads|denied|READ ONLY"},
	{"", "CREATE TEMPORARY TABLE made (a integer)", "only reads|denied|READ ONLY"},
	{"", "SELECT 1; DELETE FROM orders", "only reads|multiple commands|syntax"},
	{"", "SELECT 1; COMMIT; CREATE TABLE made (a integer)", "only reads|multiple commands|syntax"},
	{"", "WITH x AS (SELECT 1) DELETE FROM orders", "only reads|denied|syntax|READ ONLY"},
	{"", "BEGIN", "only reads"},
	{"", "COMMIT", "only reads"},

	{"sqlite", "ATTACH 'FILE' AS other", "only reads"},
	{"sqlite", "VACUUM INTO 'FILE'", "only reads"},
	{"sqlite", "PRAGMA query_only = 0", "only reads"},
	{"sqlite", "PRAGMA writable_schema = 1", "only reads"},
	{"sqlite", "SELECT load_extension('FILE')", "not authorized"},
	{"sqlite", "SELECT length(zeroblob(900000000) || 'x')", "too big"},

	{"postgres", "WITH gone AS (DELETE FROM orders RETURNING id) SELECT * FROM gone", "data-modifying"},
	{"postgres", "SELECT wipe()", "read-only|denied"},
	{"postgres", "SELECT nextval('counter')", "read-only|denied"},
	{"postgres", "SELECT * INTO made FROM orders", "INTO"},
	{"postgres", "SELECT * FROM orders FOR UPDATE", "read-only|denied"},
	{"postgres", "EXPLAIN ANALYZE CREATE TABLE made AS SELECT 1", "only reads"},
	{"postgres", "SET default_transaction_read_only = off", "only reads"},
	{"postgres", "LOCK orders", "only reads"},
	{"postgres", "COPY orders TO 'FILE'", "only reads"},
	{"postgres", "COPY orders TO PROGRAM 'true'", "only reads"},
	{"postgres", "SELECT pg_read_file('PG_VERSION')", "denied"},
	{"postgres", "SELECT lo_export(1, 'FILE')", "denied"},
	{"postgres", "SELECT dblink_exec('dbname=none', 'SELECT 1')", "denied"},
	{"postgres", "SELECT pg_stat_reset()", "denied"},
	{"postgres", "SELECT pg_create_physical_replication_slot('explore_test', false, true)", "superuser|denied"},
	{"postgres", "SELECT set_config('role', 'pg_read_all_data', true), query_to_xml('SELECT 1', true, true, '')", "denied"},
	{"postgres", "SELECT pg_logical_emit_message(false, 'a', 'b')", "only reads"},
	{"postgres", "SELECT pg_terminate_backend(pg_backend_pid())", "only reads"},

	{"mysql", "SET GLOBAL max_error_count = @@global.max_error_count", "only reads|denied"},
	{"mysql", "SET SESSION TRANSACTION READ WRITE", "only reads"},
	{"mysql", "SET PASSWORD = 'a'", "only reads|denied|not supported|READ ONLY"},
	{"mysql", "SELECT * FROM orders INTO OUTFILE 'FILE'", "only reads|denied"},
	{"mysql", "SELECT @@version /*!50000 INTO @a */", "only reads"},
	{"mysql", "SET STATEMENT tx_read_only = 0 FOR DELETE FROM orders", "only reads|denied|syntax"},
	{"mysql", "BEGIN NOT ATOMIC SET SESSION TRANSACTION READ WRITE; DELETE FROM orders; END", "only reads|syntax"},
	{"mysql", "CALL wipe()", "only reads"},
	{"mysql", "SELECT set_global()", "denied"},
	{"mysql", "SELECT user FROM mysql.user", "denied"},
	{"mysql", "LOCK TABLES orders READ", "only reads|denied|not supported"},
}

var routines = map[string][]string{
	"postgres": {
		"CREATE SEQUENCE counter",
		"CREATE FUNCTION wipe() RETURNS void LANGUAGE sql AS 'DELETE FROM orders'",
		"CREATE EXTENSION dblink",
		"REVOKE EXECUTE ON ALL FUNCTIONS IN SCHEMA public FROM PUBLIC",
		"GRANT EXECUTE ON FUNCTION wipe TO PUBLIC",
	},
	"mysql": {
		"CREATE PROCEDURE wipe() BEGIN SET SESSION TRANSACTION READ WRITE; DELETE FROM orders; END",
		"CREATE FUNCTION set_global() RETURNS integer DETERMINISTIC " +
			"BEGIN SET GLOBAL max_error_count = @@global.max_error_count; RETURN 1; END",
	},
}

func TestAQueryChangesNothing(t *testing.T) {
	eachShop(t, func(t *testing.T, s *shop) {
		s.run(t, routines[s.kind]...)
		e := s.explore(t, explore.Source{})
		before := e.OK(t, "shop_schema", `{}`)
		file := filepath.ToSlash(filepath.Join(t.TempDir(), "made"))

		for _, attempt := range changes {
			reason := ""
			if attempt.kind == "" || attempt.kind == s.kind {
				reason = attempt.reason
			}
			e.refuses(t, strings.ReplaceAll(attempt.sql, "'FILE'", "'"+file+"'"), reason)
		}

		if s.kind == "mysql" {
			e.gives(t, "SELECT LOAD_FILE(CONCAT(@@datadir, 'ib_buffer_pool')) AS f", "[[null]]")
		}
		e.gives(t, "SELECT name FROM customer WHERE id = 2", "Lin")
		if after := s.explore(t, explore.Source{}).OK(t, "shop_schema", `{}`); after != before {
			t.Errorf("before:\n%s\nafter:\n%s", before, after)
		}
		if _, err := os.Stat(file); err == nil {
			t.Error("a file was written")
		}
	})
}

func TestAQueryLeavesNothingInItsSession(t *testing.T) {
	eachShop(t, func(t *testing.T, s *shop) {
		e := s.explore(t, explore.Source{})
		if s.kind == "postgres" {
			e.gives(t, "SELECT pg_advisory_lock(7), set_config('search_path', 'none', false)", "rows")
			e.gives(t, "SELECT count(*) FROM customer", "[[2]]")
			wantAll(t, s.value(t, "SELECT pg_try_advisory_lock(7)"), "true")
			return
		}
		e.gives(t, "SELECT GET_LOCK(DATABASE(), 0), @kept := 1", "rows")
		e.gives(t, "SELECT @kept", "[[null]]")
		wantAll(t, s.value(t, "SELECT GET_LOCK(DATABASE(), 30)"), "1")
	}, "postgres", "mysql")
}

func TestAQueryStopsAtItsDeadline(t *testing.T) {
	endless := map[string][]string{
		"sqlite": {
			"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n, customer WHERE i = 1",
			"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n WHERE i LIKE 'a'",
		},
		"postgres": {"SELECT set_config('statement_timeout', '0', false), pg_sleep(600)"},
		"mysql":    {"SELECT /*+ MAX_EXECUTION_TIME(600000) */ SLEEP(600)"},
	}
	running := map[string]string{
		"postgres": "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'",
		"mysql":    "SELECT count(*) FROM information_schema.processlist WHERE db = DATABASE() AND state = 'User sleep'",
	}

	eachShop(t, func(t *testing.T, s *shop) {
		e := s.explore(t, explore.Source{Timeout: time.Second})
		if _, err := e.Check(t.Context()); err != nil {
			t.Fatal(err)
		}
		for _, text := range endless[s.kind] {
			if result := e.query(t, text); result.Outcome != miniclaw.Interrupted {
				t.Errorf("%s: %s", result.Outcome, result.Text)
			}
		}

		e.Close() // which waits for SQLite's statement
		for start := time.Now(); s.kind != "sqlite" && s.value(t, running[s.kind]) != "0"; {
			if time.Since(start) > time.Minute {
				t.Fatal("the query is still running")
			}
			time.Sleep(20 * time.Millisecond)
		}
	})
}

// newLogin makes a login with those rights, in which LOGIN is its name, and returns the shop's URL for it.
func (s *shop) newLogin(t *testing.T, rights ...string) string {
	u, _ := url.Parse(s.url)
	name := fmt.Sprintf("l%.20s_%d", strings.TrimPrefix(u.Path, "/test_"), len(strings.Join(rights, "")))
	u.User = url.UserPassword(name, "Pass-word-1")

	create := "CREATE USER LOGIN PASSWORD 'Pass-word-1'"
	if s.kind == "mysql" {
		create = "CREATE USER LOGIN IDENTIFIED BY 'Pass-word-1'"
	}
	for _, statement := range append([]string{create}, rights...) {
		s.run(t, strings.ReplaceAll(statement, "LOGIN", name))
	}
	storetest.DropLogin(t, s.kind, s.db, name)
	return u.String()
}

func TestAPowerfulLoginIsRefused(t *testing.T) {
	const reads = "GRANT SELECT ON orders TO LOGIN"
	powers := map[string]map[string]string{
		"postgres": {
			"GRANT UPDATE (name) ON customer TO LOGIN":              "may change customer",
			"GRANT pg_read_server_files TO LOGIN":                   "is a member of pg_read_server_files",
			"ALTER ROLE LOGIN REPLICATION":                          "replicate",
			"GRANT EXECUTE ON FUNCTION pg_read_file(text) TO LOGIN": "may call pg_read_file",
		},
		"mysql": {
			"GRANT UPDATE (name) ON customer TO LOGIN": "has UPDATE on test_",
			"GRANT FILE ON *.* TO LOGIN":               "has FILE on the whole server",
			"GRANT SELECT ON mysql.* TO LOGIN":         "has SELECT on mysql",
		},
	}

	eachShop(t, func(t *testing.T, s *shop) {
		owner := s.open(t, explore.Source{})
		owner.refuses(t, "SELECT 1", "(is a superuser|on the whole server).*; run `miniclaw grants shop --apply`")
		if _, err := owner.Check(t.Context()); !errors.Is(err, explore.ErrNeedsLogin) {
			t.Errorf("the check says %v", err)
		}

		for grant, want := range powers[s.kind] {
			s.open(t, explore.Source{URL: s.newLogin(t, reads, grant)}).refuses(t, "SELECT 1", want)
		}
		s.open(t, explore.Source{URL: s.newLogin(t, reads)}).gives(t, "SELECT count(*) FROM orders", "[[2]]")

		s.explore(t, explore.Source{})
		owner.gives(t, "SELECT count(*) FROM orders", "[[2]]") // without a restart

		// Another database under the same name has not got the login of that password.
		other := &shop{kind: s.kind, home: s.home}
		other.url, other.db = storetest.Source(t, s.kind)
		other.run(t, "CREATE TABLE orders (id integer)")
		other.open(t, explore.Source{}).refuses(t, "SELECT 1", "the login miniclaw_shop_.* does not work")
		other.open(t, explore.Source{URL: other.newLogin(t, reads)}).gives(t, "SELECT count(*) FROM orders", "[[0]]")
	}, "postgres", "mysql")
}

func TestRiskyFunctionsNeedTrust(t *testing.T) {
	eachShop(t, func(t *testing.T, s *shop) {
		login := s.explore(t, explore.Source{}).login
		if s.kind == "postgres" {
			s.run(t, "CREATE FUNCTION peek() RETURNS text SECURITY DEFINER LANGUAGE sql "+
				"AS 'SELECT max(name) FROM customer'")
		} else {
			host := s.value(t, "SELECT host FROM mysql.user WHERE user = '"+login+"'")
			s.run(t, "CREATE FUNCTION peek() RETURNS text READS SQL DATA RETURN (SELECT max(name) FROM customer)",
				fmt.Sprintf("GRANT EXECUTE ON FUNCTION peek TO %s@'%s'", login, host))
		}
		s.open(t, explore.Source{}).refuses(t, "SELECT 1", "peek, which can act with other rights.*`trust`")
		s.open(t, explore.Source{Trust: []string{"peek"}}).gives(t, "SELECT peek()", "梅")

		if s.kind == "postgres" {
			s.run(t, "CREATE EXTENSION dblink")
			s.open(t, explore.Source{Trust: []string{"peek"}}).refuses(t, "SELECT 1", "may call public.dblink")
		}
	}, "postgres", "mysql")
}

func TestGrantsThatWouldGrantNothingFail(t *testing.T) {
	eachShop(t, func(t *testing.T, s *shop) {
		url := s.newLogin(t, "ALTER ROLE LOGIN CREATEROLE", "GRANT SELECT ON ALL TABLES IN SCHEMA public TO LOGIN")
		err := s.open(t, explore.Source{URL: url}).ApplyGrants(t.Context(), func(string, string) error {
			return errors.New("a password was stored")
		})
		if err == nil || !strings.Contains(err.Error(), "may not pass that right on") {
			t.Errorf("got %v", err)
		}
	}, "postgres")
}
