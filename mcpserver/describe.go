package mcpserver

import (
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/schema"
)

// Describe returns tools as tools/list gives them.
func Describe(tools []miniclaw.Tool) []*mcp.Tool {
	described := make([]*mcp.Tool, len(tools))
	for i, tool := range tools {
		irreversible := tool.Effect == miniclaw.Irreversible
		described[i] = &mcp.Tool{
			Name: tool.Name, Title: tool.Title, Description: tool.Description,
			InputSchema: schema.OnePass{Schema: tool.InputSchema},
			Annotations: &mcp.ToolAnnotations{
				Title:           tool.Title,
				ReadOnlyHint:    tool.Effect == miniclaw.Read,
				IdempotentHint:  tool.Effect == miniclaw.Read,
				DestructiveHint: &irreversible,
			},
		}
		// A read may well reach outside, which is what an absent hint means.
		if tool.Effect != miniclaw.Read {
			described[i].Annotations.OpenWorldHint = &irreversible
		}
		if tool.OutputSchema != nil {
			described[i].OutputSchema = schema.OnePass{Schema: tool.OutputSchema}
		}
		if tool.Outline != nil {
			applyOutline(described[i], tool.Outline())
		}
	}
	return described
}

func applyOutline(tool *mcp.Tool, outline miniclaw.Outline) {
	tool.Title = outline.Title
	tool.Annotations.Title = outline.Title
	tool.Description = outline.Description
	tool.InputSchema = outline.Input
	if outline.Output != nil {
		tool.OutputSchema = outline.Output
	}
}
