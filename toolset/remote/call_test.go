package remote

import (
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestContentThatIsLeftOutMakesAPart(t *testing.T) {
	for content, isPart := range map[mcp.Content]bool{
		&mcp.TextContent{Text: "a"}:                                             false,
		&mcp.EmbeddedResource{Resource: &mcp.ResourceContents{Text: "a"}}:       false,
		&mcp.EmbeddedResource{Resource: &mcp.ResourceContents{Blob: []byte{1}}}: true,
		&mcp.AudioContent{Data: []byte{1}}:                                      true,
	} {
		result, err := resultOf(&mcp.CallToolResult{Content: []mcp.Content{content}}, true, false)
		if err != nil || result.Partial != isPart {
			t.Errorf("%q is partial: %v, %v", result.Text, result.Partial, err)
		}
	}
}
