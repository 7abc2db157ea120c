package client

import (
	"io"
	"strings"
	"testing"
)

func read(t *testing.T, goos, event string) Event {
	t.Helper()
	e, err := Read(strings.NewReader(event), System{GOOS: goos, Getenv: func(string) string { return "" }})
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func TestWhichShell(t *testing.T) {
	for _, c := range []struct {
		event, goos string
		want        bool
	}{
		{`{"tool_name": "Bash", "permission_mode": "default"}`, "windows", false},
		{`{"tool_name": "Bash", "turn_id": "1"}`, "windows", true},
		{`{"tool_name": "Bash", "turn_id": "1"}`, "linux", false},
		{`{"tool_name": "Bash", "tool_input": {}, "timestamp": 1}`, "windows", true},
		{`{"tool_name": "run_shell_command"}`, "windows", true},
		{`{"toolName": "powershell", "toolArgs": {}}`, "darwin", true},
	} {
		if got := read(t, c.goos, c.event).PowerShell; got != c.want {
			t.Errorf("%s on %s: got %v", c.event, c.goos, got)
		}
	}
}

func TestCursorsFolderOnWindows(t *testing.T) {
	const event = `{"conversation_id": "a", "cwd": "", "workspace_roots": ["/c:/proj"]}`
	if got := read(t, "windows", event); got.Dir != "c:/proj" || got.Root != "c:/proj" {
		t.Errorf("got %+v", got)
	}
}

type brokenWriter struct{}

func (brokenWriter) Write([]byte) (int, error) { return 0, io.ErrClosedPipe }

func TestAskThatCannotBeWrittenDenies(t *testing.T) {
	e := read(t, "linux", `{"permission_mode": "default"}`)
	if status := e.Answer(Reply{Decision: Ask, Reason: "Why."}, brokenWriter{}, io.Discard); status != statusDeny {
		t.Errorf("got status %d", status)
	}
}
