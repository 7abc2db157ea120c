// Mcpgo serves get_time on mcp-go: on stdio, or over HTTP on the port given.
package main

import (
	"context"
	"log"
	"os"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/miniclaw/miniclaw/bench/peers/clock"
)

func main() {
	s := server.NewMCPServer("clock", "1")
	s.AddTool(
		mcp.NewTool("get_time", mcp.WithDescription("Get the current time."), mcp.WithInputSchema[clock.Query](),
			mcp.WithOutputSchema[clock.Reading]()),
		mcp.NewStructuredToolHandler(func(context.Context, mcp.CallToolRequest, clock.Query) (clock.Reading, error) {
			return clock.Now(), nil
		}),
	)
	if len(os.Args) > 1 {
		log.Fatal(server.NewStreamableHTTPServer(s, server.WithStateLess(true)).Start("127.0.0.1:" + os.Args[1]))
	}
	if err := server.ServeStdio(s); err != nil {
		log.Fatal(err)
	}
}
