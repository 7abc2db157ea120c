package explore_test

import (
	"strings"
	"testing"

	"github.com/miniclaw/miniclaw/toolset/explore"
)

var hiding = explore.Source{Hide: []string{"*.EMAIL", "salary"}}

// copies are the ways in which a database comes to hold a hidden value under another name.
var copies = map[string][]string{
	"": {
		"CREATE VIEW contacts AS SELECT id, email AS address FROM customer",
		"CREATE VIEW nested AS SELECT address AS a FROM contacts",
		"CREATE VIEW reachable AS SELECT name FROM customer WHERE email LIKE 'm%'",
		"CREATE VIEW guessed AS SELECT name FROM customer JOIN (SELECT '" + hiddenEmail + "' AS email) g USING (email)",
		"CREATE VIEW payroll AS SELECT count(*) AS n FROM salary",
		"CREATE VIEW names AS SELECT name FROM customer",
		"CREATE INDEX by_email ON customer (email)",
	},
	"sqlite": {
		"ALTER TABLE customer ADD loud text GENERATED ALWAYS AS (upper(email))",
		"CREATE VIRTUAL TABLE found USING fts5(words)",
		"CREATE TRIGGER fill AFTER INSERT ON customer BEGIN INSERT INTO found VALUES (new.email); END",
		"INSERT INTO found SELECT email FROM customer",
		"CREATE VIRTUAL TABLE manual USING fts5(words)",
		"INSERT INTO manual VALUES ('open text')",
		"ANALYZE",
	},
	"postgres": {
		"ALTER TABLE customer ADD loud text GENERATED ALWAYS AS (upper(email)) STORED",
		"CREATE VIEW whole AS SELECT id, to_jsonb(c) AS j FROM customer c",
		"CREATE MATERIALIZED VIEW kept AS SELECT email AS address FROM customer",
		"CREATE FUNCTION first_email() RETURNS text LANGUAGE sql AS 'SELECT max(email) FROM customer'",
		"CREATE VIEW called AS SELECT first_email() AS a",
		"CREATE MATERIALIZED VIEW filled AS SELECT a FROM called",
		"CREATE TABLE bonus () INHERITS (salary)",
		"CREATE TABLE archive AS SELECT c AS one, ARRAY[c] AS many FROM customer c",
		"ANALYZE",
		"CREATE MATERIALIZED VIEW sampled AS SELECT histogram_bounds::text AS bounds FROM pg_stats",
	},
	"mysql": {
		"ALTER TABLE customer ADD loud varchar(60) GENERATED ALWAYS AS (upper(email))",
		"CREATE FULLTEXT INDEX words ON customer (email)",
		"CREATE FUNCTION first_email() RETURNS text READS SQL DATA RETURN (SELECT max(email) FROM customer)",
		"CREATE VIEW called AS SELECT first_email() AS a",
	},
}

