package main

import (
	"database/sql"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/cookiejar"
	"slices"
	"strings"
	"time"
)

const consoleRuns = 10_000

// oneStep is the workflow whose runs fill the console.
const oneStep = "workflows: {tick: {steps: [{tool: get_time}]}}\n"

// fillRuns makes one real run, and copies it. One copy in 500 was cancelled.
func fillRuns(p *program, db *sql.DB) {
	must(p.command("call", "tick").Output())
	must(db.Exec(fmt.Sprintf(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d)
		INSERT INTO runs SELECT 'run-' || i, owner, scope, workflow, CASE WHEN i %% 500 = 0 THEN 'cancelled' ELSE status END,
			process, wake, announce, created - i, updated - i, state, spec, doing FROM n, runs`, consoleRuns)))
}

// measureConsole times the owner's pages on a store whose log is full.
func measureConsole(name string, p *program, db *sql.DB) {
	fillRuns(p, db)
	server := *p
	server.argv = append(slices.Clone(p.argv), "serve", "--http")
	s := listen(&server)
	defer s.close()

	browser := &http.Client{Jar: must(cookiejar.New(nil))}
	link := strings.TrimSpace(string(must(p.command("console").Output())))
	check(must(browser.Get(link)).Body.Close())
	get := func(path string) {
		response := must(browser.Get("http://" + s.address + path))
		defer response.Body.Close()
		must(io.Copy(io.Discard, response.Body))
		if response.StatusCode != http.StatusOK {
			log.Panicf("%s: %s", path, response.Status)
		}
	}

	words := newCorpus().words
	day := time.Now().AddDate(0, 0, -70).Format(time.DateOnly)
	table("The console, with a million log rows and 10,000 runs on "+name, "Page", "First time", "Median")
	for _, page := range [][2]string{
		{"Tools", "/"},
		{"Questions", "/questions"},
		{"Activity", "/activity"},
		{"Activity: a day 10 weeks ago", "/activity?day=" + day},
		{"Activity: a rare member", "/activity?member=member19"},
		{"Activity: a rare outcome", "/activity?outcome=failed"},
		{"Activity: part of a tool's name", "/activity?q=ool3"},
		{"Activity: a rare member's name as text", "/activity?q=member19"},
		{"Activity: a common word", "/activity?q=" + words[5]},
		{"Activity: one order's number", "/activity?q=1654321"},
		{"Activity: an absent word", "/activity?q=zqxjkv"},
		{"One call", "/activity/500000"},
		{"Runs", "/runs"},
		{"Runs in a rare state", "/runs?status=cancelled"},
		{"One run", "/runs/run-5000"},
		{"Todos", "/todos"},
		{"Connections", "/connections"},
	} {
		start := time.Now()
		get(page[1])
		first := time.Since(start)
		row(page[0], first, timed(9, func() { get(page[1]) }))
	}
}
