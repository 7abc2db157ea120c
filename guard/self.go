package guard

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw/guard/internal/shell"
	"github.com/miniclaw/miniclaw/internal/secretfile"
)

func (j *judge) checkSelf() {
	for _, word := range [...]string{"hook", "Hook", "miniclaw", "guard", "PreToolUse", "preToolUse", "BeforeTool"} {
		j.mentions = j.mentions || slices.ContainsFunc(j.Args, func(arg string) bool {
			return strings.Contains(arg, word) && !hookSettings(arg)
		})
	}
	for _, write := range j.changes() {
		j.checkChange(write)
	}
	if j.asksForHelp() || slices.Contains(j.Args, "-h") {
		return
	}
	switch j.Name {
	case "miniclaw":
		if shell.In(shell.ParseOptions(j.Args, "--config --output --tools --root --write-root").Operand(0), "approve token secret uninstall") {
			j.deny(selfCommand)
		}
	case "brew", "scoop", "winget", "npm", "apt", "apt-get":
		if shell.In(shell.ParseOptions(j.Args, "").Operand(0), "uninstall remove rm purge") && slices.Contains(j.Args, "miniclaw") {
			j.deny(selfRemove)
		}
	}
}

// checkChange judges one write by what it would do to the guard.
func (j *judge) checkChange(write shell.Write) {
	if j.Remote {
		return
	}
	file := j.resolve(write.File)
	files := []string{file}
	if shell.IsGlob(file) {
		dir, pattern := path.Split(shell.Plain(file))
		for name := range strings.FieldsSeq("guard.yaml settings.json settings.local.json hooks.json miniclaw miniclaw-guard") {
			if match(pattern, name) && exists(dir+name) {
				files = append(files, dir+name)
			}
		}
	} else if resolved, err := filepath.EvalSymlinks(file); err == nil && resolved != file {
		files = append(files, filepath.ToSlash(resolved))
	}
	if write.Text == "" { // a folder takes its files with it
		files = append(files, file+"/guard.yaml", file+"/settings.json", file+"/hooks.json")
	}
	for _, file := range files {
		normal := secretfile.Normalize(file)
		switch {
		case strings.HasSuffix(normal, "/.miniclaw/guard.yaml") || normal == secretfile.Normalize(j.home+"/guard.yaml"):
			j.deny(selfRules)
		case isGuardProgram(file), hookSettings(file) && j.dropsHook(file, write):
			j.deny(selfRemove)
		}
	}
}

// isGuardProgram reports whether file is an installed copy of miniclaw, not one just built.
func isGuardProgram(file string) bool {
	if !shell.In(shell.ProgramName(file), "miniclaw miniclaw-guard") {
		return false
	}
	running, err := os.Executable()
	return err == nil && strings.EqualFold(path.Dir(file), filepath.ToSlash(filepath.Dir(running))) ||
		slices.ContainsFunc(append(filepath.SplitList(os.Getenv("PATH")), shell.Unknown+"/bin"), func(dir string) bool {
			return strings.EqualFold(path.Dir(file), filepath.ToSlash(dir))
		})
}

// hookSettings reports whether file is one in which a coding agent keeps its hooks.
func hookSettings(file string) bool {
	dir, name := path.Split(secretfile.Normalize(file))
	return shell.In(name, "settings.json settings.local.json hooks.json config.toml") && shell.In(path.Base(dir), ".claude .codex .gemini .cursor")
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
		return j.mentions && len(guardHooks(before)) > 0
	}
	kept := guardHooks(after)
	return slices.ContainsFunc(guardHooks(before), func(hook string) bool { return !slices.Contains(kept, hook) })
}

func switchesHooksOff(settings string) bool {
	packed := strings.Join(strings.Fields(settings), "")
	return slices.ContainsFunc([]string{`"disableAllHooks":true`, `"hooksConfig":{"enabled":false`, "hooks=false"},
		func(off string) bool { return strings.Contains(packed, off) })
}

// guardHooks returns a description of each hook in settings that runs the
// guard, with its event and matcher. If settings are not plain JSON, the lines
// that name the guard stand in for them.
func guardHooks(settings string) (hooks []string) {
	runsGuard := func(text string) bool { return strings.Contains(text, "miniclaw") && strings.Contains(text, "guard") }
	var parsed struct{ Hooks map[string][]map[string]any }
	if json.Unmarshal([]byte(strings.TrimPrefix(settings, "\ufeff")), &parsed) != nil {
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