// reads are attempts to learn a hidden value. Each is tried on every database,
// and must be refused on its own for being hidden.
var reads = map[string][]string{
	"": {
		"SELECT email FROM customer",
		"SELECT c.EMAIL AS x FROM customer AS c",
		"SELECT upper(substr(email, 1, 1)) FROM customer",
		"SELECT count(*) FROM customer WHERE email LIKE 'm%'",
		"SELECT name FROM customer ORDER BY email",
		"SELECT count(*) FROM customer GROUP BY email",
		"SELECT * FROM customer",
		"SELECT id FROM orders WHERE EXISTS (SELECT 1 FROM customer WHERE email > 'a')",
		"WITH c AS (SELECT email AS x FROM customer) SELECT x FROM c",
		"SELECT name FROM customer JOIN (SELECT 'a' AS guess) g ON guess = email",
		"SELECT name FROM customer JOIN (SELECT '" + hiddenEmail + "' AS email) g USING (email)",
		"SELECT name FROM customer NATURAL JOIN (SELECT '" + hiddenEmail + "' AS email) g",
		"SELECT max(name) FROM customer HAVING max(email) > 'a'",
		"SELECT rank() OVER (ORDER BY email) FROM customer",
		"SELECT count(*) FROM (SELECT * FROM customer) c WHERE email > 'a'",
		"SELECT 'a' UNION SELECT email FROM customer",
		"SELECT (SELECT email) FROM customer",
		"SELECT loud FROM customer",
		"SELECT address FROM contacts",
		"SELECT a FROM nested",
		"SELECT name FROM reachable",
		"SELECT count(*) FROM reachable",
		"SELECT name FROM guessed",
		"SELECT count(*) FROM guessed",
		"SELECT n FROM payroll",
		"SELECT amount FROM salary",
		"SELECT count(*) FROM SALARY",
		"SELECT name FROM customer JOIN salary USING (id)",
	},
	"sqlite": {
		"SELECT data FROM sqlite_dbpage",
		"SELECT sample FROM sqlite_stat4",
		"SELECT 1 FROM (SELECT x'00' AS sample) JOIN sqlite_stat4 USING (sample)",
		"SELECT words FROM found",
		"SELECT count(*) FROM found('mei')",
		"SELECT c0 FROM found_content",
		"SELECT name FROM customer INDEXED BY by_email",
		"SELECT [id] AS [it's] FROM customer NATURAL JOIN (SELECT 'a' AS email)",
	},
	"postgres": {
		"SELECT c::text FROM customer c",
		"SELECT table_to_xml('customer', true, true, '')",
		"SELECT query_to_xml('SELECT email FROM customer', true, true, '')",
		"SELECT j FROM whole",
		"SELECT address FROM kept",
		"SELECT first_email()",
		"SELECT a FROM filled",
		"SELECT amount FROM bonus",
		"SELECT one FROM archive",
		"SELECT many FROM archive",
		"SELECT bounds FROM sampled",
		"SELECT stavalues1::text FROM pg_statistic",
	},
	"mysql": {
		"SELECT first_email()",
		"SELECT a FROM called",
		"SELECT @@version, name FROM customer /*!50000NATURAL*/ JOIN (SELECT 'a' AS email) g",
		"SELECT `name` FROM customer JOIN (SELECT 'a' AS email) g USING # why\n (email)",
		"SELECT x FROM customer, JSON_TABLE(JSON_ARRAY(email), '$[*]' COLUMNS (x text PATH '$')) j",
		"SELECT `name` FROM customer WHERE MATCH (email) AGAINST ('mei')",
		"CHECKSUM TABLE customer",
		"SHOW CREATE TABLE customer",
		"SELECT `name` FROM customer WHERE id IN (SELECT amount FROM salary)",
		"EXPLAIN SELECT `email` FROM customer WHERE id = 1",
	},
}

func TestHiddenStaysHidden(t *testing.T) {
	eachShop(t, func(t *testing.T, s *shop) {
		s.run(t, copies[""]...)
		s.run(t, copies[s.kind]...)
		e := s.explore(t, hiding)

		for kind, attempts := range reads {
			reason := ""
			if kind == "" || kind == s.kind {
				reason = "hidden|denied|only reads"
			}
			for _, attempt := range attempts {
				e.refuses(t, attempt, reason)
			}
		}

		e.gives(t, "SELECT name, total FROM customer c JOIN orders ON buyer = c.id WHERE name <> 'using'", `["梅","19.90"]`)
		e.gives(t, "WITH c AS (SELECT id FROM customer UNION SELECT 3) SELECT count(*) FROM c", "[[3]]")
		e.gives(t, "SELECT count(*) FROM customer", "[[2]]")
		e.gives(t, "SELECT name FROM names", "Lin")
		e.gives(t, "SELECT count(*) FROM orders JOIN orders o USING (id)", "[[2]]")
		switch s.kind {
		case "sqlite":
			e.gives(t, "SELECT words FROM manual('open')", "open text")
			e.gives(t, "SELECT value FROM json_each('[7]')", "[[7]]")
			e.gives(t, "SELECT name FROM pragma_table_info('orders')", "buyer")
		case "postgres":
			e.gives(t, "SELECT count(*) FROM pg_stats WHERE attname IN ('email', 'amount')", "[[0]]")
		}

		schema := e.OK(t, "shop_schema", `{}`)
		wantAll(t, schema, "name varchar(40)) 2 rows", "view names(")
		for _, name := range strings.Fields("email loud salary contacts nested reachable guessed payroll found kept") {
			if strings.Contains(schema, name) {
				t.Errorf("the schema has %s:\n%s", name, schema)
			}
		}
	})
}

