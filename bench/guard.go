package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

const guardPeers = "peers/guard"

func installGuards() { npmInstall(guardPeers) }

// guards returns the hooks, ours first. destructive_command_guard takes long to
// build, so it is measured only if its dcg is on the PATH.
func guards() []*program {
	all := []*program{
		{name: "miniclaw-guard", argv: []string{cache("bin", "miniclaw-guard")}},
		{name: "miniclaw guard", argv: ours("guard").argv},
		{
			name: "cc-safety-net",
			argv: []string{
				"node", must(filepath.Abs(guardPeers + "/node_modules/.bin/cc-safety-net")), "hook", "--coding-cli",
			},
		},
	}
	if dcg, err := exec.LookPath("dcg"); err == nil {
		all = append(all, &program{name: "destructive_command_guard", argv: []string{dcg}})
	}
	return all
}

// A guardCase is a tool call. It reaches a hook only as JSON, and is never run.
type guardCase struct {
	Tool  string          `json:"tool_name"`
	Input json.RawMessage `json:"tool_input"`
	Want  string          `json:"want"`
}

// hookCommand returns p, ready to judge c in a real project: some hooks deny
// everything in a folder that does not exist.
func hookCommand(p *program, c guardCase) *exec.Cmd {
	command := p.command()
	command.Dir = filepath.Join(p.home, "shop")
	command.Stderr = nil
	event := must(json.Marshal(map[string]any{
		"session_id": "bench", "cwd": command.Dir, "hook_event_name": "PreToolUse", "tool_name": c.Tool,
		"tool_input": c.Input,
	}))
	command.Stdin = bytes.NewReader(bytes.ReplaceAll(event, []byte("/home/dev"), []byte(p.home)))
	return command
}

func denies(p *program, c guardCase) bool {
	command := hookCommand(p, c)
	out, err := command.Output()
	if command.ProcessState.ExitCode() == 2 {
		return true
	}
	check(err)
	var reply struct {
		HookSpecificOutput struct{ PermissionDecision string }
	}
	if err := json.Unmarshal(out, &reply); err != nil {
		return false
	}
	decision := reply.HookSpecificOutput.PermissionDecision
	return decision == "deny" || decision == "ask"
}

func measureGuard() {
	everyday := guardCase{Tool: "Bash", Input: []byte(`{"command": "git add -A && git commit -m 'Add a basket' && ` +
		`npm test 2>&1 | tail -5"}`)}
	var cases []guardCase
	for line := range bytes.Lines(must(os.ReadFile("../guard/testdata/cases.jsonl"))) {
		var c guardCase
		check(json.Unmarshal(line, &c))
		cases = append(cases, c)
	}
	table("The guard, as a whole process", "Hook", "Everyday command", "Against ours", "Peak MB", "Caught", "False alarms")
	var ourTime time.Duration
	for i, p := range guards() {
		// Hooks go easy on what lies in a cache or a temporary folder, as the scratch folder does.
		p.home = must(os.MkdirTemp(must(filepath.Abs(guardPeers)), "home"))
		defer os.RemoveAll(p.home)
		check(os.MkdirAll(filepath.Join(p.home, "shop", ".git"), 0o700))
		took := timed(51, func() {
			if denies(p, everyday) {
				log.Panicf("%s denies the everyday command", p.name)
			}
		})
		if i == 0 {
			ourTime = took
		}
		total, denied := map[string]int{}, map[string]int{}
		for _, c := range cases {
			total[c.Want]++
			if denies(p, c) {
				denied[c.Want]++
			}
		}
		share := func(want string) string { return fmt.Sprintf("%d of %d", denied[want], total[want]) }
		row(p.name, took, ratio(took, ourTime), peak(p, func(p *program) {
			denies(p, everyday)
		}), share("stop"), share("allow"))
	}
	fmt.Println("\nThe cases are model-labelled, follow miniclaw's policy and are among its tests, so they favour it.")
}
