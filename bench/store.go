package main

import (
	"bufio"
	"bytes"
	"database/sql"
	"encoding/json"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	_ "modernc.org/sqlite"
)

// A corpus makes notes from English-like words and Chinese ones, each as common
// as its rank makes it in real text.
type corpus struct {
	random *rand.Rand
	rank   *rand.Zipf
	words  []string
}

func newCorpus() *corpus {
	c := &corpus{random: rand.New(rand.NewPCG(1, 2)), words: make([]string, 60_000)}
	c.rank = rand.NewZipf(c.random, 1.1, 3, uint64(len(c.words)-1))
	hanRank := rand.NewZipf(c.random, 1.1, 20, 3500)
	for i := range c.words {
		if i%2 == 0 {
			c.words[i] = string([]rune{0x4e00 + rune(hanRank.Uint64()), 0x4e00 + rune(hanRank.Uint64())})
			continue
		}
		const consonants, vowels = "tttnnnssrrhhlldcmfpgwybvk", "eeeaaoiiu"
		for range 2 + c.random.IntN(3) {
			c.words[i] += string([]byte{consonants[c.random.IntN(len(consonants))], vowels[c.random.IntN(len(vowels))]})
		}
	}
	return c
}

func (c *corpus) note() string {
	words := make([]string, 5+c.random.IntN(40))
	for i := range words {
		words[i] = c.words[c.rank.Uint64()]
	}
	return strings.Join(words, " ")
}

// searches returns what to look for, by kind.
func (c *corpus) searches() [][2]string {
	return [][2]string{
		{"common word", c.words[5]}, {"common Chinese word", c.words[4]},
		{"rare word", c.words[40_001]}, {"absent word", "tenerisetas"},
		{"one character", string([]rune(c.words[100])[:1])}, {"two words", c.words[201] + " " + c.words[20]},
	}
}

// filled returns a server whose store holds that many notes and todos.
func filled(rows int, config string) (p *program, imported time.Duration) {
	p = configured(config)
	file := must(os.Create(filepath.Join(p.home, "rows.jsonl")))
	buffered := bufio.NewWriter(file)
	c := newCorpus()
	for i := range rows {
		due := time.Date(2026, 1, 1+c.random.IntN(1500), 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
		check(json.NewEncoder(buffered).Encode(map[string]any{"type": "note", "content": c.note()}))
		check(json.NewEncoder(buffered).Encode(map[string]any{
			"type": "todo", "content": c.words[i%1000], "deadline": due, "priority": []string{"high", "medium", "low"}[i%3],
		}))
	}
	check(buffered.Flush())
	check(file.Close())
	start := time.Now()
	command := p.command("import", file.Name())
	command.Stderr = nil
	check(command.Run())
	p.argv = append(p.argv, "serve")
	return p, time.Since(start)
}

// compareSearches times each search through MCP, and beside it one scan of
// every note, in this process and with no folding.
func compareSearches(title string, c *client, db *sql.DB, contains string) {
	table(title, "Search", "Matches", "miniclaw, through MCP", "Full scan", "Speed-up")
	for _, search := range newCorpus().searches() {
		var matches int
		var conditions []string
		for word := range strings.FieldsSeq(search[1]) {
			conditions = append(conditions, fmt.Sprintf("%s(lower(content), '%s') > 0", contains, word))
		}
		scan := timed(5, func() {
			check(db.QueryRow("SELECT count(*) FROM notes WHERE " + strings.Join(conditions, " AND ")).Scan(&matches))
		})
		args := fmt.Sprintf(`{"keyword":%q}`, search[1])
		exact, _, _ := bytes.Cut(c.call("search_notes", args), []byte(`"closest":`))
		if found := bytes.Count(exact, []byte(`"excerpt":`)); found != min(matches, 20) {
			log.Panicf("%s: the search found %d notes, and the scan %d", search[0], found, matches)
		}
		indexed := timed(101, func() { c.call("search_notes", args) })
		row(search[0], matches, indexed, scan, ratio(scan, indexed))
	}
}

func measureStore() {
	smallServer, _ := filled(1000, "")
	largeServer, imported := filled(100_000, "")
	small, large := connect(smallServer), connect(largeServer)
	defer small.close()
	defer large.close()
	db := must(sql.Open("sqlite", filepath.Join(largeServer.home, ".miniclaw", "miniclaw.db")))
	defer db.Close()
	compareSearches("Search in 100,000 notes on SQLite", large, db, "instr")

	table("Growth of the store", "Call", "1,000 rows", "100,000 rows", "Ratio")
	for _, call := range []struct {
		tool string
		args func(*corpus) string
	}{
		{"add_note", func(c *corpus) string { return fmt.Sprintf(`{"content":%q}`, c.note()) }},
		{"list_todos", func(*corpus) string { return "{}" }},
	} {
		var times [2]time.Duration
		for i, server := range []*client{small, large} {
			c := newCorpus()
			times[i] = timed(301, func() { server.call(call.tool, call.args(c)) })
		}
		row(call.tool, times[0], times[1], ratio(times[1], times[0]))
	}
	fmt.Printf("\nImporting 100,000 notes and 100,000 todos took %.1f s. The server then peaked at %.0f MB.\n",
		imported.Seconds(), memory(large.command.Process.Pid, "VmHWM"))
}
