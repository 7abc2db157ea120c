// Command shop sets up the example shop, whose tools are in miniclaw.yaml.
//
//	go run ./examples/shop demo   plays an agent that uses the tools, in a temporary folder
//	go run ./examples/shop copy   puts a copy of the shop in a temporary folder, and prints its path
//	go run .                      creates orders.db in the working directory
package main

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	_ "modernc.org/sqlite"
)

//go:embed miniclaw.yaml shop.sql quote_shipping.py careless-agent.sh parcels.yaml
var files embed.FS

func main() {
	log.SetFlags(0)
	if err := run(strings.Join(os.Args[1:], " ")); err != nil {
		log.Fatal(err)
	}
}

func run(command string) error {
	switch command {
	case "":
		return createDatabase("orders.db")
	case "demo":
		return demo(context.Background())
	case "copy":
		dir, err := copyShop()
		if err != nil {
			return err
		}
		fmt.Println(dir)
		return nil
	}
	return errors.New("usage: shop [demo | copy]")
}

// copyShop returns a new temporary folder that holds the shop's files and its database.
func copyShop() (dir string, err error) {
	dir, err = os.MkdirTemp("", "shop")
	if err != nil {
		return "", err
	}
	if err := os.CopyFS(dir, files); err != nil {
		return "", err
	}
	return dir, createDatabase(filepath.Join(dir, "orders.db"))
}

func createDatabase(path string) error {
	script, err := files.ReadFile("shop.sql")
	if err != nil {
		return err
	}
	db, err := sql.Open("sqlite", path)
	if err != nil {
		return err
	}
	defer db.Close()

	if _, err := db.Exec(string(script)); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
