package install

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
)

var setup = Setup{
	Program: Program{"miniclaw"}, Name: "miniclaw",
	Server: Server{
		Command: `C:\Users\O'Neil 李\miniclaw.exe`,
		Args:    []string{"serve", "--root", `D:\a "b" & c\`},
		Env:     map[string]string{HomeVar: "/data/x y"},
	},
	Guard: []string{`C:\Users\O'Neil 李\miniclaw-guard.exe`, "--home", "/data/x y"},
}

func newMachine(t *testing.T, system string) Machine {
	return Machine{OS: system, Home: t.TempDir(), Getenv: func(string) string { return "" }}
}

func (m Machine) client(name string) Client {
	return m.Clients()[slices.IndexFunc(m.Clients(), func(c Client) bool { return c.Name == name })]
}

// apply carries out a plan, and returns the number of files that it changed.
func apply(t *testing.T, plan func(Setup) ([]Change, error), s Setup) int {
	t.Helper()
	changes, err := plan(s)
	if err != nil {
		t.Fatal(err)
	}
	for _, change := range changes {
		backup, err := change.Apply(t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		if change.Before != nil && read(t, backup) != string(change.Before) {
			t.Errorf("%s has no true backup", change.Path)
		}
	}
	return len(changes)
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := writeFile(path, []byte(text)); err != nil {
		t.Fatal(err)
	}
}

func wantInstalled(t *testing.T, c Client, s Setup) {
	t.Helper()
	if servers, err := c.Servers(s.Program); err != nil || !reflect.DeepEqual(servers[s.Name], s.Server) {
		t.Errorf("servers: %v, %v in:\n%s", servers, err, read(t, c.ServerFile))
	}
	if hook, err := c.Hook(s.Program); err != nil || (hook != nil) != (c.HookFile != "") {
		t.Errorf("hook: %q, %v", hook, err)
	}
	if n := apply(t, c.Install, s); n != 0 {
		t.Errorf("the second install changed %d files", n)
	}
}

func TestEveryClientOnEverySystem(t *testing.T) {
	for system, desktop := range map[string]string{
		"linux": ".config", "darwin": "Library/Application Support", "windows": "AppData/Roaming",
	} {
		for place, want := range map[string]string{
			"": desktop + "/Claude/claude_desktop_config.json .claude.json .claude/settings.json " +
				".cursor/mcp.json .cursor/hooks.json " +
				strings.Repeat(".copilot/mcp-config.json .copilot/hooks/miniclaw.json ", 2) +
				".codex/config.toml .codex/hooks.json .gemini/settings.json .qwen/settings.json",
			"p": "p/.mcp.json p/.claude/settings.json p/.cursor/mcp.json p/.cursor/hooks.json " +
				"p/.vscode/mcp.json p/.github/hooks/miniclaw.json p/.github/mcp.json p/.github/hooks/miniclaw.json " +
				"p/.codex/config.toml p/.codex/hooks.json p/.gemini/settings.json p/.qwen/settings.json",
		} {
			m := newMachine(t, system)
			if place != "" {
				m.Project = filepath.Join(m.Home, place)
			}
			var files []string
			for _, c := range slices.DeleteFunc(m.Clients(), func(c Client) bool { return c.ServerFile == "" }) {
				changes, _ := c.Install(setup)
				for _, change := range changes {
					files = append(files, filepath.ToSlash(change.Path[len(m.Home)+1:]))
				}
				apply(t, c.Install, setup)
				wantInstalled(t, c, setup)
				apply(t, c.Uninstall, setup)
				for _, change := range changes {
					if left := read(t, change.Path); strings.Contains(left, "miniclaw") {
						t.Errorf("%s on %s left %s", c.Name, system, left)
					}
				}
			}
			if got := strings.Join(files, " "); got != want {
				t.Errorf("%s:\n got %s\nwant %s", system, got, want)
			}
		}
	}
}

func TestPackagedClaudeDesktop(t *testing.T) {
	m := newMachine(t, "windows")
	plain := m.claudeDesktopFile()
	own := filepath.Join(m.Home,
		"AppData/Local/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude/claude_desktop_config.json")
	for _, step := range [][2]string{{own + ".other", own}, {plain, plain}, {own, own}} {
		write(t, step[0], "{}")
		if m.claudeDesktopFile() != step[1] {
			t.Errorf("with %s: got %s", step[0], m.claudeDesktopFile())
		}
	}
}

const (
	theirJSON = `// mine
{
	"big": 9007199254740993, /* exact */
	"mcpServers": {
		"other": {"command": "x", "env": {"KEY": "é"}} // theirs
	},
	"hooks": {
		"BeforeTool": [
			{"matcher": "a", "hooks": [{"command": "lint miniclaw-guard"}]},
		],
	},
}
`
	theirTOML = `# mine
model = "x" # the best
notes = """
[mcp_servers.miniclaw]
"""

[mcp_servers.other]
command = "x"

[projects."C:\\a"]
trust_level = "trusted"
`
)

func TestUninstallRestoresEveryByte(t *testing.T) {
	for client, text := range map[string]string{
		"gemini":         theirJSON,
		"codex":          theirTOML,
		"vscode":         `{"mcpServers":{"a":{}},"b":1}`,
		"claude-desktop": "{\n    \"a\": [1] // one\n}",
	} {
		for _, text := range []string{text, "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n")} {
			c := newMachine(t, "linux").client(client)
			write(t, c.ServerFile, text)
			apply(t, c.Install, setup)
			wantInstalled(t, c, setup)
			now := read(t, c.ServerFile)
			if strings.Contains(text, "\r") && strings.Count(now, "\r\n") != strings.Count(now, "\n") {
				t.Errorf("mixed line ends in %q", now)
			}
			apply(t, c.Uninstall, setup)
			if read(t, c.ServerFile) != text {
				t.Errorf("got\n%s\nwant\n%s", read(t, c.ServerFile), text)
			}
		}
	}
}

func TestUpdateKeepsWhatTheUserAdded(t *testing.T) {
	for _, test := range [][2]string{
		{"gemini", `{"mcpServers":{"miniclaw":{"command":"miniclaw","args":["serve"],"env":{"KEPT":"1"} /* KEPT */}}}`},
		{"gemini", `{"mcpServers":{},"mcpServers":null} // KEPT`},
		{"gemini", `{"hooks":{"BeforeTool":[{"hooks":[{"command":"KEPT"},` +
			`{"command":"\"/old dir/miniclaw\" guard","name":"KEPT"}]}]}}`},
		{"codex", "[mcp_servers.miniclaw] # KEPT\ncommand = 'miniclaw' # KEPT\nargs = [\n 'serve',\n]\n" +
			"[mcp_servers.miniclaw.env]\nKEPT = '1'"},
		{"codex", "[mcp_servers.\"miniclaw\"]\ncommand = 'miniclaw'\nargs = ['serve']\nenv = {KEPT = '1'} # KEPT\n"},
		{"codex", "[mcp_servers]\nminiclaw.command = 'miniclaw'\nminiclaw.args = ['serve']\nKEPT.command = 'x'\n"},
		{"codex", "mcp_servers = {KEPT = {command = 'x'}}\n"},
	} {
		c := newMachine(t, "linux").client(test[0])
		write(t, c.ServerFile, test[1])
		apply(t, c.Install, setup)
		now := read(t, c.ServerFile)
		servers, _ := c.Servers(setup.Program)
		got := servers[setup.Name]
		delete(got.Env, "KEPT")
		keptAll := strings.Count(now, "KEPT") == strings.Count(test[1], "KEPT")
		if !reflect.DeepEqual(got, setup.Server) || !keptAll || strings.Contains(now, "/old dir") {
			t.Errorf("%s became\n%s", test[1], now)
		}
		apply(t, c.Uninstall, setup)
		if strings.Contains(read(t, c.ServerFile), "miniclaw") {
			t.Errorf("%s was left as\n%s", test[1], read(t, c.ServerFile))
		}
		if _, err := c.Servers(setup.Program); err != nil {
			t.Error(err)
		}
	}
}

func TestOddFilesAreLeftAlone(t *testing.T) {
	for _, test := range [][3]string{
		{"gemini", `{"a": 1`, "line 1, column 8"},
		{"gemini", `[]`, "not a JSON object"},
		{"gemini", "\xff\xfe{\x00}\x00", "not UTF-8"},
		{"gemini", `{"mcpServers": []}`, "mcpServers has an unexpected shape"},
		{"gemini", `{"hooks": {"BeforeTool": {}}}`, "hooks.BeforeTool has an unexpected shape"},
		{"gemini", `{"mcpServers": {"miniclaw": {"url": "http://127.0.0.1"}}}`, "another program's"},
		{"codex", "a = 1\nb = \n", "line 2"},
		{"codex", "mcp_servers = 1", "not a table"},
	} {
		c := newMachine(t, "linux").client(test[0])
		write(t, c.ServerFile, test[1])
		if changes, err := c.Install(setup); changes != nil || !strings.Contains(fmt.Sprint(err), test[2]) {
			t.Errorf("%s: got %d changes and %v, want %s", test[1], len(changes), err, test[2])
		}
	}
}

func TestFileOfCommentsAloneIsEmpty(t *testing.T) {
	for text, want := range map[string]string{"": "{}\n", "// 设置": "// 设置\n{}\n", "/* a */\r\n": "/* a */\r\n{}\r\n"} {
		if d, err := parseJSON([]byte(text)); err != nil || string(d.bytes()) != want {
			t.Errorf("%q: want %q; error %v", text, want, err)
		}
	}
}

func TestGuardGoesWithTheLastServer(t *testing.T) {
	c := newMachine(t, "linux").client("claude-code")
	orders := setup
	orders.Name = "orders"
	apply(t, c.Install, setup)
	apply(t, c.Install, orders)
	apply(t, c.Uninstall, setup)
	wantInstalled(t, c, orders)
	apply(t, c.Uninstall, orders)
	if got := read(t, c.ServerFile) + read(t, c.HookFile); got != "{}\n{}\n" {
		t.Errorf("left %q", got)
	}
}

func TestInstallAddsTheHooksThatAreMissing(t *testing.T) {
	c := newMachine(t, "linux").client("claude-code")
	write(t, c.HookFile, `{"hooks": {"PreToolUse": [
		{"matcher": "*", "hooks": [{"command": "miniclaw-guard", "timeout": 9}]}]}}`)
	if missing, err := c.MissingHooks(setup.Program); len(missing) != 3 || err != nil {
		t.Errorf("missing %q, %v", missing, err)
	}

	apply(t, c.Install, setup)
	missing, err := c.MissingHooks(setup.Program)
	if got := read(t, c.HookFile); missing != nil || err != nil || strings.Count(got, "miniclaw") != 4 ||
		!strings.Contains(got, `"timeout": 9`) {
		t.Errorf("missing %q, %v in %s", missing, err, got)
	}
}

func TestNewerFileIsNotOverwritten(t *testing.T) {
	c := newMachine(t, "linux").client("gemini")
	changes, _ := c.Install(setup)
	write(t, c.ServerFile, `{"new": 1}`)
	if _, err := changes[0].Apply(t.TempDir()); err == nil || read(t, c.ServerFile) != `{"new": 1}` {
		t.Errorf("got %v", err)
	}
}

func TestHookQuoting(t *testing.T) {
	words := []string{"a b", "it's", "$HOME;`x`&*", `\"`, "最短路"}
	got := hookFormat{powerShell: true}.hookFor(words[:3]).Command
	if want := "& 'a b' 'it''s' '$HOME;`x`&*'; exit $LASTEXITCODE"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if runtime.GOOS != "windows" {
		line := hookFormat{}.hookFor(append([]string{"printf", "%s|"}, words...)).Command
		out, err := exec.Command("sh", "-c", line).Output()
		if string(out) != strings.Join(words, "|")+"|" {
			t.Errorf("the shell read %s, %v", out, err)
		}
	}
}

func TestCodexTrustsOnlyTheHookThatWasApproved(t *testing.T) {
	m := Machine{OS: "linux", Home: t.TempDir(), Getenv: func(string) string { return "" }}
	c := m.codex()
	const hooks = `{"hooks": {"PreToolUse": [{"matcher": "*", "hooks": [{"type": "command", "command": "%s"}]}]}}`
	// Codex 0.177 gives this hash to the hook with the first command.
	approved := fmt.Sprintf("[hooks.state.'%s:pre_tool_use:0:0']\ntrusted_hash = 'sha256:24e44fb32d6a3bfec6bfc5a05109a8eb101fbf5eb2f365fc317ed1d80ab37af8'\n", c.HookFile)

	for _, test := range []struct {
		command, settings string
		isSkipped         bool
	}{
		{"miniclaw-guard", approved, false},
		{"miniclaw-guard", "", true},
		{"miniclaw-guard", approved + "enabled = false", true},
		{"/moved/miniclaw-guard", approved, true},
	} {
		err := errors.Join(os.MkdirAll(filepath.Dir(c.HookFile), 0o700),
			os.WriteFile(c.HookFile, fmt.Appendf(nil, hooks, test.command), 0o600),
			os.WriteFile(c.ServerFile, []byte(test.settings), 0o600))
		if err != nil {
			t.Fatal(err)
		}
		events, err := m.UntrustedHooks(c, Program{})
		if err != nil || (len(events) > 0) != test.isSkipped {
			t.Errorf("%+v: got %v, %v", test, events, err)
		}
	}
}
