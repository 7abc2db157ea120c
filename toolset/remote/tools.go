package remote

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"path"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/pattern"
	"github.com/miniclaw/miniclaw/toolset/internal/toolname"
)

// registerTools offers the server's tools, in place of its earlier ones.
func (s *server) registerTools(ctx context.Context, link *link) error {
	listed, err := link.listTools(ctx)
	if err != nil {
		return err
	}

	var tools []miniclaw.Tool
	var names []string
	for _, theirs := range listed {
		if !isForModels(theirs) {
			continue
		}
		isTaken := func(name string) bool { return slices.Contains(names, name) }
		tool, err := s.newTool(theirs, toolname.For(pattern.ServerPrefix(s.name), theirs.Name, theirs.Name, isTaken))
		if err != nil {
			slog.Warn("a tool is left out", "server", s.name, "tool", theirs.Name, "cause", err)
			continue
		}
		tools = append(tools, tool)
		names = append(names, tool.Name)
	}
	return s.source.Set(tools...)
}

// isForModels is false for a tool that MCP Apps keeps for the server's own user
// interface: one with a _meta.ui.visibility that does not include "model".
func isForModels(tool *mcp.Tool) bool {
	ui, _ := tool.Meta["ui"].(map[string]any)
	switch visibility := ui["visibility"].(type) {
	case []any:
		return slices.Contains(visibility, "model")
	case string:
		return visibility == "model"
	}
	return true
}

// newTool returns their tool as one of ours.
func (s *server) newTool(theirs *mcp.Tool, name string) (miniclaw.Tool, error) {
	input, err := parseSchema(theirs.InputSchema)
	if err != nil {
		return miniclaw.Tool{}, err
	}
	handler := func(ctx context.Context, args json.RawMessage) (miniclaw.Result, error) {
		return s.call(ctx, theirs.Name, args)
	}

	tool := miniclaw.NewRawTool(name, theirs.Description, input, handler)
	dropForeignPatterns(tool.InputSchema)
	tool.Title = theirs.Title
	tool.Category = Category
	tool.Timeout = s.entry.Timeout
	for _, glob := range s.entry.Read {
		if matched, _ := path.Match(glob, theirs.Name); matched { // New has checked the glob
			tool.Effect = miniclaw.Read
		}
	}

	return tool, tool.Validate() // so that one faulty tool does not cost the others
}

// CheckPattern refuses a selection pattern that spells a tool as its server does,
// where miniclaw has renamed it: such a pattern would select nothing.
func CheckPattern(text string) error {
	for _, r := range text {
		c := string(r)
		if toolname.Portable(c) != c && !strings.Contains(`*?[]^\`, c) {
			return fmt.Errorf("%q matches no tool, since %q in a name becomes _; "+
				"`miniclaw tools --category mcp` gives the names", text, c)
		}
	}
	return nil
}
