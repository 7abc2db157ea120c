// Package client speaks the hook protocols of coding agents. It knows nothing
// of what is dangerous.
//
// Begin with [Read], which gives every client's event the same form. The
// [Event] then writes the reply that its client understands.
package client

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/miniclaw/miniclaw/internal/lib/textio"
)

// MaxEvent is the size of the largest event that is read, in bytes.
const MaxEvent = 32 << 20

// The clients, by the names that "miniclaw install" gives them.
const (
	ClaudeCode = "claude-code"
	Codex      = "codex"
	Copilot    = "copilot"
	Cursor     = "cursor"
	Gemini     = "gemini"
	Qwen       = "qwen"
	VSCode     = "vscode"
)

// A Phase says when an event is sent.
type Phase int

// The phases.
const (
	BeforeCall Phase = iota
	AfterCall
	SessionStart
)

// An Event is what a coding agent sends to its hook.
type Event struct {
	Client  string // empty if the event's shape is not known
	Phase   Phase
	Session string
	CallID  string // not every client has one
	Dir     string // the working directory
	Root    string // the folder that the client was opened in, if it says
	Tool    string
	Input   any // the tool's arguments, decoded from JSON

	PowerShell bool // commands in Input are for PowerShell or cmd
	CanAsk     bool // the reply "ask" reaches a person, or else stops the call

	name string // of the event, in the client's words
}

// A System is what surrounds the hook's process.
type System struct {
	GOOS   string
	Getenv func(string) string
}

// fields are the members of an event.
type fields map[string]any

// text returns the first of the named members that is a string and not empty.
func (f fields) text(keys ...string) string {
	for _, key := range keys {
		if value, _ := f[key].(string); value != "" {
			return value
		}
	}
	return ""
}

func (f fields) has(key string) bool {
	_, ok := f[key]
	return ok
}

// Read reads one event, which may be any JSON object.
func Read(r io.Reader, system System) (Event, error) {
	f, err := decode(r)
	if err != nil {
		return Event{}, err
	}

	e := Event{
		Client:  identify(f),
		Session: f.text("session_id", "sessionId", "conversation_id"),
		CallID:  f.text("tool_use_id"),
		Root:    nativePath(rootOf(f, system), system.GOOS),
		name:    f.text("hook_event_name", "agent_action_name", "hookName"),
	}
	e.Dir = cmp.Or(nativePath(f.text("cwd"), system.GOOS), e.Root)
	e.Phase = phaseOf(e.name, f)
	e.Tool, e.Input = callOf(e.name, f)
	e.PowerShell = e.usesPowerShell(system.GOOS)
	e.CanAsk = canAsk(e.Client, f, system)
	return e, nil
}

func decode(r io.Reader) (fields, error) {
	raw, err := io.ReadAll(io.LimitReader(textio.NewReader(r), MaxEvent+1)) // PowerShell pipes a byte order mark
	if err != nil {
		return nil, err
	}
	if len(raw) > MaxEvent {
		return nil, fmt.Errorf("the event is larger than %d MB", MaxEvent>>20)
	}

	var event any
	if err := json.Unmarshal(raw, &event); err != nil {
		return nil, fmt.Errorf("expected a hook event in JSON on standard input: %w", err)
	}
	object, ok := event.(map[string]any)
	if !ok {
		return nil, errors.New("expected a hook event on standard input, which is a JSON object")
	}
	return object, nil
}

// identify tells the client by the members that only its events have. The
// settings that started the hook cannot tell, since clients read each other's.
func identify(f fields) string {
	switch {
	case f.has("conversation_id"):
		return Cursor
	case f.has("turn_id"):
		return Codex
	case f.has("permission_mode") && f.has("timestamp"):
		return Qwen
	case f.has("permission_mode"):
		return ClaudeCode
	case strings.HasSuffix(f.text("hook_event_name"), "Tool"): // BeforeTool, AfterTool
		return Gemini
	case f.has("timestamp") && f.has("tool_use_id"):
		return VSCode
	case f.has("toolArgs"), f.has("timestamp") && f.has("tool_input"):
		return Copilot
	}
	return ""
}

