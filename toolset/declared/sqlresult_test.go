package declared_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/miniclaw/miniclaw"
)

// manyRows has 4^5 rows.
const manyRows = "FROM orders a, orders b, orders c, orders d, orders e"

// repeated returns SQL for text of about this many characters.
func (d database) repeated(length int) string {
	if d.kind == "sqlite" {
		return fmt.Sprintf("printf('%%.*c', %d, 'x')", length)
	}
	return fmt.Sprintf("repeat('x', %d)", length)
}

func TestWholeRows(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d database) {
		result := d.tool(t, "", "SELECT "+d.repeated(100)+" AS w "+manyRows).whole(t, "q", `{}`)
		if result.Partial || strings.Count(result.Text, `"w"`) != 1024 {
			t.Errorf("got %s with %d bytes", result.Outcome, len(result.Text))
		}

		result = d.tool(t, "", "SELECT "+d.repeated(100_000)+" AS w "+manyRows).whole(t, "q", `{}`)
		if result.Outcome != miniclaw.Failed || !strings.Contains(result.Text, "over 16000000 characters") {
			t.Errorf("got %s: %.100s", result.Outcome, result.Text)
		}

		f := load(t, `
sources: {shop: %q}
tools:
  three: {description: d, sql: {max_rows: 3, query: SELECT id FROM orders}}
  four: {description: d, sql: {max_rows: 4, query: SELECT id FROM orders}}`, d.source)
		if !f.whole(t, "three", `{}`).Partial || f.whole(t, "four", `{}`).Partial {
			t.Error("max_rows should mark a result only if it is exceeded")
		}
	})
}

func TestWholeResultsHaveExactNumbers(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d database) {
		d.exec(t, "UPDATE orders SET status = '138' WHERE id = 1")
		sum := "19.90"
		if d.kind == "sqlite" { // where a sum has no declared scale
			sum = "19.9"
		}

		for query, want := range map[string]string{
			"SELECT total, status FROM orders WHERE id = 1":       `{"total":19.90,"status":"138"}`,
			"SELECT max(id) AS id, sum(total) AS sum FROM orders": `{"id":9007199254740993,"sum":` + sum + `}`,
			"SELECT sum(id) AS sum FROM orders":                   `{"sum":18014398509481988}`,
		} {
			if got := d.tool(t, "", query).whole(t, "q", `{}`).Text; got != `{"rows":[`+want+`]}` {
				t.Errorf("%s: got %s", query, got)
			}
		}
	})
}

func TestUnusualNumbersStayValidJSON(t *testing.T) {
	t.Run("postgres", func(t *testing.T) {
		f := newDatabase(t, "postgres").tool(t, "", "SELECT 'NaN'::numeric AS a, ARRAY[-0.50, NULL] AS b")
		if got := f.whole(t, "q", `{}`).Text; got != `{"rows":[{"a":"NaN","b":[-0.50,null]}]}` {
			t.Errorf("got %s", got)
		}
	})
	t.Run("mysql", func(t *testing.T) {
		d := newDatabase(t, "mysql")
		d.exec(t, "CREATE TABLE padded (a DECIMAL(6,2) ZEROFILL, b BIGINT UNSIGNED)")
		d.exec(t, "INSERT INTO padded VALUES (0.5, 18446744073709551615)")
		got := d.tool(t, "", "SELECT * FROM padded").whole(t, "q", `{}`).Text
		if got != `{"rows":[{"a":0.50,"b":18446744073709551615}]}` {
			t.Errorf("got %s", got)
		}
	})
}

func TestHugeValueIsShortened(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d database) {
		f := d.tool(t, "", "SELECT "+d.repeated(1_000_000)+" AS body, id FROM orders WHERE id = 1")
		result := f.Call(t, "q", `{}`)
		if !result.Partial || !strings.Contains(result.Text, `…","id":1}],"truncated":"cut: body has 1000000 bytes`) {
			t.Errorf("got %s: %s", result.Outcome, result.Text[max(0, len(result.Text)-200):])
		}
		if result := f.whole(t, "q", `{}`); result.Partial || len(result.Text) < 1_000_000 {
			t.Errorf("got %s with %d bytes", result.Outcome, len(result.Text))
		}
	})
}

func TestNullIsBound(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d database) {
		f := d.tool(t, `s: {type: string, nullable: true, default: new}, n: {type: [number, "null"]}`,
			"UPDATE orders SET status = {{s}}, total = {{n}} WHERE id = 1", "effect: irreversible")
		f.gives(t, "q", `{"s":null,"n":null}`, `{"rows_affected":1}`)
		d.tool(t, "", "SELECT status, total FROM orders WHERE id = 1").
			gives(t, "q", `{}`, `{"rows":[{"status":null,"total":null}]}`)
	})
}

func TestSQLiteReturningKeepsZones(t *testing.T) {
	d := newDatabase(t, "sqlite")
	d.exec(t, "CREATE TABLE events (at DATETIME, day DATE)")
	f := d.tool(t, "at: {type: string}", "INSERT INTO events VALUES ({{at}}, '2025-03-01 00:00:00') RETURNING *",
		"effect: irreversible")

	for given, want := range map[string]string{
		"2025-03-01T10:00:00Z":          "2025-03-01T10:00:00Z",
		"2025-03-01 10:00:00":           "2025-03-01T10:00:00",
		"2025-03-01 10:00:00.500+00:00": "2025-03-01T10:00:00.500+00:00",
	} {
		f.gives(t, "q", `{"at":"`+given+`"}`, `{"rows":[{"at":"`+want+`","day":"2025-03-01"}]}`)
	}
}

func TestSQLiteQueryThatTurnsSlowIsEnded(t *testing.T) {
	d := newDatabase(t, "sqlite")
	query := "SELECT id FROM orders WHERE id = 1 UNION ALL SELECT sum(o0.id % 2) " + huge
	d.tool(t, "", query, "timeout: 200ms").refuses(t, "q", `{}`, "timed out")

	// The user's own application can write again.
	path := filepath.FromSlash(strings.TrimPrefix(d.source, "sqlite:"))
	database{db: connect(t, "sqlite", path+"?_busy_timeout=20000")}.exec(t, "DELETE FROM orders")
}

func TestServerStopsAtTheDeadline(t *testing.T) {
	for kind, running := range map[string]string{
		"postgres": "SELECT count(*) FROM pg_stat_activity " +
			"WHERE datname = current_database() AND state = 'active' AND query LIKE '%CROSS' || ' JOIN%'",
		"mysql": "SELECT count(*) FROM information_schema.processlist " +
			"WHERE db = database() AND info LIKE concat('%CROSS', ' JOIN%')",
	} {
		t.Run(kind, func(t *testing.T) {
			d := newDatabase(t, kind)
			query := "SELECT /*+ MAX_EXECUTION_TIME(60000) */ sum(o0.id % 2) " + huge
			if d.isMariaDB() {
				query = "SET STATEMENT max_statement_time = 60 FOR " + query
			}
			d.tool(t, "", query, "timeout: 500ms", "effect: irreversible").refuses(t, "q", `{}`, "timed out")

			for deadline := time.Now().Add(20 * time.Second); d.count(t, running) > 0; {
				if time.Now().After(deadline) {
					t.Fatal("the query is still running")
				}
				time.Sleep(20 * time.Millisecond)
			}
		})
	}
}

func (d database) count(t *testing.T, query string) (n int) {
	t.Helper()
	if err := d.db.QueryRow(query).Scan(&n); err != nil {
		t.Fatal(err)
	}
	return n
}
