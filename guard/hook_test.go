package guard

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

// The members that tell each client's events apart, as the real ones send them.
const (
	claudeCode    = `"hook_event_name": "PreToolUse", "permission_mode": "default", "session_id": "s", "tool_use_id": "c"`
	claudeBypass  = `"hook_event_name": "PreToolUse", "permission_mode": "bypassPermissions"`
	codex         = `"hook_event_name": "PreToolUse", "permission_mode": "default", "turn_id": "1"`
	gemini        = `"hook_event_name": "BeforeTool", "timestamp": "2026-01-01T00:00:00Z"`
	qwen          = `"hook_event_name": "PreToolUse", "timestamp": "2026-01-01T00:00:00Z", "permission_mode": "default"`
	vsCode        = `"hook_event_name": "PreToolUse", "timestamp": "2026-01-01T00:00:00Z", "tool_use_id": "c"`
	copilotClaude = `"hook_event_name": "PreToolUse", "timestamp": "2026-01-01T00:00:00Z"`
	cursor        = `"hook_event_name": "preToolUse", "conversation_id": "s"`
)

func shellEvent(client, dir, command string) string {
	const format = `{%s, "cwd": %q, "tool_name": "Bash", "tool_input": {"command": %q}}`
	return fmt.Sprintf(format, client, dir, command)
}

type answer struct {
	status         int
	stdout, stderr string
}

func runHook(saver Saver, event string) answer {
	var stdout, stderr strings.Builder
	status := HookWithSaver(saver, strings.NewReader(event), &stdout, &stderr)
	return answer{status, stdout.String(), stderr.String()}
}

// verdict returns what ruleOf would, from what the client is told.
func (a answer) verdict() string {
	match := regexp.MustCompile(`Rule ([\w-]+):`).FindStringSubmatch(a.stderr + a.stdout)
	switch {
	case match == nil && a.status == 0 && a.stderr == "":
		return "allow"
	case match != nil && a.status == 0 && strings.Contains(a.stdout, `"permissionDecision":"ask"`):
		return "ask:" + match[1]
	case match != nil && (a.status == 2 || strings.Contains(a.stdout, `"permissionDecision":"deny"`)):
		return match[1]
	}
	return fmt.Sprintf("%+v", a)
}

func TestEventsOfEveryShape(t *testing.T) {
	onDisk(t, map[string]string{})
	events := `
		[allow]
		{"tool_name": "Bash", "tool_input": {"command": "ls"}}
		` + "\ufeff" + `{"tool_name": "Bash", "tool_input": {"command": "ls"}}
		{"tool_name": "Task", "tool_input": {"prompt": "rm -rf /"}}
		{"tool_input": {"command": "ls"}}
		{"tool_name": "Bash", "cwd": 5, "session_id": 7}
		{"tool_name": "Edit", "tool_input": "*** Begin Patch\n*** Add File: a.sh\n+rm -rf / (\n*** End Patch"}
		{"tool_name": "Think", "tool_input": "cat .env"}
		{"hook_event_name": "UserPromptSubmit", "prompt": "cat .env"}
		{"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": {"command": "cat .env"}}
		{"toolName": "bash", "toolArgs": {"command": "cat .env"}, "toolResult": {}}
		{"toolName": "sql", "toolArgs": {"query": "DELETE FROM todos"}}
		{}
		[secret-file]
		{"tool_name": "PowerShell", "tool_input": {"command": "gc .env"}}
		{"tool_input": {"command": "cat .env"}}
		{"tool_name": "Read", "tool_input": [".env"]}
		{"tool_name": "Bash", "tool_input": "cat .env"}
		{"tool_name": "Edit", "tool_input": "*** Begin Patch\n*** Update File: .env\n@@\n-a\n+b\n*** End Patch"}
		{"toolName": "apply_patch", "toolArgs": "*** Begin Patch\n*** Delete File: .env\n*** End Patch"}
		{"toolName": "view", "toolArgs": "{\"path\": \".env\"}"}
		{"tool_name": "Grep", "tool_input": {"pattern": "A", "paths": ".env", "output_mode": "content"}}
		{"tool_name": "read_file", "tool_input": {"filePath": ".env"}}
		{"conversation_id": "a", "tool_name": "MCP:read", "tool_input": "{\"path\": \".env\"}"}
		{"conversation_id": "a", "hook_event_name": "beforeShellExecution", "command": "cat .env"}
		{"agent_action_name": "pre_run_command", "tool_info": {"command_line": "cat .env"}}
		{"hookName": "PreToolUse", "preToolUse": {"toolName": "read_file", "parameters": {"path": ".env"}}}
		[bad-event]
		null
		"ls"
		{"tool_name": "Bash"
		{"tool_name": "Bash", "tool_input": {"command": 5}}`
	all := append(cases(events), [2]string{"", "bad-event"}, [2]string{strings.Repeat(" ", 33<<20), "bad-event"})
	for _, c := range all {
		if got := runHook(nil, c[0]).verdict(); got != c[1] {
			t.Errorf("%.200s: got %s, want %s", c[0], got, c[1])
		}
	}
}

