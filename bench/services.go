package main

import (
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"sync"

	_ "github.com/jackc/pgx/v5/stdlib"
)

var (
	postgresDir       string
	postgresDatabases int
)

// postgresServer starts a throwaway server, with fsync on, and returns its address.
var postgresServer = sync.OnceValue(func() string {
	postgresDir = must(os.MkdirTemp("/var/tmp", "bench")) // on a disk, and open to the server's user
	variables := must(exec.Command("../.ci/services", "start", postgresDir, "postgres").Output())
	return regexp.MustCompile(`postgres://[^/]+`).FindString(string(variables))
})

// newPostgres returns the URL of an empty database.
func newPostgres() string {
	db := must(sql.Open("pgx", postgresServer()+"/postgres"))
	defer db.Close()
	postgresDatabases++
	name := fmt.Sprint("bench", postgresDatabases)
	must(db.Exec("CREATE DATABASE " + name))
	return postgresServer() + "/" + name
}

func stopPostgres() {
	if postgresDir != "" {
		check(exec.Command("../.ci/services", "stop", postgresDir).Run())
		check(os.RemoveAll(postgresDir))
	}
}
