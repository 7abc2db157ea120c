package explore_test

import (
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/config"
	"github.com/miniclaw/miniclaw/internal/storetest"
	"github.com/miniclaw/miniclaw/miniclawtest"
	"github.com/miniclaw/miniclaw/toolset/explore"
)

// hiddenEmail and hiddenAmount are the values that no result may show.
const hiddenEmail, hiddenAmount = "mei@hidden.example", "987654"

// A shop is a new database, with customers, orders and salaries.
type shop struct {
	kind, url string
	db        *sql.DB
	home      string // of the secrets file
	hasLogin  bool
}

func eachShop(t *testing.T, test func(*testing.T, *shop), kinds ...string) {
	if kinds == nil {
		kinds = storetest.Kinds
	}
	for _, kind := range kinds {
		t.Run(kind, func(t *testing.T) {
			s := &shop{kind: kind, home: t.TempDir()}
			s.url, s.db = storetest.Source(t, kind)
			s.run(t,
				"CREATE TABLE customer (id integer PRIMARY KEY, name varchar(40) NOT NULL, email varchar(60))",
				"CREATE TABLE orders (id bigint PRIMARY KEY, buyer integer NOT NULL, total decimal(10,2), "+
					"FOREIGN KEY (buyer) REFERENCES customer (id))",
				"CREATE TABLE salary (id integer PRIMARY KEY, amount integer)",
				"INSERT INTO customer VALUES (1, '梅', '"+hiddenEmail+"'), (2, 'Lin', NULL)",
				"INSERT INTO orders VALUES (9007199254740993, 1, 19.90), (2, 2, NULL)",
				"INSERT INTO salary VALUES (1, "+hiddenAmount+")")
			test(t, s)
		})
	}
}

func (s *shop) run(t *testing.T, statements ...string) {
	t.Helper()
	storetest.Run(t, s.db, statements...)
}

func (s *shop) value(t *testing.T, query string) (value string) {
	t.Helper()
	if err := s.db.QueryRow(query).Scan(&value); err != nil {
		t.Fatal(err)
	}
	return value
}

func (s *shop) isMariaDB(t *testing.T) bool {
	return s.kind == "mysql" && strings.Contains(s.value(t, "SELECT version()"), "MariaDB")
}

// An explorer is a shop's two tools behind a gate.
type explorer struct {
	*miniclawtest.Gate
	*explore.Database
	login string
}

// open connects with whatever login there is.
func (s *shop) open(t *testing.T, source explore.Source) explorer {
	t.Helper()
	if source.URL == "" {
		source.URL = s.url
	}
	source.Explore = new(true)
	vars, _ := config.LoadVars(s.home, &miniclaw.Secrets{})
	database, err := explore.Open("shop", source, explore.Options{Vars: vars})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(database.Close)
	return explorer{Gate: miniclawtest.New(t, database.Tools()...), Database: database}
}

// explore is open, after `grants --apply` on a server.
func (s *shop) explore(t *testing.T, source explore.Source) explorer {
	t.Helper()
	e := s.open(t, source)
	if s.kind == "sqlite" {
		return e
	}

	statements, err := e.Grants(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	store := func(name, value string) error { return config.StoreVar(t.Context(), s.home, name, value) }
	if err := e.ApplyGrants(t.Context(), store); err != nil {
		t.Fatal(err)
	}
	e.login = regexp.MustCompile(`miniclaw_\w+`).FindString(statements[0])
	if !s.hasLogin {
		storetest.DropLogin(t, s.kind, s.db, e.login)
	}
	s.hasLogin = true
	return e
}

func (e explorer) query(t *testing.T, text string) miniclaw.Result {
	t.Helper()
	return e.Call(t, "shop_query", fmt.Sprintf(`{"sql":%q}`, text))
}

func (e explorer) gives(t *testing.T, text, want string) {
	t.Helper()
	if result := e.query(t, text); result.Outcome != miniclaw.OK || !strings.Contains(result.Text, want) {
		t.Errorf("%s:\n got %.500s\nwant %s", text, result.Text, want)
	}
}

// refuses wants a failure that matches the regular expression want.
func (e explorer) refuses(t *testing.T, text, want string) {
	t.Helper()
	result := e.query(t, text)
	if result.Outcome == miniclaw.OK || !regexp.MustCompile(want).MatchString(result.Text) {
		t.Errorf("%s:\n got %s: %.500s\nwant a failure with %s", text, result.Outcome, result.Text, want)
	}
}

func wantAll(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q is not in:\n%.3000s", part, got)
		}
	}
}

