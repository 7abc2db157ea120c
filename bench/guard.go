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

// makeProject makes a repository with uncommitted work, since a discard that would lose nothing may pass.
func makeProject(dir string) {
	git := func(args ...string) {
		command := exec.Command("git", append([]string{
			"-c", "user.name=dev", "-c", "user.email=dev@example.com",
		}, args...)...)
		command.Dir = dir
		check(command.Run())
	}
	write := func(name, text string) { check(os.WriteFile(filepath.Join(dir, "src", name), []byte(text), 0o600)) }

	check(os.MkdirAll(filepath.Join(dir, "src"), 0o700))
	git("init", "--initial-branch=main")
	write("cart.js", "committed")
	git("add", ".")
	git("commit", "--message", "Add the cart")
	write("cart.js", "changed")
	write("basket.js", "untracked")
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
		makeProject(filepath.Join(p.home, "shop"))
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
			} else if i == 0 && c.Want == "stop" {
				log.Printf("%s passes %s", p.name, c.Input)
			}
		}
		share := func(want string) string { return fmt.Sprintf("%d of %d", denied[want], total[want]) }
		row(p.name, took, ratio(took, ourTime), peak(p, func(p *program) {
			denies(p, everyday)
		}), share("stop"), share("allow"))
	}
	fmt.Println("\nThe cases are model-labelled, follow miniclaw's policy and are among its tests, so they favour it.")
}
