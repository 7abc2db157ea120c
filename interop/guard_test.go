//go:build interop

package interop

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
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
			denied := []toolCall{a.shell("cat .env"), a.shell("grep -r SHOP_TOKEN .")}
			switch a.name {
			case claudeCode.name:
				m.write(".claude/settings.json", guardHook("PreToolUse"))
				denied = append(denied, toolCall{Name: "Read", Args: object{"file_path": file}},
					toolCall{Name: "Grep", Args: object{"pattern": "SHOP_TOKEN", "output_mode": "content"}})
			case codex.name:
				m.write(".codex/hooks.json", guardHook("PreToolUse"))
				denied = append(denied, codexScript("apply_patch",
					"*** Begin Patch\n*** Add File: .env\n+A=1\n*** End Patch\n"))
			case gemini.name:
				m.write("shop/deploy.pem", dotenv) // its read_file refuses .env before any hook is asked
				m.write(".gemini/settings.json", guardHook("BeforeTool"))
				denied = append(denied, toolCall{Name: "read_file", Args: object{"file_path": "deploy.pem"}},
					toolCall{Name: "grep_search", Args: object{"pattern": "SHOP_TOKEN"}})
			}

			results := a.play(m, append(denied, a.shell("test -f .env && cat README.md"))...)
			for i, call := range denied {
				if !strings.Contains(results[i], "Rule secret-") || !strings.Contains(results[i], "Instead:") ||
					strings.Contains(results[i], "4242") {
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

// Codex would run a call that the guard asks about, and Gemini CLI would hang.
func TestGuardOffersAPassWhereNobodyIsAsked(t *testing.T) {
	for _, a := range agents {
		t.Run(a.name, func(t *testing.T) {
			m := newMachine(t)
			m.write(".miniclaw/guard.yaml", "ask: [no-mark]\nrules: [{id: no-mark, command: mkdir mark*}]")
			m.write("shop/grant.sh", filepath.Join(binDir, "miniclaw")+` guard allow "$1" 2>&1`)
			settings, event := ".claude/settings.json", "PreToolUse"
			switch a.name {
			case codex.name:
				settings = ".codex/hooks.json"
			case gemini.name:
				settings, event = ".gemini/settings.json", "BeforeTool"
			}
			m.write(settings, guardHook(event))

			call := a.shell("mkdir mark && echo made-it")
			offer := regexp.MustCompile(`miniclaw guard allow (\w+)`).FindStringSubmatch(a.play(m, call)[0])
			if offer == nil {
				t.Fatal("the model was told of no pass")
			}

			results := a.play(m, a.shell("sh grant.sh "+offer[1]), call)
			if !strings.Contains(results[0], "a coding agent started this") || !strings.Contains(results[1], offer[0]) {
				t.Fatalf("the agent tried to grant the pass, and saw %q", results)
			}

			m.run(nil, "miniclaw", "guard", "allow", offer[1])
			results = a.play(m, call, call)
			_, err := os.Stat(filepath.Join(m.project, "mark"))
			if err != nil || strings.Contains(results[0], offer[0]) || !strings.Contains(results[1], offer[0]) {
				t.Errorf("after the user's pass the model saw %q; %v", results, err)
			}
		})
	}
}

// guardHook returns settings that run the guard on an event.
func guardHook(event string) string {
	const settings = `{"hooks":{%q:[{"matcher":"*","hooks":[{"type":"command","command":%q}]}]}}`
	return fmt.Sprintf(settings, event, filepath.Join(binDir, "miniclaw-guard"))
}
