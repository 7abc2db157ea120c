package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// A desk is a home with every toolset set up. At scale 1 it holds 1,000 notes,
// 1,000 todos and 2,000 files, and a text is about 300 bytes.
type desk struct {
	*program
	scale int
	model *scriptedModel
	words *corpus
	next  int // counts calls, so that each has a row or a file of its own
}

const deskToken = "the-owners-token-in-this-bench"

func newDesk(scale int, group string) *desk {
	d := &desk{scale: scale, model: newScriptedModel(1), words: newCorpus()}
	d.words.random = rand.New(rand.NewPCG(7, uint64(scale)))
	d.program, _ = filled(1000*scale, fmt.Sprintf(`model: openai/scripted
base_url: %[1]s
weather: {geocoding_url: %[1]s/search, forecast_url: %[1]s/forecast}
files: {write_roots: [~/work]}
workflows:
  asks: {steps: [{approve: Go on?}]}
  reads: {steps: [{tool: get_time, for_each: 1..%d}]}`, d.model.URL, 10*scale))
	d.argv = ours().argv
	d.env = []string{"WECOM_WEBHOOK_URL=" + group + "/send?key=0123-4567-89ab", "MINICLAW_TOKEN=" + deskToken}
	growTree(filepath.Join(d.home, "work"), 0, 2000*scale)
	var picture bytes.Buffer
	noise := image.NewGray(image.Rect(0, 0, 300, 300*scale))
	must(rand.NewChaCha8([32]byte{}).Read(noise.Pix))
	check(png.Encode(&picture, noise))
	d.put("picture.png", picture.String())
	d.put("long.txt", strings.Repeat(d.text()+"\n", 10))
	return d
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

// args prepares a new call of tool, and returns its arguments.
func (d *desk) args(tool string) string {
	d.next++
	check(os.RemoveAll(filepath.Join(d.home, ".miniclaw", "wecom"))) // its count of messages a minute
	name := fmt.Sprint("file", d.next)
	card := fields{"template_card_main_title": fields{"title": "Build"}, "template_card_source": fields{"desc": "CI"},
		"template_card_card_action": fields{"type": 1, "url": "https://example.com"}}
	var args fields
	switch tool {
	case "add_todo":
		args = fields{"content": d.text(), "deadline": "下周五下午3点"}
	case "complete_todo", "delete_todo":
		args = fields{"todo_id": d.next}
	case "update_todo":
		args = fields{"todo_id": d.next, "content": d.text()}
	case "add_note", "send_message", "save_to_markdown":
		args = fields{"content": d.text()}
	case "search_notes":
		args = fields{"keyword": d.words.words[d.next]}
	case "get_note", "delete_note":
		args = fields{"note_id": d.next}
	case "update_note":
		args = fields{"note_id": d.next, "content": d.text()}
	case "calculator":
		args = fields{"expr": strings.Repeat("1/7 + 2^64 * ", 3*d.scale) + "1"}
	case "get_weather":
		args = fields{"city": "Beijing"}
	case "list_files":
		args = fields{"pattern": "file12*.go"}
	case "search_files":
		args = fields{"query": needle}
	case "read_file":
		args = fields{"path": "long.txt"}
	case "read_algo":
		args = fields{"pattern": "file7.go, file1234.go"}
	case "write_file":
		args = fields{"path": name, "content": d.text()}
	case "edit_file":
		args = fields{"path": d.put(name, d.text()+"OLD"), "old": "OLD", "new": "NEW"}
	case "move_file":
		args = fields{"from": d.put(name, d.text()), "to": name + ".moved"}
	case "send_wecom_file":
		args = fields{"file_path": "picture.png"}
	case "send_wecom_image":
		args = fields{"image_path": "picture.png"}
	case "send_wecom_template_card_news_notice":
		card["template_card_image"] = fields{"url": "https://example.com/a.png"}
		fallthrough
	case "send_wecom_template_card_text_notice":
		args = card
	default:
		return "{}"
	}
	return string(must(json.Marshal(args)))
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

func clocked(do func()) time.Duration {
	start := time.Now()
	do()
	return time.Since(start)
}

// toolTimes returns the median time of each tool on the command line, on stdio, over HTTP and in the loop.
func (d *desk) toolTimes(tools []string) (times [][4]time.Duration) {
	server := *d.program
	server.argv = ours("serve").argv
	stdio := connect(&server)
	defer stdio.close()
	server.argv = ours("serve", "--http").argv
	site := listen(&server)
	defer site.close()
	site.token = deskToken
	overHTTP, _ := site.dial()

	for _, tool := range tools {
		var cells [4]time.Duration
		for i, way := range []func(args string) time.Duration{
			func(args string) time.Duration { return clocked(func() { d.output("call", tool, "--args", args) }) },
			func(args string) time.Duration { return clocked(func() { stdio.call(tool, args) }) },
			func(args string) time.Duration { return clocked(func() { checkReply(overHTTP(tool, args)) }) },
			func(args string) time.Duration {
				d.model.calls = []toolCall{{tool, args}}
				events := d.output("chat", "--allow", "*", "--json", "Go.")
				if !strings.Contains(events, `"outcome":"ok"`) {
					check(fmt.Errorf("%s: %s", tool, events))
				}
				steps, _ := d.model.restart()
				return steps[1].took
			},
		} {
			samples := make([]time.Duration, 7)
			for j := range samples {
				samples[j] = way(d.args(tool))
			}
			cells[i] = median(samples)
		}
		times = append(times, cells)
	}
	return times
}

// commandTime runs a command line, where RUN stands for a run that waits and NEW for a new name.
func (d *desk) commandTime(line string) time.Duration {
	samples := make([]time.Duration, 5)
	for i := range samples {
		d.next++
		filled := strings.ReplaceAll(line, "NEW", fmt.Sprint("name", d.next))
		if strings.Contains(line, "RUN") {
			filled = strings.ReplaceAll(line, "RUN", strings.TrimSpace(d.output("run", "asks")))
		}
		samples[i] = clocked(func() { d.output(strings.Fields(filled)...) })
	}
	return median(samples)
}

func measureEverything() {
	group := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"errcode":0,"media_id":"1"}`)
	}))
	defer group.Close()
	usual, large := newDesk(1, group.URL), newDesk(10, group.URL)
	var listed []struct{ Name, Category string }
	check(json.Unmarshal([]byte(usual.output("tools", "--json")), &listed))
	var tools []string
	for _, tool := range listed {
		if tool.Category != "workflow" {
			tools = append(tools, tool.Name)
		}
	}
	pair := func(a, b time.Duration) string { return number(a.Seconds()*1000) + " / " + number(b.Seconds()*1000) }

	small := usual.toolTimes(tools)
	big := large.toolTimes(tools)
	table("Every tool, in ms, at the usual size / ten times that", "Tool", "Command line", "stdio", "HTTP", "Loop")
	for i, tool := range tools {
		row(tool, pair(small[i][0], big[i][0]), pair(small[i][1], big[i][1]), pair(small[i][2], big[i][2]),
			pair(small[i][3], big[i][3]))
	}
	table("Other commands, in ms, at the usual size / ten times that", "Command", "Whole process")
	for _, line := range []string{
		"--version", "tools", "log", "undo", "export", "guard explain ls", "token create NEW", "token list",
		"run reads", "runs", "runs RUN", "approve RUN", "reject RUN", "install cursor --name NEW --no-guard --dry-run",
		"doctor", "import rows.jsonl",
	} {
		row("`"+line+"`", pair(usual.commandTime(line), large.commandTime(line)))
	}
}
