package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/schema"
	"github.com/miniclaw/miniclaw/internal/suggest"
	"github.com/miniclaw/miniclaw/internal/terminal"
	"github.com/miniclaw/miniclaw/mcpserver"
)

var toolFormats = []string{"table", "json", "mcp", "openai", "anthropic"}

func (h *host) toolsCommand() *cobra.Command {
	var category, format string
	var asJSON bool
	command := &cobra.Command{
		Use:               "tools [NAME]",
		Short:             "List the tools, or describe one",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: h.completeCall,
		RunE: h.run(func(ctx context.Context, args []string) error {
			if asJSON && format == "table" {
				format = "json"
			}
			if !slices.Contains(toolFormats, format) {
				return usagef("unknown format %q%s", format, suggest.Hint(format, toolFormats))
			}
			tools, err := h.chooseTools(ctx, category, args)
			switch {
			case err != nil:
				return err
			case format != "table":
				return h.printJSON(formatTools(tools, format))
			case len(args) == 1:
				return h.printText(describeTool(tools[0]))
			}
			var rows [][]string
			for _, tool := range tools {
				rows = append(rows, []string{tool.Name, tool.Category, string(tool.Effect), tool.Description})
			}
			return h.printTable([]string{"NAME", "CATEGORY", "EFFECT", "DESCRIPTION"}, rows, "No tool is on offer.")
		}),
	}
	command.Flags().StringVar(&category, "category", "", "list only the tools of category `C`")
	command.Flags().StringVar(&format, "format", "table", "one of "+strings.Join(toolFormats, ", "))
	_ = command.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(toolFormats, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	jsonFlag(command, &asJSON)
	return command
}

func (h *host) chooseTools(ctx context.Context, category string, names []string) ([]miniclaw.Tool, error) {
	if len(names) > 0 {
		tool, err := h.registry.Get(ctx, h.owner, names[0])
		return []miniclaw.Tool{tool}, err
	}
	if category == "" {
		return h.registry.List(ctx, h.owner), nil
	}
	tools := slices.DeleteFunc(h.registry.List(ctx, h.owner.Narrow(category)), func(tool miniclaw.Tool) bool {
		return tool.Category != category
	})
	if len(tools) > 0 {
		return tools, nil
	}
	var categories []string
	for _, tool := range h.registry.Loaded(h.owner) {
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
			entry["parameters"] = tool.InputSchema
			entry = object{"type": "function", "function": entry}
		case "anthropic":
			entry["input_schema"] = tool.InputSchema
		default:
			maps.Copy(entry, object{"title": tool.Title, "category": tool.Category, "effect": tool.Effect, "input_schema": tool.InputSchema})
		}
		formatted = append(formatted, entry)
	}
	return formatted
}

func describeTool(tool miniclaw.Tool) string {
	text := fmt.Sprintf("%s (%s, %s)\n%s\n", tool.Name, tool.Category, tool.Effect, tool.Description)
	rows := [][]string{{"PARAMETER", "TYPE", "NEEDED", "DESCRIPTION"}}
	for _, p := range schema.Params(tool.InputSchema) {
		need := "optional"
		if p.Required {
			need = "required"
		} else if p.Default != "" {
			need = "default " + p.Default
		}
		rows = append(rows, []string{p.Name, cmp.Or(strings.Join(p.Choices, "|"), p.Type), need, p.Description})
	}
	if len(rows) == 1 {
		return text
	}
	return text + "\n" + terminal.Table(rows, 0)
}
