//go:build interop

package interop

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
)

// The script fails in the end, since some clients report that by another event.
func TestRevertAfterRealAgents(t *testing.T) {
	for _, a := range allAgents {
		t.Run(a.name, func(t *testing.T) {
			m := newMachine(t)
			m.write("shop/.gitignore", "*.db\n")
			m.write("shop/tidy.sh", "rm notes.md\n")
			m.write("shop/reset.sh", "rm dev.db\nexit 1\n")
			m.run(nil, "sh", "-c", "git init -q && git add . && git -c user.name=a -c user.email=a@b commit -qm first")
			files := map[string]string{"notes.md": "Заметки\r\n", "dev.db": "\x00\xff\x01rows"}
			for name, content := range files {
				m.write("shop/"+name, content)
			}
			m.run(nil, "miniclaw", "install", a.name, "--guard-only")

			results := a.play(m, a.shell("sh tidy.sh"), a.shell("cat README.md"), a.shell("sh reset.sh"))
			if a.name == qwen.name { // the others show the notice themselves
				wantAll(t, results[0], "Tell the user: miniclaw: the agent deleted or discarded notes.md")
			}
			m.run(nil, "sh", "-c", "test ! -e notes.md && test ! -e dev.db")

			var changes []struct {
				Agent, Command string
				Unconfirmed    bool
			}
			listed := m.run(nil, "miniclaw", "changes", "--json")
			if err := json.Unmarshal([]byte(listed), &changes); err != nil || len(changes) != 2 {
				t.Fatalf("the changes are %s, %v", listed, err)
			}
			for i, command := range []string{"sh tidy.sh", "sh reset.sh"} {
				if c := changes[i]; c.Agent != a.name || c.Command != command || c.Unconfirmed {
					t.Errorf("change %d is %+v", i+1, c)
				}
			}

			wantAll(t, m.run(nil, "miniclaw", "revert"), "restored  dev.db")
			wantAll(t, m.run(nil, "miniclaw", "revert"), "restored  notes.md")
			for name, want := range files {
				if got, err := os.ReadFile(filepath.Join(m.project, name)); string(got) != want {
					t.Errorf("%s holds %q, %v", name, got, err)
				}
			}
		})
	}
}

func TestCopilotReadsAProjectsSettings(t *testing.T) {
	m := newMachine(t)
	m.run(nil, "git", "init", "-q")
	m.run(nil, "miniclaw", "install", copilot.name, "--project")

	results := copilot.play(m, copilot.mcp("miniclaw", "calculator", object{"expr": "6*7"}),
		copilot.shell("rm README.md"))
	wantAll(t, results[0], "42")
	wantAll(t, m.run(nil, "miniclaw", "revert"), "restored  README.md")
}

func TestRevertAfterRealEditTools(t *testing.T) {
	for _, a := range allAgents {
		t.Run(a.name, func(t *testing.T) {
			m := newMachine(t)
			m.run(nil, "miniclaw", "install", a.name, "--guard-only")
			file := filepath.Join(m.project, "README.md")
			read, write := object{"file_path": file}, object{"file_path": file, "content": "Gone.\n"}
			calls := map[string][]toolCall{
				claudeCode.name: {{Name: "Read", Args: read}, {Name: "Write", Args: write}},
				codex.name: {codexScript("apply_patch",
					"*** Begin Patch\n*** Update File: README.md\n@@\n-A shop.\n+Gone.\n*** End Patch\n")},
				gemini.name:  {{Name: "write_file", Args: write}},
				copilot.name: {{Name: "edit", Args: object{"path": file, "old_str": "A shop.", "new_str": "Gone."}}},
				qwen.name:    {{Name: "read_file", Args: read}, {Name: "write_file", Args: write}},
			}

			a.play(m, calls[a.name]...)
			wantAll(t, m.run(nil, "miniclaw", "changes", "1"), "-A shop.\n+Gone.")
			m.run(nil, "miniclaw", "revert")
			wantAll(t, m.run(nil, "cat", "README.md"), "A shop.")
		})
	}
}
