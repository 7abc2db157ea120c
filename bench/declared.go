package main

import (
	"bytes"
	"database/sql"
	"fmt"
	"log"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const databasePeers = "peers/databases"

func installDatabases() {
	npmInstall(databasePeers)
	npmInstall("peers/typescript")
	setUp("peers/typescript", "npx", "--silent", "tsc")
}

func measureDeclared() {
	file := filepath.Join(scratch(), "orders.db")
	fillOrders("sqlite", file)
	measureLookUp("SQLite", "sqlite:"+file, "sqlite://"+file, "?", "sqlite", "database: "+file)

	source := newPostgres()
	server := must(url.Parse(source))
	fillOrders("pgx", source)
	measureLookUp("PostgreSQL", source, source+"?sslmode=disable", "$1", "postgres",
		fmt.Sprintf("host: %s\nport: %s\ndatabase: %s\nuser: %s\npassword: none",
			server.Hostname(), server.Port(), server.Path[1:], server.User))

	measureManyTools()
	measureRelay()
}

func fillOrders(driver, source string) {
	db := must(sql.Open(driver, source))
	defer db.Close()
	must(db.Exec(`CREATE TABLE orders (id INTEGER PRIMARY KEY, status TEXT);
		WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100000)
		INSERT INTO orders SELECT i, 'shipped' FROM n`))
}

// configFile writes a file for one program, and returns its path.
func configFile(name, format string, args ...any) string {
	path := filepath.Join(scratch(), name)
	check(os.WriteFile(path, fmt.Appendf(nil, format, args...), 0o600))
	return path
}

const orderTool = `
  %s:
    description: Status of one order.
    params: {order_id: {type: integer, minimum: 1, description: Order number}}
    sql: {source: shop, query: "SELECT id, status FROM orders WHERE id = {{order_id}}"}`

func measureLookUp(title, source, dsn, placeholder, toolboxKind, toolboxSource string) {
	const tool, args = "get_order_status", `{"order_id":1042}`
	query := "SELECT id, status FROM orders WHERE id = " + placeholder
	peers := must(filepath.Abs(databasePeers)) + "/node_modules/"
	servers := []*program{
		ours("serve", "--config", configFile("miniclaw.yaml", "sources: {shop: %q}\ntools:"+orderTool, source, tool)),
		{name: "MCP Toolbox for Databases", argv: []string{
			peers + "@toolbox-sdk/server-linux-x64/bin/toolbox", "--stdio", "--disable-version-check",
			"--disable-reload", "--log-level", "ERROR", "--config",
			configFile("tools.yaml", `kind: source
name: shop
type: %s
%s
---
kind: tool
name: %s
type: %[1]s-sql
source: shop
description: Status of one order.
parameters: [{name: order_id, type: integer, description: Order number}]
statement: %[4]s
`, toolboxKind, toolboxSource, tool, query),
		}},
		{name: "DBHub", argv: []string{"node", peers + ".bin/dbhub", "--transport", "stdio", "--config",
			configFile("dbhub.toml", `
[[sources]]
id = "shop"
dsn = %q
[[tools]]
name = %q
source = "shop"
description = "Status of one order."
statement = %q
parameters = [{name = "order_id", type = "integer", description = "Order number"}]
`, dsn, tool, query)}},
	}
	clients := make([]*client, len(servers))
	for i, p := range servers {
		clients[i] = connect(p)
		defer clients[i].close()
		if reply := clients[i].call(tool, args); !bytes.Contains(reply, []byte("shipped")) {
			log.Panicf("%s did not find the order: %s", p.name, reply)
		}
	}
	rates := func(depth int) []float64 {
		return inTurns(len(clients), func(i int) float64 {
			return clients[i].rate(tool, args, depth, 500*time.Millisecond)
		})
	}
	single, deep := rates(1), rates(16)
	table("Order look-up on "+title, "Server", "Calls a second", "miniclaw is", "16 at a time", "miniclaw is")
	for i, p := range servers {
		row(p.name, single[i], ratio(single[0], single[i]), deep[i], ratio(deep[0], deep[i]))
	}
}

// inTurns returns the median of each of n measures. They take turns, so that a
// slow moment of the machine hits them all, and the first round only warms up.
func inTurns[T time.Duration | float64](n int, measure func(i int) T) []T {
	samples, medians := make([][]T, n), make([]T, n)
	for range 6 {
		for i := range samples {
			samples[i] = append(samples[i], measure(i))
		}
	}
	for i := range medians {
		medians[i] = median(samples[i][1:])
	}
	return medians
}

func measureManyTools() {
	var tools strings.Builder
	for i := range 200 {
		fmt.Fprintf(&tools, orderTool, fmt.Sprint("get_order_", i))
	}
	many := ours("serve", "--config",
		configFile("miniclaw.yaml", "sources: {shop: 'postgres://127.0.0.1:1/shop'}\ntools:%s", &tools))
	typescript, _, _, _, _ := peerServers()
	starts := inTurns(2, func(i int) time.Duration { return startUp([]*program{many, typescript}[i], []int{21, 3}[i]) })
	table("Start with 200 declared tools", "Server", "Time", "Speed beside the TypeScript SDK")
	row("miniclaw, 200 declared tools and an unreachable source", starts[0], ratio(starts[1], starts[0]))
	row("TypeScript SDK, one tool", starts[1], ratio(starts[1], starts[1]))
}

// measureRelay has a second miniclaw as the other server.
func measureRelay() {
	inner := ours("serve")
	direct := connect(inner)
	defer direct.close()
	through := connect(ours("serve", "--config", configFile("miniclaw.yaml",
		"servers: {other: {command: %q, args: [serve], read: [get_time], env: {MINICLAW_HOME: %q}}}",
		inner.argv[0], scratch())))
	defer through.close()
	micros := inTurns(2, func(i int) float64 {
		return 1e6 / []*client{direct, through}[i].rate([]string{"get_time", "mcp__other__get_time"}[i], "{}",
			1, 500*time.Millisecond)
	})
	table("A call through miniclaw to another server",
		"miniclaw's own get_time, µs", "The other server's, through miniclaw, µs", "Extra time, as a multiple of the first")
	row(micros[0], micros[1], ratio(micros[1]-micros[0], micros[0]))
}
