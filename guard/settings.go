package guard

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw/guard/internal/shell"
	"github.com/miniclaw/miniclaw/internal/lib/secretfile"
	"github.com/miniclaw/miniclaw/internal/lib/textio"
)

// hookSettings reports whether file is one in which a coding agent keeps its hooks.
func hookSettings(file string) bool {
	dir, name := path.Split(secretfile.Normalize(file))
	dir = strings.TrimSuffix(dir, "/")
	for variable, usual := range map[string]string{
		"CLAUDE_CONFIG_DIR": ".claude", "CODEX_HOME": ".codex", "COPILOT_HOME": ".copilot", "QWEN_HOME": ".qwen",
	} {
		home := os.Getenv(variable)
		if home == "" {
			continue
		}
		if rest, ok := below(dir, secretfile.Normalize(home)); ok {
			dir = path.Join(usual, rest)
		}
	}

	if endsWithAny(dir, ".copilot/hooks .github/hooks") {
		return path.Ext(name) == ".json"
	}
	return shell.In(name, "settings.json settings.local.json hooks.json config.toml") &&
		endsWithAny("/"+dir, "/.claude /.codex /.gemini /.qwen /.cursor /.copilot /.github/copilot")
}

// dropsHook reports whether a write to an agent's settings would stop the guard from being called.
func (j *judge) dropsHook(file string, write shell.Write) bool {
	before, _ := j.readFile(file)
	after := write.Text
	if write.Append {
		after = before + after
	}
	if switchesHooksOff(after) && !switchesHooksOff(before) {
		return true
	}
	if !shell.Known(after) { // an edit by sed or jq is judged by what it speaks of
		return j.mentionsHooks && len(guardHooks(before)) > 0
	}
	kept := guardHooks(after)
	return slices.ContainsFunc(guardHooks(before), func(hook string) bool { return !slices.Contains(kept, hook) })
}

func switchesHooksOff(settings string) bool {
	packed := strings.Join(strings.Fields(settings), "")
	return containsAny(packed, `"disableAllHooks":true "hooksConfig":{"enabled":false hooks=false`)
}

// guardHooks returns a description of each hook in settings that runs the
// guard, with its event and matcher. If settings are not plain JSON, the lines
// that name the guard stand in for them.
func guardHooks(settings string) (hooks []string) {
	runsGuard := func(text string) bool { return strings.Contains(text, "miniclaw") && strings.Contains(text, "guard") }
	var parsed struct{ Hooks map[string][]map[string]any }
	if err := json.Unmarshal([]byte(strings.TrimPrefix(settings, textio.BOM)), &parsed); err != nil {
		for line := range strings.Lines(settings) {
			if runsGuard(line) {
				hooks = append(hooks, strings.Trim(line, ", \t\r\n"))
			}
		}
		return hooks
	}
	for event, groups := range parsed.Hooks {
		for _, group := range groups {
			entries, ok := group["hooks"].([]any)
			if !ok {
				entries = []any{group}
			}
			for _, entry := range entries {
				if text := fmt.Sprint(entry); runsGuard(text) {
					hooks = append(hooks, fmt.Sprintln(event, group["matcher"], text))
				}
			}
		}
	}
	return hooks
}
