package guard

import (
	"strings"

	"github.com/miniclaw/miniclaw/guard/internal/shell"
)

// edited returns the text that a file of settings would have after the call.
func (c toolCall) edited(name string, input map[string]any) string {
	if !hookSettings(c.resolve(name)) {
		return shell.Unknown
	}
	for _, key := range [...]string{"content", "file_text"} {
		if content, ok := input[key].(string); ok {
			return content
		}
	}

	c.mentionsHooks = true // if the result cannot be told, the hook may be gone
	edits, ok := input["edits"].([]any)
	if !ok {
		edits = []any{input}
	}
	settings, _ := c.readFile(c.resolve(name))
	settings = strings.ReplaceAll(settings, "\r\n", "\n")
	for _, item := range edits {
		edit, _ := item.(map[string]any)
		old := text(edit, "old_string", "old", "oldText", "old_str", "oldString")
		replacement := text(edit, "new_string", "new", "newText", "new_str", "newString")
		times := 1
		if edit["replace_all"] == true || edit["allow_multiple"] == true {
			times = strings.Count(settings, old)
		}

		applies := strings.Contains(settings, old) && (old != "" || settings == "")
		if !applies || len(settings)+times*len(replacement) > shell.MaxSource {
			return shell.Unknown
		}
		settings = strings.Replace(settings, old, replacement, times)
	}
	return settings
}

// patchStart begins a patch in the format that Codex, Copilot CLI and VS Code use.
const patchStart = "*** Begin Patch"

func isPatch(text string) bool { return strings.HasPrefix(strings.TrimSpace(text), patchStart) }

// patch judges the files that a patch names. The rest of it is data.
func (c toolCall) patch(patch string) {
	c.writes = true
	c.onlyPaths = true

	sections := strings.Split("\n"+patch, "\n*** ")
	for i, section := range sections {
		header, body, _ := strings.Cut(section, "\n")
		action, name, ok := strings.Cut(strings.TrimSpace(header), ": ")
		if !ok {
			continue
		}
		c.Source = c.tool + " " + header
		write := shell.Write{File: name}
		moved := i+1 < len(sections) && strings.HasPrefix(sections[i+1], "Move to")
		if !moved && action != "Delete File" {
			write.Text = c.patched(name, body, action == "Update File")
		}
		c.notePath(c.resolve(name))
		c.checkChange(write)
		c.checkFile(name, true)
	}
}

// patched returns the text that a file of settings would have after a patch's hunks.
func (c toolCall) patched(name, hunks string, update bool) string {
	var edits []any
	var added strings.Builder
	for hunk := range strings.SplitSeq("\n"+hunks, "\n@@") {
		var before, after []string
		for _, line := range strings.Split(hunk, "\n")[1:] {
			if line != "" && line[0] != '+' {
				before = append(before, line[1:])
			}
			if line != "" && line[0] != '-' {
				after = append(after, line[1:])
			}
		}
		added.WriteString(strings.Join(after, "\n"))
		if len(before)+len(after) > 0 {
			edits = append(edits, map[string]any{"old": strings.Join(before, "\n"), "new": strings.Join(after, "\n")})
		}
	}
	if !update {
		return c.edited(name, map[string]any{"content": added.String()})
	}
	return c.edited(name, map[string]any{"edits": edits})
}
