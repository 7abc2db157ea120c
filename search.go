package miniclaw

import (
	"context"
	"fmt"
	"strings"

	"github.com/miniclaw/miniclaw/internal/lib/clip"
	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
	"github.com/miniclaw/miniclaw/internal/lib/rank"
	"github.com/miniclaw/miniclaw/internal/lib/schema"
)

const (
	// maxSearchBytes keeps a reply of search_tools under 6,000 bytes, with its notice and in its message.
	maxSearchBytes = 5600
	// maxDetailBytes is for one tool that is asked for by its name.
	maxDetailBytes = 20_000
	// maxExplained is how many of the best tools have their parameters explained.
	maxExplained = 2
)

// search answers search_tools.
func (r *Registry) search(ctx context.Context, caller Caller, query string) string {
	if tool, err := r.Get(ctx, caller, strings.TrimSpace(query)); err == nil && !tool.Unlisted {
		return explainFully(tool)
	}
	r.loadSources(ctx, caller, func(*Source) bool { return true })

	var tools []Tool
	var documents []rank.Document
	var missing []string
	for _, g := range r.groups(caller) {
		if g.source != nil && !g.source.isLoaded() && g.source.mayOffer(caller) {
			missing = append(missing, g.source.Name)
		}
		for _, tool := range wholeTools([]group{g}) {
			tools = append(tools, tool)
			documents = append(documents, tool.document())
		}
	}

	var found []Tool
	for _, i := range rank.Best(query, documents) {
		found = append(found, tools[i])
	}
	text := describeFound(found)
	if missing != nil {
		text += "\n[not searched, since they did not load: " + clip.Text(strings.Join(missing, ", "), 100) + "]"
	}
	return text
}

// newDocument returns the words by which a tool is found.
func newDocument(tool *Tool) rank.Document {
	const maxDescription = 1000 // the rest is seldom about what the tool is for

	var d rank.Document
	d.AddName(tool.Name, 3)
	d.Add(tool.Title, 2)
	d.Add(clip.Text(tool.Description, maxDescription), 1)
	d.Add(tool.Category, 1)
	for _, param := range schema.Params(tool.InputSchema) {
		d.Add(param.Name+" "+clip.Text(param.Description, 200), 0.3)
	}
	return d
}

// describeFound gives as many of the tools as fit, in order.
func describeFound(tools []Tool) string {
	if len(tools) == 0 {
		return "No tool matches. Try other words, in English or in the language of the service."
	}

	var text strings.Builder
	room := maxSearchBytes
	shown := 0
	for i, tool := range tools {
		entry := brief(tool)
		if i < maxExplained {
			if longer := explain(tool, 1, 80); len(longer) < maxSearchBytes/4 {
				entry = longer
			}
		}
		encoded, _ := exactjson.Marshal(entry) // a string always encodes
		room -= len(encoded)
		if room < 0 {
			break
		}
		text.WriteString(entry)
		shown++
	}
	fmt.Fprintf(&text, "[%d of %d matches, the best first. ? marks an optional parameter. "+
		"Search for a tool's name to get all about it.]", shown, len(tools))
	return text.String()
}

// brief gives a tool's parameters, and the start of its description.
func brief(tool Tool) string {
	const maxSignature, maxSummary = 700, 70
	summary, _, _ := strings.Cut(strings.TrimSpace(tool.Description), "\n")
	signature := clip.Text(schema.Signature(tool.InputSchema, 0), maxSignature)
	return fmt.Sprintf("%s(%s) [%s] %s\n", tool.Name, signature, tool.Effect, clip.Text(summary, maxSummary))
}

// explain gives a line for each parameter: its type to that depth, and maxChars of its description.
func explain(tool Tool, depth, maxChars int) string {
	oneLine := func(text string, maxChars int) string {
		return clip.Text(strings.Join(strings.Fields(text), " "), maxChars)
	}

	var text strings.Builder
	fmt.Fprintf(&text, "%s [%s] %s\n", tool.Name, tool.Effect, oneLine(tool.Description, 3*maxChars))
	for _, param := range schema.Params(tool.InputSchema) {
		text.WriteString("  " + schema.Field(tool.InputSchema, param.Name, depth))
		if param.Default != "" {
			text.WriteString(" = " + clip.Text(param.Default, maxChars))
		}
		if param.Description != "" {
			text.WriteString(" - " + oneLine(param.Description, maxChars))
		}
		text.WriteString("\n")
	}
	return text.String()
}

// explainFully gives as much about one tool as fits.
func explainFully(tool Tool) string {
	for depth := 6; ; depth-- {
		if text := explain(tool, depth, 200*(depth+1)); len(text) <= maxDetailBytes || depth == 0 {
			return text
		}
	}
}
