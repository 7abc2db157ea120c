//go:build interop

package interop

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAClientUsesTheReferenceServers(t *testing.T) {
	gitServer := filepath.Join(filepath.Dir(python(t)), "mcp-server-git")
	m := newMachine(t)
	png, _ := base64.StdEncoding.DecodeString("iVBORw0KGgo=")
	m.write("shop/dot.png", string(png))
	m.write("shop/long.txt", strings.Repeat("a long line\n", 20_000))
	m.run(nil, "git", "init", "--quiet")

	wantAll(t, m.run(nil, "miniclaw", "add", "everything", "--", "mcp-server-everything"), "resources", "Try: ")
	m.run(nil, "miniclaw", "add", "files", "--", "mcp-server-filesystem", ".")
	m.run(nil, "miniclaw", "add", "git", "--", gitServer, "--repository", ".")

	// The client checks each structured result against its schema, also the one that is cut.
	output := m.run(nil, "node", script("calls.mjs"), strings.ReplaceAll(`[
		["mcp__everything__get-sum", {"a": 40, "b": 2}],
		["mcp__files__read_text_file", {"path": "HERE/README.md"}],
		["mcp__files__read_text_file", {"path": "HERE/long.txt"}],
		["mcp__files__read_media_file", {"path": "HERE/dot.png"}],
		["mcp__git__git_status", {"repo_path": "HERE"}]]`, "HERE", m.project))
	wantAll(t, output, "is 42", "ok: A shop.", "[cut: ", "Untracked files")
	if strings.Contains(output, "failed:") {
		t.Errorf("%.5000s", output)
	}

	for mode, revision := range map[string]string{"legacy": "2025-11-25", "auto": "2026-07-28"} {
		wantAll(t, m.run(nil, "node", script("relayed.mjs"), mode), revision,
			"The server everything says", `"outputSchema"`, `"structuredContent":{`,
			`"uri":"mcp:everything:demo://resource/static/`, "Resource 2: This is a plaintext resource",
			"mcp__everything__simple-prompt", "weather in Ufa", `"progress":2,"total":3`,
			"asked: The server everything asks", "Name: Mei")
	}
	wantAll(t, m.run(nil, "mcp-inspector", "--cli", "miniclaw", "serve", "--method", "tools/list", "--strict"), "git_log")
}

func TestClaudeCodeUsesTheServersThatItHad(t *testing.T) {
	m := newMachine(t)
	m.run(nil, "claude", "mcp", "add", "--scope", "user", "everything", "-e", "API_KEY=hush-0123456789",
		"--", "mcp-server-everything")
	m.write(".claude/settings.json", `{"permissions": {"deny": ["mcp__everything__echo"]}}`)
	wantAll(t, m.run(nil, "miniclaw", "add", "--from", "claude-code"), "everything: exclude echo")

	results := claudeCode.play(m, claudeCode.mcp("miniclaw", "mcp__everything__get-env", object{}),
		claudeCode.mcp("miniclaw", "mcp__everything__echo", object{"message": "hi"}))
	wantAll(t, results[0], "API_KEY", "[secret hidden]")
	wantAll(t, results[1], "No such tool")

	m.run(nil, "miniclaw", "remove", "--from", "claude-code")
	wantAll(t, m.run(nil, "claude", "mcp", "list"), "everything: mcp-server-everything")

	// A server of one project, where `claude mcp add` puts it by default.
	m.run(nil, "claude", "mcp", "add", "files", "--", "mcp-server-filesystem", ".")
	m.run(nil, "miniclaw", "add", "--from", "claude-code", "--project")
	wantAll(t, m.run(nil, "miniclaw", "call", "mcp__files__list_allowed_directories"), m.project)
	settings, _ := os.ReadFile(filepath.Join(m.home, ".claude.json"))
	if strings.Contains(string(settings), "server-filesystem") {
		t.Error("the client still has the server")
	}
}

func TestConformanceOfLogin(t *testing.T) {
	m := newMachine(t)
	count := 0
	for line := range strings.Lines(m.run(nil, "conformance", "list", "--client")) {
		fields := strings.Fields(line)
		if len(fields) != 3 || !strings.HasPrefix(fields[1], "auth/") || fields[2] == "[extension]" {
			continue
		}
		count++
		t.Run(fields[1], func(t *testing.T) {
			newMachine(t).run(nil, "conformance", "client", "--command", "node "+script("login-client.mjs"),
				"--scenario", fields[1])
		})
	}
	if count != 27 {
		t.Errorf("the suite has %d core scenarios", count)
	}
}
