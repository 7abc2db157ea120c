package remote

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/pattern"
	"github.com/miniclaw/miniclaw/internal/lib/schema"
	"github.com/miniclaw/miniclaw/toolset/internal/toolname"
)

// learn asks the server what it has, offers that in place of what it had, and remembers it.
func (s *server) learn(ctx context.Context, link *link) error {
	listed, err := link.listTools(ctx)
	if err != nil {
		return err
	}

	var usable []learnedTool
	for _, theirs := range listed {
		if !isForModels(theirs) {
			continue
		}
		outline, err := s.outlineOf(theirs)
		if err != nil { // one faulty tool does not cost the others
			slog.Warn("a tool is left out", "server", s.name, "tool", theirs.Name, "cause", err)
			continue
		}
		usable = append(usable, learnedTool{theirs, outline})
	}
	m, err := newMemory(link, usable, s.listExtras(ctx, link))
	if err != nil {
		return err
	}

	s.recalled.Do(s.recall)
	isNew, err := s.offer(m)
	if isNew {
		s.remember(m)
	}
	return err
}

// outlineOf returns how a tool is listed here, or why it cannot be served.
func (s *server) outlineOf(theirs *mcp.Tool) (miniclaw.Outline, error) {
	tool, err := s.newTool(theirs)
	if err == nil {
		err = tool.Validate()
	}
	if err != nil {
		return miniclaw.Outline{}, err
	}

	outline := miniclaw.Outline{Title: tool.Title, Description: tool.Description}
	outline.Input, err = schema.OnePass{Schema: tool.InputSchema}.MarshalJSON()
	if err == nil && tool.OutputSchema != nil {
		outline.Output, err = schema.OnePass{Schema: tool.OutputSchema}.MarshalJSON()
	}
	return outline, err
}

// offer makes the source's tools those of m, unless they are. None of them is built until it is needed.
//
// Memory gives only a tool's own name. Its name here and its effect follow from that and the config.
func (s *server) offer(m *memory) (isNew bool, err error) {
	s.offering.Lock()
	defer s.offering.Unlock()
	if old := s.offered.Load(); old != nil && bytes.Equal(old.data, m.data) {
		return false, nil
	}

	tools := slices.Grow(s.toolsForExtras(m), len(m.Tools))
	for i, name := range s.namesHere(m) {
		if !s.entry.includes(m.Tools[i]) {
			continue
		}
		tool := miniclaw.NewLazyTool(name, func(string) (miniclaw.Tool, error) {
			theirs, err := m.tool(i)
			if err != nil {
				return miniclaw.Tool{}, err
			}
			return s.newTool(theirs)
		})
		tool.Outline = func() miniclaw.Outline { return m.outline(i) }
		tool.Category = Category
		tool.Confirm = s.entry.asks(m.Tools[i])
		if s.entry.reads(m.Tools[i]) {
			tool.Effect = miniclaw.Read
		}
		tools = append(tools, tool)
	}

	s.offered.Store(m) // first, since whoever hears of the change reads it
	return true, s.source.Set(tools...)
}

// namesHere returns our name for each of m's tools.
func (s *server) namesHere(m *memory) []string {
	names := make([]string, len(m.Tools))
	taken := map[string]bool{pattern.ResourceTool(s.name): true, pattern.PromptTool(s.name): true}
	for i, theirs := range m.Tools {
		names[i] = toolname.For(s.source.Prefix(), theirs, theirs, func(name string) bool { return taken[name] })
		taken[names[i]] = true
	}
	return names
}

// tools returns the server's own tools that are on offer.
func (s *server) tools(ctx context.Context) []miniclaw.Tool {
	tools, _ := s.source.Load(ctx) // its callers have started the server
	return slices.DeleteFunc(tools, func(tool miniclaw.Tool) bool { return tool.Unlisted })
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

// newTool returns their tool as one of ours, but for its name, category and effect.
func (s *server) newTool(theirs *mcp.Tool) (miniclaw.Tool, error) {
	input, err := parseSchema(theirs.InputSchema)
	if err != nil {
		return miniclaw.Tool{}, err
	}
	handler := func(ctx context.Context, args json.RawMessage) (miniclaw.Result, error) {
		return s.call(ctx, theirs.Name, args)
	}

	mask := s.options.Secrets.MaskResult
	tool := miniclaw.NewRawTool(s.source.Prefix(), mask(theirs.Description), input, handler)
	dropForeignPatterns(tool.InputSchema)
	tool.Title = mask(theirs.Title)
	tool.OutputSchema = parseOutputSchema(theirs.OutputSchema)
	tool.Timeout = s.entry.Timeout
	tool.AsksUser = true
	return tool, nil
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
