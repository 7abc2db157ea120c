package declared_test

import (
	"database/sql"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/storetest"
)

// A database is a new one that holds the table orders.
type database struct {
	kind, source string
	db           *sql.DB
}

func (d database) exec(t *testing.T, statement string) {
	t.Helper()
	if _, err := d.db.Exec(statement); err != nil {
		t.Fatal(err)
	}
}

func (d database) isMariaDB() bool {
	var version string
	_ = d.db.QueryRow("SELECT version()").Scan(&version) // SQLite has no such function
	return strings.Contains(version, "MariaDB")
}

func connect(t *testing.T, driver, address string) *sql.DB {
	db, err := sql.Open(driver, address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func newDatabase(t *testing.T, kind string) database {
	d := database{kind: kind}
	d.source, d.db = storetest.Source(t, kind)

	uuid := "UUID"
	if kind == "mysql" && !d.isMariaDB() {
		uuid = "CHAR(36)"
	}
	d.exec(t, `CREATE TABLE orders (
		id BIGINT PRIMARY KEY, status VARCHAR(99), uid `+uuid+`, total DECIMAL(10,2), placed DATE, extra JSON)`)
	d.exec(t, `INSERT INTO orders VALUES
		(1, 'paid', '0b0e7c3e-5f1d-4c3a-9a57-3c2f6d1e8b11', 19.90, '2025-03-12',
			'{"gift": true, "n": 9007199254740993}'),
		(2, '已发货', NULL, NULL, NULL, NULL),
		(9007199254740992, 'neighbour', NULL, NULL, NULL, NULL),
		(9007199254740993, 'big', NULL, NULL, NULL, NULL)`)
	return d
}

func eachDatabase(t *testing.T, test func(*testing.T, database)) {
	for _, kind := range storetest.Kinds {
		t.Run(kind, func(t *testing.T) { test(t, newDatabase(t, kind)) })
	}
}

// tool returns a fixture whose tool q has these params, query and further keys.
func (d database) tool(t *testing.T, params, query string, more ...string) fixture {
	t.Helper()
	return load(t,
		"sources: {shop: %q}\ntools:\n  q:\n    description: d\n    params: {%s}\n    sql: {query: %q}\n    %s",
		d.source, params, query, strings.Join(more, "\n    "))
}

func TestValuesAreExact(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d database) {
		f := d.tool(t, "id: {type: integer}", "SELECT * FROM orders WHERE id = {{id}}")
		extra := `{"gift":true,"n":9007199254740993}`
		if d.kind == "mysql" && !d.isMariaDB() { // which sorts the keys by length
			extra = `{"n":9007199254740993,"gift":true}`
		}
		if d.isMariaDB() { // whose JSON is a name for text
			extra = `"{\"gift\": true, \"n\": 9007199254740993}"`
		}
		f.gives(t, "q", `{"id":1}`, `{"rows":[{"id":1,"status":"paid","uid":"0b0e7c3e-5f1d-4c3a-9a57-3c2f6d1e8b11",`+
			`"total":"19.90","placed":"2025-03-12","extra":`+extra+`}]}`)
		f.gives(t, "q", `{"id":"2"}`,
			`{"rows":[{"id":2,"status":"已发货","uid":null,"total":null,"placed":null,"extra":null}]}`)
		f.gives(t, "q", `{"id":9007199254740993}`, `{"rows":[{"id":"9007199254740993","status":"big",`+
			`"uid":null,"total":null,"placed":null,"extra":null}]}`)
		f.gives(t, "q", `{"id":3}`, `{"rows":[]}`)

		f = d.tool(t, "total: {type: number}, day: {type: string}, uid: {type: string}",
			"SELECT a.id, b.id FROM orders a, orders b "+
				"WHERE a.total = {{total}} AND a.placed = {{day}} AND a.uid = {{uid}} AND b.id = 2")
		f.gives(t, "q", `{"total":19.9,"day":"2025-03-12","uid":"0b0e7c3e-5f1d-4c3a-9a57-3c2f6d1e8b11"}`,
			`{"rows":[{"id":1,"id_2":2}]}`)
	})
}