// canAsk is true only where the real client was seen to prompt for an ask, and
// to stop the call when it has no terminal. In a mode that is meant for work
// with nobody watching, a prompt would only stall the agent.
func canAsk(client string, f fields, system System) bool {
	switch client {
	case ClaudeCode:
		headless := system.Getenv("CLAUDE_CODE_ENTRYPOINT") == "sdk-cli" // claude -p
		return !headless && isAttended(f.text("permission_mode"))
	case Qwen:
		return isAttended(f.text("permission_mode"))
	case Copilot:
		// Its events in Claude Code's format have no member of their own.
		return f.has("toolArgs") || system.Getenv("COPILOT_CLI") != ""
	}
	return false
}

func isAttended(mode string) bool {
	switch mode {
	case "default", "plan", "acceptEdits", "auto", "auto_edit":
		return true
	}
	return false
}

func phaseOf(name string, f fields) Phase {
	name = strings.ToLower(name)
	switch {
	case strings.HasPrefix(name, "post"), strings.HasPrefix(name, "after"):
		return AfterCall
	case name == "sessionstart":
		return SessionStart
	// Copilot CLI's own format does not name the event.
	case name == "" && (f.has("toolResult") || f.has("error")):
		return AfterCall
	case name == "" && f.has("sessionId") && f.has("source") && !f.has("toolName"):
		return SessionStart
	}
	return BeforeCall
}

// callOf returns the tool and its arguments. Where an event does not set the
// arguments apart, the whole event stands for them.
func callOf(name string, f fields) (tool string, input any) {
	tool = f.text("tool_name", "toolName")
	for _, key := range [...]string{"tool_input", "toolArgs"} {
		if f.has(key) {
			return tool, unquote(f[key])
		}
	}

	switch name { // Cursor's narrower events
	case "beforeShellExecution", "afterShellExecution":
		tool = "Shell"
	case "beforeReadFile":
		tool = "Read"
	}
	return tool, map[string]any(f)
}

// unquote decodes arguments that are sent as a string of JSON. Any other value is left as it is.
func unquote(input any) any {
	text, ok := input.(string)
	if !ok {
		return input
	}
	var object map[string]any
	if err := json.Unmarshal([]byte(text), &object); err != nil {
		return text
	}
	return object
}

func rootOf(f fields, system System) string {
	if roots, _ := f["workspace_roots"].([]any); len(roots) > 0 {
		root, _ := roots[0].(string)
		return root
	}
	return cmp.Or(system.Getenv("CLAUDE_PROJECT_DIR"), system.Getenv("GEMINI_PROJECT_DIR"))
}

// nativePath turns the /c:/proj that Cursor sends on Windows into c:/proj.
func nativePath(dir, goos string) string {
	if goos == "windows" && len(dir) > 2 && dir[0] == '/' && dir[2] == ':' {
		return dir[1:]
	}
	return dir
}

// usesPowerShell reports whether the event's command is for PowerShell. On
// Windows all are, whatever the tool is called, but for those of Git Bash.
func (e Event) usesPowerShell(goos string) bool {
	if strings.EqualFold(e.Tool, "PowerShell") {
		return true
	}
	gitBash := e.Tool == "bash" || e.Tool == "Bash" && (e.Client == ClaudeCode || e.Client == "")
	return goos == "windows" && !gitBash
}

// AgentVariable returns the name of a variable that shows that this process
// was started by a coding agent, or "" if none is set.
func AgentVariable(getenv func(string) string) string {
	const names = "CLAUDECODE CODEX_THREAD_ID CODEX_SANDBOX GEMINI_CLI QWEN_CODE COPILOT_CLI CURSOR_AGENT AI_AGENT"
	for name := range strings.FieldsSeq(names) {
		if getenv(name) != "" {
			return name
		}
	}
	return ""
}
