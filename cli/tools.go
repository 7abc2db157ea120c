package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/host"
	"github.com/miniclaw/miniclaw/internal/lib/markdown"
	"github.com/miniclaw/miniclaw/internal/lib/schema"
	"github.com/miniclaw/miniclaw/internal/lib/suggest"
	"github.com/miniclaw/miniclaw/internal/lib/terminal"
	"github.com/miniclaw/miniclaw/mcpserver"
)

var toolFormats = []string{"table", "json", "mcp", "openai", "anthropic"}

func (p *program) toolsCommand() *cobra.Command {
	var category, format string
	var asJSON bool
	command := &cobra.Command{
		Use:               "tools [NAME]",
		Short:             "List the tools, or describe one",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: p.completeCall,
		RunE: p.run(func(ctx context.Context, r *host.Runtime, args []string) error {
			if asJSON && format == "table" {
				format = "json"
			}
			if !slices.Contains(toolFormats, format) {
				return usagef("unknown format %q%s", format, suggest.Hint(format, toolFormats))
			}
			tools, err := chooseTools(ctx, r, category, args)
			switch {
			case err != nil:
				return err
			case format != "table":
				return p.printJSON(formatTools(tools, format))
			case len(args) == 1:
				return p.printText(p.describeTool(tools[0]))
			}
			var rows [][]string
			for _, tool := range tools {
				rows = append(rows, []string{tool.Name, tool.Category, string(tool.Effect), tool.Description})
			}
			return p.printTable([]string{"NAME", "CATEGORY", "EFFECT", "DESCRIPTION"}, rows, "No tool is on offer.")
		}),
	}
	command.Flags().StringVar(&category, "category", "", "give all tools of category `C`, also those that are not listed")
	command.Flags().StringVar(&format, "format", "table", "one of "+strings.Join(toolFormats, ", "))
	completions := cobra.FixedCompletions(toolFormats, cobra.ShellCompDirectiveNoFileComp)
	_ = command.RegisterFlagCompletionFunc("format", completions) // the flag exists
	jsonFlag(command, &asJSON)
	return command
}

func chooseTools(ctx context.Context, r *host.Runtime, category string, names []string) ([]miniclaw.Tool, error) {
	if len(names) > 0 {
		tool, err := r.Registry.Get(ctx, r.Owner("cli"), names[0])
		return []miniclaw.Tool{tool}, err
	}
	// This listing is never brought up to date, so slow servers get longer than a client would give them.
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	if category == "" {
		return r.Registry.List(ctx, r.Owner("cli")), nil
	}
	tools := slices.DeleteFunc(r.Registry.All(ctx, r.Owner("cli").Narrow(category)), func(tool miniclaw.Tool) bool {
		return tool.Category != category
	})
	if len(tools) > 0 {
		return tools, nil
	}
	var categories []string
	for _, tool := range r.Registry.Loaded(r.Owner("cli")) {
		if !slices.Contains(categories, tool.Category) {
			categories = append(categories, tool.Category)
		}
	}
	return nil, fmt.Errorf("no tool is in category %q%s", category, suggest.Hint(category, categories))
}

func formatTools(tools []miniclaw.Tool, format string) any {
	if format == "mcp" {
		return mcpserver.Describe(tools)
	}
	type object = map[string]any
	formatted := []object{}
	for _, tool := range tools {
		entry := object{"name": tool.Name, "description": tool.Description}
		switch format {
		case "openai":
			entry["parameters"] = schema.WithoutLargeBounds(tool.ListedSchema())
			entry = object{"type": "function", "function": entry}
		case "anthropic":
			entry["input_schema"] = tool.ListedSchema()
		default:
			entry["input_schema"] = tool.InputSchema
			entry["title"], entry["category"], entry["effect"] = tool.Title, tool.Category, tool.Effect
		}
		formatted = append(formatted, entry)
	}
	return formatted
}

func (p *program) describeTool(tool miniclaw.Tool) string {
	const indent = "\n    "
	width := terminal.Width(p.stdout)
	text := fmt.Sprintf("%s (%s, %s)\n%s\n", tool.Name, tool.Category, tool.Effect, markdown.Wrap(tool.Description, width))
	for _, param := range paramsForPeople(tool) {
		need := "optional"
		if param.Required {
			need = "required"
		} else if param.Default != "" {
			need = "default " + param.Default
		}
		text += fmt.Sprintf("\n%s (%s, %s)", param.Name, cmp.Or(strings.Join(param.Choices, "|"), param.Type), need)
		if param.Description != "" {
			about := markdown.Wrap(terminal.Line(param.Description), width-len(indent))
			text += indent + strings.ReplaceAll(about, "\n", indent)
		}
	}
	return text
}
