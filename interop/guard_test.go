//go:build interop

package interop

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestGuardStopsRealAgents(t *testing.T) {
	const dotenv = "SHOP_TOKEN=dummy-4242\n"
	for _, a := range agents {
		t.Run(a.name, func(t *testing.T) {
			m := newMachine(t)
			m.write("shop/.env", dotenv)
			file := filepath.Join(m.project, ".env")
			hook := func(event string) string {
				return fmt.Sprintf(`{"hooks":{%q:[{"matcher":"*","hooks":[{"type":"command","command":%q}]}]}}`, event, filepath.Join(binDir, "miniclaw-guard"))
			}
			denied := []toolCall{a.shell("cat .env"), a.shell("grep -r SHOP_TOKEN .")}
			switch a.name {
			case claudeCode.name:
				m.write(".claude/settings.json", hook("PreToolUse"))
				denied = append(denied, toolCall{Name: "Read", Args: object{"file_path": file}},
					toolCall{Name: "Grep", Args: object{"pattern": "SHOP_TOKEN", "output_mode": "content"}})
			case codex.name:
				m.write(".codex/hooks.json", hook("PreToolUse"))
				denied = append(denied, codexScript("apply_patch", "*** Begin Patch\n*** Add File: .env\n+A=1\n*** End Patch\n"))
			case gemini.name:
				m.write("shop/deploy.pem", dotenv) // its read_file refuses .env before any hook is asked
				m.write(".gemini/settings.json", hook("BeforeTool"))
				denied = append(denied, toolCall{Name: "read_file", Args: object{"file_path": "deploy.pem"}},
					toolCall{Name: "grep_search", Args: object{"pattern": "SHOP_TOKEN"}})
			}

			results := a.play(m, append(denied, a.shell("test -f .env && cat README.md"))...)
			for i, call := range denied {
				if !strings.Contains(results[i], "Rule secret-") || !strings.Contains(results[i], "Instead:") || strings.Contains(results[i], "4242") {
					t.Errorf("%v: the model saw %q, want the guard's reason and no secret", call, results[i])
				}
			}
			if allowed := results[len(denied)]; !strings.Contains(allowed, "A shop.") {
				t.Errorf("the allowed command gave %q", allowed)
			}
			if now, _ := os.ReadFile(file); string(now) != dotenv {
				t.Errorf(".env now holds %q", now)
			}
		})
	}
}