func TestValuesAreBound(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d database) {
		f := d.tool(t, "s: {type: string}", "SELECT id FROM orders WHERE status = {{s}}",
			`not_found: "No order is {{s}}."`)
		f.gives(t, "q", `{"s":"已发货"}`, `{"rows":[{"id":2}]}`)
		for _, value := range []string{`' OR '1'='1`, `{{s}}`, `${HOME}`, `?`, `$1`} {
			f.refuses(t, "q", `{"s":"`+value+`"}`, "No order is "+value+".")
		}
		f = d.tool(t, "s: {type: string, optional: true}", "SELECT id FROM orders WHERE id < 9 "+
			"AND ({{s}} IS NULL OR status LIKE CONCAT('%', {{s}}, '%')) ORDER BY id")
		f.gives(t, "q", `{}`, `{"rows":[{"id":1},{"id":2}]}`)
		f.gives(t, "q", `{"s":"ai"}`, `{"rows":[{"id":1}]}`)
	})
}

func TestSortingByChoice(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d database) {
		f := d.tool(t, "by: {type: string}, limit: {type: integer, default: 1}",
			"SELECT id FROM orders WHERE id < 9 "+
				"ORDER BY CASE WHEN {{by}} = 'newest' THEN id END DESC, {{by}} = status, id LIMIT {{limit}}")
		f.gives(t, "q", `{"by":"newest"}`, `{"rows":[{"id":2}]}`)
		f.gives(t, "q", `{"by":"oldest"}`, `{"rows":[{"id":1}]}`)
	})
}

func TestLists(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d database) {
		f := d.tool(t, "ids: {type: array, items: {type: integer}}",
			"SELECT status FROM orders WHERE id IN ({{ids}}) ORDER BY id")
		f.gives(t, "q", `{"ids":[9007199254740993,1,7]}`, `{"rows":[{"status":"paid"},{"status":"big"}]}`)
		f.gives(t, "q", `{"ids":[]}`, `{"rows":[]}`)
		f = d.tool(t, "s: {type: array, items: {type: string}}",
			"SELECT id FROM orders WHERE id < 9 AND status NOT IN ({{s}}) ORDER BY id")
		f.gives(t, "q", `{"s":["paid","a\",\\'b"]}`, `{"rows":[{"id":2}]}`)
		f.gives(t, "q", `{"s":[]}`, `{"rows":[{"id":1},{"id":2}]}`)
	})
}

func TestDatabaseEnforcesRead(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d database) {
		writes := []string{
			"WITH x AS (SELECT 1) DELETE FROM orders", "/* select */ UPDATE orders SET status = 'x'",
			"DROP TABLE orders", "TRUNCATE orders",
		}
		if d.kind == "postgres" {
			writes = append(writes, "WITH x AS (DELETE FROM orders RETURNING id) SELECT * FROM x")
		}
		for _, write := range writes {
			d.tool(t, "", write).Fails(t, "q", `{}`)
		}
		d.tool(t, "", "DELETE FROM orders").refuses(t, "q", `{}`, "the database refused to write")
		d.tool(t, "", "SELECT 'delete' AS word, count(*) AS n FROM orders WHERE status <> 'x'").
			gives(t, "q", `{}`, `{"rows":[{"word":"delete","n":4}]}`)
	})
}

func TestIrreversibleWrites(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d database) {
		f := load(t, `
sources: {shop: %q}
tools:
  set:
    description: d
    effect: irreversible
    params: &p {id: {type: integer}}
    not_found: none
    sql: {query: "UPDATE orders SET status = 'sent' WHERE id = {{id}}"}
  get: {description: d, params: *p, sql: {query: "SELECT status FROM orders WHERE id = {{id}}"}}
  sneak: {description: d, sql: {query: DELETE FROM orders}}`, d.source)
		for range 2 { // the connections that wrote and read are used again
			f.gives(t, "set", `{"id":1}`, `{"rows_affected":1}`)
			f.refuses(t, "sneak", `{}`, "refused to write")
			f.gives(t, "get", `{"id":1}`, `{"rows":[{"status":"sent"}]}`)
		}
		f.refuses(t, "set", `{"id":7}`, "none")
	})
}