func TestResultsAreExactAndHonest(t *testing.T) {
	eachShop(t, func(t *testing.T, s *shop) {
		e := s.explore(t, explore.Source{MaxRows: 2})
		e.gives(t, "SELECT o.id, c.id, name, total FROM orders o JOIN customer c ON c.id = buyer ORDER BY buyer; -- all",
			`{"columns":["id","id","name","total"],"rows":[["9007199254740993",1,"梅","19.90"],[2,2,"Lin",null]]}`)
		e.gives(t, "SELECT id FROM orders WHERE id = 0", `{"columns":["id"],"rows":[]}`)
		e.gives(t, "WITH x AS (SELECT 'delete into' AS a) SELECT a FROM x UNION SELECT ';' ORDER BY 1 LIMIT 2",
			`["delete into"]`)
		e.gives(t, "EXPLAIN SELECT name FROM customer", `"rows":[[`)

		const four = "SELECT a.id FROM customer a, customer b ORDER BY a.id DESC"
		e.gives(t, four, `"rows":[[2],[2]],"truncated":"cut: only the first 2 rows fit, and there are more`)
		if !e.query(t, four).Partial {
			t.Error("a cut result is not marked as a part")
		}

		whole := s.open(t, explore.Source{}).Registry.Call(t.Context(), miniclaw.Request{
			Tool: "shop_query", Args: []byte(`{"sql":"SELECT id, total FROM orders WHERE buyer = 1"}`), Whole: true,
		})
		wantAll(t, whole.Text, "[[9007199254740993,19.90]]")
	})
}

func TestSchema(t *testing.T) {
	eachShop(t, func(t *testing.T, s *shop) {
		s.run(t, "CREATE VIEW names AS SELECT name FROM customer",
			"CREATE TABLE line (a integer, b integer, PRIMARY KEY (a, b))",
			"CREATE TABLE part (a integer, b integer, FOREIGN KEY (a, b) REFERENCES line (a, b))")
		s.run(t, map[string][]string{
			"sqlite": {"CREATE TABLE \"order\" ( -- 订单\n  \"due date\" date -- when it's due\n)"},
			"postgres": {
				`CREATE TABLE "order" ("due date" date)`, `COMMENT ON TABLE "order" IS '订单'`,
				`COMMENT ON COLUMN "order"."due date" IS 'when it''s due'`,
			},
			"mysql": {"CREATE TABLE `order` (`due date` date COMMENT 'when it''s due') COMMENT '订单'"},
		}[s.kind]...)
		e := s.explore(t, explore.Source{})

		spelling := strings.NewReplacer("integer", "int", "numeric", "decimal", "`", `"`)
		wantAll(t, spelling.Replace(e.OK(t, "shop_schema", `{}`)),
			"\ncustomer(id int pk, name varchar(40), email varchar(60)?) 2 rows\n",
			"\norders(id bigint pk, buyer int -> customer.id, total decimal(10,2)?) 2 rows\n",
			"\nview names(name varchar(40))\n",
			"\npart(a int?, b int?, (a, b) -> line(a, b)) 0 rows\n",
			"\n\"order\"(\"due date\" date? /* when it's due */) 0 rows -- 订单\n")

		for term, want := range map[string]string{
			"CUSTOMER": "customer(", "订单": "due date", "sal*": "salary(", "buyers": "orders(",
		} {
			got := e.OK(t, "shop_schema", fmt.Sprintf(`{"tables":[%q]}`, term))
			if lines := strings.Split(got, "\n"); len(lines) != 2 || !strings.Contains(lines[1], want) {
				t.Errorf("%s: got %s", term, got)
			}
		}
		wantAll(t, e.OK(t, "shop_schema", `{"tables":["custmer"]}`), `did you mean "customer"`)
	})
}

