//go:build interop

package interop

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestInstalledAgentsCallDeclaredTool(t *testing.T) {
	shop := filepath.Join(t.TempDir(), "my shop")
	if err := os.CopyFS(shop, os.DirFS("../examples/shop")); err != nil {
		t.Fatal(err)
	}
	_ = os.Remove(filepath.Join(shop, "orders.db")) // left by whoever tried the example
	create := exec.Command(filepath.Join(shop, "create"))
	create.Dir = shop
	for _, step := range []*exec.Cmd{exec.Command("go", "build", "-o", create.Path, "../examples/shop"), create} {
		if out, err := step.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", step, err, out)
		}
	}
	for _, a := range allAgents {
		t.Run(a.name, func(t *testing.T) {
			m := newMachine(t)
			m.write("it's data/guard.yaml", "rules: [{id: no-readme, command: cat README.md, reason: A test.}]")
			data := []string{"MINICLAW_HOME=" + filepath.Join(m.home, "it's data")}
			m.run(data, "miniclaw", "install", a.name, "--config", filepath.Join(shop, "miniclaw.yaml"))
			wantAll(t, m.run(data, "miniclaw", "doctor"), "the server miniclaw starts", "the guard answers")

			// Copilot CLI ends its servers without notice, and reads take a moment to reach the log.
			results := a.play(m, a.mcp("miniclaw", "get_order_status", object{"order_id": 1042}),
				a.shell("cat README.md"), a.shell("sleep 1"))
			wantAll(t, results[0], "shipped", "19.90")
			wantAll(t, results[1], "Rule no-readme")
			wantAll(t, m.run(data, "miniclaw", "log"), "get_order_status")

			m.run(data, "miniclaw", "uninstall", a.name)
			wantAll(t, m.run(data, "miniclaw", "doctor"), "none is connected")
		})
	}
}

func TestReferenceServersThroughUs(t *testing.T) {
	m := newMachine(t)
	m.write(".miniclaw/miniclaw.yaml", `
servers:
  files: {command: mcp-server-filesystem, args: ["`+m.project+`"], read: ["read_*", "list_*"]}
  all: {command: mcp-server-everything, env: {GIVEN: yes}}`)
	wantAll(t, strings.Join(strings.Fields(m.run(nil, "miniclaw", "tools", "--category", "mcp")), " "),
		"mcp__files__read_text_file mcp read", "mcp__files__directory_tree mcp irreversible",
		"mcp__all__echo mcp irreversible")

	file := "path=" + filepath.Join(m.project, "最短路.txt")
	m.run(nil, "miniclaw", "call", "mcp__files__write_file", file, "content=Ёлка")
	wantAll(t, m.run(nil, "miniclaw", "call", "mcp__files__read_text_file", file), "Ёлка")
	wantAll(t, m.run(nil, "sh", "-c", "! miniclaw call mcp__files__list_directory path=.. 2>&1"), "Access denied")
	wantAll(t, m.run(nil, "miniclaw", "call", "mcp__all__get-sum", "a=40", "b=2"), "42")
	env := m.run([]string{"PRIVATE=1"}, "miniclaw", "call", "mcp__all__get-env")
	if !strings.Contains(env, "GIVEN") || strings.Contains(env, "PRIVATE") {
		t.Errorf("the server's environment is %s", env)
	}

	overHTTP := []string{
		m.serveHTTP("0").url + "/mcp", "--transport", "http", "--header", "Authorization: Bearer " + ownerToken,
	}
	for _, way := range [][]string{{"miniclaw", "serve"}, overHTTP} {
		inspect := func(args ...string) string {
			return m.run(nil, append(append([]string{"mcp-inspector", "--cli"}, way...), args...)...)
		}
		wantAll(t, inspect("--method", "tools/list", "--strict"), "mcp__files__edit_file", "mcp__all__echo")
		wantAll(t, inspect("--method", "tools/call", "--tool-name", "mcp__all__get-tiny-image"), `"mimeType": "image/png"`)
	}
}