// huge has 4^20 rows.
var huge = "FROM orders o0" + func() (joins string) {
	for i := 1; i < 20; i++ {
		joins += fmt.Sprint(" CROSS JOIN orders o", i)
	}
	return joins
}()

func TestCaps(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d database) {
		f := d.tool(t, "", "SELECT o0.status "+huge)
		for range 2 {
			result := f.Call(t, "q", `{}`)
			if !result.Partial || strings.Count(result.Text, "status") != 200 ||
				!strings.Contains(result.Text, "only the first 200 rows") {
				t.Errorf("got %s: %.200s", result.Outcome, result.Text)
			}
		}
		wide := d.tool(t, "", "SELECT '"+strings.Repeat("宽", 1000)+"' AS w "+huge).Call(t, "q", `{}`)
		const end = `only the first 39 rows fit, and there are more; ask for less"}`
		if !wide.Partial || !strings.HasSuffix(string(wide.Structured), end) {
			t.Errorf("got %s: %.200s", wide.Outcome, wide.Text)
		}
		d.tool(t, "", "SELECT sum(o0.id % 2) "+huge, "timeout: 100ms").refuses(t, "q", `{}`, "timed out")
	})
}

// A relay stands between a source and its server, to make outages.
type relay struct {
	mu    sync.Mutex
	down  bool
	conns []net.Conn
}

func (r *relay) setDown(down bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.down = down
	for _, conn := range r.conns {
		_ = conn.Close()
	}
}

func (r *relay) serve(listener net.Listener, target string) {
	for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
		r.mu.Lock()
		if server, err := net.Dial("tcp", target); err == nil {
			r.conns = append(r.conns, client, server)
			go func() { _, _ = io.Copy(client, server); _ = client.Close() }()
			go func() { _, _ = io.Copy(server, client); _ = server.Close() }()
		}
		if r.down {
			_ = client.Close()
		}
		r.mu.Unlock()
	}
}

func TestRecoveryAfterOutage(t *testing.T) {
	for _, kind := range []string{"postgres", "mysql"} {
		t.Run(kind, func(t *testing.T) {
			d := newDatabase(t, kind)
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			if err != nil {
				t.Fatal(err)
			}
			defer listener.Close()
			u, _ := url.Parse(d.source)
			r := &relay{down: true}
			go r.serve(listener, u.Host)
			u.Host = listener.Addr().String()
			d.source = u.String()

			read := d.tool(t, "", "SELECT count(*) AS n FROM orders")
			change := d.tool(t, "", "UPDATE orders SET status = 'x' WHERE id = 1", "effect: irreversible")
			read.refuses(t, "q", `{}`, "source shop")
			for range 2 { // the second time, the idle connections have just died
				r.setDown(false)
				read.gives(t, "q", `{}`, `{"rows":[{"n":4}]}`)
				change.gives(t, "q", `{}`, `{"rows_affected":1}`)
			}
		})
	}
}

func TestOptionalLimitIsRefused(t *testing.T) {
	_, err := tryLoad(t, `
sources: {shop: "mysql://127.0.0.1/shop"}
tools: {q: {description: d, params: {n: {type: integer, optional: true}}, sql: {query: "SELECT 1 LIMIT {{n}}"}}}`)
	if err == nil || !strings.Contains(err.Error(), "give it a default") {
		t.Errorf("got %v", err)
	}
}

func TestPasswordIsNeverTakenForTheHost(t *testing.T) {
	for _, address := range []string{
		"postgres://u:se@cret@127.0.0.1/db", "postgres://u:12/cret@127.0.0.1/db", "mysql://u:12/cret@127.0.0.1/db",
	} {
		_, err := tryLoad(t, "sources: {shop: '"+address+"'}")
		if err == nil || !strings.Contains(err.Error(), "%40") || strings.Contains(err.Error(), "cret") {
			t.Errorf("%s: got %v", address, err)
		}
	}
	load(t, "sources: {a: 'postgres://u:se%%40cret@127.0.0.1/db?application_name=a@b', "+
		"b: 'mysql://u:se@cret@127.0.0.1/db'}")
}

