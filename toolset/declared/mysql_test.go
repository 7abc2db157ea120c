package declared_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/miniclaw/miniclaw"
)

func TestMySQLProcedureCannotWriteInARead(t *testing.T) {
	d := newDatabase(t, "mysql")
	for i, escape := range []string{
		"SET SESSION TRANSACTION READ WRITE; DELETE FROM orders",
		"START TRANSACTION READ WRITE; DELETE FROM orders; COMMIT",
		"SET SESSION TRANSACTION READ WRITE; COMMIT; DELETE FROM orders",
		"SET SESSION TRANSACTION READ WRITE; TRUNCATE orders",
		"SELECT 1; SET SESSION TRANSACTION READ WRITE; DELETE FROM orders",
	} {
		d.exec(t, fmt.Sprintf("CREATE PROCEDURE p%d() BEGIN %s; END", i, escape))
		d.tool(t, "", fmt.Sprintf("-- a report\n/* of */ call p%d()", i)).refuses(t, "q", `{}`, "refused to write")
	}
	if n := d.count(t, "SELECT count(*) FROM orders"); n != 4 {
		t.Errorf("%d orders are left", n)
	}
}

func TestMySQLReadRunsOnlyWhatReads(t *testing.T) {
	d := newDatabase(t, "mysql")
	d.exec(t, "CREATE PROCEDURE p() BEGIN SET SESSION TRANSACTION READ WRITE; DELETE FROM orders; END")

	for _, statement := range []string{
		"SET GLOBAL max_connections = @@max_connections",
		fmt.Sprintf("SELECT 1 INTO OUTFILE %q", t.TempDir()+"/out"),
		"SET STATEMENT tx_read_only = 0 FOR DELETE FROM orders",
		"EXECUTE IMMEDIATE 'CALL p()'",
		"/*! CALL p() */ -- SHOW\n;",
		"DO 1",
	} {
		f, err := tryLoad(t, fmt.Sprintf("sources: {shop: %q}\ntools: {q: {description: d, sql: {query: %q}}}",
			d.source, statement))
		if err == nil && f.Call(t, "q", `{}`).Outcome == miniclaw.OK {
			t.Errorf("%s was run", statement)
		}
	}
	if n := d.count(t, "SELECT count(*) FROM orders"); n != 4 {
		t.Errorf("%d orders are left", n)
	}

	for _, query := range []string{
		"SELECT id, id FROM orders ORDER BY id LIMIT {{n}}; -- the first",
		"WITH a AS (SELECT 1 AS n) SELECT * FROM a # done",
		"(SELECT 1) UNION (SELECT 2) ORDER BY 1",
		"SELECT SQL_NO_CACHE SQL_CALC_FOUND_ROWS ';' FROM orders",
		"SHOW TABLES", "describe orders", "EXPLAIN SELECT * FROM orders",
	} {
		d.tool(t, "n: {type: integer, default: 1}", query).OK(t, "q", `{}`)
	}
	d.tool(t, "", "SELECT statsu FROM orders").refuses(t, "q", `{}`, "statsu")
}

func TestMySQLNeverMatchesTextLoosely(t *testing.T) {
	d := newDatabase(t, "mysql")
	const loose, text = "(?i)wrong rows may match|truncated incorrect", "v: {type: string}"
	refuses := func(f fixture, args string) {
		t.Helper()
		result := f.Call(t, "q", args)
		if result.Outcome == miniclaw.OK || !regexp.MustCompile(loose).MatchString(result.Text) {
			t.Errorf("%s: got %.200s", args, result.Text)
		}
	}

	byID := d.tool(t, text, "SELECT id FROM orders WHERE id = {{v}}")
	refuses(byID, `{"v":"1abc"}`)
	byID.OK(t, "q", `{"v":"1"}`)
	d.tool(t, "", "SELECT CAST(status AS SIGNED), CAST(status AS DATE), 1/0 FROM orders").OK(t, "q", `{}`)

	// The result is cut long before these 4⁹ rows have been sent.
	refuses(d.tool(t, "", "SELECT a.id FROM orders a, orders b, orders c, orders d, orders e, orders f, orders g, "+
		"orders h, orders i WHERE a.status = 0"), `{}`)

	d.source += "?sql_mode=%27%27" // in which a write only warns too
	for _, change := range []string{"DELETE FROM orders", "UPDATE orders SET status = 'lost'"} {
		refuses(d.tool(t, text, change+" WHERE id = {{v}}", "effect: irreversible"), `{"v":"1abc"}`)
	}
	if n := d.count(t, "SELECT count(*) FROM orders WHERE status = 'paid'"); n != 1 {
		t.Error("order 1 has been changed")
	}

	d.source += "&max_error_count=0"
	d.tool(t, text, "SELECT id FROM orders WHERE id = {{v}}").OK(t, "q", `{"v":"1abc"}`)
}

