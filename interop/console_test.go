//go:build interop

package interop

import (
	"cmp"
	"os"
	"os/exec"
	"testing"
)

// screenshots returns where pictures go. Set SCREENSHOTS to a folder to keep them.
func screenshots(t *testing.T) string { return cmp.Or(os.Getenv("SCREENSHOTS"), t.TempDir()) }

func TestConsoleInABrowser(t *testing.T) {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("needs chromium on the PATH")
	}
	m := newMachine(t)
	m.write(".miniclaw/miniclaw.yaml", askConfig+`workflows:
  weekly_review:
    steps:
      - {id: todos, tool: list_todos}
      - {id: check, approve: "Note that {{len(steps.todos.todos)}} todos are open?"}
      - {id: note, tool: add_note, args: {content: "{{len(steps.todos.todos)}} todos are open"}}`)
	m.run(nil, "node", script("console.mjs"), chromium, m.serveHTTP("0").link, screenshots(t))
}