func TestLargeSchemaGivesAnIndex(t *testing.T) {
	eachShop(t, func(t *testing.T, s *shop) {
		var statements []string
		for i := range 2000 {
			area := []string{"sales", "stock", "people", "ledger"}[i%4]
			const create = "CREATE TABLE %s_record_%d (id integer, field_%[2]d text)"
			statements = append(statements, fmt.Sprintf(create, area, i))
		}
		s.run(t, "BEGIN;"+strings.Join(statements, ";")+"; COMMIT")
		e := s.explore(t, explore.Source{})

		all := e.Call(t, "shop_schema", `{}`)
		wantAll(t, all.Text, "customer, ledger* (500, such as ledger_record_1003)", "has 2003 tables")
		wantAll(t, e.OK(t, "shop_schema", `{"tables":["field_1777"]}`), "stock_record_1777(id integer?")
		some := e.Call(t, "shop_schema", `{"tables":["sales*"]}`)
		wantAll(t, some.Text, "sales_record_0(", "more match; ask for them by name")
		if !all.Partial || !some.Partial || len(all.Text) > 9000 || len(some.Text) > 20_000 {
			t.Errorf("the index has %d bytes, and the first tables %d", len(all.Text), len(some.Text))
		}
	}, "sqlite")
}

func TestErrorsHelp(t *testing.T) {
	eachShop(t, func(t *testing.T, s *shop) {
		e := s.explore(t, explore.Source{Hide: []string{"customer.email"}})
		const permitted = `The columns of customer that can be read: id, name\.`
		e.refuses(t, "SELECT c.namme FROM customer c", `did you mean name\?\n`+permitted)
		e.refuses(t, "SELECT totl FROM orders", `did you mean total\?`)
		e.refuses(t, "SELECT * FROM customer", permitted)
		e.refuses(t, "SELECT 1 FROM custommer", `did you mean customer\?\nshop_schema lists`)
		if s.kind != "mysql" { // where double quotes hold text
			e.refuses(t, `SELECT "namme" FROM customer`, `did you mean name\?`)
		}
		if text := e.query(t, "SELECT emaill FROM customer").Text; regexp.MustCompile(`email\b`).MatchString(text) {
			t.Errorf("the hint names a hidden column: %s", text)
		}
	})
}

func TestEntriesAreChecked(t *testing.T) {
	yes := new(true)
	for want, source := range map[string]explore.Source{
		"add `explore: true`": {URL: "sqlite:a.db", Hide: []string{"a"}},
		"is no pattern":       {URL: "sqlite:a.db", Explore: yes, Hide: []string{"a["}},
		"use sqlite:FILE":     {URL: "oracle://a", Explore: yes},
	} {
		_, err := explore.New(map[string]explore.Source{"shop": source}, explore.Options{})
		wantAll(t, fmt.Sprint(err), "sources.shop", want)
	}

	missing := "sqlite:" + filepath.Join(t.TempDir(), "none.db")
	set, err := explore.New(map[string]explore.Source{
		"plain": {URL: missing}, "gone": {URL: missing, Explore: yes}, "unset": {URL: "${NO_SHOP}", Explore: yes},
	}, explore.Options{})
	if err != nil || len(set.All) != 4 {
		t.Fatalf("got %d tools, and %v", len(set.All), err)
	}
	gate := miniclawtest.New(t, set.All...)
	wantAll(t, gate.Call(t, "gone_schema", `{}`).Text, "does not exist")
	wantAll(t, gate.Call(t, "unset_query", `{"sql":"SELECT 1"}`).Text, "NO_SHOP is not set")

	_, err = set.Checks[1].Run(t.Context())
	if err == nil || errors.Is(err, explore.ErrNeedsLogin) {
		t.Errorf("doctor says %v", err)
	}
}
