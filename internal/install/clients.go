// Package install registers miniclaw with MCP clients, and its worker with the
// system. It works out each [Change] first, so that a file that cannot be
// edited stops an install before anything is written.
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

// Clients returns every known client.
func (m Machine) Clients() []Client {
	choose := func(user, project string) string {
		if m.Project == "" {
			return user
		}
		return filepath.Join(m.Project, project)
	}
	codex := choose(m.dir("CODEX_HOME", ".codex"), ".codex")
	cursor := choose(filepath.Join(m.Home, ".cursor"), ".cursor")
	gemini := filepath.Join(choose(m.dir("GEMINI_CLI_HOME"), ""), ".gemini", "settings.json")
	windows := m.OS == "windows"
	vscode := Client{
		Name: "vscode", Title: "VS Code", Next: "Reload VS Code's window, and trust the server when it asks.",
		ServerFile: choose(filepath.Join(m.Home, ".copilot", "mcp-config.json"), ".vscode/mcp.json"), serversKey: "mcpServers",
	}
	if m.Project != "" {
		vscode.serversKey, vscode.typed = "servers", true
	}
	return []Client{{
		Name: "claude-desktop", Title: "Claude Desktop", Next: "Quit Claude Desktop from its menu, and start it again.",
		ServerFile: m.claudeDesktopFile(), serversKey: "mcpServers",
	}, {
		Name: "claude-code", Title: "Claude Code", Next: "Restart Claude Code; /mcp lists its servers.", NextForHook: "/hooks shows the guard.",
		ServerFile: choose(filepath.Join(m.dir("CLAUDE_CONFIG_DIR"), ".claude.json"), ".mcp.json"), serversKey: "mcpServers", typed: true,
		HookFile: filepath.Join(choose(m.dir("CLAUDE_CONFIG_DIR", ".claude"), ".claude"), "settings.json"),
		hooks:    hookFormat{event: "PreToolUse", grouped: true, direct: windows}, // there it has one of two shells
	}, {
		Name: "cursor", Title: "Cursor", Next: "Restart Cursor.",
		ServerFile: filepath.Join(cursor, "mcp.json"), serversKey: "mcpServers",
		HookFile: filepath.Join(cursor, "hooks.json"), hooks: hookFormat{event: "preToolUse", powerShell: windows},
	}, vscode, {
		Name: "codex", Title: "Codex", Next: "Restart Codex.", NextForHook: "Approve the guard in /hooks: until then Codex skips it.",
		ServerFile: filepath.Join(codex, "config.toml"), serversKey: "mcp_servers",
		HookFile: filepath.Join(codex, "hooks.json"), hooks: hookFormat{event: "PreToolUse", grouped: true, powerShell: windows},
	}, {
		Name: "gemini", Title: "Gemini CLI", Next: "Restart Gemini CLI in a folder that you trust; /mcp lists its servers.",
		ServerFile: gemini, serversKey: "mcpServers",
		HookFile: gemini, hooks: hookFormat{event: "BeforeTool", grouped: true, powerShell: windows},
	}}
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
	if own := filepath.Join(pack, "LocalCache", "Roaming", "Claude", name); exists(own) || exists(pack) && !exists(plain) {
		return own
	}
	return plain
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
