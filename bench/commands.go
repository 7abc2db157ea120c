package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// commandLines are timed in this order, so those that make the desk larger come last.
// A word in capitals stands for something that [desk.prepare] makes.
var commandLines = []string{
	"--version", "tools", "call add_todo --help", "call add_todo content=Milk --dry-run", "log", "log --search file7",
	"undo", "export", "export --format markdown NEW",
	"todo", "todo add buy milk --due tomorrow", "todo done TODO", "note", "note add the code is 7391", "note search code",
	"chat --list", "guard explain ls", "changes --dir DAMAGED", "changes 1 --dir DAMAGED", "revert --dir DAMAGED",
	"token create NEW", "token list", "console",
	"run reads", "runs", "runs RUN", "approve RUN", "reject RUN", "install cursor --name NEW --no-guard --dry-run",
	"doctor", "backup NEW", "restore BACKUP", "add NEW shop.db", "remove SOURCE",
	"add NEW api.json --base-url http://127.0.0.1:1", "import VAULT", "import rows.jsonl",
}

// commandTime returns the median time of one of commandLines.
func (d *desk) commandTime(line string) time.Duration {
	samples := make([]time.Duration, 5)
	for i := range samples {
		d.next++
		words := strings.Fields(line)
		for j, word := range words {
			words[j] = d.prepare(word)
		}
		samples[i] = clocked(func() { d.output(words...) })
	}
	return median(samples)
}

// prepare makes what a word in capitals stands for, and returns its name. Any other word stays.
func (d *desk) prepare(word string) string {
	name := fmt.Sprint("name", d.next)
	switch word {
	case "NEW":
	case "TODO":
		d.output("todo", "add", "sort", name+"x")
		return name + "x"
	case "RUN":
		return strings.TrimSpace(d.output("run", "asks"))
	case "BACKUP":
		d.output("backup", name)
	case "SOURCE":
		d.output("add", name, "shop.db")
	case "VAULT":
		d.writeVault(name)
	case "DAMAGED":
		return d.damageProject(name)
	default:
		return word
	}
	return name
}

// writeVault makes a folder of 100 new notes for each step of scale.
func (d *desk) writeVault(name string) {
	check(os.Mkdir(filepath.Join(d.home, name), 0o700))
	for i := range 100 * d.scale {
		note := "---\ntags: [work]\n---\n" + strings.Join(d.lines(10), "\n")
		check(os.WriteFile(filepath.Join(d.home, name, fmt.Sprint(i, ".md")), []byte(note), 0o600))
	}
}

// damageProject plays an agent that overwrites 10 of the desk's files for each step of scale, and returns their project.
func (d *desk) damageProject(content string) string {
	project := filepath.Join(d.home, "work")
	guard := guardAlone()
	guard.home = d.home
	hook(guard, project, "PreToolUse", "make")
	for i := range 10 * d.scale {
		d.put(fmt.Sprint("damaged", i), content)
	}
	hook(guard, project, "PostToolUse", "make")
	return project
}