func TestMissingSQLiteFile(t *testing.T) {
	d := newDatabase(t, "sqlite")
	path := strings.TrimPrefix(d.source, "sqlite:")
	d.source += "-later"
	read := d.tool(t, "", "SELECT count(*) AS n FROM orders")
	read.refuses(t, "q", `{}`, "does not exist")
	d.tool(t, "", "CREATE TABLE a (b)", "effect: irreversible").refuses(t, "q", `{}`, "does not exist")
	if _, err := os.Stat(path + "-later"); err == nil {
		t.Fatal("the file was created")
	}
	d.exec(t, "VACUUM INTO '"+path+"-later'")
	read.gives(t, "q", `{}`, `{"rows":[{"n":4}]}`)
}

func TestSQLiteReadMakesNoFile(t *testing.T) {
	d := newDatabase(t, "sqlite")
	copied := filepath.Join(t.TempDir(), "copy.db")
	for _, query := range []string{"VACUUM INTO {{to}}", "ATTACH {{to}} AS other"} {
		result := d.tool(t, "to: {type: string}", query).Call(t, "q", fmt.Sprintf(`{"to":%q}`, copied))
		if _, err := os.Stat(copied); err == nil || result.Outcome == miniclaw.OK {
			t.Errorf("%s: %s, and the file: %v", query, result.Text, err)
		}
	}
}

func TestCheckRunsNothing(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d database) {
		f := d.tool(t, "id: {type: integer}", "DELETE FROM orders WHERE id <> {{id}} OR 1 = 1", "effect: irreversible")
		if err := f.check(t, "q"); err != nil {
			t.Error(err)
		}
		err := d.tool(t, "", "SELECT statsu FROM orders").check(t, "q")
		if err == nil || !strings.Contains(err.Error(), "statsu") {
			t.Errorf("got %v, want the unknown column", err)
		}
		d.tool(t, "", "SELECT count(*) AS n FROM orders").gives(t, "q", `{}`, `{"rows":[{"n":4}]}`)
	})
}

func TestAlteredTable(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d database) {
		d.exec(t, "CREATE TABLE stock (a INTEGER)")
		d.exec(t, "INSERT INTO stock VALUES (1)")
		f := d.tool(t, "", "SELECT * FROM stock")
		f.gives(t, "q", `{}`, `{"rows":[{"a":1}]}`)
		d.exec(t, "ALTER TABLE stock ADD COLUMN b INTEGER DEFAULT 2")
		f.gives(t, "q", `{}`, `{"rows":[{"a":1,"b":2}]}`)
	})
}

func TestSQLiteTimesKeepTheirZones(t *testing.T) {
	f := load(t, `
sources: {db: "sqlite:a.db"}
tools:
  run: {description: d, effect: irreversible, sql: {query: "CREATE TABLE t (n, at DATETIME, price DECIMAL(5,2))"}}
  fill:
    description: d
    effect: irreversible
    sql:
      query: |
        INSERT INTO t VALUES
          (3, '2025-03-01T10:00:00Z', 1), (1, '2025-03-01 10:00:00', 1), (2, '2025-03-01 10:00:00+00:00', 1)
  widen: {description: d, effect: irreversible, sql: {query: "ALTER TABLE t ADD note"}}
  times: {description: d, sql: {query: "SELECT at FROM t ORDER BY n;"}}
  last: {description: d, sql: {query: "SELECT * FROM t WHERE n = 3 -- the newest"}}
  empty: {description: d, sql: {query: "DELETE FROM t RETURNING at"}}`)
	write(t, filepath.Join(f.dir, "a.db"), "")
	f.Call(t, "run", `{}`)
	f.Call(t, "fill", `{}`)
	f.gives(t, "times", `{}`,
		`{"rows":[{"at":"2025-03-01T10:00:00"},{"at":"2025-03-01T10:00:00+00:00"},{"at":"2025-03-01T10:00:00Z"}]}`)
	f.gives(t, "last", `{}`, `{"rows":[{"n":3,"at":"2025-03-01T10:00:00Z","price":"1.00"}]}`)
	f.Call(t, "widen", `{}`)
	f.gives(t, "last", `{}`, `{"rows":[{"n":3,"at":"2025-03-01T10:00:00Z","price":"1.00","note":null}]}`)
	f.refuses(t, "empty", `{}`, "refused to write")
}
