package storetest

import (
	"crypto/rand"
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	_ "github.com/go-sql-driver/mysql" // for sql.Open
)

// Kinds are those of the databases that a source can be.
var Kinds = []string{"sqlite", "postgres", "mysql"}

// Source returns the address of a new, empty database of a user's, and a connection
// to it. It skips the test if there is no server of that kind.
func Source(t testing.TB, kind string) (address string, db *sql.DB) {
	switch kind {
	case "sqlite":
		path := filepath.Join(t.TempDir(), "shop.db")
		return "sqlite:" + filepath.ToSlash(path), connect(t, "sqlite", path)
	case "postgres":
		address = Postgres(t)
		return address, connect(t, "pgx", address)
	}

	u, err := url.Parse(os.Getenv("MINICLAW_TEST_MYSQL"))
	if err != nil || u.Host == "" {
		t.Skip("MINICLAW_TEST_MYSQL names no server")
	}
	name := "test_" + strings.ToLower(rand.Text())
	server := fmt.Sprintf("%s@tcp(%s)/", u.User, u.Host)
	admin := connect(t, "mysql", server)
	Run(t, admin, "CREATE DATABASE "+name)
	t.Cleanup(func() { Run(t, admin, "DROP DATABASE "+name) })

	u.Path = "/" + name
	return u.String(), connect(t, "mysql", server+name)
}

func connect(t testing.TB, driver, address string) *sql.DB {
	db, err := sql.Open(driver, address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return db
}

// Run runs statements that must succeed.
func Run(t testing.TB, db *sql.DB, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		if _, err := db.Exec(statement); err != nil {
			t.Fatalf("%.200s: %v", statement, err)
		}
	}
}

// DropLogin removes a login from the server of a [Source] when the test ends.
func DropLogin(t testing.TB, kind string, db *sql.DB, name string) {
	t.Cleanup(func() {
		if kind == "postgres" {
			Run(t, db, "DROP OWNED BY "+name, "DROP ROLE "+name)
			return
		}
		var host string
		if err := db.QueryRow("SELECT host FROM mysql.user WHERE user = ?", name).Scan(&host); err != nil {
			t.Fatal(err)
		}
		Run(t, db, fmt.Sprintf("DROP USER %s@'%s'", name, host))
	})
}
