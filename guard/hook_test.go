package guard

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestHook(t *testing.T) {
	onDisk(t, map[string]string{})
	for _, c := range []struct{ event, stdout, rule string }{
		{`{"tool_name": "Bash", "tool_input": {"command": "ls"}}`, "", ""},
		{"\ufeff" + `{"tool_name": "Bash", "tool_input": {"command": "ls"}}` + "\r\n", "", ""},
		{`{"tool_name": "Task", "tool_input": {"prompt": "rm -rf /"}}`, "", ""},
		{`{"tool_name": "PowerShell", "tool_input": {"command": "gc .env"}}`, "", "secret-file"},
		{`{"hook_event_name": "BeforeTool", "tool_name": "run_shell_command", "tool_input": {"command": "git clean -f"}}`, "", "git-clean"},
		{`{"conversation_id": "a", "tool_name": "Shell", "tool_input": {"command": "ls"}}`, `{"permission":"allow"}`, ""},
		{`{"conversation_id": "a", "tool_name": "MCP:read", "tool_input": "{\"path\": \".env\"}"}`, `"permission":"deny"`, "secret-file"},
		{`{"conversation_id": "a", "hook_event_name": "beforeShellExecution", "command": "git clean -f"}`, `"agent_message":"miniclaw`, "git-clean"},
		{``, "", "bad-event"},
		{`null`, "", "bad-event"},
		{`{"tool_name": "Bash"`, "", "bad-event"},
		{`{"tool_name": "Bash", "tool_input": {"command": 5}}`, "", "bad-event"},
		{`{"tool_name": "Read", "tool_input": [".env"]}`, "", "bad-event"},
		{strings.Repeat(" ", maxEvent+1), "", "bad-event"},
	} {
		var stdout, stderr strings.Builder
		status := Hook(strings.NewReader(c.event), &stdout, &stderr)
		allowed := status == 0 && stderr.Len() == 0
		denied := status == 2 && strings.Contains(stderr.String(), "Rule "+c.rule+":")
		if c.rule == "" && !allowed || c.rule != "" && !denied || !strings.Contains(stdout.String(), c.stdout) || c.stdout == "" && stdout.Len() > 0 {
			t.Errorf("%.100s: got status %d, stdout %q, stderr %q", c.event, status, &stdout, &stderr)
		}
	}
}

func TestWhichShell(t *testing.T) {
	for _, c := range []struct {
		event event
		goos  string
		want  bool
	}{
		{event{Tool: "Bash"}, "windows", false},
		{event{Tool: "Bash", TurnID: "1"}, "windows", true},
		{event{Tool: "Bash", TurnID: "1"}, "linux", false},
		{event{Tool: "run_shell_command"}, "windows", true},
		{event{Tool: "PowerShell"}, "darwin", true},
	} {
		if got := c.event.usesPowerShell(c.goos); got != c.want {
			t.Errorf("%+v on %s: got %v", c.event, c.goos, got)
		}
	}
}

func TestLogIsBoundedAndHoldsNoArguments(t *testing.T) {
	g := Load(onDisk(t, map[string]string{}))
	denial := g.Command("TOKEN=hunter2 git push -f https://me:hunter2@git.example/a")
	for range 10_000 {
		if err := g.Log(denial); err != nil {
			t.Fatal(err)
		}
	}
	for _, name := range []string{logName, oldLogName} {
		if text, err := os.ReadFile(filepath.Join(g.home, name)); err != nil || len(text) > maxLog+1024 || bytes.Contains(text, []byte("hunter2")) {
			t.Errorf("%s: %d bytes, %v: %.200s", name, len(text), err, text)
		}
	}
	entries, err := ReadLog()
	if err != nil || len(entries) < 1000 {
		t.Fatalf("got %d entries, %v", len(entries), err)
	}
	first, last := entries[0], entries[len(entries)-1]
	if last.Rule != "git-push-force" || last.Program != "git" || last.Folder != g.dir || !first.Time.Before(last.Time) {
		t.Errorf("got %+v to %+v", first, last)
	}
}

func FuzzEvent(f *testing.F) {
	for line := range strings.Lines(testdata(f, "cases.jsonl")) {
		if !strings.Contains(line, `"Bash"`) {
			f.Add(line)
		}
	}
	f.Add(`{"cwd": "C:\\a", "tool_name": "apply_patch", "tool_input": {"command": "*** Update File: .claude/settings.json\n@@\n-a\n+b"}}`)
	f.Add(`{"workspace_roots": ["/a"], "tool_name": "MCP:a", "tool_input": "{\"command\": [\"ls\"], \"sql\": \"a\"}"}`)
	imaginary(f)
	f.Fuzz(func(t *testing.T, text string) {
		e, err := readEvent(strings.NewReader(text))
		if err != nil {
			return
		}
		g := Load(e.Dir)
		got := g.call(e.Tool, e.Input, false)
		if ruleOf(got) == "internal-error" {
			t.Error(got)
		}
	})
}
