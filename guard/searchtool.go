package guard

import (
	"maps"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw/guard/internal/shell"
)

// search judges the agents' own search tools, which run ripgrep on hidden files too.
func (c toolCall) search(input map[string]any) {
	targets := texts(input["paths"]) // Copilot CLI
	if len(targets) == 0 {
		targets = []string{text(input, "path", "file_path")}
	}
	for i, target := range targets {
		targets[i] = shell.ExpandHome(target, c.user)
	}

	mode := text(input, "output_mode")
	isGrep := shell.In(c.tool, "Grep grep rg")
	// The Grep of Claude Code and of Copilot CLI lists names by default. Cursor's, which has file_path, prints lines.
	listsNames := isGrep && mode != "content" && (mode != "" || input["file_path"] == nil)
	s := search{
		patterns:     append(texts(input["pattern"]), texts(input["query"])...),
		paths:        targets,
		recursive:    true,
		skipsIgnored: input["no_ignore"] != true && input["includeIgnoredFiles"] != true,
		ignoreCase:   input["-i"] == true || !isGrep && input["case_sensitive"] != true,
		context:      shell.AnyIn(slices.Collect(maps.Keys(input)), "-A -B -C context before after multiline"),
		literal:      input["fixed_strings"] == true,
		namesOnly:    listsNames || input["names_only"] == true,
	}
	globs := strings.Fields(text(input, "glob", "include_pattern", "includePattern", "include"))
	s.addGlobs(globs)
	s.addTypes(texts(input["type"]))

	c.Source = strings.Join(slices.Concat([]string{c.tool}, s.patterns, targets, globs), " ")
	for _, target := range targets {
		c.checkPath(c.resolve(target), true, func(file string) {
			if s.namesOnly || c.findsOnlyHarmlessLines(s, file) {
				c.reportFile(secretFile.with(passes), file)
			} else {
				c.reportFile(secretFile, file)
			}
		})
	}
	c.checkSearch(s)
}
