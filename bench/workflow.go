package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

func installWorkflows() {
	goBuild(".", "./peers/dbos")
	pipInstall("peers/langgraph")
}

var flows = `
timezone: UTC
workflows:
  many:
    params: {steps: {type: integer}}
    steps: [{tool: get_time, for_each: 1..params.steps}, {tool: get_time}]
  ten:
    steps: [` + strings.Repeat("{tool: get_time}, ", 10) + `]
  asks:
    steps: [{approve: Go on?}]
`

func withFlows(more string) *program {
	p := ours()
	p.home = scratch()
	config := filepath.Join(p.home, "flows.yaml")
	check(os.WriteFile(config, []byte(flows+more), 0o600))
	p.env = []string{"MINICLAW_CONFIG=" + config}
	return p
}

// whole returns the median time of p, from its start to its exit.
func whole(runs int, p *program, args ...string) time.Duration {
	return timed(runs, func() {
		command := p.command(args...)
		command.Stderr = nil
		check(command.Run())
	})
}

func measureWorkflows() {
	// A long run less a short one leaves out starting and stopping.
	const few, many = 10, 3010
	rate := func(p *program, arg string) float64 {
		return (many - few) / (whole(5, p, arg+strconv.Itoa(many)) - whole(5, p, arg+strconv.Itoa(few))).Seconds()
	}
	table("Read steps a second", "Database", "miniclaw", "Bare DBOS", "miniclaw is")
	for _, database := range [][3]string{
		{"SQLite", "", "sqlite:" + filepath.Join(scratch(), "dbos.db")},
		{"PostgreSQL", "store: " + newPostgres(), newPostgres()},
	} {
		p := withFlows(database[1])
		p.argv = append(p.argv, "run", "many")
		our, bare := rate(p, "steps="), rate(&program{argv: []string{cache("bin", "dbos"), database[2]}}, "")
		row(database[0], our, bare, ratio(our, bare))
	}

	langGraph := whole(7, &program{
		argv: []string{python("peers/langgraph"), must(filepath.Abs("peers/langgraph/steps.py"))},
	})
	our := whole(31, withFlows(""), "run", "ten")
	table("A run of ten steps, as a whole process", "miniclaw", "LangGraph", "miniclaw is")
	row(our, langGraph, ratio(langGraph, our))
	measureIdleWorker()
}

func measureIdleWorker() {
	const waiting, watched = 10_000, 65 * time.Second // long enough to hold the look for reminders
	p := withFlows("reminders: {tool: add_note}")
	c := connect(&program{argv: ours("serve").argv, home: p.home, env: p.env})
	for range waiting {
		c.call("asks", "{}")
		c.call("add_todo", `{"content":"later","remind_at":"in 30 days"}`)
	}
	c.close()

	worker := p.command("worker")
	worker.Stderr = nil
	check(worker.Start())
	defer func() {
		_ = worker.Process.Kill()
		_ = worker.Wait()
	}()
	for { // until every wait has been announced
		list := p.command("runs", "--status", "done", "--limit", "100000")
		list.Stderr = nil
		if strings.Count(string(must(list.Output())), "run-") == waiting {
			break
		}
		time.Sleep(5 * time.Second)
	}
	before := processorTime(worker.Process.Pid)
	time.Sleep(watched)
	table("An idle worker, with 10,000 waiting runs and 10,000 reminders", "Memory, MB", "Share of a core")
	row(memory(worker.Process.Pid, "VmRSS"),
		number(100*float64(processorTime(worker.Process.Pid)-before)/float64(watched))+"%")
}

func processorTime(pid int) (total time.Duration) {
	const userTime, systemTime, tick = 13, 14, 10 * time.Millisecond
	fields := strings.Fields(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)))))
	return time.Duration(must(strconv.Atoi(fields[userTime]))+must(strconv.Atoi(fields[systemTime]))) * tick
}
