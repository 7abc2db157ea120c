package guard

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"

	"github.com/miniclaw/miniclaw/guard/internal/shell"
	"github.com/miniclaw/miniclaw/internal/lib/textio"
)

const maxEvent = 32 << 20

// An event is what a coding agent sends before it runs a tool.
type event struct {
	Name  string          `json:"hook_event_name"`
	Dir   string          `json:"cwd"`
	Tool  string          `json:"tool_name"`
	Input json.RawMessage `json:"tool_input"`

	TurnID         string   `json:"turn_id"`         // only from Codex
	ConversationID string   `json:"conversation_id"` // only from Cursor
	Roots          []string `json:"workspace_roots"`
}

// Hook answers one pre-tool event of Claude Code, Codex CLI, Gemini CLI or
// Cursor, and returns the exit status: 0 for no objection, and 2 for a denial,
// whose reason goes to stderr and to the log.
func Hook(stdin io.Reader, stdout, stderr io.Writer) (status int) {
	defer func() {
		if cause := recover(); cause != nil {
			fmt.Fprintln(stderr, failure(internalError, fmt.Errorf("%v", cause)))
			status = 2
		}
	}()
	e, err := readEvent(stdin)
	g := Load(e.Dir)
	var denial *Denial
	if err != nil {
		denial = failure(badEvent, err)
	} else {
		denial = g.call(e.Tool, e.Input, e.usesPowerShell(runtime.GOOS))
	}
	if e.ConversationID != "" {
		replyToCursor(stdout, denial)
	}
	if denial == nil {
		return 0
	}
	fmt.Fprintln(stderr, denial)
	_ = g.Log(denial) // the denial stands, logged or not
	return 2
}

func readEvent(stdin io.Reader) (event, error) {
	var e event
	raw, err := io.ReadAll(io.LimitReader(textio.NewReader(stdin), maxEvent+1)) // PowerShell pipes a byte order mark
	if err != nil {
		return e, err
	}
	if len(raw) > maxEvent {
		return e, fmt.Errorf("the event is larger than %d MB", maxEvent>>20)
	}
	if err := json.Unmarshal(raw, &e); err != nil {
		return event{}, fmt.Errorf("expected a hook event in JSON on standard input: %w", err)
	}
	if len(e.Roots) > 0 {
		e.Dir = cmp.Or(e.Dir, e.Roots[0])
	}
	if len(e.Dir) > maxPath {
		return event{}, errors.New("the event's cwd is no path")
	}
	switch e.Name { // Cursor's narrower events hold their arguments at the top
	case "beforeShellExecution":
		e.Tool, e.Input = "Shell", raw
	case "beforeReadFile":
		e.Tool, e.Input = "Read", raw
	}
	var quoted string // Cursor sends MCP arguments as a string
	if err := json.Unmarshal(e.Input, &quoted); err == nil && quoted != "" {
		e.Input = []byte(quoted)
	}
	if e.Tool == "" || e.Input == nil {
		return e, errors.New("the event has no tool_name or no tool_input")
	}
	if shell.In(e.Tool, "Bash PowerShell Shell run_shell_command") {
		var input struct{ Command any }
		if json.Unmarshal(e.Input, &input) != nil || len(texts(input.Command)) == 0 {
			return e, fmt.Errorf("the call of %s has no command", e.Tool)
		}
	}
	return e, nil
}

// usesPowerShell reports whether the event's command is for PowerShell. On
// Windows all are, but for those of Claude Code's Bash, which is Git Bash.
func (e event) usesPowerShell(goos string) bool {
	if strings.EqualFold(e.Tool, "PowerShell") {
		return true
	}
	return goos == "windows" && (e.Tool != "Bash" || e.TurnID != "")
}

// replyToCursor prints the answer that Cursor, alone among the clients, waits for.
func replyToCursor(stdout io.Writer, denial *Denial) {
	reply := map[string]string{"permission": "allow"}
	if denial != nil {
		reply = map[string]string{"permission": "deny", "user_message": denial.Error(), "agent_message": denial.Error()}
	}
	_ = json.NewEncoder(stdout).Encode(reply) // the exit status says the same
}