func TestAskOnlyWhereSomeoneIsAsked(t *testing.T) {
	dir := onDisk(t, map[string]string{})
	check := func(event string, asked bool) {
		t.Helper()
		got := runHook(nil, event)
		offersPass := got.verdict() == "database-wipe" && strings.Contains(got.stderr, "miniclaw guard allow ")
		if asked && got.verdict() != "ask:database-wipe" || !asked && !offersPass {
			t.Errorf("%s: got %+v", event, got)
		}
	}

	for _, client := range []string{claudeCode, qwen} {
		check(shellEvent(client, dir, "dropdb shop"), true)
	}
	check(`{"sessionId": "s", "toolName": "bash", "toolArgs": {"command": "dropdb shop"}}`, true)
	for _, client := range []string{claudeBypass, codex, gemini, vsCode, cursor, copilotClaude, `"new": true`} {
		check(shellEvent(client, dir, "dropdb shop"), false)
	}

	t.Setenv("COPILOT_CLI", "1")
	check(shellEvent(copilotClaude, dir, "dropdb shop"), true)
	t.Setenv("CLAUDE_CODE_ENTRYPOINT", "sdk-cli")
	check(shellEvent(claudeCode, dir, "dropdb shop"), false)
}

func TestEachClientIsToldOfADenialItsOwnWay(t *testing.T) {
	dir := onDisk(t, map[string]string{})
	const native = `{"sessionId": "s", "toolName": "bash", "toolArgs": {"command": "cat .env"}}`
	for _, c := range []struct {
		event, stdout string
		status        int
	}{
		{shellEvent(claudeCode, dir, "cat .env"), "^$", 2},
		{shellEvent(gemini, dir, "cat .env"), "^$", 2},
		{shellEvent(cursor, dir, "cat .env"), `"agent_message":"miniclaw.*"permission":"deny"`, 2},
		{shellEvent(cursor, dir, "ls"), `^{"permission":"allow"}`, 0},
		{shellEvent(copilotClaude, dir, "cat .env"), `^{"permissionDecision":"deny","permissionDecisionReason":"mi`, 2},
		{shellEvent(copilotClaude, dir, "ls"), "^$", 0},
		{native, `^{"permissionDecision":"deny"`, 0},
	} {
		got := runHook(nil, c.event)
		if got.status != c.status || !regexp.MustCompile(c.stdout).MatchString(got.stdout) {
			t.Errorf("%s: got %+v", c.event, got)
		}
	}
}

func FuzzEvent(f *testing.F) {
	for line := range strings.Lines(testdata(f, "cases.jsonl")) {
		if !strings.Contains(line, `"Bash"`) {
			f.Add(line)
		}
	}
	f.Add(`{"cwd": "C:\\a", "tool_name": "Edit", "tool_input": "*** Begin Patch\n*** Update File: .claude/hooks.json"}`)
	f.Add(`{"workspace_roots": ["/a"], "tool_name": "MCP:a", "tool_input": "{\"command\": [\"ls\"], \"sql\": \"a\"}"}`)
	setHome(f, f.TempDir())
	f.Fuzz(func(t *testing.T, event string) {
		if got := runHook(&recorder{}, event); got.verdict() == "internal-error" {
			t.Error(got)
		}
	})
}