func TestMySQLResultSets(t *testing.T) {
	d := newDatabase(t, "mysql")
	d.exec(t, `CREATE PROCEDURE report(n INT) BEGIN
		SELECT id FROM orders WHERE id = 1; SELECT 1 FROM orders WHERE FALSE; SELECT n AS b; END`)
	d.exec(t, `CREATE PROCEDURE failing() BEGIN
		SELECT 1; SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'out of stock'; END`)
	d.exec(t, `CREATE PROCEDURE failing_late() BEGIN
		WITH RECURSIVE n AS (SELECT 1 AS i UNION ALL SELECT i + 1 FROM n WHERE i < 300) SELECT i FROM n;
		SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'out of stock'; END`)

	for _, effect := range []string{"effect: read", "effect: irreversible"} {
		d.tool(t, "", "CALL failing_late()", effect).refuses(t, "q", `{}`, "out of stock")
		f := d.tool(t, "n: {type: integer}", "CALL report({{n}})", effect)
		for range 2 {
			f.gives(t, "q", `{"n":7}`, `{"rows":[{"id":1}],"rows_2":[],"rows_3":[{"b":7}]}`)
		}
		d.tool(t, "", "CALL failing()", effect).refuses(t, "q", `{}`, "out of stock")
	}
}

func TestMySQLURLsOfOtherClients(t *testing.T) {
	d := newDatabase(t, "mysql")
	plain := d.source
	zone := func(address string) miniclaw.Result {
		d.source = address
		return d.tool(t, "", "SELECT @@time_zone AS z").Call(t, "q", `{}`)
	}

	for _, options := range []string{
		"ssl-mode=DISABLED", "sslmode=prefer", "sslMode=PREFERRED&connectTimeout=3000",
		"useSSL=false&useUnicode=true&characterEncoding=UTF-8&serverTimezone=Asia/Shanghai&autoReconnect=true",
		"connection_limit=5&reconnect=true&charset=utf8mb4",
	} {
		if result := zone("jdbc:" + plain + "?" + options); result.Outcome != miniclaw.OK {
			t.Errorf("%s: %s", options, result.Text)
		}
	}
	for _, options := range []string{"time_zone='%2B08:00'", "sessionVariables=sql_mode='',time_zone='%2B08:00'"} {
		if got := zone(plain + "?" + options).Text; !strings.Contains(got, "+08:00") {
			t.Errorf("%s: %s", options, got)
		}
	}

	// The server has no certificate that anyone trusts.
	for _, options := range []string{"ssl-mode=VERIFY_IDENTITY", "ssl-mode=verify_ca", "tls=true", "sslaccept=strict"} {
		got := zone(plain + "?" + options).Text
		if !strings.Contains(got, "does not support TLS") && !strings.Contains(got, "x509") {
			t.Errorf("%s: %s", options, got)
		}
	}
}

func TestMySQLNeverIgnoresTLSOptions(t *testing.T) {
	for options, want := range map[string]string{
		"ssl-mode=sometimes":                  "VERIFY_IDENTITY",
		"trustCertificateKeyStoreUrl=file:/a": "ssl-ca",
	} {
		_, err := tryLoad(t, "sources: {shop: 'mysql://127.0.0.1/shop?"+options+"'}")
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v", options, err)
		}
	}
}
