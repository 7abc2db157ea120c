// Package storetest runs one suite on both of the store's databases.
package storetest

import (
	"crypto/rand"
	"database/sql"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/db"
	"github.com/miniclaw/miniclaw/internal/records"
	"github.com/miniclaw/miniclaw/miniclawtest"
	"github.com/miniclaw/miniclaw/store"
	"github.com/miniclaw/miniclaw/toolset"
)

// Each runs test on a new, empty store of each kind, given by its source.
func Each(t *testing.T, test func(t *testing.T, source string)) {
	t.Run("sqlite", func(t *testing.T) { test(t, filepath.Join(t.TempDir(), "数据 #1", "miniclaw.db")) })
	t.Run("postgres", func(t *testing.T) { test(t, Postgres(t)) })
}

// Postgres returns the URL of a new database, or skips the test.
func Postgres(t testing.TB) string {
	server := os.Getenv("MINICLAW_TEST_POSTGRES")
	if server == "" {
		t.Skip("MINICLAW_TEST_POSTGRES names no server")
	}
	source, err := url.Parse(server)
	if err != nil {
		t.Fatal(err)
	}
	name := "test_" + strings.ToLower(rand.Text())
	Exec(t, server, "CREATE DATABASE "+name)
	t.Cleanup(func() { Exec(t, server, "DROP DATABASE "+name+" WITH (FORCE)") })
	source.Path = "/" + name
	return source.String()
}

// Exec runs SQL on a store from outside, as another program would.
func Exec(t testing.TB, source, query string) {
	t.Helper()
	driver := "pgx"
	if !db.IsPostgres(source) {
		driver, source = "sqlite", source+"?_busy_timeout=10000"
	}
	db, err := sql.Open(driver, source)
	if err == nil {
		defer db.Close()
		_, err = db.Exec(query)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// A Gate is a gate whose tools, log and approvals are in one store.
type Gate struct {
	*miniclawtest.Gate
	Store *store.Store
}

// Open returns a gate to the toolsets, until the test ends.
func Open(t testing.TB, source string, toolsets ...func(*store.Store) []miniclaw.Tool) Gate {
	t.Helper()
	s := store.Open(source)
	t.Cleanup(func() { _ = s.Close() }) // some tests break the store
	registry := miniclaw.NewRegistry(miniclaw.Options{Hooks: []miniclaw.Hook{s.Audit()}, Approvals: s.Approvals()})
	for _, tools := range toolsets {
		if err := registry.Add(tools(s)...); err != nil {
			t.Fatal(err)
		}
	}
	return Gate{&miniclawtest.Gate{Registry: registry}, s}
}

// As returns the same gate for another caller.
func (g Gate) As(caller miniclaw.Caller) Gate {
	g.Gate = &miniclawtest.Gate{Registry: g.Registry, Caller: caller}
	return g
}

// Undo takes back the change with that id or, for 0, the newest.
func (g Gate) Undo(t testing.TB, id int64) miniclaw.Result {
	return g.Store.Undo(t.Context(), g.Registry, miniclaw.Request{Caller: g.Caller}, id)
}

// Import imports lines into the tables of sets.
func (g Gate) Import(t testing.TB, lines string, sets ...toolset.Set) (records.Imported, error) {
	var collections []records.Collection
	for _, set := range sets {
		collections = append(collections, set.Records.(records.Collection))
	}
	_ = g.Registry.Add(records.ImportTool(g.Store, collections)) // an earlier import may have added it
	return records.Import(t.Context(), "lines", strings.NewReader(lines), g.Registry.Call)
}
