package main

import (
	"bytes"
	"database/sql"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// configured returns miniclaw with a home of its own that holds that config.
func configured(config string, args ...string) *program {
	p := ours(args...)
	p.home = scratch()
	check(os.Mkdir(filepath.Join(p.home, ".miniclaw"), 0o700))
	check(os.WriteFile(filepath.Join(p.home, ".miniclaw", "miniclaw.yaml"), []byte(config), 0o600))
	return p
}

func measureRules() {
	compareRules()

	sqlite := configured(oneStep)
	measureLog("SQLite", sqlite, "sqlite", filepath.Join(sqlite.home, ".miniclaw", "miniclaw.db"))
	url := newPostgres()
	measureLog("PostgreSQL", configured(oneStep+"timezone: UTC\nstore: "+url), "pgx", url)
}

// compareRules times the cheapest tool that has arguments, so that the rules' share is at its largest.
func compareRules() {
	var rules strings.Builder
	rules.WriteString("rules:\n")
	for i := range 100 {
		if i%20 == 0 {
			fmt.Fprintf(&rules, "  - {tools: [calculator], if: len(args.expr) > %d and caller.name != \"mei\", then: deny}\n",
				50+i)
		} else {
			fmt.Fprintf(&rules, "  - {tools: [todo], members: [m%d], then: ask}\n", i)
		}
	}
	without, with := connect(configured("", "serve")), connect(configured(rules.String(), "serve"))
	defer without.close()
	defer with.close()

	table("A call under 100 rules, 5 of which are evaluated", "Open calls", "No rules, calls a second", "100 rules", "Time")
	for _, depth := range []int{1, 16} {
		// Many short pairs, since the machine's speed drifts by more than the rules cost.
		const pairs, duration = 151, 20 * time.Millisecond
		var plain, ruled, ratios []float64
		for i := range pairs {
			plain = append(plain, without.rate("calculator", `{"expr":"1+2"}`, depth, duration))
			ruled = append(ruled, with.rate("calculator", `{"expr":"1+2"}`, depth, duration))
			ratios = append(ratios, plain[i]/ruled[i])
		}
		row(depth, median(plain), median(ruled), ratio(median(ratios), 1))
	}
}

const logRows = 1_000_000

// fillLog writes a million changes over 80 days: 20 members of whom the last is
// rare, 10 tools, 1 failure in 1,000, and an order's number and a few words in each.
func fillLog(db *sql.DB) {
	start := time.Now().AddDate(0, 0, -80).UnixMicro()
	c := newCorpus()
	tx := must(db.Begin())
	for i := range 20 {
		must(tx.Exec(fmt.Sprintf(`INSERT INTO members (owner, name, token, read_only, tools, zone, issued, expires)
			VALUES ('m%d', 'member%[1]d', '', FALSE, 'null', '', 0, 0)`, i)))
	}
	var values []string
	for i := range logRows {
		at := start + int64(i)*(80*24*time.Hour/logRows).Microseconds()
		member, outcome := c.random.IntN(19), "ok"
		if i%20_000 == 0 {
			member = 19
		}
		if c.random.IntN(1000) == 0 {
			outcome = "failed"
		}
		comment := c.words[c.rank.Uint64()] + " " + c.words[c.rank.Uint64()] + " " + c.words[c.rank.Uint64()]
		args := fmt.Sprintf(`{"amount":%d,"comment":%q,"order_id":%d}`,
			c.random.IntN(500), comment, 1_000_000+i*7919%logRows)
		values = append(values, fmt.Sprintf(`('m%d', 'http', 'tool%d', '%s', FALSE, 0, %d, 1, '[{"t":%[4]d,"args":%q}]')`,
			member, c.random.IntN(10), outcome, at, args))
		if len(values) == 500 {
			must(tx.Exec(`INSERT INTO audit (owner, via, tool, outcome, batched, change, at, count, calls) VALUES ` +
				strings.Join(values, ",")))
			values = nil
		}
	}
	check(tx.Commit())
}

// awaitIndex runs a worker until it has indexed the log.
func awaitIndex(p *program, db *sql.DB) {
	worker := p.command("worker")
	worker.Stderr = nil
	check(worker.Start())
	for block := 0; block < logRows/32-1; time.Sleep(time.Second) {
		_ = db.QueryRow(`SELECT rowid FROM audit_grams ORDER BY rowid DESC LIMIT 1`).Scan(&block) // at first there is none
	}
	check(worker.Process.Signal(os.Interrupt))
	check(worker.Wait())
}

func measureLog(name string, p *program, driver, source string) {
	page := func(flags ...string) (entries int) {
		command := p.command(append([]string{"log", "--jsonl", "-n", "50"}, flags...)...)
		command.Stderr = nil
		return bytes.Count(must(command.Output()), []byte("\n"))
	}
	empty := timed(9, func() { page() })
	db := must(sql.Open(driver, source))
	defer db.Close()
	fillLog(db)
	awaitIndex(p, db)
	if driver == "pgx" {
		must(db.Exec(`VACUUM ANALYZE`)) // as autovacuum would have by then
	}

	words := newCorpus().words
	day := time.Now().AddDate(0, 0, -70).Format(time.DateOnly)
	table("A page of a log of a million rows on "+name+", whole process", "Filter", "Entries", "Time")
	row("none, on an empty log", 0, empty)
	for _, filter := range [][]string{
		{"none"},
		{"a rare member", "--member", "member19"},
		{"a tool and a rare outcome", "--tool", "tool3", "--outcome", "failed"},
		{"a member, a tool and an outcome", "--member", "member4", "--tool", "tool3", "--outcome", "failed"},
		{"a day 10 weeks ago, and a tool", "--since", day, "--until", day, "--tool", "tool3"},
		{"a common word", "--search", words[5]},
		{"a rare word", "--search", words[40_001]},
		{"a rare Chinese word", "--search", words[40_000]},
		{"one order's number", "--search", "1654321"},
		{"an absent word", "--search", "zqxjkv"},
		{"a common word and a rare member", "--search", words[5], "--member", "member19"},
	} {
		entries := page(filter[1:]...)
		if entries == 0 && !strings.Contains(filter[0], " and ") && filter[0] != "an absent word" {
			log.Panicf("%s: nothing was found", filter[0])
		}
		row(filter[0], entries, timed(9, func() { page(filter[1:]...) }))
	}
	measureConsole(name, p, db)
}
