//go:build interop

package interop

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// The scripts and Inspector make calls that need this approval.
const askConfig = "ask: [delete_note]\n"

func TestInspector(t *testing.T) {
	m := newMachine(t)
	// With these, every built-in tool is listed.
	m.write(".miniclaw/miniclaw.yaml", "files: {write_roots: [~/shop]}\n")
	m.write(".miniclaw/secrets.json", `{"WECOM_WEBHOOK_URL":"http://127.0.0.1:1/send?key=never-used"}`)
	for name, target := range map[string][]string{
		"stdio": {"miniclaw", "serve"},
		"http":  {m.serveHTTP("0").url + "/mcp", "--transport", "http", "--header", "Authorization: Bearer " + ownerToken},
	} {
		for _, era := range []string{"legacy", "modern"} {
			inspect := func(args ...string) string {
				return m.run(nil, slices.Concat([]string{"mcp-inspector", "--cli"}, target,
					[]string{"--protocol-era", era}, args)...)
			}
			wantAll(t, inspect("--method", "tools/list", "--strict"), `"add_todo"`, `"edit_file"`, `"send_message"`)
			wantAll(t, inspect("--method", "tools/call", "--tool-name", "add_todo", "--tool-arg",
				"content=报告"+name+era), "报告"+name+era, "structuredContent")
		}
	}
}

// python returns the interpreter that has requirements.txt, or skips the test.
func python(t *testing.T) string {
	path, _ := filepath.Abs(".cache/python/bin/python")
	if _, err := os.Stat(path); err != nil {
		t.Skip("needs requirements.txt installed in the virtual environment .cache/python")
	}
	return path
}

func TestOfficialClients(t *testing.T) {
	for _, name := range []string{"typescript", "python"} {
		t.Run(name, func(t *testing.T) {
			client := []string{"node", script("client.mjs")}
			if name == "python" {
				client = []string{python(t), script("client.py")}
			}
			m := newMachine(t)
			m.write(".miniclaw/miniclaw.yaml", askConfig)
			for _, target := range []string{"stdio", m.serveHTTP("0").url + "/mcp"} {
				for _, era := range []string{"legacy", "auto"} {
					// Over HTTP there is no session in which to ask a legacy client.
					approval := "deleted"
					if target != "stdio" && era == "legacy" {
						approval = "miniclaw approve"
					}
					wantAll(t, m.run([]string{"TOKEN=" + ownerToken}, append(client, target, era)...),
						map[string]string{"legacy": "2025-11-25", "auto": "2026-07-28"}[era],
						"get_time", "周五提交项目报告", "18446744073709551616", "no todo 999", "Today is", approval)
				}
			}
		})
	}
}

func TestClaudeCodeCallsTheTools(t *testing.T) {
	m := newMachine(t)
	m.run(nil, "claude", "mcp", "add", "--scope", "user", "miniclaw", "--", filepath.Join(binDir, "miniclaw"), "serve")
	results := claudeCode.play(m,
		claudeCode.mcp("miniclaw", "add_todo", object{"content": "提交报告", "deadline": "2030-03-04"}),
		claudeCode.mcp("miniclaw", "delete_todo", object{"todo_id": 999}))
	wantAll(t, results[0], "提交报告", "Monday")
	wantAll(t, results[1], "no todo 999")
	wantAll(t, m.run(nil, "miniclaw", "call", "list_todos"), "提交报告")
}
