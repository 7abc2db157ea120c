package console

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"html/template"
	"net/http"
	"slices"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/fold"
	"github.com/miniclaw/miniclaw/internal/lib/schema"
	"github.com/miniclaw/miniclaw/internal/lib/terminal"
)

type category struct {
	Name  string
	Tools []miniclaw.Tool
}

func (c *console) tools(v *visit) error {
	page := struct {
		Search     string
		Categories []category
	}{Search: v.r.FormValue("q")}
	words := fold.Words(page.Search)
	for _, tool := range c.Registry.All(v.r.Context(), v.caller) {
		if !fold.HasAll(strings.Join([]string{tool.Name, tool.Title, tool.Description, tool.Category}, " "), words) {
			continue
		}
		i := slices.IndexFunc(page.Categories, func(c category) bool { return c.Name == tool.Category })
		if i < 0 {
			i = len(page.Categories)
			page.Categories = append(page.Categories, category{Name: tool.Category})
		}
		page.Categories[i].Tools = append(page.Categories[i].Tools, tool)
	}
	c.render(v, http.StatusOK, "tools", "Tools", page)
	return nil
}

// A field is one input of a tool's form.
type field struct {
	schema.Param
	Value string
	Long  bool // it gets several lines
}

// A shownResult is a call's result in the forms that its page shows.
type shownResult struct {
	Outcome            miniclaw.Outcome
	Text, Raw, Command string
	Took               string
	Images             []template.URL
}

func (c *console) tool(v *visit) error {
	tool, err := c.Registry.Get(v.r.Context(), v.caller, v.r.PathValue("name"))
	if err != nil {
		return problem{http.StatusNotFound, "There is no such tool, or it is not yours to use."}
	}
	page := struct {
		Tool   miniclaw.Tool
		Fields []field
		Result *shownResult
	}{Tool: tool}
	args := v.arguments()
	for _, p := range schema.Params(tool.InputSchema) {
		if p.Type == "boolean" {
			p.Choices = []string{"true", "false"}
		}
		long := p.Type == "object" || slices.Contains([]string{"content", "text", "body", "old", "new"}, p.Name)
		page.Fields = append(page.Fields, field{p, args[p.Name], long})
	}
	if v.posted() {
		start := time.Now()
		result, asked := c.act(v, request(tool.Name, args), c.Registry.Call)
		if asked {
			return nil
		}
		page.Result = show(result)
		page.Result.Took = milliseconds(time.Since(start))
		page.Result.Command = c.commandLine(tool.Name, page.Fields)
	}
	c.render(v, http.StatusOK, "tool", tool.Name, page)
	return nil
}

func show(result miniclaw.Result) *shownResult {
	shown := &shownResult{Outcome: result.Outcome, Text: result.Text}
	raw := result.Structured
	if raw == nil {
		raw, _ = json.Marshal(map[string]any{"outcome": result.Outcome, "text": result.Text}) // strings always encode
	} else if string(raw) == result.Text {
		shown.Text = terminal.Object(raw, 0)
	}
	var indented bytes.Buffer
	if json.Indent(&indented, raw, "", "  ") == nil {
		shown.Raw = indented.String()
	}
	for _, image := range result.Images {
		// The type is another server's word, so it is not trusted into the address.
		if slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, image.MIMEType) {
			shown.Images = append(shown.Images,
				template.URL("data:"+image.MIMEType+";base64,"+base64.StdEncoding.EncodeToString(image.Data)))
		}
	}
	return shown
}

// commandLine returns the same call as a shell command.
func (c *console) commandLine(tool string, fields []field) string {
	command := c.Registry.Name() + " call " + tool
	for _, f := range fields {
		if quoted, err := syntax.Quote(f.Value, syntax.LangBash); err == nil && f.Value != "" {
			command += " " + f.Name + "=" + quoted
		}
	}
	return command
}
