package main

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"log"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// sharedData holds the outside files that some suites read. It lies beside the checkout.
const sharedData = "../../shared"

func installExplorers() { npmInstall(databasePeers) }

// An explorer is a server, with its tool for ad-hoc SQL.
type explorer struct {
	*program
	tool string
}

func measureExplore() {
	file := filepath.Join(scratch(), "chinook.db")
	db := must(sql.Open("sqlite", file+"?_pragma=synchronous(off)"))
	must(db.Exec(string(must(os.ReadFile(sharedData + "/chinook/Chinook_Sqlite.sql")))))
	check(db.Close())
	servers := explorers("sqlite:"+file, "sqlite://"+file, "sqlite", "database: "+file)
	measureReplySizes(servers[0], servers[2])
	measureAdHoc("SQLite", servers, "SELECT Name, Composer FROM Track WHERE TrackId = %d", "Fast As a Shark")

	source := newPostgres()
	server := must(url.Parse(source))
	fillOrders("pgx", source)
	servers = explorers(source, source+"?sslmode=disable", "postgres",
		fmt.Sprintf("host: %s\nport: %s\ndatabase: %s\nuser: %s\npassword: none",
			server.Hostname(), server.Port(), server.Path[1:], server.User))
	grants := ours(append([]string{"grants", "shop", "--apply"}, servers[0].argv[2:]...)...)
	check(grants.command().Run())
	servers[0].home = grants.home
	measureAdHoc("PostgreSQL", servers, "SELECT id, status FROM orders WHERE id = %d", "shipped")
}

// explorers returns miniclaw, MCP Toolbox and DBHub. DBHub is told to only read; Toolbox has no such setting.
func explorers(source, dsn, toolboxKind, toolboxSource string) []explorer {
	peers := must(filepath.Abs(databasePeers)) + "/node_modules/"
	config := configFile("miniclaw.yaml", "sources: {shop: {url: %q, explore: true}}", source)
	toolbox := configFile("tools.yaml", `kind: source
name: shop
type: %s
%s
---
kind: tool
name: execute_sql
type: %[1]s-execute-sql
source: shop
description: Run SQL.
`, toolboxKind, toolboxSource)
	dbhub := configFile("dbhub.toml", `
[[sources]]
id = "shop"
dsn = %q
[[tools]]
name = "execute_sql"
source = "shop"
readonly = true
[[tools]]
name = "search_objects"
source = "shop"
`, dsn)

	return []explorer{
		{ours("serve", "--config", config), "shop_query"},
		{&program{name: "MCP Toolbox for Databases", argv: []string{
			peers + "@toolbox-sdk/server-linux-x64/bin/toolbox", "--stdio", "--disable-version-check",
			"--disable-reload", "--log-level", "ERROR", "--config", toolbox,
		}}, "execute_sql"},
		{&program{name: "DBHub", argv: []string{
			"node", peers + ".bin/dbhub", "--transport", "stdio", "--config", dbhub,
		}}, "execute_sql"},
	}
}

// textOf returns what a model reads of a reply.
func textOf(reply []byte) (text string) {
	var message struct {
		Result struct{ Content []struct{ Text string } }
	}
	check(json.Unmarshal(reply, &message))
	for _, part := range message.Result.Content {
		text += part.Text
	}
	return text
}

func measureReplySizes(miniclaw, dbhub explorer) {
	table("Bytes that a model reads of Chinook", "Server", "Schema", "100 tracks")
	measure := func(e explorer, schemaTool, schemaArgs string) {
		c := connect(e.program)
		defer c.close()
		tracks := c.call(e.tool, `{"sql":"SELECT * FROM Track LIMIT 100"}`)
		row(e.name, len(textOf(c.call(schemaTool, schemaArgs))), len(textOf(tracks)))
	}
	measure(miniclaw, "shop_schema", "{}")
	measure(dbhub, "search_objects", `{"object_type":"table","detail_level":"full"}`)
}

// measureAdHoc changes the number in query with each call, so that no server can keep a prepared statement.
func measureAdHoc(title string, servers []explorer, query, thirdRow string) {
	args := func(n int) string { return `{"sql":"` + fmt.Sprintf(query, n) + `"}` }
	clients := make([]*client, len(servers))
	for i, e := range servers {
		clients[i] = connect(e.program)
		defer clients[i].close()
		if text := textOf(clients[i].call(e.tool, args(3))); !strings.Contains(text, thirdRow) {
			log.Panicf("%s did not find the row: %s", e.name, text)
		}
	}

	rates := inTurns(len(clients), func(i int) float64 {
		start := time.Now()
		calls := 0
		for ; time.Since(start) < 500*time.Millisecond; calls++ {
			clients[i].call(servers[i].tool, args(1+calls%3500))
		}
		return float64(calls) / time.Since(start).Seconds()
	})
	table("Ad-hoc queries on "+title, "Server", "Queries a second", "miniclaw is")
	for i, e := range servers {
		row(e.name, rates[i], ratio(rates[0], rates[i]))
	}
}
