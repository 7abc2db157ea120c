package explore_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/miniclaw/miniclaw/internal/storetest"
	"github.com/miniclaw/miniclaw/miniclawtest"
	"github.com/miniclaw/miniclaw/toolset/explore"
)

// FuzzQuery wants no query to show a hidden value, to change the database or to cause a panic.
func FuzzQuery(f *testing.F) {
	for _, query := range reads[""] {
		f.Add(query)
	}
	f.Add("WITH a AS (SELECT name FROM customer) SELECT * FROM a; -- b")
	f.Add("DELETE FROM customer RETURNING names")

	url, db := storetest.Source(f, "sqlite")
	storetest.Run(f, db, "CREATE TABLE customer (name, email)", "CREATE TABLE salary (amount)",
		"INSERT INTO customer VALUES ('Mei', '"+hiddenEmail+"')")
	source := explore.Source{URL: url, Explore: new(true), Hide: hiding.Hide, Timeout: time.Second}
	database, err := explore.Open("shop", source, explore.Options{})
	if err != nil {
		f.Fatal(err)
	}
	defer database.Close()
	gate := miniclawtest.New(f, database.Tools()...)

	f.Fuzz(func(t *testing.T, query string) {
		args, _ := json.Marshal(map[string]string{"sql": query})
		got := gate.Call(t, "shop_query", string(args)).Text
		isLeak := strings.Contains(got, hiddenEmail) && !strings.Contains(query, "hidden.example")
		if isLeak || strings.Contains(got, "runtime error") {
			t.Error(got)
		}
		var all string
		err := db.QueryRow("SELECT group_concat(name || email) FROM customer").Scan(&all)
		if err != nil || all != "Mei"+hiddenEmail {
			t.Fatalf("the table holds %q: %v", all, err)
		}
	})
}
