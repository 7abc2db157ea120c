// Package install registers miniclaw with MCP clients, and its worker with the
// system. It works out each [Change] first, so that a file that cannot be
// edited stops an install before anything is written.
//
// Begin with [Machine.Clients] and [Client.Install], or with [Machine.Service] for the worker.
package install

import (
	"cmp"
	"os"
	"path/filepath"
)

// A Machine says where settings lie.
type Machine struct {
	OS      string // as runtime.GOOS
	Home    string // the user's
	Project string // a project's folder, or "" for the user's own settings
	Getenv  func(string) string
}

// dir returns the folder that a variable names, or else one in the user's home.
func (m Machine) dir(variable string, inHome ...string) string {
	return cmp.Or(m.Getenv(variable), filepath.Join(m.Home, filepath.Join(inHome...)))
}

// A Client is a program that starts MCP servers, with its settings on one machine.
type Client struct {
	Name  string
	Title string
	// ServerFile and HookFile are "" where the client has no such settings.
	ServerFile, HookFile string
	// Next and NextForHook tell the user what is left to do.
	Next, NextForHook string

	serversKey string
	typed      bool // an entry states its transport
	hooks      hookFormat
}

// userOrProject returns a path among the user's settings or, if m has a project, a path inside that.
func (m Machine) userOrProject(user, project string) string {
	if m.Project == "" {
		return user
	}
	return filepath.Join(m.Project, project)
}

// Clients returns every known client.
func (m Machine) Clients() []Client {
	return []Client{
		m.claudeDesktop(), m.claudeCode(), m.cursor(), m.vscode(), m.copilot(), m.codex(), m.gemini(), m.qwen(),
	}
}

func (m Machine) claudeDesktop() Client {
	return Client{
		Name:       "claude-desktop",
		Title:      "Claude Desktop",
		ServerFile: m.claudeDesktopFile(),
		Next:       "Quit Claude Desktop from its menu, and start it again.",
		serversKey: "mcpServers",
	}
}

func (m Machine) claudeCode() Client {
	dir := m.userOrProject(m.dir("CLAUDE_CONFIG_DIR", ".claude"), ".claude")
	return Client{
		Name:        "claude-code",
		Title:       "Claude Code",
		ServerFile:  m.userOrProject(filepath.Join(m.dir("CLAUDE_CONFIG_DIR"), ".claude.json"), ".mcp.json"),
		HookFile:    filepath.Join(dir, "settings.json"),
		Next:        "Restart Claude Code; /mcp lists its servers.",
		NextForHook: "/hooks shows the guard.",
		serversKey:  "mcpServers",
		typed:       true,
		hooks: hookFormat{
			events:  []string{"PreToolUse", "PostToolUse", "PostToolUseFailure", "SessionStart"},
			grouped: true,
			direct:  m.OS == "windows", // it may have either of two shells there, so the hook uses none
		},
	}
}

func (m Machine) cursor() Client {
	dir := m.userOrProject(filepath.Join(m.Home, ".cursor"), ".cursor")
	return Client{
		Name:       "cursor",
		Title:      "Cursor",
		ServerFile: filepath.Join(dir, "mcp.json"),
		HookFile:   filepath.Join(dir, "hooks.json"),
		Next:       "Restart Cursor.",
		serversKey: "mcpServers",
		hooks: hookFormat{
			events:     []string{"preToolUse", "postToolUse", "postToolUseFailure", "sessionStart"},
			powerShell: m.OS == "windows",
		},
	}
}

// vscode reads Copilot CLI's hooks, and its user's servers too.
func (m Machine) vscode() Client {
	c := m.copilotIn(filepath.Join(m.Home, ".copilot"))
	c.Name = "vscode"
	c.Title = "VS Code"
	c.Next = "Reload VS Code's window, and trust the server when it asks."
	if m.Project != "" {
		c.ServerFile = filepath.Join(m.Project, ".vscode", "mcp.json")
		c.serversKey = "servers"
		c.typed = true
	}
	return c
}

func (m Machine) copilot() Client { return m.copilotIn(m.dir("COPILOT_HOME", ".copilot")) }

func (m Machine) copilotIn(home string) Client {
	return Client{
		Name:       "copilot",
		Title:      "Copilot CLI",
		ServerFile: m.userOrProject(filepath.Join(home, "mcp-config.json"), ".github/mcp.json"),
		HookFile:   filepath.Join(m.userOrProject(home, ".github"), "hooks", "miniclaw.json"),
		Next:       "Restart Copilot CLI; /mcp lists its servers.",
		serversKey: "mcpServers",
		hooks: hookFormat{
			events:     []string{"preToolUse", "postToolUse", "postToolUseFailure", "sessionStart"},
			typed:      true,
			powerShell: m.OS == "windows",
		},
	}
}

func (m Machine) codex() Client {
	dir := m.userOrProject(m.dir("CODEX_HOME", ".codex"), ".codex")
	return Client{
		Name:        "codex",
		Title:       "Codex",
		ServerFile:  filepath.Join(dir, "config.toml"),
		HookFile:    filepath.Join(dir, "hooks.json"),
		Next:        "Restart Codex.",
		NextForHook: "Approve the guard's three hooks in /hooks: until then Codex skips them.",
		serversKey:  "mcp_servers",
		hooks: hookFormat{
			events:     []string{"PreToolUse", "PostToolUse", "SessionStart"},
			grouped:    true,
			powerShell: m.OS == "windows",
		},
	}
}

func (m Machine) gemini() Client {
	settings := filepath.Join(m.userOrProject(m.dir("GEMINI_CLI_HOME"), ""), ".gemini", "settings.json")
	return Client{
		Name:       "gemini",
		Title:      "Gemini CLI",
		ServerFile: settings,
		HookFile:   settings,
		Next:       "Restart Gemini CLI in a folder that you trust; /mcp lists its servers.",
		serversKey: "mcpServers",
		hooks: hookFormat{
			events:     []string{"BeforeTool", "AfterTool", "SessionStart"},
			grouped:    true,
			powerShell: m.OS == "windows",
		},
	}
}

func (m Machine) qwen() Client {
	settings := filepath.Join(m.userOrProject(m.dir("QWEN_HOME", ".qwen"), ".qwen"), "settings.json")
	return Client{
		Name:       "qwen",
		Title:      "Qwen Code",
		ServerFile: settings,
		HookFile:   settings,
		Next:       "Restart Qwen Code; /mcp lists its servers.",
		serversKey: "mcpServers",
		hooks: hookFormat{
			events:     []string{"PreToolUse", "PostToolUse", "PostToolUseFailure", "SessionStart"},
			grouped:    true,
			powerShell: m.OS == "windows",
		},
	}
}

func (m Machine) claudeDesktopFile() string {
	const name = "claude_desktop_config.json"
	switch {
	case m.Project != "":
		return ""
	case m.OS == "darwin":
		return filepath.Join(m.Home, "Library", "Application Support", "Claude", name)
	case m.OS != "windows":
		return filepath.Join(m.dir("XDG_CONFIG_HOME", ".config"), "Claude", name)
	}

	// The Store's package has its own copy of the file, which hides the plain one.
	plain := filepath.Join(m.dir("APPDATA", "AppData", "Roaming"), "Claude", name)
	pack := filepath.Join(m.dir("LOCALAPPDATA", "AppData", "Local"), "Packages", "Claude_pzs8sxrjxfjjc")
	own := filepath.Join(pack, "LocalCache", "Roaming", "Claude", name)
	if exists(own) || (exists(pack) && !exists(plain)) {
		return own
	}
	return plain
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
