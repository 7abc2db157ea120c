package remote

import (
	"context"
	"log/slog"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/miniclaw/miniclaw/internal/lib/tracing"
)

// callTraced makes a call as a span, which the server is told of.
func callTraced(ctx context.Context, session *mcp.ClientSession, params *mcp.CallToolParams) (*mcp.CallToolResult, error) {
	const method = "tools/call"
	ctx, end := tracing.Start(ctx, tracing.Client, method+" "+params.Name,
		slog.String(tracing.Method, method), slog.String(tracing.Tool, params.Name))
	for key, value := range tracing.Current(ctx).Fields() {
		if params.Meta == nil {
			params.Meta = mcp.Meta{}
		}
		params.Meta[key] = value
	}

	reply, err := session.CallTool(ctx, params)
	if err == nil && reply.IsError {
		end(slog.String(tracing.ErrorType, "tool_error"))
	} else {
		end(tracing.Failure(err))
	}
	return reply, err
}