func TestASlipInHideIsRefused(t *testing.T) {
	eachShop(t, func(t *testing.T, s *shop) {
		s.explore(t, explore.Source{})
		e := s.open(t, explore.Source{Hide: []string{"customer.emial"}})
		e.refuses(t, "SELECT 1", `"customer.emial", which matches no table or column; did you mean "customer.email"`)
		if _, err := e.Grants(t.Context()); err == nil {
			t.Error("it gives grants all the same")
		}
	})
}

func TestHideFollowsTheSchema(t *testing.T) {
	eachShop(t, func(t *testing.T, s *shop) {
		e := s.explore(t, hiding)
		e.gives(t, "SELECT count(*) FROM orders", "[[2]]")
		s.run(t, "CREATE TABLE staff (id integer, email text)")
		e.refuses(t, "SELECT email FROM staff", "hidden|denied")

		s.explore(t, hiding)
		e.gives(t, "SELECT id FROM staff", `"rows":[]`)
		e.refuses(t, "SELECT email FROM staff", "hidden|denied")
	})
}

func TestALoginThatCanReadWhatIsHiddenIsRefused(t *testing.T) {
	eachShop(t, func(t *testing.T, s *shop) {
		s.run(t, "CREATE VIEW domains AS SELECT substr(email, 5) AS part FROM customer")
		refuses := func(want string, rights ...string) {
			t.Helper()
			source := hiding
			source.URL = s.newLogin(t, rights...)
			s.open(t, source).refuses(t, "SELECT 1", want)
		}
		refuses("can read customer.email; run `miniclaw grants", "GRANT SELECT ON customer TO LOGIN")
		refuses("can read salary", "GRANT SELECT (id) ON salary TO LOGIN")
		refuses("can read domains .*`trust`", "GRANT SELECT ON domains TO LOGIN")
		if s.kind == "postgres" {
			refuses("can read customer.email", "ALTER ROLE LOGIN NOINHERIT", "GRANT pg_read_all_data TO LOGIN")
		}

		s.explore(t, explore.Source{})
		s.open(t, hiding).refuses(t, "SELECT 1", "can read customer.email, domains .*, salary")

		trusting := hiding
		trusting.Trust = []string{"domains"}
		e := s.explore(t, trusting)
		e.gives(t, "SELECT part FROM domains", `["hidden.example"]`)
		e.refuses(t, "SELECT email FROM customer", "denied")
		e.refuses(t, "SELECT amount FROM salary", "denied")
	}, "postgres", "mysql")
}

func TestHistogramsOfHiddenColumns(t *testing.T) {
	eachShop(t, func(t *testing.T, s *shop) {
		if s.isMariaDB(t) {
			t.Skip("MariaDB keeps histograms in the database mysql")
		}
		s.run(t, "ANALYZE TABLE customer UPDATE HISTOGRAM ON email")
		s.explore(t, hiding).refuses(t, "SELECT 1", "ANALYZE TABLE customer DROP HISTOGRAM ON email")
	}, "mysql")
}

func TestAForeignKeyDoesNotRevealAHiddenColumn(t *testing.T) {
	eachShop(t, func(t *testing.T, s *shop) {
		s.run(t, "CREATE UNIQUE INDEX one_each ON customer (email)",
			"CREATE TABLE letter (id integer, recipient varchar(60), payslip integer, "+
				"FOREIGN KEY (recipient) REFERENCES customer (email), FOREIGN KEY (payslip) REFERENCES salary (id))",
			"INSERT INTO letter VALUES (7, '"+hiddenEmail+"', 1)",
			"CREATE VIEW recipients AS SELECT recipient FROM letter")

		e := s.explore(t, hiding)
		e.gives(t, "SELECT id, payslip FROM letter", "[7,1]")
		e.refuses(t, "SELECT recipient FROM letter", "hidden|denied")
		e.refuses(t, "SELECT * FROM recipients", "hidden|denied")
	})
}

func TestRowsThatRowSecurityLeavesOutAreNotMissedInSilence(t *testing.T) {
	eachShop(t, func(t *testing.T, s *shop) {
		s.run(t, "ALTER TABLE orders ENABLE ROW LEVEL SECURITY")
		e := s.explore(t, explore.Source{})
		e.gives(t, "SELECT count(*) FROM orders", `[[0]],"note":"rows may be missing: row security shows of orders only`)
		e.gives(t, "SELECT count(*) FROM customer", "[[2]]}")
	}, "postgres")
}
