package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// otherUses are timed beside one call of each listed tool. A tool's name stands before the comma.
var otherUses = []string{
	"complete_todo, by its words", "list_todos, by deadline", "read_file, PDF", "read_file, DOCX", "read_file, XLSX",
	"read_file, PPTX", "read_file, picture", "search_files, PDF",
}

// args prepares a new call of a tool, or of one of otherUses, and returns its arguments.
func (d *desk) args(use string) string {
	d.next++
	check(os.RemoveAll(filepath.Join(d.home, ".miniclaw", "wecom"))) // its count of messages a minute
	name := fmt.Sprint("file", d.next)
	card := fields{"template_card_main_title": fields{"title": "Build"}, "template_card_source": fields{"desc": "CI"},
		"template_card_card_action": fields{"type": 1, "url": "https://example.com"}}
	var args fields
	switch use {
	case "add_todo":
		args = fields{"content": d.text(), "deadline": "下周五下午3点"}
	case "complete_todo", "delete_todo":
		args = fields{"todo_id": d.next}
	case "complete_todo, by its words":
		d.output("todo", "add", "sort", name+"x")
		args = fields{"match": name + "x"}
	case "list_todos, by deadline":
		args = fields{"due": "this week"}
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
	case "read_file, PDF":
		args = fields{"path": d.put("report.pdf", pdfOf(d.lines(500*d.scale)))}
	case "search_files, PDF":
		args = fields{"query": needle, "path": d.put("report.pdf", pdfOf(d.lines(500*d.scale)))}
	case "read_file, DOCX":
		args = fields{"path": d.put("report.docx", docxOf(d.lines(500*d.scale)))}
	case "read_file, XLSX":
		args = fields{"path": d.put("report.xlsx", xlsxOf(d.lines(500*d.scale)))}
	case "read_file, PPTX":
		args = fields{"path": d.put("report.pptx", pptxOf(d.lines(100*d.scale)))}
	case "read_file, picture":
		args = fields{"path": "picture.png"}
	case "shop_query":
		args = fields{"sql": fmt.Sprint("SELECT status, count(*) FROM orders0 WHERE id <> ", d.next, " GROUP BY status")}
	case "search_tools":
		args = fields{"query": "show one " + d.words.words[d.next%100]}
	case "call_read_tool":
		args = fields{"name": "desk_show1", "arguments": fields{"id": d.next}}
	case "call_tool":
		args = fields{"name": "desk_close1", "arguments": fields{"id": d.next}}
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

func clocked(do func()) time.Duration {
	start := time.Now()
	do()
	return time.Since(start)
}

// toolTimes returns the median time of each tool on the command line, on stdio, over HTTP and in the loop.
func (d *desk) toolTimes(uses []string) (times [][4]time.Duration) {
	server := *d.program
	server.argv = ours("serve").argv
	stdio := connect(&server)
	defer stdio.close()
	server.argv = ours("serve", "--http").argv
	site := listen(&server)
	defer site.close()
	site.token = deskToken
	overHTTP, _ := site.dial()

	for _, use := range uses {
		tool, _, _ := strings.Cut(use, ",")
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
				samples[j] = way(d.args(use))
			}
			cells[i] = median(samples)
		}
		times = append(times, cells)
	}
	return times
}

func measureEverything() {
	group := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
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
	tools = append(tools, otherUses...)
	pair := func(a, b time.Duration) string { return number(a.Seconds()*1000) + " / " + number(b.Seconds()*1000) }

	small := usual.toolTimes(tools)
	big := large.toolTimes(tools)
	table("Every tool, in ms, at the usual size / ten times that", "Tool", "Command line", "stdio", "HTTP", "Loop")
	for i, tool := range tools {
		row(tool, pair(small[i][0], big[i][0]), pair(small[i][1], big[i][1]), pair(small[i][2], big[i][2]),
			pair(small[i][3], big[i][3]))
	}
	table("Other commands, in ms, at the usual size / ten times that", "Command", "Whole process")
	for _, line := range commandLines {
		row("`"+line+"`", pair(usual.commandTime(line), large.commandTime(line)))
	}
}
