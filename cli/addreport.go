package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/connect"
	"github.com/miniclaw/miniclaw/internal/lib/clip"
	"github.com/miniclaw/miniclaw/internal/lib/schema"
	"github.com/miniclaw/miniclaw/internal/lib/terminal"
)

// maxShownTools is for all connections together.
const maxShownTools = 15

func (p *program) describeAdded(result connect.Result) string {
	var lines []string
	var tools []miniclaw.Tool
	for _, c := range result.Connections {
		lines = append(lines, fmt.Sprintf("Added %s: %s.", c.Name, c.Summary))
		lines = append(lines, p.describeTools(c.Tools, max(maxShownTools/len(result.Connections), 3))...)
		if c.Secrets != nil {
			lines = append(lines, "Stored as secrets: "+strings.Join(c.Secrets, ", "))
		}
		lines = append(lines, c.Notes...)
		tools = append(tools, c.Tools...)
	}
	lines = append(lines, "Changed "+result.Config)
	lines = append(lines, describeRest(result)...)

	command := p.name()
	if p.options.Config != "" {
		command += fmt.Sprintf(" --config %q", p.options.Config)
	}
	if c := result.Connections[0]; c.NeedsGrants {
		lines = append(lines, fmt.Sprintf("Next: `%s grants %s --apply` makes a login for exploring only.",
			command, c.Name))
	}
	if len(tools) > 0 {
		lines = append(lines, "Try: "+command+" "+firstTry(tools))
	}
	return strings.Join(lines, "\n")
}

// describeTools gives a line for each tool, up to limit.
func (p *program) describeTools(tools []miniclaw.Tool, limit int) (lines []string) {
	const maxSummary = 50
	var rows [][]string
	for _, tool := range tools[:min(len(tools), limit)] {
		summary, _, _ := strings.Cut(terminal.Line(tool.Description), ". ")
		summary = clip.Text(strings.TrimSuffix(summary, "."), maxSummary)
		rows = append(rows, []string{tool.Name, string(tool.Effect), summary})
	}
	if rows == nil {
		return nil
	}

	for line := range strings.Lines(terminal.Table(rows, 0)) {
		lines = append(lines, "  "+strings.TrimRight(line, " \n"))
	}
	if len(tools) > limit {
		lines = append(lines, fmt.Sprintf("  … %d tools in all; `%s tools --category %s` lists them",
			len(tools), p.name(), tools[0].Category))
	}
	return lines
}

// firstTry returns the arguments of a command that changes nothing: a call of the simplest read tool, if there is one.
func firstTry(tools []miniclaw.Tool) string {
	reads := slices.DeleteFunc(slices.Clone(tools), func(tool miniclaw.Tool) bool { return tool.Effect != miniclaw.Read })
	if len(reads) == 0 {
		return "tools " + tools[0].Name
	}

	simplest := slices.MinFunc(reads, func(a, b miniclaw.Tool) int {
		return cmp.Or(
			cmp.Compare(len(a.InputSchema.Required), len(b.InputSchema.Required)),
			cmp.Compare(len(a.Name), len(b.Name)),
		)
	})
	text := "call " + simplest.Name
	for _, param := range schema.Params(simplest.InputSchema) {
		if param.Required {
			text += " " + param.Name + "=…"
		}
	}
	return text
}

func describeRemoved(result connect.Result) string {
	var lines []string
	for _, c := range result.Connections {
		lines = append(lines, fmt.Sprintf("Removed %s from %s", c.Name, result.Config))
		if len(c.Secrets) > 0 {
			lines = append(lines, "Deleted the secrets "+strings.Join(c.Secrets, ", "))
		}
	}
	return strings.Join(append(lines, describeRest(result)...), "\n")
}

// describeRest gives a result's changes to clients, and its notes.
func describeRest(result connect.Result) (lines []string) {
	for _, file := range result.Files {
		if file.Backup == "" {
			lines = append(lines, "Created "+file.Path)
		} else {
			lines = append(lines, "Changed "+file.Path+" (the old file is "+file.Backup+")")
		}
	}
	return append(lines, result.Notes...)
}
