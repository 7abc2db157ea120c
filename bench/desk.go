package main

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
)

// A desk is a home with every toolset set up. At scale 1 it holds 1,000 notes, 1,000 todos,
// 2,000 files, a database of 20 tables and an API of 200 operations, and a text is about 300 bytes.
type desk struct {
	*program
	scale int
	model *scriptedModel
	words *corpus
	next  int // counts calls, so that each has a row or a file of its own
}

const deskToken = "the-owners-token-in-this-bench"

const deskConfig = `model: openai/scripted
base_url: %[1]s
weather: {geocoding_url: %[1]s/search, forecast_url: %[1]s/forecast}
files: {write_roots: [~/work]}
sources:
  shop: {url: "sqlite:%[2]s", explore: true, hide: ["*.email"]}
apis:
  desk: {openapi: %[3]q, base_url: %[4]q, confirm: false}
workflows:
  asks: {steps: [{approve: Go on?}]}
  reads: {steps: [{tool: get_time, for_each: 1..%[5]d}]}`

// newDesk sends WeCom's messages and the API's requests to service.
func newDesk(scale int, service string) *desk {
	d := &desk{scale: scale, model: newScriptedModel(1), words: newCorpus()}
	d.words.random = rand.New(rand.NewPCG(7, uint64(scale)))
	database := newShop(scale)
	description := describeAPI(200 * scale)
	d.program, _ = filled(1000*scale, fmt.Sprintf(deskConfig, d.model.URL, database, description, service, 10*scale))
	d.argv = ours().argv
	d.env = []string{"WECOM_WEBHOOK_URL=" + service + "/send?key=0123-4567-89ab", "MINICLAW_TOKEN=" + deskToken}
	check(os.Link(database, filepath.Join(d.home, "shop.db")))
	check(os.Link(description, filepath.Join(d.home, "api.json")))

	growTree(filepath.Join(d.home, "work"), 0, 2000*scale)
	d.put("picture.png", noise(300, 300*scale))
	d.put("long.txt", strings.Repeat(d.text()+"\n", 10))
	return d
}

// newShop returns a SQLite file whose first table has 1,000 rows for each step of scale.
func newShop(scale int) string {
	file := filepath.Join(scratch(), "shop.db")
	db := must(sql.Open("sqlite", file+"?_pragma=synchronous(off)"))
	for i := range 20 * scale {
		must(db.Exec(fmt.Sprintf("CREATE TABLE orders%d (id INTEGER PRIMARY KEY, status TEXT, email TEXT)", i)))
	}
	must(db.Exec(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?)
		INSERT INTO orders0 SELECT i, 'status' || (i % 5), 'a@example.com' FROM n`, 1000*scale))
	check(db.Close())
	return file
}

// describeAPI returns an OpenAPI file of that many operations, half of which only read.
func describeAPI(operations int) string {
	words := newCorpus().words
	id := []fields{{"name": "id", "in": "path", "required": true, "schema": fields{"type": "integer"}}}
	paths := fields{}
	for i := range operations / 2 {
		operation := func(verb string) fields {
			return fields{"operationId": fmt.Sprint(verb, i), "summary": verb + " one " + words[i], "parameters": id}
		}
		paths[fmt.Sprintf("/things%d/{id}", i)] = fields{"get": operation("show"), "post": operation("close")}
	}
	description := fields{"openapi": "3.0.3", "info": fields{"title": "Desk", "version": "1"}, "paths": paths}
	return configFile("api.json", "%s", must(json.Marshal(description)))
}

// noise returns a PNG picture that does not compress.
func noise(width, height int) string {
	pixels := image.NewGray(image.Rect(0, 0, width, height))
	must(rand.NewChaCha8([32]byte{}).Read(pixels.Pix))
	var picture bytes.Buffer
	check(png.Encode(&picture, pixels))
	return picture.String()
}

func (d *desk) put(name, content string) string {
	check(os.WriteFile(filepath.Join(d.home, "work", name), []byte(content), 0o600))
	return name
}

func (d *desk) text() (text string) {
	for len(text) < 300*d.scale {
		text += d.words.words[d.words.random.IntN(5000)] + " "
	}
	return text
}

// lines returns count lines of about ten words.
func (d *desk) lines(count int) []string {
	lines := make([]string, count)
	for i := range lines {
		for range 10 {
			lines[i] += fmt.Sprint("word", d.words.random.IntN(5000), " ")
		}
	}
	return lines
}

// output runs a command that must succeed.
func (d *desk) output(args ...string) string {
	command := d.command(args...)
	command.Stderr = nil
	output, err := command.Output()
	if err != nil {
		check(fmt.Errorf("%.200s: %w", args, err))
	}
	return string(output)
}
