// Command shop creates the example's database from shop.sql, for those who have
// no sqlite3 program. The tools themselves are in miniclaw.yaml.
//
//	cd examples/shop && go run .
package main

import (
	"database/sql"
	_ "embed"
	"log"

	_ "modernc.org/sqlite"
)

//go:embed shop.sql
var script string

func main() {
	if err := create("orders.db"); err != nil {
		log.Fatalf("orders.db: %v", err)
	}
}

func create(path string) error {
	db, err := sql.Open("sqlite", path)
	if err != nil {
		return err
	}
	defer db.Close()
	_, err = db.Exec(script)
	return err
}
